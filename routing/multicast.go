package routing

import (
	"iter"
	"math/bits"
)

// A PortMask is a set of one switch's ports.
type PortMask [4]uint64

// Has reports whether port is in the set.
func (m PortMask) Has(port uint8) bool { return m[port/64]>>(port%64)&1 != 0 }

// With returns the set with port added.
func (m PortMask) With(port uint8) PortMask {
	m[port/64] |= 1 << (port % 64)
	return m
}

// Position returns the 16 ports from 16*index on, as a multicast forwarding
// block holds them. The index is below 16.
func (m PortMask) Position(index int) uint16 { return uint16(m[index/4] >> (index % 4 * 16)) }

// Ports yields the set in order.
func (m PortMask) Ports() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for w, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(uint8(w*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// A Member is a port that has joined a multicast group.
type Member struct {
	LID      LID  // of an end port or a switch
	SendOnly bool // its switch is on the tree, but copies nothing to it
}

// A MulticastTree holds one group's ports on each switch that carries it. A
// switch copies a packet to all of them but the one it came in by.
type MulticastTree map[GUID]PortMask

// MulticastTree joins members, and leaves out those that are not in the graph.
// Its cost is in proportion to the tree, and it may be called concurrently.
//
// Every group's tree is cut from one spanning tree, whose turns the unicast
// routes have left room for. So groups need no check against each other, a join
// only adds ports, and a leave only removes them.
func (r *Result) MulticastTree(members []Member) MulticastTree {
	type branch struct {
		ports    PortMask
		member   bool
		children int
		child    int32 // the channel up from one of them
	}
	n, branches, roots := r.net, map[int32]*branch{}, []int32(nil)
	var graft func(s int32) *branch
	graft = func(s int32) *branch {
		if branches[s] != nil {
			return branches[s]
		}
		b := new(branch)
		branches[s] = b
		if up := r.backbone[s]; up == none {
			roots = append(roots, s)
		} else {
			parent := graft(n.channels[up].to)
			b.ports, parent.ports = b.ports.With(n.port(up)), parent.ports.With(n.port(n.channels[up].back))
			parent.children, parent.child = parent.children+1, up
		}
		return b
	}
	for _, m := range members {
		if to := n.target(m.LID); to.at != none {
			b := graft(to.at)
			if b.member = true; !m.SendOnly {
				b.ports = b.ports.With(to.port)
			}
		}
	}
	for _, s := range roots { // the stem above the highest fork leads to nobody
		for b := branches[s]; !b.member && b.children == 1; b = branches[s] {
			delete(branches, s)
			s = n.channels[b.child].from
			branches[s].ports[n.port(b.child)/64] &^= 1 << (n.port(b.child) % 64)
		}
	}
	tree := make(MulticastTree, len(branches))
	for s, b := range branches {
		if b.ports != (PortMask{}) {
			tree[n.nodes[s].guid] = b.ports
		}
	}
	return tree
}

// VerifyMulticast is Verify with the turns of trees added. A tree that has a
// loop shows as a credit loop.
func VerifyMulticast(g *Graph, t Tables, trees ...MulticastTree) Verdict {
	n, err := newNetwork(g)
	if err != nil {
		return Verdict{Malformed: err}
	}
	v := newVerifier(n, n.bySwitch(t))
	v.check(n.lids())
	for _, tree := range trees {
		v.turns.addMulticast(tree)
	}
	return v.verdict()
}

// VerifyTrees is VerifyMulticast for the result's own graph and tables. Where they
// are sound together it costs a pass over the turns, and none over the entries.
func (r *Result) VerifyTrees(trees ...MulticastTree) Verdict {
	turns := r.verified.clone()
	for _, tree := range trees {
		turns.addMulticast(tree)
	}
	if r.turns != nil && turns.ascend(r.turns.rank) {
		return r.Verdict
	}
	v := newVerifier(r.net, r.tables)
	v.check(r.net.lids())
	for _, tree := range trees {
		v.turns.addMulticast(tree)
	}
	return v.verdict()
}

func (t *turnSet) addMulticast(tree MulticastTree) {
	n := t.net
	for guid, ports := range tree {
		s, known := n.index[guid]
		for port := range ports.Ports() {
			if !known || n.trunk(s, port) == none {
				continue
			}
			in := n.trunk(s, port)
			far := n.channels[in].to
			for onward := range tree[n.nodes[far].guid].Ports() {
				if out := n.trunk(far, onward); out != none && out != n.channels[in].back {
					t.add(in, onward)
				}
			}
		}
	}
}
