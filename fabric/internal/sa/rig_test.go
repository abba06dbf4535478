package sa_test

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

const saKey = 0x5EC2E7

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A plan is a routed fabric that a test can edit between views. Every port
// starts as an active, full member of the default partition.
type plan struct {
	partitions []fabric.Partition
	nodes      []*fabric.Node
	hosts      []fabric.Endpoint // the first is the SM's
	view       sa.View
	origin     fabric.PortID
}

func newPlan(t testing.TB, shape string, lmc uint8) *plan {
	topology, err := sim.Shape(shape)
	must(t, err)
	p, next := &plan{nodes: topology.Nodes(), origin: topology.Origin()}, fabric.LID(1)<<lmc
	for e := range topology.Endpoints() {
		port := e.Port()
		port.LID, port.PKeys, next = next, []fabric.PKey{0xFFFF}, next+1<<lmc
		if e.Node.Type != fabric.Switch {
			port.LMC, e.LID = lmc, port.LID
			p.hosts = append(p.hosts, e)
		}
		for i := range e.Node.Ports {
			if port := &e.Node.Ports[i]; !port.Peer.IsZero() {
				port.State, port.Speed, port.Width, port.MTU, port.MTUCap = fabric.Active, fabric.EDR, 4, 4096, 4096
			}
		}
	}
	slices.SortFunc(p.hosts, func(a, b fabric.Endpoint) int { return cmp.Compare(a.Node.Description, b.Node.Description) })
	routed, err := routing.Route(topology.Graph(fabric.Classes{}), routing.Options{})
	must(t, err)
	p.partitions = []fabric.Partition{{Key: fabric.DefaultPartition, IPoIB: true}}
	p.view = sa.View{
		Snapshot: &fabric.Snapshot{Generation: 7, SubnetPrefix: fabric.DefaultSubnetPrefix, Tables: routed.Tables},
		Managers: func() []fabric.Manager {
			return []fabric.Manager{{GUID: p.hosts[0].Port().GUID, Priority: 5, Role: fabric.Master}}
		},
		Multicast:     func(fabric.GUID, fabric.LID) routing.PortMask { return routing.PortMask{}.With(1).With(2) },
		SLToVL:        func(port fabric.PortID, in uint8) (mad.Data, bool) { return mad.Data{port.Number, in}, true },
		VLArbitration: func(_ fabric.PortID, block uint8) (mad.Data, bool) { return mad.Data{1: 64}, block == 1 },
	}
	return p
}

// build returns a view that shares no node with the plan.
func (p *plan) build(t testing.TB) *sa.View {
	var nodes []*fabric.Node
	for _, n := range p.nodes {
		copied := *n
		copied.Ports = slices.Clone(n.Ports)
		nodes = append(nodes, &copied)
	}
	topology, err := fabric.NewTopology(p.origin, nodes)
	must(t, err)
	v, snapshot := p.view, *p.view.Snapshot
	v.Snapshot, snapshot.Topology = &snapshot, topology
	snapshot.Intent = &fabric.Intent{Partitions: p.partitions}
	v.Node = func(guid fabric.GUID) *subnet.NodeState { return attributesOf(topology.Node(guid), p.origin) }
	return &v
}

func attributesOf(n *fabric.Node, manager fabric.PortID) *subnet.NodeState {
	var node mad.NodeInfo
	node.SetNodeType(uint8(n.Type))
	node.SetNodeGUID(uint64(n.GUID))
	node.SetPartitionCap(64)
	var sw mad.SwitchInfo
	sw.SetLinearFDBCap(0xC000)
	a := &subnet.NodeState{
		Info: &wire.NodeInfo{PKeyCapacity: 64, Raw: wire.Raw(node[:mad.NodeInfoSize])}, Switch: &wire.SwitchInfo{Raw: wire.Raw(sw[:])},
	}
	for i, port := range n.Ports {
		var info mad.PortInfo
		info.SetMKey(0xBAD)
		info.SetCapabilityMask(mad.CapExtendedSpeeds)
		if n.PortID(uint8(i)) == manager {
			info.SetCapabilityMask(mad.CapExtendedSpeeds | mad.CapIsSM)
		}
		read := &wire.PortInfo{Raw: wire.Raw(info[:])}
		if n.Type == fabric.Adapter {
			read.GUIDCapacity = 12 // a block and a half
		}
		a.Ports = append(a.Ports, subnet.ObservedPort{Info: read, PKeys: port.PKeys})
	}
	return a
}

