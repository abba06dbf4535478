package sa_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

var (
	portRecord = kind{mad.AttrPortInfoRecord, mad.PortInfoRecord}
	lftRecord  = kind{mad.AttrLFTRecord, mad.LFTRecord}
	pkeyRecord = kind{mad.AttrPKeyTableRecord, mad.PKeyTableRecord}
	linkRecord = kind{mad.AttrLinkRecord, mad.LinkRecord}
	guidRecord = kind{mad.AttrGUIDInfoRecord, mad.GUIDInfoRecord}
)

// Host 1 sees itself, host 2 and the SM. There are two switches of 4 ports and one of 2.
func inventory() map[kind][2]int {
	return map[kind][2]int{
		nodeRecord: {9, 3}, portRecord: {6 + 13, 3}, linkRecord: {16, 0}, guidRecord: {3 + 6*2, 3 * 2}, lftRecord: {3, 0},
		{mad.AttrSwitchInfoRecord, mad.SwitchInfoRecord}:       {3, 0},
		{mad.AttrMFTRecord, mad.MFTRecord}:                     {3, 0},
		{mad.AttrSMInfoRecord, mad.SMInfoRecord}:               {1, 1},
		{mad.AttrSLToVLRecord, mad.SLToVLRecord}:               {6 + 25 + 25 + 9, 3},
		{mad.AttrVLArbitrationRecord, mad.VLArbitrationRecord}: {6 + 13, 3},
	}
}

func TestEachRecordIsListedByPartitionAndMatchesItself(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.publish()
		for k, counts := range inventory() {
			r.Logf("attribute %#x", uint16(k.attribute))
			r.table(counts[1], r.hosts[1], k.request(mad.GetTable, nil), k.layout)
			for _, record := range r.table(counts[0], r.hosts[1], trusted(k.request(mad.GetTable, nil)), k.layout) {
				m := trusted(k.request(mad.Get, nil))
				copy(m[mad.SAHeaderSize:], record.Bytes)
				m.SetComponentMask(^mad.Mask(0))
				if got := r.table(1, r.hosts[1], m, k.layout)[0]; !bytes.Equal(got.Bytes, record.Bytes) {
					r.Errorf("asked for %x, got %x", record.Bytes, got.Bytes)
				}
			}
		}
	})
}

func TestRecordContents(t *testing.T) {
	run(t, 1, func(r *rig) {
		host := r.hosts[2]
		for _, f := range []fields{
			{mad.RecordLID: host.LID + 1}, {mad.NodeRecordPortGUID: int(host.Port().GUID)}, {mad.NodeRecordDescription: host.Node.Description},
		} {
			r.check(r.table(1, host, nodeRecord.request(mad.Get, f), mad.NodeRecord)[0], map[mad.Mask]uint64{
				mad.RecordLID: uint64(host.LID), 1 << 7: uint64(host.Node.GUID), mad.NodeRecordPortNumber: 1,
			})
		}
		managers := portRecord.request(mad.GetTable, fields{mad.PortRecordCapabilityMask: mad.CapIsSM})
		r.table(0, host, managers, mad.PortInfoRecord)
		managers.Ask(mad.GetTable, mad.AttrPortInfoRecord, 1<<31)
		r.check(r.table(1, host, managers, mad.PortInfoRecord)[0], map[mad.Mask]uint64{mad.RecordLID: uint64(r.hosts[0].LID), mad.PortRecordMKey: 0})

		link := r.table(1, host, linkRecord.request(mad.GetTable, fields{mad.LinkToLID: host.LID}), mad.LinkRecord)[0]
		r.check(link, map[mad.Mask]uint64{mad.LinkFromPort: uint64(host.Port().Peer.Number), mad.LinkToPort: 1})

		keys := pkeyRecord.request(mad.GetTable, fields{mad.RecordLID: host.LID})
		r.expect(mad.StatusRequestInvalid, host, keys, nil)
		if blocks := r.table(2, host, trusted(keys), mad.PKeyTableRecord); !bytes.HasPrefix(blocks[0].From(mad.PKeyData), []byte{0xFF, 0xFF, 0, 0}) {
			r.Errorf("got keys %x", blocks[0].Bytes)
		}
		mft := r.table(3, host, kind{mad.AttrMFTRecord, mad.MFTRecord}.request(mad.GetTable, nil), mad.MFTRecord)[0]
		if !bytes.HasPrefix(mft.From(mad.MFTData), []byte{0, 6, 0, 0}) {
			r.Errorf("got multicast block %x", mft.Bytes)
		}
	})
}

