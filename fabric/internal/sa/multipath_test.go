package sa_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// multiPath writes the record by the offsets of ib_types.h.
func multiPath(count byte, sources, destinations []fabric.Endpoint) *mad.MAD {
	m := kind{0x3A, mad.LinkRecord}.request(0x14, nil)
	m.SetSegmented()
	m.SetComponentMask(1<<6 | 1<<19 | 1<<20)
	record := m[mad.SAHeaderSize:]
	record[5], record[15], record[16] = count, byte(len(sources)), byte(len(destinations))
	for i, e := range slices.Concat(sources, destinations) {
		address := gid(e)
		copy(record[24+16*i:], address[:])
	}
	return m
}

func TestMultiPathsShareAsLittleAsTheyCan(t *testing.T) {
	run(t, 1, func(r *rig) {
		h := r.hosts
		pair := r.table(2, h[1], multiPath(2, h[1:3], h[4:6]), mad.PathRecord)
		r.check(pair[0], map[mad.Mask]uint64{mad.PathSLID: uint64(h[1].LID), mad.PathDLID: uint64(h[4].LID)})
		r.check(pair[1], map[mad.Mask]uint64{mad.PathSLID: uint64(h[2].LID + 1), mad.PathDLID: uint64(h[5].LID + 1)})
		distinct := map[string]bool{}
		for _, path := range r.table(2*3*4, h[1], multiPath(127, h[1:3], h[3:6]), mad.PathRecord) {
			distinct[string(path.Bytes)] = true
		}
		if reply := header(r.exchange(h[1], multiPath(1, h[:1], h[:1]))); len(distinct) != 24 || reply.Method() != 0x94 || reply.Attribute() != 0x35 {
			r.Errorf("%d paths differ, and the reply is %x", len(distinct), reply[:24])
		}
	})
}

func TestAMultiPathIsHeldToWhatAPathIs(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.publish()
		h := r.hosts
		m := multiPath(9, h[1:2], h[2:3])
		m.SetComponentMask(m.ComponentMask() | 1<<7 | 1<<9 | 3<<10 | 1<<16 | 1<<21)
		record := m[mad.SAHeaderSize:]
		record[6], record[7], record[9], record[10], record[13], record[23] = 0x80, 0x10, 2, 0x83, 0xAB, 0xCD
		path := r.table(1, h[1], m, mad.PathRecord)[0]
		r.check(path, map[mad.Mask]uint64{mad.PathPKey: 0x8010, mad.PathSL: 2, mad.PathMTU: 3})
		if !bytes.HasPrefix(path.Bytes, []byte{0xAB, 0, 0, 0, 0, 0, 0, 0xCD}) {
			r.Errorf("got %x", path.Bytes)
		}
		r.table(1, h[0], multiPath(9, h[1:2], h[2:4]), mad.PathRecord) // the third is another tenant's
		r.expect(mad.StatusInvalidGID, h[1], multiPath(9, h[1:2], h[2:4]), nil)
		r.expect(mad.StatusRequestInvalid, h[0], multiPath(9, h[1:2], nil), nil)
		r.expect(mad.StatusNoResources, h[0], multiPath(9, h, h), nil)
		m.SetComponentMask(1 << 19)
		r.expect(mad.StatusInsufficientComponents, h[1], m, nil)
	})
}

func TestARefusalEchoesTheRequestButNoKey(t *testing.T) {
	run(t, 1, func(r *rig) {
		host := r.hosts[1]
		for _, m := range []*mad.MAD{
			pathRecord.request(mad.Get, fields{mad.PathSGID: gid(host), mad.PathDLID: 999}),
			nodeRecord.request(mad.Get, fields{mad.RecordLID: host.LID + 1, mad.NodeRecordDescription: "nobody"}),
			membership(mad.Delete, broadcast, gid(host), 1), multiPath(1, r.hosts[:1], nil),
		} {
			if reply := r.exchange(host, m); header(reply).Status() == 0 || header(reply).IsSegmented() || !bytes.Equal(reply[48:], m[48:]) {
				r.Errorf("asked\n%x, got\n%x", m[:], reply)
			}
		}
		reply := r.exchange(host, service(mad.Set, r.hosts[2], 1, fields{mad.ServiceKey: "open sesame", mad.ServiceName: "shown"}))
		if header(reply).Status() == 0 || bytes.Contains(reply, []byte("sesame")) || !bytes.Contains(reply, []byte("shown")) {
			r.Errorf("got %q", reply)
		}
	})
}
