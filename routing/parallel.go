package routing

import (
	"runtime"
	"sync"
)

// entriesPerWorker is the least work that is worth a goroutine.
const entriesPerWorker = 1 << 20

// inShares splits the numbers below count, each of which stands for a column of
// n, into ranges. It works on them side by side, and returns the outcomes in order.
func inShares[T any](n *network, count int, work func(from, to int) T) []T {
	outcomes := make([]T, max(1, min(runtime.GOMAXPROCS(0), count*len(n.nodes)/entriesPerWorker)))
	var group sync.WaitGroup
	for i := range outcomes {
		group.Go(func() { outcomes[i] = work(count*i/len(outcomes), count*(i+1)/len(outcomes)) })
	}
	group.Wait()
	return outcomes
}

// delegate is inShares for routers. Each helper may edit the columns of its own
// range. It starts with no load, and cannot search the turn graph, so what it
// does to one column never depends on another, or on the number of processors.
func (r *router) delegate(count int, work func(helper *router, from, to int)) {
	for _, helper := range inShares(r.net, count, func(from, to int) *router {
		helper := *r
		helper.load, helper.focus, helper.daring = make([]int32, len(r.load)), newFocus(r.net), false
		if r.turns != nil {
			helper.turns = r.turns.clone()
		} else {
			helper.shortest = newShortestPaths(r.net, r.shortest.ordered)
		}
		work(&helper, from, to)
		return &helper
	}) {
		for c, load := range helper.load {
			r.load[c] += load
		}
		if r.turns != nil {
			r.turns.addAll(&helper.turns.turnSet)
		}
	}
}