func rawOf(n mad.Notice) wire.Raw { return wire.Raw(n[:]) }

func (p *plan) node(guid fabric.GUID) *fabric.Node {
	return p.nodes[slices.IndexFunc(p.nodes, func(n *fabric.Node) bool { return n.GUID == guid })]
}

func (p *plan) unplug(e fabric.Endpoint) {
	peer := e.Port().Peer
	p.node(peer.Node).Ports[peer.Number] = fabric.Port{}
	p.nodes = slices.DeleteFunc(slices.Clone(p.nodes), func(n *fabric.Node) bool { return n == e.Node })
}

func (p *plan) reroute(sw fabric.GUID, lid fabric.LID, exit uint8) {
	e := p.view.Tables[sw].Edit()
	e.Set(lid, exit)
	p.view.Tables[sw] = e.Table()
}

// tenants puts hosts 1 and 2 in partition 0x10, hosts 3 and 4 in 0x20, and lets only the SM talk to all.
func (p *plan) tenants() {
	for _, n := range p.nodes {
		for e := range n.Endpoints() {
			e.Port().PKeys = []fabric.PKey{0x7FFF}
		}
	}
	for i, keys := range [][]fabric.PKey{{0xFFFF}, {0x7FFF, 0x8010}, {0x7FFF, 0x8010}, {0x7FFF, 0x8020}, {0x7FFF, 0x20}} {
		p.hosts[i].Port().PKeys = keys
	}
	p.partitions = []fabric.Partition{{Key: 0x10, IPoIB: true}, {Key: 0x20, IPoIB: true}, p.partitions[0]}
}

// A rig is an SA at work on a plan, under a test's clock.
type rig struct {
	*testing.T
	*plan
	*sa.Administrator
	sent    chan transport.Packet
	changes atomic.Int32
	gate    sync.Map // of an attribute to a channel that its replies wait on
}

// run tests on two leaves of three hosts, with a spine between.
func run(t *testing.T, lmc uint8, test func(*rig)) { runWith(t, lmc, sa.Config{}, test) }

func runWith(t *testing.T, lmc uint8, config sa.Config, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, plan: newPlan(t, "leafspine:2,1,3,1", lmc), sent: make(chan transport.Packet, 1<<10)}
		config.SAKey, config.GroupsChanged = saKey, func() { r.changes.Add(1) }
		config.Send = func(p *transport.Packet) error {
			if gate, ok := r.gate.Load(header(p.MAD).Attribute()); ok {
				<-gate.(chan struct{})
			}
			r.sent <- transport.Packet{Address: p.Address, MAD: slices.Clone(p.MAD), Timeout: p.Timeout}
			return nil
		}
		r.Administrator = sa.New(config)
		start(t, r.Administrator)
		r.publish()
		test(r)
	})
}

func start(t testing.TB, a *sa.Administrator) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { a.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait() })
}

func (r *rig) publish() { r.Publish(r.build(r)) }

func header(message []byte) (m *mad.MAD) {
	m = new(mad.MAD)
	copy(m[:], message)
	return m
}

// fields are a request's components: numbers, GIDs or text.
type fields map[mad.Mask]any

type kind struct {
	attribute mad.Attribute
	layout    *mad.Layout
}

