package router

import (
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// FillAround is Fill that changes no entry of fixed, not even a wrong one. The routes
// that this leaves no room for stay missing.
func (r *Router) FillAround(fixed []*lft.Table, lids []graph.LID) {
	r.rules.fixed = fixed
	for _, lid := range lids {
		to := r.Net.Targets[lid]
		r.Draft.Exits(lid)[to.Switch] = to.Port
	}
	missing := r.admitAll(lids)
	r.costs.rescale()
	for _, lid := range missing {
		r.dest.Select(lid)
		r.search.grow(r.unrouted(lid))
	}
	for lid, ports := range lft.ByLID(fixed, r.Net.LIDs()) {
		for s, port := range ports {
			if port != lft.NoRoute {
				r.Draft.Set(int32(s), lid, port)
			}
		}
	}
}

// barred reports whether c's switch has a fixed entry that leads elsewhere.
func (r *rules) barred(c int32) bool { return r.fixed != nil && r.fixedElsewhere(c) }

func (r *rules) fixedElsewhere(c int32) bool {
	port := r.fixed[r.net.Channels[c].From].Port(r.dest.lid)
	return port != lft.NoRoute && port != r.net.Port(c)
}
