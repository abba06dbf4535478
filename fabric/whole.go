package fabric

import (
	"maps"
	"slices"
)

// Whole returns the topology with its losses put back. What is put back has no
// state, and a lost link stays out if another has taken one of its ports.
func (s *Snapshot) Whole() *Topology {
	if len(s.Losses) == 0 {
		return s.Topology
	}
	nodes := map[GUID]*Node{}
	for _, n := range s.Losses {
		unlinked := n.AsNode()
		for i := range unlinked.Ports {
			unlinked.Ports[i].Peer = PortID{}
		}
		nodes[n.GUID] = unlinked
	}
	for _, n := range s.Topology.Nodes() {
		nodes[n.GUID] = n
	}
	isFree := func(id PortID) bool {
		n := nodes[id.Node]
		return n != nil && int(id.Number) < len(n.Ports) && n.Ports[id.Number].Peer.IsZero()
	}
	plug := func(id, peer PortID) {
		n := nodes[id.Node]
		if n == s.Topology.Node(id.Node) { // which is immutable
			n = new(*n)
			n.Ports = slices.Clone(n.Ports)
			nodes[id.Node] = n
		}
		n.Ports[id.Number].Peer = peer
	}
	for link := range s.Losses.Links() {
		if isFree(link.A) && isFree(link.B) {
			plug(link.A, link.B)
			plug(link.B, link.A)
		}
	}
	whole, err := NewTopology(s.Topology.Origin(), slices.Collect(maps.Values(nodes)))
	if err != nil { // stored losses that no fabric could have
		return s.Topology
	}
	return whole
}
