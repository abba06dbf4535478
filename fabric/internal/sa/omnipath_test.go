package sa_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// test/omnipath has the vendor's tools read the records. These tests are of what those tools cannot ask.

func omniRequest(method mad.Method, attribute mad.Attribute, mask mad.Mask, record ...byte) *mad.MAD {
	m := new(mad.MAD)
	opa.Reset(m[:], mad.ClassSubnAdm)
	m.Ask(method, attribute, 0)
	m.SetComponentMask(mask)
	copy(m[mad.SAHeaderSize:], record)
	return m
}

func longLID(lid fabric.LID) []byte { return binary.BigEndian.AppendUint32(nil, uint32(lid)) }

// omniView has each node answer in Omni-Path's layouts, and with an M_Key.
func (p *plan) omniView(t testing.TB) *sa.View {
	v := p.build(t)
	v.Node = func(guid fabric.GUID) *subnet.NodeState {
		state, info := attributesOf(v.Topology.Node(guid), p.origin), make([]byte, opa.PortInfoSize)
		state.Info.Raw, state.Switch.Raw = wire.Raw(make([]byte, opa.NodeInfoSize)), wire.Raw(make([]byte, opa.SwitchInfoSize))
		if v.Topology.Node(guid).Type != fabric.Switch {
			state.Switch = nil
		}
		opa.PortMKey.Put(info, saKey)
		opa.PortBufferSpace.Put(info, 4096)
		for i := range state.Ports {
			state.Ports[i].Info.Raw, state.Ports[i].Prepared = wire.Raw(info), true
		}
		return state
	}
	return v
}

func runOmniPath(t *testing.T, test func(*rig)) {
	runWith(t, 0, sa.Config{OmniPath: true}, func(r *rig) {
		r.tenants()
		r.Publish(r.omniView(r))
		test(r)
	})
}

// The offsets are those of Linux's opa_path_rec_table.
func TestLinuxGetsAPathInOmniPathsForm(t *testing.T) {
	runOmniPath(t, func(r *rig) {
		ask := func(from, to fabric.Endpoint) []byte {
			dgid, sgid := gid(to), gid(from)
			return r.exchange(from, omniRequest(mad.Get, mad.AttrPathRecord, mad.PathDGID|mad.PathSGID, slices.Concat(make([]byte, 8), dgid[:], sgid[:])...))
		}
		h := r.hosts
		reply := ask(h[1], h[2])
		want := slices.Concat(longLID(h[2].LID), longLID(h[1].LID), []byte{0, 0, 0, 0, 0, 0x80, 0x80, 0x10, 0, 0, 0, 0, 0x85, 0x90})
		if got := reply[mad.SAHeaderSize+40:][:len(want)]; reply[0] != 0x80 || reply[2] != 0x80 || !bytes.Equal(got, want) {
			r.Errorf("got versions %x and %x, want %x", reply[:3], got, want)
		}
		if reply := ask(h[1], h[3]); header(reply).Status() != mad.StatusNoRecords || reply[0] != 0x80 {
			r.Errorf("a path to another tenant: %x", reply)
		}
		r.expect(0, h[1], membership(mad.Set, fabric.BroadcastGID(0x10, fabric.LinkLocalScope), gid(h[1]), 1), mad.MCMemberRecord)
	})
}

func TestOmniPathsRecordsKeepTenantsApart(t *testing.T) {
	runOmniPath(t, func(r *rig) {
		manager, tenant, other := r.hosts[0], r.hosts[1], r.hosts[3]
		for _, attribute := range []mad.Attribute{0x11, 0x12, 0x20, 0x36, 0x80, 0x81, 0x82, 0x83, 0x8C, 0x91} {
			m := omniRequest(mad.GetTable, attribute, 1, longLID(other.LID)...)
			shown, hidden := r.exchange(manager, m), r.exchange(tenant, m)
			if len(shown) <= mad.SAHeaderSize || header(shown).Status() != 0 || len(hidden) != mad.SAHeaderSize {
				r.Errorf("of attribute %#x, the manager gets %x and a tenant %x", attribute, shown, hidden)
			}
			if bytes.Contains(shown, binary.BigEndian.AppendUint64(nil, saKey)) {
				r.Errorf("attribute %#x shows the M_Key", attribute)
			}
		}
		keys := omniRequest(mad.GetTable, mad.AttrPKeyTableRecord, 1, longLID(tenant.LID)...)
		r.table(2, manager, keys, mad.OmniPKeyTableRecord)
		r.expect(mad.StatusDenied, tenant, keys, nil)
		fabrics := omniRequest(mad.GetTable, mad.AttrVirtualFabricRecord, 0)
		r.table(3, manager, fabrics, mad.VirtualFabricRecord)
		r.table(2, tenant, fabrics, mad.VirtualFabricRecord)
		counts := r.expect(0, tenant, omniRequest(mad.Get, mad.AttrFabricInfoRecord, 0), mad.ClassPortInfo)[0].Bytes
		if want := []byte{0, 0, 0, 3, 0, 0, 0, 0}; !bytes.HasPrefix(counts, want) {
			r.Errorf("a tenant counts %x hosts and switches, want %x", counts[:8], want)
		}
		trace := traceOf(between(tenant, other, nil))
		opa.SetVersions(trace)
		r.expect(mad.StatusRequestInvalid, tenant, trace, nil)
	})
}

