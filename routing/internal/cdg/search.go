package cdg

import (
	"math/bits"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

const (
	// lookBack is how many channels a search follows backwards from its goal before
	// it starts. Most searches end in a short cycle, and so meet them early.
	lookBack = 24
	// shiftsPerStep is how many channels are renumbered for the cost of one step.
	shiftsPerStep = 4
)

// A search holds what Reorder keeps from one call to the next.
type search struct {
	refused  Turns   // known to close a cycle
	byNumber []int32 // the inverse of Graph.Order; None in its gaps

	role           []role   // by channel
	seen           []uint64 // by switch, a bit for each port
	earlier, later []int32
}

// A role is what the present search has found out about a channel.
type role uint8

const (
	unrelated role = iota
	leadsToGoal
	followsStart
)

func newSearch(g *Graph) *search {
	n := g.Turns.net
	f := &search{
		refused: NewTurns(n), byNumber: graph.Filled(int(slices.Max(g.Order))+1, graph.None),
		role: make([]role, len(g.Order)), seen: make([]uint64, g.Turns.words*len(n.Switches)),
	}
	for _, s := range n.Switches {
		for _, c := range s.ISLs {
			f.byNumber[g.Order[c]] = c
		}
	}
	return f
}

// WorthSearching reports whether Reorder could yet succeed.
func (g *Graph) WorthSearching(in, out int32) bool {
	return g.Budget > 0 && (g.search == nil || !g.search.refused.Has(in, g.Turns.net.Port(out)))
}

// Reorder moves out, and all that it leads to, above in. It fails if out leads to in.
func (g *Graph) Reorder(in, out int32) bool {
	if !g.WorthSearching(in, out) {
		return false
	}
	if g.search == nil {
		g.search = newSearch(g)
	}
	f := g.search
	g.markAncestors(in, out)
	cyclic := g.markDescendants(out, in)
	if cyclic {
		f.refused.Add(in, g.Turns.net.Port(out))
	} else {
		g.shift(g.Order[out], g.Order[in])
	}
	for _, marked := range [2][]int32{f.earlier, f.later} {
		for _, c := range marked {
			f.role[c] = unrelated
		}
	}
	return !cyclic
}

// markAncestors marks the nearest of the channels that lead to goal, above the number of floor.
func (g *Graph) markAncestors(goal, floor int32) {
	n, f := g.Turns.net, g.search
	f.earlier, f.role[goal] = append(f.earlier[:0], goal), leadsToGoal
	for i := 0; i < len(f.earlier) && i < lookBack; i++ {
		port, isls := n.Port(f.earlier[i]), n.Switches[n.Channels[f.earlier[i]].From].ISLs
		g.Budget -= len(isls)
		for _, isl := range isls {
			if c := n.Channels[isl].Back; g.Turns.Has(c, port) && g.Order[c] > g.Order[floor] && f.role[c] == unrelated {
				f.earlier, f.role[c] = append(f.earlier, c), leadsToGoal
			}
		}
	}
}

// markDescendants marks what start leads to below the number of goal, and stops if
// that leads to goal. It takes a channel's turns a word at a time, and so looks at
// each channel once.
func (g *Graph) markDescendants(start, goal int32) (reached bool) {
	n, f, words, limit := g.Turns.net, g.search, g.Turns.words, g.Order[goal]
	clear(f.seen)
	f.later, f.role[start] = append(f.later[:0], start), followsStart
	for i := 0; i < len(f.later); i++ {
		in := int(f.later[i])
		s := int(n.Far[in])
		g.Budget--
		for w, word := range g.Turns.bits[in*words:][:words] {
			unseen := word &^ f.seen[s*words+w]
			f.seen[s*words+w] |= word
			for ; unseen != 0; unseen &= unseen - 1 {
				c := n.First[s] + int32(w*64+bits.TrailingZeros64(unseen))
				if f.role[c] == leadsToGoal {
					return true
				}
				if g.Order[c] < limit {
					f.later, f.role[c] = append(f.later, c), followsStart
				}
			}
		}
	}
	return false
}

// shift renumbers the channels from one number to another, so that the marked
// descendants come last. Both they and the others keep their order.
func (g *Graph) shift(from, to int32) {
	f, next := g.search, from
	f.later = f.later[:0]
	for _, c := range f.byNumber[from : to+1] {
		switch {
		case c == graph.None:
		case f.role[c] == followsStart:
			f.later = append(f.later, c)
		default:
			f.byNumber[next], g.Order[c] = c, next
			next++
		}
	}
	for _, c := range f.later {
		f.byNumber[next], g.Order[c] = c, next
		next++
	}
	for ; next <= to; next++ {
		f.byNumber[next] = graph.None
	}
	g.Budget -= int(to-from) / shiftsPerStep
}
