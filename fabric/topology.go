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
	byGUID map[GUID]int32 // into nodes

	// Each is built by the first reader that needs it.
	addresses func() *addressIndex
	names     func() *nameIndex
	summary   func() Summary
}

// NewTopology takes ownership of nodes. Origin is the port that they were seen
// from, or zero. It fails unless GUIDs are unique and both ends of each link agree.
func NewTopology(origin PortID, nodes []*Node) (*Topology, error) {
	t := assemble(origin, nodes, make(map[GUID]int32, len(nodes)))
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.GUID, b.GUID) })
	for i, n := range nodes {
		switch {
		case n.GUID == 0:
			return nil, fmt.Errorf("%s has no GUID", n.Name())
		case i > 0 && nodes[i-1].GUID == n.GUID:
			return nil, fmt.Errorf("%s and %s have the same GUID, %v", nodes[i-1].Name(), n.Name(), n.GUID)
		case len(n.Ports) < 2 || len(n.Ports) > MaxPorts+1:
			return nil, fmt.Errorf("%s has %d ports: want 1 to %d", n.Name(), max(0, len(n.Ports)-1), MaxPorts)
		}
		t.byGUID[n.GUID] = int32(i)
	}
	if !origin.IsZero() && t.Port(origin) == nil {
		return nil, fmt.Errorf("the origin, %v, is not a port of the topology", origin)
	}
	for _, n := range nodes {
		if err := t.checkLinks(n); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func assemble(origin PortID, nodes []*Node, byGUID map[GUID]int32) *Topology {
	t := &Topology{origin: origin, nodes: nodes, byGUID: byGUID}
	t.addresses, t.names = sync.OnceValue(t.indexAddresses), sync.OnceValue(t.indexNames)
	t.summary = sync.OnceValue(func() Summary { return summarize(nodes) })
	return t
}

// With returns the topology with some of its nodes replaced by new versions that
// have the same ports. It checks only their links, and so costs little.
func (t *Topology) With(changed ...*Node) (*Topology, error) {
	next := assemble(t.origin, slices.Clone(t.nodes), t.byGUID)
	for _, n := range changed {
		if old := t.Node(n.GUID); old == nil || len(old.Ports) != len(n.Ports) {
			return nil, fmt.Errorf("%s is not a new version of any node", n.Name())
		}
		next.nodes[t.byGUID[n.GUID]] = n
	}
	for _, n := range changed {
		if err := next.checkLinks(n); err != nil {
			return nil, err
		}
		for i, was := range t.Node(n.GUID).Ports {
			if !was.Peer.IsZero() && was.Peer != n.Ports[i].Peer {
				if err := next.checkLinks(next.Node(was.Peer.Node)); err != nil {
					return nil, err
				}
			}
		}
	}
	if !slices.ContainsFunc(changed, func(n *Node) bool { return !sameAddresses(n, t.Node(n.GUID)) }) {
		next.addresses = t.addresses
	}
	return next, nil
}

// Renamed returns the topology with the names of a node name map in place of those nodes'
// descriptions, and with the nodes that then share one marked as namesakes.
func (t *Topology) Renamed(names map[GUID]string) *Topology {
	nodes := slices.Clone(t.nodes)
	for i, n := range nodes {
		nodes[i] = n.Renamed(names)
	}
	shared := Namesakes(nodes, func(n *Node) string { return n.Description })
	for i, n := range nodes {
		if n.Namesake != shared[i] {
			nodes[i] = new(*n)
			nodes[i].Namesake = shared[i]
		}
	}
	return assemble(t.origin, nodes, t.byGUID)
}

func (t *Topology) checkLinks(n *Node) error {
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

// ChangedSince returns the nodes that t does not share with old, which may be nil, and those of old that it lacks altogether.
func (t *Topology) ChangedSince(old *Topology) (changed, gone []*Node) {
	if old == nil {
		return t.nodes, nil
	}
	rest := old.nodes
	for _, n := range t.nodes {
		for len(rest) > 0 && rest[0] != n && rest[0].GUID < n.GUID {
			gone, rest = append(gone, rest[0]), rest[1:]
		}
		if len(rest) == 0 || rest[0] != n {
			changed = append(changed, n)
		}
		if len(rest) > 0 && (rest[0] == n || rest[0].GUID == n.GUID) {
			rest = rest[1:]
		}
	}
	return changed, append(gone, rest...)
}

// Origin returns the port that the fabric was seen from, or zero.
func (t *Topology) Origin() PortID { return t.origin }

// Nodes returns every node in GUID order. The caller must not change the slice.
func (t *Topology) Nodes() []*Node { return t.nodes }

// Node returns the node with that node GUID, or nil.
func (t *Topology) Node(guid GUID) *Node {
	if i, ok := t.byGUID[guid]; ok {
		return t.nodes[i]
	}
	return nil
}

// Port returns the port, or nil.
func (t *Topology) Port(id PortID) *Port {
	if n := t.Node(id.Node); n != nil && int(id.Number) < len(n.Ports) {
		return &n.Ports[id.Number]
	}
	return nil
}

// PortName returns NODE/NUMBER, by GUID if the node is not in the topology.
func (t *Topology) PortName(id PortID) string {
	if n := t.Node(id.Node); n != nil {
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

// Cables yields the two ends of each link once, the lesser end first and in order.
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
