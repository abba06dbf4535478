package routing

import "slices"

// A backbone is a spanning tree of each connected part: by switch, the channel
// to its parent, or none. When all its turns are in the turn graph it serves
// twice. Multicast is cut from it, and it is a legal route of last resort
// between any two switches.
type backbone []int32

// has reports whether channel c is on the backbone, in either direction.
func (b backbone) has(n *network, c int32) bool {
	return b[n.channels[c].from] == c || b[n.channels[c].to] == n.channels[c].back
}

// towards returns each switch's channel along the backbone to goal.
func (b backbone) towards(n *network, goal int32) []int32 {
	exits := slices.Clone(b)
	exits[goal] = none
	for up := b[goal]; up != none; up = b[n.channels[up].to] {
		exits[n.channels[up].to] = n.channels[up].back
	}
	return exits
}

// fit grows a backbone whose turns can be added to turns, and adds them. It
// keeps what it can of b, which may have gaps. If it finds no way to reach some
// switch, it still returns a backbone, and false.
func (b backbone) fit(turns *turnGraph) (backbone, bool) {
	n := turns.net
	f := fitter{
		turns: turns, wanted: b, grown: filled(len(b), none), fits: true,
		reached: make([]bool, len(b)), branches: make([][]int32, len(b)),
	}
	for s := range n.nodes {
		if b[s] == none && !f.reached[s] {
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
	turns         *turnGraph
	wanted, grown backbone
	fits          bool
	reached       []bool
	branches      [][]int32            // by switch: its channels on the backbone
	candidates    [byForce + 1][]int32 // channels out of reached switches, by the way to try next
}

func (f *fitter) growFrom(root int32) {
	n := f.turns.net
	f.reach(root)
	for way := byWanted; way <= byForce; {
		if len(f.candidates[way]) == 0 {
			way++
			continue
		}
		c := f.candidates[way][0]
		f.candidates[way] = f.candidates[way][1:]
		switch ch := n.channels[c]; {
		case f.reached[ch.to]:
		case way == byForce || f.takeTurns(c, way == bySearch):
			f.fits = f.fits && way != byForce
			f.grown[ch.to], f.branches[ch.to] = ch.back, []int32{ch.back}
			f.branches[ch.from] = append(f.branches[ch.from], c)
			f.reach(ch.to)
			way = byWanted
		default:
			f.candidates[way+1] = append(f.candidates[way+1], c)
		}
	}
}

func (f *fitter) reach(s int32) {
	n := f.turns.net
	f.reached[s] = true
	for _, c := range n.nodes[s].trunks {
		if f.reached[n.channels[c].to] {
			continue
		}
		way := byAscending
		if f.wanted.has(n, c) {
			way = byWanted
		}
		f.candidates[way] = append(f.candidates[way], c)
	}
}

// takeTurns adds the turns, both ways, between c and the other branches of its
// switch: all of them, or none.
func (f *fitter) takeTurns(c int32, search bool) bool {
	n := f.turns.net
	var added [][2]int32
	for _, branch := range f.branches[n.channels[c].from] {
		for _, turn := range [][2]int32{{n.channels[branch].back, c}, {n.channels[c].back, branch}} {
			if f.turns.has(turn[0], n.port(turn[1])) {
				continue
			}
			if !f.turns.take(turn[0], turn[1], search) {
				for _, turn := range added {
					f.turns.remove(turn[0], n.port(turn[1]))
				}
				return false
			}
			added = append(added, turn)
		}
	}
	return true
}
