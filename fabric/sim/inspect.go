package sim

import (
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

// Counts returns the totals so far.
func (f *Fabric) Counts() (counts Counts) {
	f.locked(func() { counts = f.counts })
	return counts
}

// MKey returns the key that protects a port.
func (f *Fabric) MKey(id fabric.PortID) (key uint64) {
	f.locked(func() { key = f.port(id).agent.port.info.MKey() })
	return key
}

// OnSet has hook called after each Set that takes effect, within the Send that
// carried it. No lock is held, so it may use the fabric or close the transport.
// Nil removes the hook.
func (f *Fabric) OnSet(hook func()) { f.locked(func() { f.onSet = hook }) }

// Snapshot returns the truth about the part of the fabric that a directed route
// from the origin could reach if every node answered. Clones are left out.
func (f *Fabric) Snapshot() *fabric.Snapshot { return f.SnapshotFrom(fabric.PortID{}) }

// SnapshotFrom is Snapshot from another port, such as one across a split.
func (f *Fabric) SnapshotFrom(origin fabric.PortID) *fabric.Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	if origin.IsZero() {
		origin = f.origin
	}
	s := survey{fabric: f, seen: map[*node]*fabric.Node{}, taken: map[fabric.GUID]bool{}}
	snapshot := &fabric.Snapshot{Time: time.Now(), Tables: routing.Tables{}}
	if !origin.IsZero() {
		start := f.port(origin).agent.port
		s.explore(start)
		origin, snapshot.SubnetPrefix = start.id(), start.info.GIDPrefix()
	}
	nodes := make([]*fabric.Node, 0, len(s.seen))
	for n, described := range s.seen {
		nodes = append(nodes, described)
		if n.isSwitch() {
			snapshot.Tables[n.guid] = n.visibleLFT()
		}
	}
	var err error
	snapshot.Topology, err = fabric.NewTopology(origin, nodes)
	if err != nil {
		panic("sim: " + err.Error()) // the survey adds both ends of a link, and each GUID once
	}
	return snapshot
}

// A survey walks the links that are up.
type survey struct {
	fabric *Fabric
	seen   map[*node]*fabric.Node
	taken  map[fabric.GUID]bool
	exits  []*port // still to be followed
}

func (s *survey) explore(start *port) {
	s.visit(start)
	if !start.node.isSwitch() {
		s.exits = append(s.exits, start)
	}
	for len(s.exits) > 0 {
		p := s.exits[0]
		s.exits = s.exits[1:]
		if p.isUp() && !s.isClone(p.peer.node) {
			s.visit(p.peer).Peer = p.id()
			s.visit(p).Peer = p.peer.id()
		}
	}
}

func (s *survey) isClone(n *node) bool {
	original := s.fabric.nodes[n.guid]
	return s.seen[n] == nil && (s.taken[n.guid] || original != nil && original != n && original.guid == n.guid)
}

// visit returns p's description, after adding its node if that is new.
func (s *survey) visit(p *port) *fabric.Port {
	n := p.node
	described := s.seen[n]
	if described == nil {
		described = n.describe()
		s.seen[n], s.taken[n.guid] = described, true
		for i := 0; n.isSwitch() && i < len(n.ports); i++ {
			described.Ports[i] = n.ports[i].describe()
			s.exits = append(s.exits, &n.ports[i])
		}
	}
	if described.Ports[p.number].State == 0 {
		described.Ports[p.number] = p.describe()
	}
	return &described.Ports[p.number]
}

func (p *port) id() fabric.PortID { return fabric.PortID{Node: p.node.guid, Number: p.number} }

func (n *node) describe() *fabric.Node {
	var description mad.NodeDescription
	description.SetText(n.description)
	described := *n.spec
	described.GUID, described.Description = n.guid, description.Text()
	described.TableCapacity = int(n.switchInfo.LinearFDBCap())
	described.Ports = make([]fabric.Port, len(n.ports))
	return &described
}

func (p *port) describe() fabric.Port {
	d := fabric.Port{State: p.state(), MTUCap: mad.MTUBytes(p.info.MTUCap()), VLCap: mad.DataVLs(p.info.VLCap())}
	if p.state() > fabric.Down {
		d.Speed, d.Width = p.active.speed, p.active.width
		d.MTU, d.VLs = mad.MTUBytes(p.info.NeighborMTU()), mad.DataVLs(p.info.OperationalVLs())
	}
	if p.hasAddress() {
		d.GUID, d.LID, d.LMC = p.agent.guid, fabric.LID(p.info.LID()), p.info.LMC()
		d.PKeys = p.usedKeys()
	}
	if p.omni != nil {
		p.describeOmniLink(&d)
	}
	return d
}

// visibleLFT returns the entries up to the top.
func (n *node) visibleLFT() *routing.Table {
	top := n.switchInfo.LinearFDBTop()
	editor := (*routing.Table)(nil).Edit()
	editor.SetTop(fabric.LID(top))
	for index := range int(top)/routing.BlockSize + 1 {
		editor.SetBlock(index, n.lft.block(index))
	}
	return editor.Table()
}