func TestALIDThatNoPortOwnsIsNeverShown(t *testing.T) {
	run(t, 0, func(r *rig) {
		host := r.hosts[1]
		leaf := r.node(host.Port().Peer.Node)
		r.reroute(leaf.GUID, 40, 1)
		r.reroute(leaf.GUID, 400, 1)
		r.publish()
		m := trusted(lftRecord.request(mad.GetTable, fields{mad.RecordLID: leaf.Ports[0].LID}))
		if block := r.table(1, host, m, mad.LFTRecord)[0].From(mad.LFTData); block[40] != routing.NoRoute || block[host.LID] != host.Port().Peer.Number {
			r.Errorf("got %x", block)
		}
		r.table(0, host, pathRecord.request(mad.GetTable, fields{mad.PathDLID: 40}), mad.PathRecord)
	})
}

func TestWhatIsRefusedAndWhatIsIgnored(t *testing.T) {
	run(t, 0, func(r *rig) {
		host := r.hosts[1]
		info := r.exchange(host, kind{mad.AttrClassPortInfo, mad.ClassPortInfo}.request(mad.Get, nil))
		if !bytes.HasPrefix(info[56:], []byte{1, 2, 0x26, 0, 0, 0x56, 0x9D, 0x52}) {
			r.Errorf("ClassPortInfo is %x", info[56:64])
		}
		r.expect(mad.StatusUnsupportedAttribute, host, linkRecord.request(mad.Set, nil), nil)
		r.expect(mad.StatusUnsupportedAttribute, host, kind{0x3B, mad.LinkRecord}.request(mad.Get, nil), nil)
		r.expect(mad.StatusUnsupportedMethod, host, pathRecord.request(0x16, nil), nil)
		all, wrongKey := nodeRecord.request(mad.GetTable, nil), nodeRecord.request(mad.GetTable, nil)
		wrongKey.SetSAKey(1)
		r.mlid(host, membership(mad.Set, broadcast, gid(host), 1))
		replies := slices.Concat(r.exchange(host, wrongKey), r.exchange(host, nodeRecord.request(mad.Send, nil)),
			r.exchange(host, nodeRecord.request(mad.GetResp, nil)), r.exchange(fabric.Endpoint{LID: 99}, all))
		r.Publish(nil)
		replies = append(replies, r.exchange(host, all)...)
		if len(replies) > 0 || len(r.Groups()) > 0 {
			r.Errorf("got replies %x and groups %v", replies, r.Groups())
		}
		if c := r.Counts(); c.Refused != 3 || c.Dropped != 3 || c.Requests["NodeRecord"] != 3 || c.Requests["other"] != 1 {
			r.Errorf("got %+v", c)
		}
	})
}

func TestASlowScanHoldsUpNothingElseAndWhatIsStaleIsShed(t *testing.T) {
	run(t, 0, func(r *rig) {
		gate, host := make(chan struct{}), r.hosts[1]
		r.gate.Store(mad.AttrNodeRecord, gate)
		for range 20 {
			r.exchange(r.hosts[2], nodeRecord.request(mad.GetTable, fields{mad.RecordLID: 0}))
		}
		r.mlid(host, membership(mad.Set, broadcast, gid(host), 1))
		r.publish()
		r.table(1, host, pathRecord.request(mad.Get, between(host, r.hosts[4], nil)), mad.PathRecord)
		if shed := r.Counts().Shed; shed != 3 {
			r.Errorf("%d were shed, with one under way and room for 16", shed)
		}
		time.Sleep(5 * time.Second)
		r.Deliver(packet(host, nodeRecord.request(mad.GetTable, nil)))
		close(gate)
		if replies := r.drain(); len(replies) != 2 || replies[1].LID != uint16(host.LID) || r.Counts().Shed != 19 {
			r.Errorf("got %d replies, and %+v", len(replies), r.Counts())
		}
	})
}

