package router

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// Admit keeps lid's legal routes and blanks the rest. It reports whether every
// switch is left with one. With search set, it may reorder the dependency graph.
func (r *Router) Admit(lid graph.LID, search bool) bool {
	ports, tr, turns := r.dest.survey(lid), r.dest.trace, r.rules.turns
	kept := tr.Order[:1]
	for _, s := range tr.Senders() {
		c, far := tr.Exit[s], tr.Next[s]
		legal := tr.Fate[far] == lft.Delivers && (turns != nil && turns.Turns.Has(c, ports[far]) || r.rules.claim(c, search))
		if legal {
			kept = append(kept, s)
		} else {
			tr.Fate[s] = lft.Lost
		}
	}
	tr.Order = kept
	r.dest.weigh(+1)
	if tr.Complete() {
		return true
	}
	for s, fate := range tr.Fate {
		if fate != lft.Delivers {
			ports[s], r.dest.exit[s] = lft.NoRoute, graph.None
		}
	}
	return false
}

// unrouted lists the switches that could reach lid, and have no entry for it. The next call overwrites the list.
func (r *Router) unrouted(lid graph.LID) []int32 {
	open := r.open[:0]
	component := r.component[r.Net.Targets[lid].Switch]
	for s, port := range r.Draft.Exits(lid) {
		if port == lft.NoRoute && r.component[s] == component {
			open = append(open, int32(s))
		}
	}
	r.open = open
	return open
}

// Fill admits the routes to lids, and then grows those that are missing. It
// fails only if the spanning tree does not fit.
func (r *Router) Fill(lids []graph.LID) bool { return r.Grow(r.admitAll(lids)) }

func (r *Router) admitAll(lids []graph.LID) (incomplete []graph.LID) {
	for _, lid := range lids {
		complete := r.Admit(lid, true)
		if !complete {
			incomplete = append(incomplete, lid)
		}
	}
	return incomplete
}

// Grow is the second half of Fill, for LIDs that have been admitted.
func (r *Router) Grow(lids []graph.LID) bool {
	done := 0
	for lid := range strided(lids, r.stride) {
		done++
		if done&(done-1) == 0 || done%256 == 0 { // often while the load grows fast
			r.costs.rescale()
		}
		routed := r.routeFrom(lid, r.unrouted(lid))
		if !routed {
			return false
		}
	}
	return true
}

// Broken lists the switches whose route to one LID must be replaced.
type Broken struct {
	LID      graph.LID
	Switches []int32
}

// Replace blanks the broken routes, which must be off the load, and grows others
// without reading the rest. It fails only if the spanning tree does not fit.
func (r *Router) Replace(broken []Broken) bool {
	for _, b := range broken {
		for _, s := range b.Switches {
			r.Draft.Set(s, b.LID, lft.NoRoute)
		}
	}
	r.costs.rescale()
	for _, b := range broken {
		component := r.component[r.Net.Targets[b.LID].Switch]
		routed := r.routeFrom(b.LID, slices.DeleteFunc(b.Switches, func(s int32) bool { return r.component[s] != component }))
		if !routed {
			return false
		}
	}
	return true
}

// routeFrom routes lid from the switches in open, and spreads the new routes: as
// they were grown, each was costed without the others.
func (r *Router) routeFrom(lid graph.LID, open []int32) bool {
	r.dest.Select(lid)
	routed := r.complete(open)
	if routed && r.dest.to.Busy && len(open) > 1 && r.costs.effort < r.costs.limit {
		for _, s := range r.search.joined {
			r.balancer.reconsider(s, false, nil)
		}
	}
	return routed
}

// FillLight routes the LIDs that are not on the load, around the busy ones: first end
// ports', and then switches', which start from the routes to one of their end ports.
func (r *Router) FillLight() {
	n := r.Net
	r.fillAlternates()
	r.fillInParallel(slices.DeleteFunc(n.LIDs(), func(lid graph.LID) bool {
		end := n.Targets[lid].End
		return end == graph.None || n.EndPorts[end].Class != graph.Other
	}))
	var lids []graph.LID
	for _, s := range n.Switches {
		lids = append(lids, s.LID)
		if len(s.EndPorts) > 0 {
			copy(r.Draft.Exits(s.LID), r.Draft.Exits(s.EndPorts[int(s.LID)%len(s.EndPorts)].LID))
		}
	}
	r.fillInParallel(lids)
}

// fillInParallel is Fill for LIDs that carry no load, and whose exits the draft
// has fetched. Those that depend on no other are tried side by side first.
func (r *Router) fillInParallel(lids []graph.LID) {
	done := make([]bool, len(r.Net.Targets))
	if !r.rules.explore {
		r.InParallel(len(lids), func(helper *Router, from, to int) {
			for _, lid := range lids[from:to] {
				helper.dest.Select(lid)
				if len(helper.dest.siblings) == 0 {
					done[lid] = helper.Admit(lid, false) || helper.search.grow(helper.unrouted(lid))
				}
			}
		})
	}
	r.Fill(slices.DeleteFunc(lids, func(lid graph.LID) bool { return done[lid] }))
}
