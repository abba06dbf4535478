package sim_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// The rig's fabric is hostA - left = right - hostB. Each host is on port 1 of its
// switch, and ports 2 and 3 join the switches. Each node's LID is its GUID.
const (
	hostA fabric.GUID = 1 + iota
	left
	right
	hostB

	toLeft  mad.Path = "\x01"
	toRight mad.Path = "\x01\x02"
	toB     mad.Path = "\x01\x02\x01"
)

var zeroPort fabric.PortID

func at(node fabric.GUID, number uint8) fabric.PortID {
	return fabric.PortID{Node: node, Number: number}
}

func newNode(guid fabric.GUID, kind fabric.NodeType, ports int) *fabric.Node {
	n := &fabric.Node{GUID: guid, Type: kind, Ports: make([]fabric.Port, ports+1)}
	n.Ports[1].GUID = guid << 8
	return n
}

type rig struct {
	*sim.Fabric
	*tool // at hostA
}

// withRig runs a test in a bubble, on a fabric whose nodes have been adjusted.
func withRig(t *testing.T, test func(*testing.T, rig), adjust ...func(map[fabric.GUID]*fabric.Node)) {
	synctest.Test(t, func(t *testing.T) {
		nodes := map[fabric.GUID]*fabric.Node{
			hostA: newNode(hostA, fabric.Adapter, 1), left: newNode(left, fabric.Switch, 4),
			right: newNode(right, fabric.Switch, 4), hostB: newNode(hostB, fabric.Adapter, 2),
		}
		for a, b := range map[fabric.PortID]fabric.PortID{at(hostA, 1): at(left, 1), at(left, 2): at(right, 2), at(left, 3): at(right, 3), at(right, 1): at(hostB, 1)} {
			nodes[a.Node].Ports[a.Number].Peer, nodes[b.Node].Ports[b.Number].Peer = b, a
		}
		for _, f := range adjust {
			f(nodes)
		}
		topology, err := fabric.NewTopology(zeroPort, []*fabric.Node{nodes[hostA], nodes[left], nodes[right], nodes[hostB]})
		must(t, err)
		f := sim.New(topology, 1)
		defer f.Close()
		test(t, rig{f, newTool(t, f, zeroPort)})
	})
}

func (r rig) bringUp() {
	for i, path := range []mad.Path{"", toLeft, toRight, toB} {
		r.mustEdit(path, 0, func(p *mad.PortInfo) { p.SetLID(uint16(i + 1)); p.SetMasterSMLID(1) })
	}
	for path, table := range map[mad.Path]mad.Data{toLeft: {routing.NoRoute, 1, 0, 2, 2}, toRight: {routing.NoRoute, 2, 2, 0, 1}} {
		r.ask(directed(path, mad.Set, mad.AttrLinearTable, 0, table))
		r.mustSetTop(path, 4)
	}
	for _, state := range []fabric.PortState{fabric.Armed, fabric.Active} {
		for path, ports := range map[mad.Path][]uint32{"": {1}, toLeft: {1, 2, 3}, toRight: {1, 2, 3}, toB: {1}} {
			for _, port := range ports {
				r.mustEdit(path, port, enter(state))
			}
		}
	}
}

func enter(state fabric.PortState) func(*mad.PortInfo) {
	return func(p *mad.PortInfo) { p.SetPortState(uint8(state)) }
}

// A tool is a management program that waits for each answer.
type tool struct {
	t        *testing.T
	port     transport.Transport
	received chan transport.Packet
	key      uint64
}

func attach(t testing.TB, f *sim.Fabric, id fabric.PortID) transport.Transport {
	port, err := f.Open(id)
	must(t, err)
	t.Cleanup(func() { port.Close() })
	return port
}

func newTool(t *testing.T, f *sim.Fabric, id fabric.PortID) *tool {
	x := &tool{t: t, port: attach(t, f, id), received: make(chan transport.Packet, 1000)}
	go func() {
		for p := (transport.Packet{}); x.port.Receive(&p) == nil; p.MAD = nil {
			x.received <- p
		}
	}()
	return x
}

