package router

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// fillAlternates routes the LIDs that busy ports have above their first. Traffic
// may use the same offset on every port, so each offset is balanced by itself, and
// then any mixture of them is balanced too.
func (r *Router) fillAlternates() {
	var byOffset [][]graph.LID // from 1
	for _, e := range r.Net.EndPorts {
		for offset := 1; e.Class != graph.Other && offset < 1<<e.LMC; offset++ {
			if offset > len(byOffset) {
				byOffset = append(byOffset, nil)
			}
			byOffset[offset-1] = append(byOffset[offset-1], e.LID+graph.LID(offset))
		}
	}
	for i, lids := range byOffset {
		slices.Sort(lids)
		plane := r.forOffset(graph.LID(i + 1))
		plane.costs.limit = balanceEffort / len(byOffset)
		missing := plane.admitAll(lids)
		if len(missing) > 0 { // an engine that proposed them all has its reasons
			plane.Grow(missing)
			plane.Balance(lids, BalancePasses)
		}
	}
}

// forOffset returns a router on the same draft and dependency graph, with no load, for
// which the busy LIDs are those so far above a port's first.
func (r *Router) forOffset(offset graph.LID) *Router {
	plane := r.idle()
	plane.dest.offset = offset
	plane.rules.turns, plane.rules.hops, plane.rules.spanFits = r.rules.turns, r.rules.hops, r.rules.spanFits
	return plane
}