func TestOmniPathsMFTRecordShowsOnlyTheRequestersGroups(t *testing.T) {
	runOmniPath(t, func(r *rig) {
		leaf := &r.node(r.hosts[1].Port().Peer.Node).Ports[0]
		leaf.PKeys = []fabric.PKey{0xFFFF}
		r.Publish(r.omniView(r))
		got := r.table(1, r.hosts[1], omniRequest(mad.GetTable, mad.AttrMFTRecord, 1, longLID(leaf.LID)...), mad.OmniMFTRecord)[0].Bytes
		ports := []byte{7: 0b110} // of the default partition's group and its own, but not of the third
		if want := slices.Concat(longLID(leaf.LID), make([]byte, 4), ports, ports, make([]byte, 48)); !bytes.Equal(got, want) {
			r.Errorf("got %x, want %x", got, want)
		}
	})
}

func TestWhatOmniPathDoesNotServeIsRefused(t *testing.T) {
	runOmniPath(t, func(r *rig) {
		h := r.hosts
		r.expect(mad.StatusUnsupportedAttribute, h[0], omniRequest(mad.GetTable, 0x9C, 0), nil)
		r.expect(mad.StatusUnsupportedAttribute, h[0], omniRequest(mad.Set, mad.AttrNodeRecord, 0), nil)
		r.expect(mad.StatusUnsupportedAttribute, h[0], kind{mad.AttrSwitchInfoRecord, mad.SwitchInfoRecord}.request(mad.GetTable, nil), nil)
		r.expect(mad.StatusRequestInvalid, h[0], omniRequest(mad.GetTable, mad.AttrLinkRecord, 1<<3), nil) // by the link's condition
		r.table(0, h[0], omniRequest(mad.GetTable, mad.AttrNodeRecord, 1, 0, 1, 0, byte(h[1].LID)), mad.OmniNodeRecord)
		toNobody := traceOf(fields{mad.PathSLID: h[0].LID, mad.PathDLID: 0x999})
		opa.SetVersions(toNobody)
		r.expect(mad.StatusNoRecords, h[0], toNobody, nil)
	})
	run(t, 0, func(r *rig) {
		r.expect(mad.StatusBadVersion, r.hosts[0], omniRequest(mad.GetTable, mad.AttrNodeRecord, 0), nil)
	})
}

func TestAnOmniPathTrapIsReportedInInfiniBandsForm(t *testing.T) {
	runOmniPath(t, func(r *rig) {
		r.expect(0, r.hosts[0], subscription(mad.TrapLinkIntegrity, 1), mad.InformInfo)
		trap := opa.NewNotice(mad.TrapLinkIntegrity, mad.NoticeUrgent, 1, uint16(r.hosts[3].LID))
		opa.NoticePort.Put(trap, 7)
		r.Forward(wire.Raw(trap))
		reports, lid := r.drain(), byte(r.hosts[3].LID)
		if want := []byte{0x81, 0, 0, 1, 0, 129, 0, lid, 0, 0, 0, 0, 0, lid, 7}; len(reports) != 1 || !bytes.HasPrefix(reports[0].MAD[mad.SAHeaderSize:], want) {
			r.Errorf("got %v, want one report of %x", reports, want)
		}
	})
}

func FuzzOmniPathRequests(f *testing.F) {
	p := newPlan(f, "leafspine:2,1,3,1", 1)
	p.tenants()
	for attribute := range mad.Attribute(0x92) {
		f.Add(omniRequest(mad.GetTable, attribute, 0)[:])
		f.Add(append(omniRequest(mad.Get, attribute, 0xF, longLID(p.hosts[1].LID)...)[:], make([]byte, 300)...))
	}
	trace := traceOf(between(p.hosts[1], p.hosts[2], nil))
	opa.SetVersions(trace)
	f.Add(trace[:])
	sent := make(chan []byte, 1)
	a := sa.New(sa.Config{OmniPath: true, Send: func(p *transport.Packet) error {
		sent <- slices.Clone(p.MAD)
		return nil
	}})
	start(f, a)
	a.Publish(p.omniView(f))
	f.Fuzz(func(t *testing.T, request []byte) {
		a.Forward(wire.Raw(request))
		m := header(request)
		if method := m.Method(); len(request) < mad.SAHeaderSize || !opa.Is(request) || m.Class() != mad.ClassSubnAdm || m.IsRMPPControl() ||
			m.SAKey() != 0 || method != mad.Get && method != mad.Set && !method.WantsTable() {
			return
		}
		a.Deliver(&transport.Packet{Address: transport.Address{LID: uint16(p.hosts[0].LID)}, MAD: request})
		reply := <-sent
		h := header(reply)
		if h.TID() != m.TID() || h.IsSegmented() && (len(reply)-mad.SAHeaderSize)%h.RecordSize() != 0 || !h.IsSegmented() && len(reply) > opa.Size {
			t.Fatalf("a malformed reply: %x", reply)
		}
	})
}