var (
	pathRecord    = kind{mad.AttrPathRecord, mad.PathRecord}
	traceRecord   = kind{mad.AttrTraceRecord, mad.PathRecord}
	memberRecord  = kind{mad.AttrMCMemberRecord, mad.MCMemberRecord}
	serviceRecord = kind{mad.AttrServiceRecord, mad.ServiceRecord}
	informInfo    = kind{mad.AttrInformInfo, mad.InformInfo}
	nodeRecord    = kind{mad.AttrNodeRecord, mad.NodeRecord}
)

func (k kind) request(method mad.Method, f fields) *mad.MAD {
	m := new(mad.MAD)
	m.Reset(mad.ClassSubnAdm)
	m.Ask(method, k.attribute, 0)
	m.SetTID(0x1122334455667788)
	r := m.Record(k.layout)
	for component, value := range f {
		m.SetComponentMask(m.ComponentMask() | component)
		switch v := value.(type) {
		case fabric.GID:
			r.SetGID(component, v)
		case string:
			copy(r.From(component), v)
		case fabric.LID:
			r.Set(component, uint64(v))
		default:
			r.Set(component, uint64(v.(int)))
		}
	}
	return m
}

func trusted(m *mad.MAD) *mad.MAD {
	m.SetSAKey(saKey)
	return m
}

func packet(from fabric.Endpoint, m *mad.MAD) *transport.Packet {
	return &transport.Packet{Address: transport.Address{LID: uint16(from.LID), QP: 1, SL: 3, PKeyIndex: 2}, MAD: m[:]}
}

// drain returns what has been sent, once the SA is idle.
func (r *rig) drain() (packets []transport.Packet) {
	for synctest.Wait(); len(r.sent) > 0; synctest.Wait() {
		packets = append(packets, <-r.sent)
	}
	return packets
}

// exchange returns the reply to one request, or nil.
func (r *rig) exchange(from fabric.Endpoint, m *mad.MAD) []byte {
	r.Helper()
	request := packet(from, m)
	r.Deliver(request)
	var reply []byte
	for _, p := range r.drain() {
		if h := header(p.MAD); !h.Method().IsResponse() {
			defer func() { r.sent <- p }()
		} else if reply != nil || p.Address != request.Address || p.Timeout != 0 || h.TID() != m.TID() || h.SAKey() != 0 {
			r.Fatalf("a stray reply: %+v", p)
		} else {
			reply = p.MAD
		}
	}
	return reply
}

// expect sends a request, checks the status of its reply, and returns the records.
func (r *rig) expect(status mad.Status, from fabric.Endpoint, m *mad.MAD, layout *mad.Layout) (records []mad.Record) {
	r.Helper()
	reply := r.exchange(from, m)
	h := header(reply)
	switch {
	case reply == nil || h.Status() != status:
		r.Fatalf("got %d bytes with status %#04x, want status %#04x", len(reply), uint16(h.Status()), uint16(status))
	case status != 0:
	case !h.IsSegmented():
		records = append(records, h.Record(layout))
	default:
		for chunk := range slices.Chunk(reply[mad.SAHeaderSize:], h.RecordSize()) {
			records = append(records, layout.View(chunk))
		}
	}
	return records
}

// table checks how many records a GetTable returns.
func (r *rig) table(count int, from fabric.Endpoint, m *mad.MAD, layout *mad.Layout) []mad.Record {
	r.Helper()
	records := r.expect(0, from, m, layout)
	if len(records) != count {
		r.Fatalf("got %d records, want %d", len(records), count)
	}
	return records
}

func (r *rig) check(record mad.Record, want map[mad.Mask]uint64) {
	r.Helper()
	for component, value := range want {
		if got := record.Get(component); got != value {
			r.Errorf("component %#x is %#x, want %#x", uint64(component), got, value)
		}
	}
}

func gid(e fabric.Endpoint) fabric.GID {
	return fabric.NewGID(fabric.DefaultSubnetPrefix, e.Port().GUID)
}

func parseGID(text string) fabric.GID {
	g, err := fabric.ParseGID(text)
	if err != nil {
		panic(err)
	}
	return g
}
