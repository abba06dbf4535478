package cdg

import (
	"container/heap"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// A Graph is a set of turns that is kept free of cycles, so routes that stay
// inside it have no credit loop. The proof is a topological order: a number for
// each channel that every turn in the set increases.
//
// A turn that ascends can be added at no cost. Any other needs a search, and new
// numbers, by the method of Marchetti-Spaccamela, Nanni and Rohnert.
type Graph struct {
	Turns Turns
	Order []int32 // by channel; no two ISLs have the same number

	// Budget is the number of steps left for searches. Without any, the graph
	// refuses what it would have had to search for, which is always safe.
	Budget int
	search *search // made when first needed
}

// DefaultBudget is the number of steps that one routing may spend in searches.
const DefaultBudget = 30_000_000

// NewGraph numbers the channels as near to preferred, which lists every ISL,
// as turns allows. It takes turns over, and returns nil if they have a cycle.
func NewGraph(turns Turns, preferred []int32) *Graph {
	n := turns.net
	place, waiting := make([]int32, len(n.Channels)), turns.inDegrees()
	for i, c := range preferred {
		place[c] = int32(i)
	}
	g, numbered := &Graph{Turns: turns, Order: make([]int32, len(n.Channels))}, int32(0)
	var ready places // those passed over, whose wait has since ended
	for i, c := range preferred {
		if waiting[c] == 0 {
			heap.Push(&ready, int32(i))
		}
		for len(ready) > 0 {
			in := preferred[heap.Pop(&ready).(int32)]
			g.Order[in] = numbered
			numbered++
			for out := range turns.After(in) {
				waiting[out]--
				if waiting[out] == 0 && int(place[out]) <= i {
					heap.Push(&ready, place[out])
				}
			}
		}
	}
	if int(numbered) < len(preferred) {
		return nil
	}
	return g
}

// places is a heap, least first.
type places []int32

func (p places) Len() int           { return len(p) }
func (p places) Less(i, j int) bool { return p[i] < p[j] }
func (p places) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }
func (p *places) Push(x any)        { *p = append(*p, x.(int32)) }
func (p *places) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}

// CarryOver returns the graph on the new network, with no budget.
func (g *Graph) CarryOver(d *graph.Change) *Graph {
	return &Graph{Turns: g.Turns.CarryOver(d), Order: graph.CarryOver(g.Order, d.ChannelTo, len(d.New.Channels))}
}

// Clone returns a copy with no budget.
func (g *Graph) Clone() *Graph {
	return &Graph{Turns: g.Turns.Clone(), Order: slices.Clone(g.Order)}
}

// BackOrder returns, for each ISL, the number of the channel that runs the other way.
func (g *Graph) BackOrder() []int32 {
	order := make([]int32, len(g.Order))
	for c, ch := range g.Turns.net.Channels {
		if ch.Back != graph.None {
			order[c] = g.Order[ch.Back]
		}
	}
	return order
}

// Empty removes every turn, and keeps the order.
func (g *Graph) Empty() {
	clear(g.Turns.bits)
	if g.search != nil {
		clear(g.search.refused.bits)
	}
}

// Ascends reports whether the turn from in to out is in the graph, or could be
// added as the order stands.
func (g *Graph) Ascends(in, out int32) bool { return g.Order[in] < g.Order[out] }

// Take adds a turn if it ascends or, when search is set, can be made to.
func (g *Graph) Take(in, out int32, search bool) bool {
	fits := g.Ascends(in, out) || search && g.Reorder(in, out)
	if fits {
		g.Turns.Add(in, g.Turns.net.Port(out))
	}
	return fits
}
