package sim_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

func TestDirectedRoutes(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		info := (*mad.NodeInfo)(r.get("\x01\x03", mad.AttrNodeInfo, 0).Data())
		equal(t, "node and port", at(fabric.GUID(info.NodeGUID()), info.LocalPortNum()), at(right, 3))
		equal(t, "through an empty port", r.answers("\x01\x04"), false)
		equal(t, "through an adapter", r.answers(toB+"\x01"), false)
		equal(t, "63 hops", r.answers(toLeft+mad.Path(bytes.Repeat([]byte{2}, 62))), true)
		equal(t, "from a switch", newTool(t, r.Fabric, at(right, 0)).answers("\x02\x01"), true)

		p := directed(toLeft, mad.Get, mad.AttrNodeInfo, 0, mad.Data{})
		p.Timeout = 0
		equal(t, "a reply that nobody wants", r.ask(p), nil)
		p = directed(toLeft, mad.Get, mad.AttrNodeInfo, 0, mad.Data{})
		p.MAD[2] = 2
		equal(t, "class version 2", r.ask(p).Status(), mad.StatusBadVersion)
	})
}

func TestTheKernelsRefusals(t *testing.T) {
	for name, spoil := range map[string]func(*transport.Packet){
		"first hop":   func(p *transport.Packet) { body(p).InitialPath()[1] = 2 },
		"hop pointer": func(p *transport.Packet) { body(p).SetHopPointer(1) },
		"64 hops":     func(p *transport.Packet) { p.MAD[7] = 64 },
		"LID":         func(p *transport.Packet) { p.LID = 0 },
		"QP":          func(p *transport.Packet) { p.QP = 1 },
		"length":      func(p *transport.Packet) { p.MAD = p.MAD[:3] },
	} {
		withRig(t, func(t *testing.T, r rig) {
			p := directed(toRight, mad.Get, mad.AttrNodeInfo, 0, mad.Data{})
			spoil(p)
			equal(t, "a bad "+name+" is refused", r.port.Send(p) != nil, true)
			equal(t, "violations", r.Counts().Violations, 1)
		})
	}
}

func TestForwardingByTables(t *testing.T) {
	for name, breakIt := range map[string]func(rig){
		"a blank entry":      func(r rig) { r.Tamper(left, 4, routing.NoRoute) },
		"the ingress port":   func(r rig) { r.Tamper(right, 4, 2) },
		"a loop":             func(r rig) { r.Tamper(right, 4, 3) },
		"the wrong node":     func(r rig) { r.Tamper(right, 4, 0) },
		"no way back":        func(r rig) { r.Tamper(right, 1, 4) },
		"a top that is low":  func(r rig) { r.mustSetTop(toRight, 3) },
		"a link in Init":     func(r rig) { r.Retrain(at(left, 2), 0, 0) },
		"a switch rebooting": func(r rig) { r.PowerOff(right); r.PowerOn(right) },
	} {
		withRig(t, func(t *testing.T, r rig) {
			equal(t, "reached before bring-up", r.reachesB(), false)
			r.bringUp()
			equal(t, "reached", r.reachesB(), true)
			breakIt(r)
			equal(t, "reached despite "+name, r.reachesB(), false)
			equal(t, "directed route despite "+name, r.answers(toB), true)
		})
	}
}

func TestOneVL15Buffer(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		port, request := attach(t, r.Fabric, zeroPort), directed(toLeft, mad.Get, mad.AttrSwitchInfo, 0, mad.Data{})
		send := func(count, overflows int) {
			t.Helper()
			for range count {
				must(t, port.Send(request))
			}
			equal(t, "overflows", r.Counts().Overflows, overflows)
		}
		send(2, 0)
		send(1, 1)
		must(t, port.Receive(new(transport.Packet)))
		send(1, 1)
		time.Sleep(request.Timeout)
		send(2, 1)
		equal(t, "another program's request", r.get(toLeft, mad.AttrSwitchInfo, 0) != nil, true)
	})
}

func TestRequestsGoToTheManager(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		equal(t, "with no manager", r.get(toB, mad.AttrSMInfo, 0).Status(), mad.StatusUnsupportedAttribute)
		manager, observer := newTool(t, r.Fabric, at(hostB, 1)), newTool(t, r.Fabric, at(hostB, 1))
		must(t, manager.port.Claim())
		equal(t, "a second Claim fails", observer.port.Claim() != nil, true)
		equal(t, "IsSM", r.portInfo(toB, 1).CapabilityMask()&mad.CapIsSM, mad.CapIsSM)

		equal(t, "an answer before the manager's", r.get(toB, mad.AttrSMInfo, 0), nil)
		request := manager.next()
		equal(t, "hop pointer", body(request).HopPointer(), 4)
		body(request).Answer(mad.StatusBusy)
		must(t, manager.port.Send(request))
		equal(t, "the manager's answer", body(r.next()).Status(), mad.StatusBusy)
		equal(t, "what the observer heard", observer.next(), nil)

		must(t, manager.port.Close())
		equal(t, "IsSM after Close", r.portInfo(toB, 1).CapabilityMask()&mad.CapIsSM, 0)
		equal(t, "Send after Close", manager.port.Send(request), transport.ErrClosed)
		must(t, observer.port.Claim())
	})
}

func TestAdministrationNeedsAPartition(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.manage()
		host := newTool(t, r.Fabric, at(hostB, 1))
		query := routed(1, mad.Get, 0)
		query.QP, query.MAD[1], query.MAD[2], query.MAD[26] = 1, byte(mad.ClassSubnAdm), 2, 1
		query.MAD = append(query.MAD, "segments"...)
		limit := func(path mad.Path) { r.ask(directed(path, mad.Set, mad.AttrPKeyTable, 0, mad.Data{0x7F, 0xFF})) }

		limit(toB)
		must(t, host.port.Send(query))
		got := r.next()
		equal(t, "sender", got.Address, transport.Address{LID: 4, QP: 1})
		equal(t, "what follows the first segment", string(got.MAD[mad.Size:]), "segments")
		limit("")
		must(t, host.port.Send(query))
		equal(t, "a query between limited members", r.next(), nil)
	})
}

func TestFaults(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.SetFaults(sim.Faults{Loss: 0.5})
		answered := 0
		for range 400 {
			if r.answers(toB) {
				answered++
			}
		}
		if answered < 70 || answered > 130 {
			t.Errorf("%d of 400 were answered, want about a quarter", answered)
		}
		r.SetFaults(sim.Faults{Repeat: 1, Delay: time.Second})
		equal(t, "answered at once", r.answers(toB), false)
		time.Sleep(time.Second)
		equal(t, "two answers", [3]bool{r.next() != nil, r.next() != nil, r.next() != nil}, [3]bool{true, true, false})
	})
}

func FuzzSend(f *testing.F) {
	for _, attribute := range []mad.Attribute{mad.AttrPortInfo, mad.AttrSwitchInfo, mad.AttrLinearTable, mad.AttrPKeyTable, mad.AttrSMInfo} {
		f.Add(directed(toLeft, mad.Set, attribute, 1, mad.Data{36: 0x10}).MAD, uint16(transport.PermissiveLID))
		f.Add(routed(4, mad.Set, attribute).MAD, uint16(4))
	}
	f.Fuzz(func(t *testing.T, message []byte, lid uint16) {
		withRig(t, func(t *testing.T, r rig) {
			r.bringUp()
			_ = r.port.Send(&transport.Packet{Address: transport.Address{LID: lid}, MAD: message, Timeout: time.Second})
			equal(t, "the origin", r.Snapshot().Topology.Origin(), at(hostA, 1))
		})
	})
}
