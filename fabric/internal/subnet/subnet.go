// Package subnet is the sweep's working model of the fabric: what each node last
// answered, how the nodes are cabled, and the directed route to each. It belongs
// to one goroutine. Everyone else reads the immutable topologies made from it.
package subnet

import (
	"iter"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// A Subnet is the nodes that can be reached from the local port.
type Subnet struct {
	Local *Port // nil until it has answered

	nodes       map[fabric.GUID]*Node
	byPortGUID  map[fabric.GUID]*Port
	allSwitches map[*Node]bool
	names       map[fabric.GUID]string
	routes
	watchlist
	unpruned   bool // a cable was removed, so some nodes may be out of reach
	topology   *fabric.Topology
	attributes map[fabric.GUID]*Attributes
}

// New returns a subnet of which nothing is known but a node name map, which may be nil.
func New(names map[fabric.GUID]string) *Subnet {
	return &Subnet{
		nodes: map[fabric.GUID]*Node{}, byPortGUID: map[fabric.GUID]*Port{}, allSwitches: map[*Node]bool{}, names: names,
		routes: routes{broken: true}, watchlist: watchlist{troubled: map[*Port]bool{}, managers: map[*Port]bool{}},
	}
}

// Len returns the number of nodes.
func (s *Subnet) Len() int { return len(s.nodes) }

// Node returns the node with that GUID, or nil.
func (s *Subnet) Node(guid fabric.GUID) *Node { return s.nodes[guid] }

// ByPortGUID returns the port with that GUID, or nil.
func (s *Subnet) ByPortGUID(guid fabric.GUID) *Port { return s.byPortGUID[guid] }

// Add records a new node, with no cables yet.
func (s *Subnet) Add(info *mad.NodeInfo) *Node {
	n := &Node{subnet: s, GUID: fabric.GUID(info.NodeGUID()), Type: fabric.NodeType(info.NodeType()), Ports: make([]Port, int(info.NumPorts())+1)}
	for i := range n.Ports {
		n.Ports[i] = Port{Node: n, Number: uint8(i)}
	}
	if n.Type == fabric.Switch {
		n.Switch, s.allSwitches[n] = new(Switch), true
	}
	n.SetInfo(info)
	s.nodes[n.GUID], s.topology, s.attributes = n, nil, nil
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

// Remove forgets a node and its cables.
func (s *Subnet) Remove(n *Node) {
	for i := range n.Ports {
		s.Unlink(&n.Ports[i])
		s.forgetGUID(&n.Ports[i])
	}
	delete(s.nodes, n.GUID)
	delete(s.allSwitches, n)
	s.topology, s.attributes = nil, nil
}

// Link records a cable, in place of any that its ends had.
func (s *Subnet) Link(a, b *Port) {
	s.Unlink(a)
	s.Unlink(b)
	for near, far := range bothEnds(a, b) {
		near.Peer, near.lastPeer, near.Trouble, near.Readiness = far, far.Node, nil, Readiness{}
		near.Node.touch()
		if !near.IsAddressable() {
			near.pkeys = nil // never read, and the switch may have been reset
		}
	}
	s.routeOver(a)
	s.routeOver(b)
}

// Unlink forgets the port's cable, if it has one.
func (s *Subnet) Unlink(p *Port) {
	if p.Peer == nil {
		return
	}
	s.unpruned = true
	for end, far := range bothEnds(p, p.Peer) {
		if sw := far.Node.Switch; sw != nil && sw.reached && sw.via == end {
			s.broken = true
		}
		end.Peer = nil
		end.Node.touch()
	}
}

func bothEnds(a, b *Port) iter.Seq2[*Port, *Port] {
	return func(yield func(near, far *Port) bool) { _ = yield(a, b) && yield(b, a) }
}

// CanProbe reports whether a directed route may leave by the port: adapters
// forward none but their own.
func (s *Subnet) CanProbe(p *Port) bool {
	return p.Number != 0 && (p == s.Local || p.Node.Switch != nil)
}

// Exits yields each port that a directed route can leave by, nearest first.
func (s *Subnet) Exits() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		if s.CanProbe(s.Local) && !yield(s.Local) {
			return
		}
		for _, n := range s.Switches() {
			for i := 1; i < len(n.Ports); i++ {
				if !yield(&n.Ports[i]) {
					return
				}
			}
		}
	}
}

// Addressable yields each port that needs a LID: the switches, then the end
// ports switch by switch, so that neighbours' LIDs fall in the same table blocks.
func (s *Subnet) Addressable() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, n := range s.Switches() {
			if !yield(&n.Ports[0]) {
				return
			}
		}
		if s.Local.Node.Switch == nil && !s.Local.leadsToSwitch() && !yield(s.Local) {
			return
		}
		for p := range s.Exits() {
			if p.Peer != nil && !p.leadsToSwitch() && !yield(p.Peer) {
				return
			}
		}
	}
}

func (p *Port) leadsToSwitch() bool { return p.Peer != nil && p.Peer.Node.Switch != nil }