// next returns nil unless a packet has arrived.
func (x *tool) next() *transport.Packet {
	synctest.Wait()
	if len(x.received) == 0 {
		return nil
	}
	return new(<-x.received)
}

// ask returns nil if there is no answer.
func (x *tool) ask(p *transport.Packet) *mad.MAD {
	x.t.Helper()
	body(p).SetMKey(x.key)
	must(x.t, x.port.Send(p))
	if reply := x.next(); reply != nil {
		return body(reply)
	}
	return nil
}

func (x *tool) get(path mad.Path, attribute mad.Attribute, modifier uint32) *mad.MAD {
	return x.ask(directed(path, mad.Get, attribute, modifier, mad.Data{}))
}

func (x *tool) answers(path mad.Path) bool { return x.get(path, mad.AttrNodeInfo, 0) != nil }
func (x *tool) reachesB() bool             { return x.ask(routed(4, mad.Get, mad.AttrNodeInfo)) != nil }

func (x *tool) portInfo(path mad.Path, modifier uint32) *mad.PortInfo {
	return (*mad.PortInfo)(x.get(path, mad.AttrPortInfo, modifier).Data())
}

func (x *tool) switchInfo(path mad.Path) *mad.SwitchInfo {
	return (*mad.SwitchInfo)(x.get(path, mad.AttrSwitchInfo, 0).Data())
}

// setTop echoes PortStateChange, and so clears it.
func (x *tool) setTop(path mad.Path, top uint16) mad.Status {
	info := x.switchInfo(path)
	info.SetLinearFDBTop(top)
	return x.ask(directed(path, mad.Set, mad.AttrSwitchInfo, 0, mad.Data(*info))).Status()
}

func (x *tool) mustSetTop(path mad.Path, top uint16) {
	x.t.Helper()
	equal(x.t, "the status of a Set", x.setTop(path, top), 0)
}

func (x *tool) edit(path mad.Path, port uint32, change func(*mad.PortInfo)) mad.Status {
	info := x.portInfo(path, port).Unchanged()
	change(&info)
	return x.ask(directed(path, mad.Set, mad.AttrPortInfo, port, mad.Data(info))).Status()
}

func (x *tool) mustEdit(path mad.Path, port uint32, change func(*mad.PortInfo)) {
	x.t.Helper()
	equal(x.t, "the status of a Set", x.edit(path, port, change), 0)
}

// repress answers the next packet, which must be a trap from lid.
func (x *tool) repress(number, lid uint16) *mad.Notice {
	x.t.Helper()
	p := x.next()
	if p == nil || body(p).Method() != mad.Trap {
		x.t.Fatalf("got %v, want trap %d", p, number)
	}
	notice := (*mad.Notice)(body(p).Data())
	equal(x.t, "the trap and its source", [3]uint16{notice.TrapNumber(), notice.IssuerLID(), p.LID}, [3]uint16{number, lid, lid})
	body(p).SetMethod(mad.TrapRepress)
	body(p).SetMKey(x.key)
	must(x.t, x.port.Send(p))
	return notice
}

// manage brings the fabric up, and claims hostA.
func (r rig) manage() {
	r.bringUp()
	must(r.t, r.port.Claim())
	r.repress(mad.TrapLocalChange, 1)
}

func body(p *transport.Packet) *mad.MAD { return (*mad.MAD)(p.MAD) }

func routed(lid uint16, method mad.Method, attribute mad.Attribute) *transport.Packet {
	var m mad.MAD
	m.Reset(mad.ClassLIDRouted)
	m.Ask(method, attribute, 0)
	return &transport.Packet{Address: transport.Address{LID: lid}, MAD: m[:], Timeout: time.Minute}
}

func directed(path mad.Path, method mad.Method, attribute mad.Attribute, modifier uint32, data mad.Data) *transport.Packet {
	p := routed(transport.PermissiveLID, method, attribute)
	m := body(p)
	m.Reset(mad.ClassDirectedRoute)
	m.Ask(method, attribute, modifier)
	m.SetPath(path)
	*m.Data() = data
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
