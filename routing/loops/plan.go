// Package loops plans the forwarding loops of a loop test, which are cycles of
// switch-to-switch cables. Like routing it is pure.
//
// A switch has one exit for each LID, and never sends a packet back along the cable
// that it came by. So a loop visits no switch twice and uses no cable twice.
package loops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing"
)

const (
	// MaxLength is the longest ring that directed routes can reach all of.
	MaxLength = 127
	// MaxLoops bounds an exhaustive plan.
	MaxLoops = 200_000
	// usualLength is that of a fat tree's shortest loops, and of a torus's.
	usualLength = 4
	// maxSteps bounds the search for an exhaustive plan to a few seconds.
	maxSteps = 200_000_000
)

// ErrTooMany means that an exhaustive plan is too large to find.
var ErrTooMany = errors.New("too many loops")

// A Hop is one direction of a cable: the port that it leaves by.
type Hop struct {
	Switch int32 // an index into Graph.Switches
	Port   uint8
}

// Reverse returns the other direction of the hop's cable.
func (h Hop) Reverse(g *routing.Graph) Hop {
	t := g.Switches[h.Switch].Trunks[h.Port]
	return Hop{t.Peer, t.PeerPort}
}

// A Loop is hops that lead back to where the first one starts.
type Loop []Hop

// Options say which loops are wanted.
type Options struct {
	// Exhaustive asks for every cycle. Otherwise each cable is put in Redundancy
	// cycles, or in as many as there are.
	Exhaustive bool
	Redundancy int
	// Length is the most cables in a loop. Zero chooses one that leaves out no
	// cable that could be in a loop.
	Length int
	// Avoid has one or both directions of each cable that no loop may use.
	Avoid map[Hop]bool
}

// A Plan is a set of loops.
type Plan struct {
	// Loops has each cycle twice in a row, once in each direction.
	Loops []Loop
	// Length is the most cables in any of them.
	Length int
	// Gaps has both directions of each cable that is in no loop and was not to be
	// avoided. With it is the length of its shortest cycle, or zero if it is a bridge.
	Gaps map[Hop]int
}

// Find plans the loops of a graph.
func Find(g *routing.Graph, o Options) (*Plan, error) {
	p := &planner{search: newSearch(g, o.Avoid), plan: &Plan{Gaps: map[Hop]int{}}, graph: g}
	if o.Exhaustive {
		err := p.enumerate(o.Length)
		if err != nil {
			return nil, err
		}
	} else {
		p.cover(o.Length, max(o.Redundancy, 1))
	}
	for _, e := range p.cables {
		if p.uses[e.cable] == 0 {
			length := p.shortest(e)
			p.plan.Gaps[e.Hop], p.plan.Gaps[e.Reverse(g)] = length, length
		}
	}
	return p.plan, nil
}

type planner struct {
	*search
	graph *routing.Graph
	plan  *Plan
}

func (p *planner) accept(cycle []edge) {
	forward, back := make(Loop, len(cycle)), make(Loop, len(cycle))
	for i, e := range cycle {
		forward[i], back[len(cycle)-1-i] = e.Hop, e.Reverse(p.graph)
		p.uses[e.cable]++
	}
	p.plan.Loops, p.plan.Length = append(p.plan.Loops, forward, back), max(p.plan.Length, len(cycle))
}

// enumerate finds each cycle once, from the first of its cables.
func (p *planner) enumerate(length int) error {
	length = cmp.Or(length, p.coveringLength())
	p.steps = maxSteps
	for _, e := range p.cables {
		p.lowest = e.cable
		p.cycles(e, length, func(cycle []edge) bool {
			p.accept(cycle)
			return len(p.plan.Loops) <= MaxLoops
		})
		if len(p.plan.Loops) > MaxLoops || p.steps <= 0 {
			return fmt.Errorf("%w: an exhaustive test of up to %d cables a loop has more than %d loops, or takes too long to plan", ErrTooMany, length, MaxLoops)
		}
	}
	p.lowest = 0
	return nil
}

// coveringLength returns the least length at which only bridges are left out.
func (p *planner) coveringLength() int {
	length := 1
	for _, e := range p.cables {
		if shortest := p.shortest(e); shortest <= MaxLength {
			length = max(length, shortest)
		}
	}
	return length
}

// cover gives every cable its first cycle before any gets a second, which keeps the use even.
func (p *planner) cover(length, redundancy int) {
	taken, spent := map[uint64]bool{}, make([]bool, len(p.cables))
	first, longest := cmp.Or(length, usualLength), cmp.Or(length, MaxLength)
	for level := 1; level <= redundancy; level++ {
		for _, e := range p.cables {
			if p.uses[e.cable] >= level || spent[e.cable] {
				continue
			}
			cycle := p.leastUsed(e, first, level, taken)
			if cycle == nil {
				// At the shortest length the search meets no dead end, so it cannot give up.
				if shortest := p.shortest(e); shortest != 0 && shortest <= longest {
					cycle = p.leastUsed(e, shortest, level, taken)
				}
			}
			spent[e.cable] = cycle == nil
			if cycle != nil {
				taken[fingerprint(cycle)] = true
				p.accept(cycle)
			}
		}
	}
}

// leastUsed returns a new cycle through e, or nil. It takes the first that lifts no
// cable above the level, or else the best of the first few.
func (p *planner) leastUsed(e edge, length, level int, taken map[uint64]bool) (best []edge) {
	const candidates, patience = 48, 100_000
	seen, leastExcess := 0, 0
	p.steps = patience
	p.cycles(e, length, func(cycle []edge) bool {
		if taken[fingerprint(cycle)] {
			return true
		}
		excess := 0
		for _, step := range cycle {
			over := max(p.uses[step.cable]+1-level, 0)
			excess += over * over
		}
		if best == nil || excess < leastExcess {
			best, leastExcess = slices.Clone(cycle), excess
		}
		seen++
		return excess > 0 && seen < candidates
	})
	return best
}

// fingerprint is the same for the same cables in any order.
func fingerprint(cycle []edge) (sum uint64) {
	for _, e := range cycle {
		sum += e.tag
	}
	return sum
}
