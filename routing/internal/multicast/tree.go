// Package multicast cuts each group's tree from one spanning tree.
package multicast

import (
	"iter"
	"math/bits"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/spanning"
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
	LID      graph.LID // of an end port or a switch
	SendOnly bool      // its switch is on the tree, but copies nothing to it
}

// A Tree holds one group's MFT entries. A switch copies a packet to all the ports
// of its entry but the one that it came in by.
type Tree []Entry

// An Entry is one switch's part of a Tree.
type Entry struct {
	Switch graph.GUID
	Ports  PortMask
}

// Join returns the least part of span that joins the members that are in n.
func Join(n *graph.Network, span spanning.Tree, members []Member) Tree {
	type branch struct {
		ports    PortMask
		member   bool
		children int
		child    int32 // the channel up from one of them
	}
	branches, roots := map[int32]*branch{}, []int32(nil)
	var graft func(s int32) *branch
	graft = func(s int32) *branch {
		if branches[s] != nil {
			return branches[s]
		}
		b := new(branch)
		branches[s] = b
		if up := span[s]; up == graph.None {
			roots = append(roots, s)
		} else {
			parent := graft(n.Channels[up].To)
			b.ports, parent.ports = b.ports.With(n.Port(up)), parent.ports.With(n.Port(n.Channels[up].Back))
			parent.children, parent.child = parent.children+1, up
		}
		return b
	}
	for _, m := range members {
		if to := n.Target(m.LID); to.Switch != graph.None {
			b := graft(to.Switch)
			b.member = true
			if !m.SendOnly {
				b.ports = b.ports.With(to.Port)
			}
		}
	}
	for _, s := range roots { // the stem above the highest fork leads to nobody
		for b := branches[s]; !b.member && b.children == 1; b = branches[s] {
			delete(branches, s)
			s = n.Channels[b.child].From
			branches[s].ports[n.Port(b.child)/64] &^= 1 << (n.Port(b.child) % 64)
		}
	}
	tree := make(Tree, 0, len(branches))
	for s, b := range branches {
		if b.ports != (PortMask{}) {
			tree = append(tree, Entry{n.Switches[s].GUID, b.ports})
		}
	}
	return tree
}

// AddTurns adds every turn that a packet of one of the trees could take.
func AddTurns(turns *cdg.Turns, trees []Tree) {
	n := turns.Network()
	for _, tree := range trees {
		masks := make(map[int32]PortMask, len(tree))
		for _, e := range tree {
			if s, known := n.Index[e.Switch]; known {
				masks[s] = e.Ports
			}
		}
		for s, mask := range masks {
			for port := range mask.Ports() {
				if in := n.ISL(s, port); in != graph.None {
					addTurnsFrom(turns, in, masks[n.Channels[in].To])
				}
			}
		}
	}
}

func addTurnsFrom(turns *cdg.Turns, in int32, onward PortMask) {
	n := turns.Network()
	for port := range onward.Ports() {
		if out := n.ISL(n.Channels[in].To, port); out != graph.None && out != n.Channels[in].Back {
			turns.Add(in, port)
		}
	}
}
