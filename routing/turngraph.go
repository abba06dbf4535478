package routing

import (
	"cmp"
	"container/heap"
	"slices"
)

// A turnGraph is a set of turns that is kept free of cycles, so routes that stay
// inside it have no credit loop. The proof is a rank for each channel that every
// turn in the set increases.
//
// A turn that increases the rank can be added at no cost. Any other needs a
// search, and new ranks, by the method of Pearce and Kelly.
type turnGraph struct {
	turnSet
	rank []int32 // by channel; no two trunks have the same

	// patience is the number of steps left for searches. Without any, the graph
	// refuses what it would have had to search for, which is always safe.
	patience int
	refused  turnSet
	visited  []bool
}

// newTurnGraph ranks the channels as near to preferred, which lists every trunk,
// as turns allows. It takes turns over, and returns nil if they have a cycle.
func newTurnGraph(turns turnSet, preferred []int32) *turnGraph {
	n := turns.net
	place, waiting := make([]int32, len(n.channels)), turns.inDegrees()
	for i, c := range preferred {
		place[c] = int32(i)
	}
	g, ranked := &turnGraph{turnSet: turns, rank: make([]int32, len(n.channels))}, int32(0)
	var ready places // those passed over, whose wait has since ended
	for i, c := range preferred {
		if waiting[c] == 0 {
			heap.Push(&ready, int32(i))
		}
		for len(ready) > 0 {
			in := preferred[heap.Pop(&ready).(int32)]
			g.rank[in] = ranked
			ranked++
			for out := range turns.after(in) {
				if waiting[out]--; waiting[out] == 0 && int(place[out]) <= i {
					heap.Push(&ready, place[out])
				}
			}
		}
	}
	if int(ranked) < len(preferred) {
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

func (g *turnGraph) clone() *turnGraph {
	return &turnGraph{turnSet: g.turnSet.clone(), rank: slices.Clone(g.rank)}
}

// empty removes every turn, and keeps the ranks.
func (g *turnGraph) empty() {
	clear(g.bits)
	clear(g.refused.bits)
}

// ascends reports whether the turn from in to out is in the graph, or could be
// added as the ranks stand.
func (g *turnGraph) ascends(in, out int32) bool { return g.rank[in] < g.rank[out] }

// take adds a turn if it ascends or, when search is set, can be made to.
func (g *turnGraph) take(in, out int32, search bool) bool {
	if !g.ascends(in, out) && (!search || !g.rerank(in, out)) {
		return false
	}
	g.add(in, g.net.port(out))
	return true
}

// worthSearching reports whether rerank could yet succeed.
func (g *turnGraph) worthSearching(in, out int32) bool {
	return g.patience > 0 && (g.visited == nil || !g.refused.has(in, g.net.port(out)))
}

// rerank moves in, and all that leads to it, below out and all that it leads to.
// It fails if out leads to in.
func (g *turnGraph) rerank(in, out int32) bool {
	if !g.worthSearching(in, out) {
		return false
	}
	if g.visited == nil {
		g.visited, g.refused = make([]bool, len(g.rank)), newTurnSet(g.net)
	}
	later, cyclic := g.descendants(out, in)
	if cyclic {
		g.refused.add(in, g.net.port(out))
		return false
	}
	earlier := g.ancestors(in, out)
	byRank := func(a, b int32) int { return cmp.Compare(g.rank[a], g.rank[b]) }
	slices.SortFunc(earlier, byRank)
	slices.SortFunc(later, byRank)
	moved := slices.Concat(earlier, later)
	ranks := make([]int32, len(moved))
	for i, c := range moved {
		ranks[i] = g.rank[c]
	}
	slices.Sort(ranks)
	for i, c := range moved {
		g.rank[c] = ranks[i]
	}
	g.patience -= sortSteps * len(moved)
	return true
}

// sortSteps is what sorting one channel costs, in steps of a search.
const sortSteps = 32

// descendants lists what start leads to below the rank of goal, or stops at goal.
func (g *turnGraph) descendants(start, goal int32) (found []int32, reached bool) {
	found, g.visited[start] = []int32{start}, true
	for i := 0; i < len(found) && !reached; i++ {
		for c := range g.after(found[i]) {
			g.patience--
			if reached = reached || c == goal; !g.visited[c] && g.rank[c] < g.rank[goal] {
				found, g.visited[c] = append(found, c), true
			}
		}
	}
	g.forget(found)
	return found, reached
}

// ancestors lists what leads to start above the rank of floor.
func (g *turnGraph) ancestors(start, floor int32) []int32 {
	n, found := g.net, []int32{start}
	g.visited[start] = true
	for i := 0; i < len(found); i++ {
		port := n.port(found[i])
		for _, trunk := range n.nodes[n.channels[found[i]].from].trunks {
			g.patience--
			if c := n.channels[trunk].back; !g.visited[c] && g.rank[c] > g.rank[floor] && g.has(c, port) {
				found, g.visited[c] = append(found, c), true
			}
		}
	}
	g.forget(found)
	return found
}

func (g *turnGraph) forget(visited []int32) {
	for _, c := range visited {
		g.visited[c] = false
	}
}
