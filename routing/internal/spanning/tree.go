// Package spanning holds the spanning tree that multicast and the routes of last
// resort share.
package spanning

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// A Tree spans each connected component: by switch, the channel to its parent,
// or None. When all its turns are in the dependency graph it serves twice.
// Multicast is cut from it, and it is an escape route between any two switches.
type Tree []int32

// Has reports whether channel c is on the spanning tree, in either direction.
func (t Tree) Has(n *graph.Network, c int32) bool {
	return t[n.Channels[c].From] == c || t[n.Channels[c].To] == n.Channels[c].Back
}

// Towards returns each switch's channel along the spanning tree to goal.
func (t Tree) Towards(n *graph.Network, goal int32) []int32 {
	exits := slices.Clone(t)
	exits[goal] = graph.None
	for up := t[goal]; up != graph.None; up = t[n.Channels[up].To] {
		exits[n.Channels[up].To] = n.Channels[up].Back
	}
	return exits
}

// CarryOver returns the tree on the new network, with gaps where its links are lost.
func (t Tree) CarryOver(d *graph.Change) Tree {
	moved := Tree(graph.Filled(len(d.New.Switches), graph.None))
	for s, up := range t {
		if up != graph.None && d.ChannelTo[up] != graph.None {
			moved[d.SwitchTo[s]] = d.ChannelTo[up]
		}
	}
	return moved
}

// Fit grows a spanning tree whose turns can be added to turns, and adds them. It
// keeps what it can of t, which may have gaps. If it finds no way to reach some
// switch, it still returns a spanning tree, and false.
func (t Tree) Fit(turns *cdg.Graph) (Tree, bool) {
	n := turns.Turns.Network()
	f := fitter{
		turns: turns, wanted: t, grown: graph.Filled(len(t), graph.None), fits: true,
		reached: make([]bool, len(t)), branches: make([][]int32, len(t)),
	}
	for s := range n.Switches {
		if t[s] == graph.None && !f.reached[s] {
			f.growFrom(int32(s))
		}
	}
	return f.grown, f.fits
}

// The ways to reach one more switch, best first.
const (
	byWanted = iota
	byAscending
	bySearch
	byForce
)

type fitter struct {
	turns         *cdg.Graph
	wanted, grown Tree
	fits          bool
	reached       []bool
	branches      [][]int32            // by switch: its channels on the spanning tree
	candidates    [byForce + 1][]int32 // channels out of reached switches, by the way to try next
}

func (f *fitter) growFrom(root int32) {
	n := f.turns.Turns.Network()
	f.reach(root)
	for way := byWanted; way <= byForce; {
		if len(f.candidates[way]) == 0 {
			way++
			continue
		}
		c := f.candidates[way][0]
		f.candidates[way] = f.candidates[way][1:]
		ch := n.Channels[c]
		if f.reached[ch.To] {
			continue
		}
		taken := way == byForce || f.takeTurns(c, way == bySearch)
		if !taken {
			f.candidates[way+1] = append(f.candidates[way+1], c)
			continue
		}
		f.fits = f.fits && way != byForce
		f.grown[ch.To], f.branches[ch.To] = ch.Back, []int32{ch.Back}
		f.branches[ch.From] = append(f.branches[ch.From], c)
		f.reach(ch.To)
		way = byWanted
	}
}

func (f *fitter) reach(s int32) {
	n := f.turns.Turns.Network()
	f.reached[s] = true
	for _, c := range n.Switches[s].ISLs {
		if f.reached[n.Channels[c].To] {
			continue
		}
		way := byAscending
		if f.wanted.Has(n, c) {
			way = byWanted
		}
		f.candidates[way] = append(f.candidates[way], c)
	}
}

// takeTurns adds the turns, both ways, between c and the other branches of its
// switch: all of them, or none.
func (f *fitter) takeTurns(c int32, search bool) bool {
	n := f.turns.Turns.Network()
	var added [][2]int32
	for _, branch := range f.branches[n.Channels[c].From] {
		for _, turn := range [][2]int32{{n.Channels[branch].Back, c}, {n.Channels[c].Back, branch}} {
			if f.turns.Turns.Has(turn[0], n.Port(turn[1])) {
				continue
			}
			taken := f.turns.Take(turn[0], turn[1], search)
			if !taken {
				for _, turn := range added {
					f.turns.Turns.Remove(turn[0], n.Port(turn[1]))
				}
				return false
			}
			added = append(added, turn)
		}
	}
	return true
}