func TestAFullQueueShedsItsOldest(t *testing.T) {
	const length = 1 << 17
	p, tids := newPlan(t, "leafspine:2,1,3,1", 0), make(chan uint64, length)
	a := sa.New(sa.Config{Send: func(p *transport.Packet) error { tids <- header(p.MAD).TID(); return nil }})
	a.Publish(p.build(t))
	m := membership(mad.Set, broadcast, gid(p.hosts[0]), 1)
	for tid := range length + 10 {
		m.SetTID(uint64(tid))
		a.Deliver(packet(fabric.Endpoint{LID: fabric.LID(1 + tid%9)}, m))
	}
	shed := a.Counts().Shed
	start(t, a)
	if first := <-tids; shed != 10 || first < 10 {
		t.Errorf("%d were shed, and the first answered was %d", shed, first)
	}
}

// FuzzRequests sends a run of requests, each a sender's number and a datagram.
func FuzzRequests(f *testing.F) {
	p := newPlan(f, "leafspine:2,1,3,1", 1)
	p.tenants()
	h, view := p.hosts, p.build(f)
	seeds := []*mad.MAD{
		pathRecord.request(mad.GetTable, between(h[1], h[2], fields{mad.PathRate: 3})), traceOf(between(h[1], h[2], nil)),
		pathRecord.request(mad.GetTable, fields{mad.PathDLID: 0xC000}), creation(fabric.GID{}, gid(h[1]), 9),
		membership(mad.Delete, broadcast, gid(h[1]), 1), memberRecord.request(mad.GetTable, nil),
		service(mad.Set, h[1], 1, nil), service(mad.Delete, h[1], 1, nil), subscription(0xFFFF, 1), trusted(pkeyRecord.request(mad.GetTable, nil)),
	}
	seeds = append(seeds, setAliases(h[1], 0, map[int]int{1: 0, 2: 7}), multiPath(2, h[1:3], h[:2]))
	for k := range inventory() {
		seeds = append(seeds, trusted(k.request(mad.GetTable, nil)))
	}
	for _, m := range seeds {
		f.Add(slices.Concat([]byte{byte(h[1].LID)}, membership(mad.Set, broadcast, gid(h[1]), 1)[:], []byte{byte(h[1].LID)}, m[:]))
	}
	sent, last := make(chan transport.Packet, 1<<10), fabric.Endpoint{LID: h[5].LID}
	a := sa.New(sa.Config{SAKey: saKey, Send: func(p *transport.Packet) error {
		if header(p.MAD).Method().IsResponse() {
			sent <- transport.Packet{Address: p.Address, MAD: slices.Clone(p.MAD)}
		}
		return nil
	}})
	start(f, a)
	f.Fuzz(func(t *testing.T, data []byte) {
		a.Publish(nil)
		a.Publish(view)
		for message := range slices.Chunk(data[:min(len(data), 8*(1+mad.Size))], 1+mad.Size) {
			a.Deliver(&transport.Packet{Address: transport.Address{LID: uint16(message[0])}, MAD: message[1:]})
		}
		// One request for each queue, which QP 1 marks, ends the run.
		markers := []*mad.MAD{traceOf(nil), service(mad.Set, h[1], 0, nil), nodeRecord.request(mad.GetTable, nil)}
		for _, m := range markers {
			a.Deliver(packet(last, m))
		}
		for waiting := len(markers); waiting > 0; {
			reply := <-sent
			waiting -= int(reply.QP)
			m, body := header(reply.MAD), len(reply.MAD)-mad.SAHeaderSize
			if m.SAKey() != 0 || m.IsSegmented() && (m.Status() != 0 || body%m.RecordSize() != 0) || !m.IsSegmented() && len(reply.MAD) != mad.Size {
				t.Fatalf("a malformed reply: %x", reply.MAD)
			}
		}
		for _, g := range a.Groups() {
			for _, m := range g.Members {
				if e, _ := view.Topology.ByPortGUID(m.Port); view.Topology.PKeys(e).Find(g.PKey) == 0 || m.JoinState == 0 {
					t.Fatalf("%v got into %+v", e, g)
				}
			}
		}
	})
}
