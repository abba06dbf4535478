package subnet

import (
	"iter"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// A watchlist holds the few nodes and ports that a sweep must attend to, so that
// a repair does not walk the whole model at each stage.
type watchlist struct {
	stale     []*Node // changed since their views were made
	unsettled []*Node // changed since the last sweep that finished
	troubled  map[*Port]bool
	managers  map[*Port]bool
}

// touch notes that something about the node has changed.
func (n *Node) touch() {
	w := &n.subnet.watchlist
	if !n.stale {
		n.stale, w.stale = true, append(w.stale, n)
	}
	if !n.unsettled {
		n.unsettled, w.unsettled = true, append(w.unsettled, n)
	}
}

// Unsettle has every port looked at again, because what is wanted of them has changed.
func (s *Subnet) Unsettle() {
	for p := range s.Addressable() {
		p.Node.touch()
		if p.Peer != nil {
			p.Peer.Node.touch()
		}
	}
}

// Unsettled yields the ports that may need something written: those with a LID or
// a cable, on the nodes that have changed since Settle.
func (s *Subnet) Unsettled() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, n := range s.unsettled {
			for i := range n.Ports {
				if p := &n.Ports[i]; (p.Peer != nil || p.GUID != 0) && s.present(p) && !yield(p) {
					return
				}
			}
		}
	}
}

// Settle notes that every port holds what it should.
func (s *Subnet) Settle() {
	for _, n := range s.unsettled {
		n.unsettled = false
	}
	s.unsettled = nil
}

func (s *Subnet) present(p *Port) bool { return s.nodes[p.Node.GUID] == p.Node && s.Reachable(p) }

// Troubled returns the reachable ports that have a trouble, in order.
func (s *Subnet) Troubled() []*Port {
	return s.watched(s.troubled, func(p *Port) bool { return p.Trouble != nil })
}

// Managers returns the ports that say IsSM, in order.
func (s *Subnet) Managers() []*Port {
	return s.watched(s.managers, func(p *Port) bool { return p.info.CapabilityMask()&mad.CapIsSM != 0 })
}

func (s *Subnet) watched(set map[*Port]bool, still func(*Port) bool) []*Port {
	maps.DeleteFunc(set, func(p *Port, _ bool) bool { return !still(p) || s.nodes[p.Node.GUID] != p.Node })
	ports := slices.SortedFunc(maps.Keys(set), func(a, b *Port) int { return a.ID().Compare(b.ID()) })
	return slices.DeleteFunc(ports, func(p *Port) bool { return !s.Reachable(p) })
}

// Prune forgets whatever is out of reach.
func (s *Subnet) Prune() {
	if !s.unpruned {
		return
	}
	for n := range s.allSwitches {
		switch {
		case !s.Reachable(&n.Ports[0]):
			s.Remove(n)
		case n.Switch.Hops() == mad.MaxHops: // its hosts may have been within reach before
			for i := range n.Ports {
				if peer := n.Ports[i].Peer; peer != nil {
					peer.Node.touch()
				}
			}
		}
	}
	for _, n := range s.stale {
		if n.Switch == nil && s.nodes[n.GUID] == n {
			s.pruneEndPorts(n)
		}
	}
	s.unpruned = false
}

func (s *Subnet) pruneEndPorts(n *Node) {
	kept := false
	for i := range n.Ports {
		switch p := &n.Ports[i]; {
		case p.GUID == 0:
		case s.Reachable(p):
			kept = true
		default:
			s.Unlink(p)
			s.forgetGUID(p)
			*p = Port{Node: n, Number: p.Number}
		}
	}
	if !kept {
		s.Remove(n)
	}
}
