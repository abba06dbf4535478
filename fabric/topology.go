package fabric

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"
)

// A Topology is what is cabled. It is immutable and safe to share.
type Topology struct {
	origin PortID
	nodes  []*Node
	byGUID map[GUID]*Node
	index  func() *index // built by the first reader that needs it, not by the sweep
}

// NewTopology takes ownership of nodes. Origin is the port that they were seen
// from, or zero. It fails unless GUIDs are unique and both ends of each cable agree.
func NewTopology(origin PortID, nodes []*Node) (*Topology, error) {
	t := &Topology{origin: origin, nodes: nodes, byGUID: make(map[GUID]*Node, len(nodes))}
	t.index = sync.OnceValue(t.buildIndex)
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.GUID, b.GUID) })
	for _, n := range nodes {
		switch {
		case n.GUID == 0:
			return nil, fmt.Errorf("%s has no GUID", n.Name())
		case t.byGUID[n.GUID] != nil:
			return nil, fmt.Errorf("%s and %s have the same GUID, %v", t.byGUID[n.GUID].Name(), n.Name(), n.GUID)
		case len(n.Ports) < 2 || len(n.Ports) > MaxPorts+1:
			return nil, fmt.Errorf("%s has %d ports: want 1 to %d", n.Name(), max(0, len(n.Ports)-1), MaxPorts)
		}
		t.byGUID[n.GUID] = n
	}
	if !origin.IsZero() && t.Port(origin) == nil {
		return nil, fmt.Errorf("the origin, %v, is not a port of the topology", origin)
	}
	for _, n := range nodes {
		if err := t.checkCables(n); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Topology) checkCables(n *Node) error {
	for number := range n.Ports {
		id, peer := n.PortID(uint8(number)), n.Ports[number].Peer
		if peer.IsZero() {
			continue
		}
		if far := t.Port(peer); far == nil || far.Peer != id || peer == id || number == 0 {
			return fmt.Errorf("%s is cabled to %s, which is not cabled back", t.PortName(id), t.PortName(peer))
		}
	}
	return nil
}

// Origin returns the port that the fabric was seen from, or zero.
func (t *Topology) Origin() PortID { return t.origin }

// Nodes returns every node in GUID order. The caller must not change the slice.
func (t *Topology) Nodes() []*Node { return t.nodes }

// Node returns the node with that node GUID, or nil.
func (t *Topology) Node(guid GUID) *Node { return t.byGUID[guid] }

// Port returns the port, or nil.
func (t *Topology) Port(id PortID) *Port {
	if n := t.byGUID[id.Node]; n != nil && int(id.Number) < len(n.Ports) {
		return &n.Ports[id.Number]
	}
	return nil
}

// PortName returns NODE/NUMBER, by GUID if the node is not in the topology.
func (t *Topology) PortName(id PortID) string {
	if n := t.byGUID[id.Node]; n != nil {
		return n.PortName(id.Number)
	}
	return id.String()
}

// Switches yields the switches in GUID order.
func (t *Topology) Switches() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, n := range t.nodes {
			if n.Type == Switch && !yield(n) {
				return
			}
		}
	}
}

// Cables yields the two ends of each cable once, the lesser end first and in order.
func (t *Topology) Cables() iter.Seq2[PortID, PortID] {
	return func(yield func(PortID, PortID) bool) {
		for _, n := range t.nodes {
			for number := range n.Ports {
				id, peer := n.PortID(uint8(number)), n.Ports[number].Peer
				if id.Less(peer) && !yield(id, peer) {
					return
				}
			}
		}
	}
}

// Endpoints yields each port that should hold a LID, in order: port 0 of every
// switch, and the cabled ports of other nodes.
func (t *Topology) Endpoints() iter.Seq[Endpoint] {
	return func(yield func(Endpoint) bool) {
		for _, n := range t.nodes {
			for e := range n.Endpoints() {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// An Endpoint is where a path can start or end: a port, and one of its LIDs.
type Endpoint struct {
	Node   *Node
	Number uint8
	LID    LID
}

// Endpoints yields the node's ports that should hold a LID, each with its first.
func (n *Node) Endpoints() iter.Seq[Endpoint] {
	return func(yield func(Endpoint) bool) {
		if n.Type == Switch {
			yield(Endpoint{n, 0, n.Ports[0].LID})
			return
		}
		for number := range n.Ports {
			if p := &n.Ports[number]; !p.Peer.IsZero() && !yield(Endpoint{n, uint8(number), p.LID}) {
				return
			}
		}
	}
}

// Port returns the endpoint's port.
func (e Endpoint) Port() *Port { return &e.Node.Ports[e.Number] }

// ID returns the name of the endpoint's port.
func (e Endpoint) ID() PortID { return e.Node.PortID(e.Number) }

func (e Endpoint) String() string {
	if e.Node.Type == Switch {
		return e.Node.Name()
	}
	return e.Node.PortName(e.Number)
}
