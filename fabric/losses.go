package fabric

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// A Span bounds when something happened: after From, and by To.
type Span struct{ From, To time.Time }

// IsZero reports whether it has not happened.
func (s Span) IsZero() bool { return s.To.IsZero() }

// String gives the time in UTC, or both ends of a span that is too long to call one.
func (s Span) String() string {
	const moment, layout = 5 * time.Second, "2006-01-02 15:04:05 MST"
	to := s.To.UTC().Format(layout)
	switch {
	case s.From.IsZero():
		return "by " + to
	case s.To.Sub(s.From) <= moment:
		return "at " + to
	}
	return "between " + s.From.UTC().Format(layout) + " and " + to
}

// An ExpectedNode is one that was seen and has not been forgotten, as it was last seen. It is immutable.
type ExpectedNode struct {
	GUID        GUID
	Type        NodeType
	Description string
	Namesake    bool
	Ports       []ExpectedPort // by number
	// Lost is zero while the node is in the fabric.
	Lost Span
	// OutOfReach marks a lost node whose neighbours are all lost too. It may well be running.
	OutOfReach bool
}

// An ExpectedPort is one port of an ExpectedNode.
type ExpectedPort struct {
	GUID GUID
	Peer PortID // the far end of the link that it has or should have
	// Lost is when this end was seen to lose that link. It is zero if it has not been.
	Lost Span
	// Failure is why the link failed its last loop test, and FailedAt when.
	Failure  string
	FailedAt time.Time
}

// AsNode returns what is known of the node: its links have no state.
func (n *ExpectedNode) AsNode() *Node {
	node := &Node{GUID: n.GUID, Type: n.Type, Description: n.Description, Namesake: n.Namesake, Ports: make([]Port, len(n.Ports))}
	for i, p := range n.Ports {
		node.Ports[i] = Port{GUID: p.GUID, Peer: p.Peer}
	}
	return node
}

// Name is that of Node.
func (n *ExpectedNode) Name() string {
	return (&Node{GUID: n.GUID, Description: n.Description, Namesake: n.Namesake}).Name()
}

// Losses lists, in GUID order, the expected nodes that are lost or have a link that is.
type Losses []*ExpectedNode

// Node returns the node with that GUID, or nil.
func (l Losses) Node(guid GUID) *ExpectedNode {
	at, listed := slices.BinarySearchFunc(l, guid, func(n *ExpectedNode, guid GUID) int { return cmp.Compare(n.GUID, guid) })
	if !listed {
		return nil
	}
	return l[at]
}

// An ExpectedLink is one that the fabric should have.
type ExpectedLink struct {
	A, B PortID // A is an end that is still in the fabric, if one is
	Lost Span   // zero if it is up
}

// Links yields each lost link once.
func (l Losses) Links() iter.Seq[ExpectedLink] {
	return func(yield func(ExpectedLink) bool) {
		for _, n := range l {
			for number := range n.Ports {
				link, lost := l.linkAt(PortID{n.GUID, uint8(number)})
				if !lost {
					continue
				}
				if far, both := l.linkAt(link.B); both && far.B == link.A {
					if l.speaksFirst(link.B, link.A) {
						continue
					}
					link.Lost = earlier(link.Lost, far.Lost)
				}
				if !yield(link) {
					return
				}
			}
		}
	}
}

// linkAt returns a lost link as one end knows it.
func (l Losses) linkAt(id PortID) (_ ExpectedLink, lost bool) {
	n := l.Node(id.Node)
	if n == nil || int(id.Number) >= len(n.Ports) {
		return ExpectedLink{}, false
	}
	p := &n.Ports[id.Number]
	link := ExpectedLink{id, p.Peer, cmp.Or(p.Lost, n.Lost)}
	return link, !p.Peer.IsZero() && !link.Lost.IsZero()
}

func (l Losses) speaksFirst(a, b PortID) bool {
	if aIsThere := l.Node(a.Node).Lost.IsZero(); aIsThere != l.Node(b.Node).Lost.IsZero() {
		return aIsThere
	}
	return a.Less(b)
}

func earlier(a, b Span) Span {
	if b.To.Before(a.To) {
		return b
	}
	return a
}

// LostNodes returns the nodes that are lost, so that they can be found by name. Their links lead out of it.
func (l Losses) LostNodes() *Topology {
	var nodes []*Node
	byGUID := map[GUID]int32{}
	for _, n := range l {
		if !n.Lost.IsZero() {
			byGUID[n.GUID] = int32(len(nodes))
			nodes = append(nodes, n.AsNode())
		}
	}
	return assemble(PortID{}, nodes, byGUID)
}

// PortName is that of Topology, and knows the lost nodes too.
func (s *Snapshot) PortName(id PortID) string {
	if n := s.Losses.Node(id.Node); n != nil && !n.Lost.IsZero() && s.Topology.Node(id.Node) == nil {
		return (&Node{GUID: n.GUID, Description: n.Description, Namesake: n.Namesake}).PortName(id.Number)
	}
	return s.Topology.PortName(id)
}

// LastSeen says where and when a lost node was, as in "was last seen on leaf1/6, and lost at…".
func (s *Snapshot) LastSeen(n *ExpectedNode) string {
	var places []string
	for _, p := range n.Ports {
		if !p.Peer.IsZero() && (n.Type != Switch || n.OutOfReach || s.Topology.Node(p.Peer.Node) != nil) {
			places = append(places, s.PortName(p.Peer))
		}
	}
	const shown = 4
	return "was last seen on " + cmp.Or(List(places, shown), "no link") + ", and lost " + n.Lost.String()
}
