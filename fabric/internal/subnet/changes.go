package subnet

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// changes is how the model differs from the last Observed, so that a repair costs what changed.
type changes struct {
	nodes      []*Node
	membership bool // nodes have come or gone
	names      bool
	tables     bool
	unlinked   bool // so some nodes may be out of reach
}

// touch notes that something about the node has changed.
func (n *Node) touch() {
	if !n.stale {
		n.stale = true
		n.subnet.changes.nodes = append(n.subnet.changes.nodes, n)
	}
}

// Troubled returns the reachable ports that have a trouble, in order.
func (s *Subnet) Troubled() []*Port {
	return s.watched(s.troubled, func(p *Port) bool { return p.Trouble != nil })
}

// Managers returns the ports that say IsSM, in order.
func (s *Subnet) Managers() []*Port {
	return s.watched(s.managers, func(p *Port) bool { return p.info.IsSM })
}

func (s *Subnet) watched(set map[*Port]bool, still func(*Port) bool) []*Port {
	maps.DeleteFunc(set, func(p *Port, _ bool) bool { return !still(p) || s.nodes[p.Node.GUID] != p.Node })
	ports := slices.SortedFunc(maps.Keys(set), func(a, b *Port) int { return a.ID().Compare(b.ID()) })
	return slices.DeleteFunc(ports, func(p *Port) bool { return !s.Reachable(p) })
}

// Prune forgets whatever is out of reach.
func (s *Subnet) Prune() {
	if !s.changes.unlinked {
		return
	}
	for n := range s.allSwitches {
		switch {
		case !s.Reachable(&n.Ports[0]):
			s.Remove(n)
		case n.Switch.Hops() == wire.MaxHops: // its hosts may have been within reach before
			for i := range n.Ports {
				if peer := n.Ports[i].Peer; peer != nil {
					peer.Node.touch()
				}
			}
		}
	}
	for _, n := range s.changes.nodes {
		if n.Switch == nil && s.nodes[n.GUID] == n {
			s.pruneEndPorts(n)
		}
	}
	s.changes.unlinked = false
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
			*p = Port{Node: n, Number: p.Number, info: unread}
		}
	}
	if !kept {
		s.Remove(n)
	}
}
