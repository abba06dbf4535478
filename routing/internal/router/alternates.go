package router

import (
	"slices"
	"sync"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

const (
	alternatePasses = 2
	// The most that keeping a port's LIDs apart may cost, against the first LIDs' measures.
	spreadLoad      = 1.1
	spreadBandwidth = 0.96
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
	first := sync.OnceValue(r.Quality)
	for i, lids := range byOffset {
		slices.Sort(lids)
		plane := r.forOffset(graph.LID(i + 1))
		plane.costs.limit = balanceEffort / len(byOffset)
		missing := plane.admitAll(lids)
		if len(missing) == 0 { // the engine's pattern has placed them all
			continue
		}
		plane.Grow(missing)
		plane.Balance(lids, alternatePasses)
		// A link that carries less than a host's own does is no bottleneck, and a load
		// comes in steps of one switch's hosts.
		tolerable := max(spreadLoad*float64(first().Load), float64(len(lids)+int(slices.Max(r.Load.Senders))))
		if q := plane.Quality(); float64(q.Load) > tolerable || q.Bandwidth < spreadBandwidth*first().Bandwidth {
			plane.rotate()
		}
	}
}

// rotate gives each LID at r's offset the routes to the first LID of the port that
// many places on, on the same switch. The load is then just that of the first LIDs.
// A switch with too few ports keeps what it has.
func (r *Router) rotate() {
	offset := r.dest.offset
	for _, s := range r.Net.Switches {
		ends := slices.DeleteFunc(slices.Clone(s.EndPorts), func(e graph.EndPort) bool { return e.Class == graph.Other || offset >= 1<<e.LMC })
		for i := 0; i < len(ends) && int(offset)%len(ends) != 0; i++ {
			ports := r.Draft.Exits(ends[i].LID + offset)
			copy(ports, r.Draft.Exits(ends[(i+int(offset))%len(ends)].LID))
			ports[ends[i].Switch] = ends[i].Port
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
