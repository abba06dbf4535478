// Package subnet is the sweep's working model of the fabric: what each node last
// answered, how the nodes are linked, and the directed route to each. It belongs
// to one goroutine. Everyone else reads the immutable Observed values made from it.
package subnet

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A Subnet is the nodes that can be reached from the local port.
type Subnet struct {
	Local *Port // nil until it has answered

	nodes       map[fabric.GUID]*Node
	byPortGUID  map[fabric.GUID]*Port
	allSwitches map[*Node]bool
	names       map[fabric.GUID]string
	routes      routes
	farDelays   map[fabric.PortID]time.Duration // see Successor

	// The few ports that every sweep attends to. Each set may hold more than it should.
	troubled, managers map[*Port]bool

	observed *Observed
	changes  changes
}

// New returns a subnet of which nothing is known but a node name map, which may be nil.
func New(names map[fabric.GUID]string) *Subnet {
	return &Subnet{
		nodes: map[fabric.GUID]*Node{}, byPortGUID: map[fabric.GUID]*Port{}, allSwitches: map[*Node]bool{}, names: names,
		routes: routes{broken: true}, troubled: map[*Port]bool{}, managers: map[*Port]bool{}, observed: new(Observed),
	}
}

// Successor returns a subnet that knows only which ports lead to slow agents. Learning that
// again costs each a run of timeouts, and the retries bury it.
func (s *Subnet) Successor() *Subnet {
	next := New(nil)
	next.farDelays = map[fabric.PortID]time.Duration{}
	for _, n := range s.nodes {
		for i := range n.Ports {
			p := &n.Ports[i]
			delay := p.FarPace.Delay()
			if p.Peer != nil {
				delay = p.Peer.Node.Pace.Delay()
			}
			if delay > 0 {
				next.farDelays[p.ID()] = delay
			}
		}
	}
	return next
}

// Rename replaces the node name map.
func (s *Subnet) Rename(names map[fabric.GUID]string) {
	for guid, n := range s.nodes {
		if names[guid] != s.names[guid] {
			n.touch()
		}
	}
	s.names, s.changes.names = names, true
}

// markNamesakes finds the nodes whose names would be the same.
func (s *Subnet) markNamesakes() {
	nodes := slices.Collect(maps.Values(s.nodes))
	for i, shared := range fabric.Namesakes(nodes, func(n *Node) string { return cmp.Or(s.names[n.GUID], n.description) }) {
		if n := nodes[i]; n.namesake != shared {
			n.namesake = shared
			n.touch()
		}
	}
	s.changes.names = false
}

// Len returns the number of nodes.
func (s *Subnet) Len() int { return len(s.nodes) }

// Node returns the node with that GUID, or nil.
func (s *Subnet) Node(guid fabric.GUID) *Node { return s.nodes[guid] }

// Port returns the port with that name, or nil.
func (s *Subnet) Port(id fabric.PortID) *Port {
	if n := s.nodes[id.Node]; n != nil && int(id.Number) < len(n.Ports) {
		return &n.Ports[id.Number]
	}
	return nil
}

// ByPortGUID returns the port with that GUID, or nil.
func (s *Subnet) ByPortGUID(guid fabric.GUID) *Port { return s.byPortGUID[guid] }

// Add records a new node, with no links yet.
func (s *Subnet) Add(info *wire.NodeInfo) *Node {
	n := &Node{subnet: s, GUID: info.GUID, Type: info.Type, Ports: make([]Port, int(info.Ports)+1)}
	for i := range n.Ports {
		n.Ports[i] = Port{Node: n, Number: uint8(i), info: unread}
		n.Ports[i].FarPace.Note(s.farDelays[n.Ports[i].ID()])
	}
	if n.Type == fabric.Switch {
		n.Switch = &Switch{info: new(wire.SwitchInfo)}
		s.allSwitches[n] = true
	}
	n.SetInfo(info)
	s.nodes[n.GUID] = n
	s.changes.membership = true
	return n
}

// Identify records the GUID of an addressable port.
func (s *Subnet) Identify(p *Port, guid fabric.GUID) {
	s.forgetGUID(p)
	p.GUID, s.byPortGUID[guid] = guid, p
	p.Node.touch()
}

func (s *Subnet) forgetGUID(p *Port) {
	if s.byPortGUID[p.GUID] == p {
		delete(s.byPortGUID, p.GUID)
	}
}

// Remove forgets a node and its links.
func (s *Subnet) Remove(n *Node) {
	for i := range n.Ports {
		s.Unlink(&n.Ports[i])
		s.forgetGUID(&n.Ports[i])
	}
	delete(s.nodes, n.GUID)
	delete(s.allSwitches, n)
	s.changes.membership = true
}

// Link records a link, in place of any that its ends had.
func (s *Subnet) Link(a, b *Port) {
	s.Unlink(a)
	s.Unlink(b)
	for near, far := range bothEnds(a, b) {
		near.Peer, near.lastPeer, near.Trouble = far, far.Node, nil
		near.ForgetAcks()
		near.FarPace.Forget()
		if !near.IsAddressable() {
			near.pkeys = nil // never read, and the switch may have been reset
		}
	}
	s.routeOver(a)
	s.routeOver(b)
}

// Unlink forgets the port's link, if it has one.
func (s *Subnet) Unlink(p *Port) {
	if p.Peer == nil {
		return
	}
	s.changes.unlinked = true
	for end, far := range bothEnds(p, p.Peer) {
		if sw := far.Node.Switch; sw != nil && sw.reached && sw.via == end {
			s.routes.broken = true
		}
		end.Peer, end.lastPeerGUID = nil, far.GUID
		end.Node.touch()
	}
}

func bothEnds(a, b *Port) iter.Seq2[*Port, *Port] {
	return func(yield func(near, far *Port) bool) { _ = yield(a, b) && yield(b, a) }
}

// CanProbe reports whether a directed route may leave by the port: CAs
// forward none but their own.
func (s *Subnet) CanProbe(p *Port) bool {
	return p.Number != 0 && (p == s.Local || p.Node.Switch != nil)
}

// Addressable yields each port that needs a LID, the switches first.
func (s *Subnet) Addressable() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, n := range s.Switches() {
			if !yield(&n.Ports[0]) {
				return
			}
		}
		for _, p := range s.byPortGUID {
			if p.Node.Switch == nil && s.Reachable(p) && !yield(p) {
				return
			}
		}
	}
}
