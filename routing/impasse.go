package routing

import "slices"

// A switch has one exit for each LID, whoever sends to it. So a search can strand
// a switch: each neighbour has chosen an exit that it may not turn into. This
// file has the ways out, from the mildest to the one that cannot fail.

// unblock finds an offer for one of the switches that are still waiting.
func (r *router) unblock(open []int32) bool {
	n := r.net
	anyNeighbour := func(try func(c int32) bool) bool {
		return slices.ContainsFunc(open, func(s int32) bool {
			return r.frontier.labels[s].waiting && slices.ContainsFunc(n.nodes[s].trunks, func(c int32) bool {
				if !r.routed(n.channels[c].to) || !try(c) {
					return false
				}
				r.offer(c)
				return true
			})
		})
	}
	// New turns that are all in one place are the least likely to close a cycle.
	return r.turns != nil && (anyNeighbour(func(c int32) bool { return r.backbone.has(n, c) && r.claim(c, true) }) ||
		anyNeighbour(func(c int32) bool { return r.claim(c, true) }) ||
		anyNeighbour(r.divert))
}

// divert gives the switch at the far end of channel in another exit, that in may
// turn into, if its present one was grown in this search.
func (r *router) divert(in int32) bool {
	n := r.net
	s := n.channels[in].to
	return r.frontier.labels[s].grown && slices.ContainsFunc(n.nodes[s].trunks, func(c int32) bool {
		if !r.routed(n.channels[c].to) || r.passes(c, s) || !r.turns.take(in, c, true) || !r.claimAround(c, true) {
			return false
		}
		r.setExit(s, c)
		return true
	})
}

// passes reports whether the route that starts with channel c reaches switch s.
func (r *router) passes(c, s int32) bool {
	for c != none && r.net.channels[c].to != s {
		c = r.exitOf(r.net.channels[c].to)
	}
	return c != none
}

// complete routes the LID in hand from the switches in open, which must be all
// that lack a route. It fails only if the backbone is not fitted.
func (r *router) complete(open []int32) bool {
	for attempt := 0; !r.grow(open); attempt++ {
		if !r.fitted {
			return false
		}
		// Routes along the backbone are always legal, and are never undone, so
		// this ends.
		stranded := r.unrouted(r.lid)
		col := r.survey(r.lid)
		r.weigh(-1)
		exits := r.backbone.towards(r.net, r.to.at)
		for _, s := range stranded[:min(len(stranded), 1<<min(attempt, 16))] {
			for ; s != r.to.at; s = r.net.channels[exits[s]].to {
				col[s] = r.net.port(exits[s])
			}
		}
		r.admit(r.lid, false)
		open = r.unrouted(r.lid)
	}
	return true
}
