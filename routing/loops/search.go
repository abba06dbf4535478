package loops

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/heddle-sm/heddle/routing"
)

// An edge is a hop, with where it leads and which cable it is on.
type edge struct {
	Hop
	to    int32
	cable int32  // an index into search.cables
	tag   uint64 // random, and the same in both directions
}

// A search finds the cycles through one cable at a time.
type search struct {
	cables []edge   // one direction of each
	exits  [][]edge // by switch, without the cables that return to it
	uses   []int    // by cable

	lowest int32 // cables before this one are left out
	steps  int   // that may still be taken

	distance []int32 // to the start of the cable; -1 if it is further than was measured
	measured []int32 // the switches that have a distance, nearest first
	onPath   []bool
	path     []edge
	choices  []edge // a stack of each depth's candidates
}

func newSearch(g *routing.Graph, avoid map[Hop]bool) *search {
	n := len(g.Switches)
	s := &search{exits: make([][]edge, n), distance: slices.Repeat([]int32{-1}, n), onPath: make([]bool, n)}
	tags := rand.NewPCG(1, 1)
	for i, sw := range g.Switches {
		for port, t := range sw.Trunks {
			near, far := Hop{int32(i), uint8(port)}, Hop{t.Peer, t.PeerPort}
			first := cmp.Or(cmp.Compare(near.Switch, far.Switch), cmp.Compare(near.Port, far.Port)) < 0
			if !t.Cabled() || !first || avoid[near] || avoid[far] {
				continue
			}
			e := edge{near, far.Switch, int32(len(s.cables)), tags.Uint64()}
			s.cables = append(s.cables, e)
			if near.Switch != far.Switch {
				s.exits[near.Switch] = append(s.exits[near.Switch], e)
				s.exits[far.Switch] = append(s.exits[far.Switch], edge{far, near.Switch, e.cable, e.tag})
			}
		}
	}
	// Among equals, switches that all chose their lowest port would crowd the same few neighbours.
	for _, exits := range s.exits {
		slices.SortFunc(exits, func(a, b edge) int { return cmp.Compare(a.tag, b.tag) })
	}
	s.uses = make([]int, len(s.cables))
	return s
}

// measure finds the switches that are up to depth hops from e's start without e.
// It stops early at the switch goal.
func (s *search) measure(e edge, depth int, goal int32) {
	for _, sw := range s.measured {
		s.distance[sw] = -1
	}
	s.measured, s.distance[e.Switch] = append(s.measured[:0], e.Switch), 0
	for i := 0; i < len(s.measured); i++ {
		sw := s.measured[i]
		if int(s.distance[sw]) >= depth || goal >= 0 && s.distance[goal] >= 0 {
			return
		}
		for _, next := range s.exits[sw] {
			if s.distance[next.to] < 0 && next.cable != e.cable && next.cable >= s.lowest {
				s.measured, s.distance[next.to] = append(s.measured, next.to), s.distance[sw]+1
			}
		}
	}
}

// shortest returns the length of the shortest cycle through e, or zero if there is none.
func (s *search) shortest(e edge) int {
	s.measure(e, len(s.exits), e.to)
	return int(s.distance[e.to]) + 1
}

// cycles yields the cycles that start with e and have up to length cables, trying
// the least used cables first. The slice is valid only during the call.
func (s *search) cycles(e edge, length int, yield func([]edge) bool) {
	s.measure(e, length-2, -1)
	s.follow(e, length-1, yield)
}

// follow extends the path by e, after which it has room for left more cables.
func (s *search) follow(e edge, left int, yield func([]edge) bool) (more bool) {
	s.path = append(s.path, e)
	defer func() { s.path = s.path[:len(s.path)-1] }()
	if e.to == s.path[0].Switch {
		return yield(s.path)
	}
	base := len(s.choices)
	for _, next := range s.exits[e.to] {
		if d := s.distance[next.to]; d >= 0 && int(d) < left && !s.onPath[next.to] && next.cable != e.cable && next.cable >= s.lowest {
			s.choices = append(s.choices, next)
		}
	}
	choices := s.choices[base:]
	slices.SortStableFunc(choices, func(a, b edge) int { return s.uses[a.cable] - s.uses[b.cable] })
	s.steps -= len(s.exits[e.to])
	s.onPath[e.to], more = true, s.steps > 0
	for i := 0; more && i < len(choices); i++ {
		more = s.follow(choices[i], left-1, yield)
	}
	s.onPath[e.to], s.choices = false, s.choices[:base]
	return more
}
