package subnet

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// Observed is what is linked and what each node holds, at one moment. It is immutable,
// and shares every unchanged node with the one before.
type Observed struct {
	Topology *fabric.Topology
	Nodes    []*NodeState // in the order of Topology.Nodes
	// The tables of the switches, as far as they are known.
	LFTs routing.Tables
	MFTs map[fabric.GUID]wire.MFT
	// Paths has the directed route to each switch.
	Paths  map[fabric.GUID]wire.Path
	Faults []Fault
	// Stalled lists the switches that forward as they last answered, and cannot be asked or written to.
	Stalled []fabric.GUID

	index map[fabric.GUID]int32 // into Nodes
}

// A NodeState is what one node last answered. There is a new one whenever anything
// is learnt or forgotten about the node, other than its forwarding tables.
type NodeState struct {
	View   *fabric.Node
	Info   *wire.NodeInfo
	Switch *wire.SwitchInfo // nil on other nodes
	Ports  []ObservedPort   // by number
	// Adaptive says that a switch has adaptive routing on.
	Adaptive bool
}

// An ObservedPort is what one port last answered.
type ObservedPort struct {
	Info *wire.PortInfo // zero if it was never read
	// PKeys is the P_Key table without the empty entries at its end, or nil if it is unknown.
	PKeys    []fabric.PKey
	VLTables *wire.VLTables // as it was given them, or nil
	// KeepsLinkParameters says that resetting its link will not change its MTU or VLs.
	KeepsLinkParameters bool
	// Prepared says that it took what its link needs to be armed from this manager.
	Prepared bool
}

// PKeyCapacity returns the size of a port's P_Key table, as far as Heddle uses it.
func (n *NodeState) PKeyCapacity(port uint8) int { return pkeyCapacity(n.Info, n.Switch, port) }

// IsAddressable reports whether a port is one that should hold a LID.
func (n *NodeState) IsAddressable(port uint8) bool {
	if n.Switch != nil {
		return port == 0
	}
	return n.View.Ports[port].GUID != 0 || !n.View.Ports[port].Peer.IsZero()
}

// Index returns a node's place in Nodes.
func (o *Observed) Index(guid fabric.GUID) (_ int, ok bool) {
	i, ok := o.index[guid]
	return int(i), ok
}

// Node returns the node with that GUID, or nil.
func (o *Observed) Node(guid fabric.GUID) *NodeState {
	if i, ok := o.index[guid]; ok {
		return o.Nodes[i]
	}
	return nil
}

// Port returns what a port of the topology last answered.
func (o *Observed) Port(id fabric.PortID) *ObservedPort { return &o.Node(id.Node).Ports[id.Number] }

// Affected marks, by place in Nodes, those that have changed since old and their neighbours.
// With a nil old, that is all of them.
func (o *Observed) Affected(old *Observed) []bool {
	affected := make([]bool, len(o.Nodes))
	var rest []*NodeState
	if old != nil {
		rest = old.Nodes
	}
	for i, n := range o.Nodes {
		for len(rest) > 0 && rest[0] != n && rest[0].View.GUID <= n.View.GUID {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] == n {
			rest = rest[1:]
			continue
		}
		affected[i] = true
		for number := 0; old != nil && number < len(n.Ports); number++ {
			if far, linked := o.index[n.View.Ports[number].Peer.Node]; linked {
				affected[far] = true
			}
		}
	}
	return affected
}

// Observe returns the model as an immutable value: the last one, if nothing has changed.
func (s *Subnet) Observe() (*Observed, error) {
	s.Prune()
	if s.changes.names || s.changes.membership {
		s.markNamesakes()
	}
	faults, stalled := s.faults(), s.stalled()
	restalled := !slices.Equal(stalled, s.observed.Stalled)
	if c := s.changes; len(c.nodes) == 0 && !c.membership && !c.tables && !restalled && slices.Equal(faults, s.observed.Faults) {
		return s.observed, nil
	}
	next := *s.observed
	next.Faults, next.Stalled = faults, stalled
	if err := s.observeNodes(&next); err != nil {
		return nil, err
	}
	if s.changes.tables || s.changes.membership {
		next.LFTs, next.MFTs = s.tables()
	}
	if next.Topology != s.observed.Topology || restalled {
		next.Paths = s.paths()
	}
	s.observed, s.changes = &next, changes{}
	return s.observed, nil
}

func (s *Subnet) observeNodes(o *Observed) (err error) {
	var changed []*NodeState
	var views []*fabric.Node
	for _, n := range s.changes.nodes {
		n.stale = false
		if s.nodes[n.GUID] != n {
			continue
		}
		state := n.makeState()
		if n.state != nil && state.View.Equal(n.state.View) {
			state.View = n.state.View
		} else {
			views = append(views, state.View)
		}
		n.state, changed = state, append(changed, state)
	}
	if s.changes.membership {
		return s.observeAllNodes(o)
	}
	if len(changed) > 0 {
		o.Nodes = slices.Clone(o.Nodes)
	}
	for _, state := range changed {
		o.Nodes[o.index[state.View.GUID]] = state
	}
	if len(views) > 0 {
		o.Topology, err = o.Topology.With(views...)
	}
	return err
}

func (s *Subnet) observeAllNodes(o *Observed) (err error) {
	views := make([]*fabric.Node, 0, len(s.nodes))
	for _, n := range s.nodes {
		views = append(views, n.state.View)
	}
	o.Topology, err = fabric.NewTopology(s.Local.ID(), views)
	if err != nil {
		return err
	}
	o.setNodes(func(view *fabric.Node) *NodeState { return s.nodes[view.GUID].state })
	return nil
}

func (o *Observed) setNodes(stateOf func(*fabric.Node) *NodeState) {
	views := o.Topology.Nodes()
	o.Nodes, o.index = make([]*NodeState, len(views)), make(map[fabric.GUID]int32, len(views))
	for i, view := range views {
		o.Nodes[i], o.index[view.GUID] = stateOf(view), int32(i)
	}
}

func (s *Subnet) tables() (routing.Tables, map[fabric.GUID]wire.MFT) {
	lfts, mfts := make(routing.Tables, len(s.Switches())), map[fabric.GUID]wire.MFT{}
	for _, n := range s.Switches() {
		if n.Switch.lft != nil {
			lfts[n.GUID] = n.Switch.lft
		}
		if n.Switch.mft != nil {
			mfts[n.GUID] = n.Switch.mft
		}
	}
	return lfts, mfts
}

func (s *Subnet) paths() map[fabric.GUID]wire.Path {
	paths := make(map[fabric.GUID]wire.Path, len(s.Switches()))
	for _, n := range s.Switches() {
		paths[n.GUID] = n.Switch.path
	}
	return paths
}
