package routing

import (
	"iter"
	"math"
	"slices"
)

const (
	// balanceEffort bounds the links that balancing may price. It is a count, not
	// a time, so that the tables do not depend on the machine.
	balanceEffort = 40_000_000
	// balancePasses is where small fabrics, which never use that up, stop gaining.
	balancePasses = 8
	// hotShare is the share of the highest load above which a link is worth
	// relieving, when there is not time to reconsider every route.
	hotShare = 0.75
)

// balance reconsiders the routes to lids, pass after pass, until none moves.
// If r is daring, they must be the only LIDs that have routes.
func (r *router) balance(lids []LID, passes int) {
	limit, trunks := r.effort+balanceEffort, 0
	for s := range r.net.nodes {
		trunks += len(r.net.nodes[s].trunks)
	}
	thorough := 2*trunks*len(lids) < balanceEffort
	heat := make([]float32, len(r.net.nodes)) // by switch: the highest load on its route
	for pass, moved := 0, true; moved && pass < passes; pass++ {
		r.rescale()
		hot := float32(0)
		if !thorough {
			hot = hotShare * r.peak()
		}
		if moved = false; r.daring {
			r.dropUnusedTurns(lids)
		}
		for lid := range strided(lids, wideStride) {
			if r.effort += len(heat) / 2; r.effort > limit {
				return
			}
			r.survey(lid)
			r.weigh(0)
			heat[r.to.at] = 0
			for _, s := range r.trace.senders() {
				c := r.exit[s]
				heat[s] = max(heat[r.net.channels[c].to], float32(r.load[c])*r.slowness[c])
				if heat[s] >= hot && r.reconsider(s, r.daring, nil) {
					moved = true
				}
			}
		}
	}
}

// dropUnusedTurns makes room for others, by keeping only the turns of the
// backbone and of the routes to lids.
func (r *router) dropUnusedTurns(lids []LID) {
	r.turns.empty()
	for _, lid := range lids {
		col := r.survey(lid)
		r.turns.addRoutes(r.trace, col)
	}
	r.backbone, r.fitted = r.backbone.fit(r.turns)
}

// wideStride is a prime above the number of hosts on most switches.
const wideStride = 61

// strided yields every LID once, from all over the list, so that a pass that is
// cut short has favoured no part of the fabric.
func strided(lids []LID, stride int) iter.Seq[LID] {
	return func(yield func(LID) bool) {
		for start := range stride {
			for i := start; i < len(lids); i += stride {
				if !yield(lids[i]) {
					return
				}
			}
		}
	}
}

func (r *router) peak() (highest float32) {
	for c, load := range r.load {
		highest = max(highest, float32(load)*r.slowness[c])
	}
	return highest
}

// share moves routes to lids onto the gained channels where that pays, and moves
// no others. It works outwards from those channels.
func (r *router) share(lids []LID, gained []bool) {
	n := r.net
	var starts []int32
	for s := range n.nodes {
		if slices.Contains(gained[n.first[s]:n.first[s+1]], true) {
			starts = append(starts, int32(s))
		}
	}
	usesGained := func(c int32) bool {
		for c != none && !gained[c] {
			c = r.exit[n.channels[c].to]
		}
		return c != none
	}
	spread := make([]bool, len(n.nodes)) // its neighbours have been queued
	var queue []int32
	r.rescale()
	for lid := range strided(lids, wideStride) {
		r.survey(lid)
		r.weigh(0)
		clear(spread)
		queue = append(queue[:0], starts...)
		for i := 0; i < len(queue); i++ {
			s := queue[i]
			if spread[s] || r.exit[s] == none {
				continue
			}
			if r.reconsider(s, true, usesGained); usesGained(r.exit[s]) {
				spread[s] = true
				for _, c := range n.nodes[s].trunks {
					queue = append(queue, n.channels[c].to)
				}
			}
		}
	}
}

// reconsider moves s, and all that routes through it, to its cheapest legal exit
// among those that eligible accepts. It reports whether any load moved.
func (r *router) reconsider(s int32, search bool, eligible func(c int32) bool) bool {
	present, routes := r.exitOf(s), r.flow[s]
	r.carry(s, -routes)
	best, least := present, loyalty*r.routePrice(present, routes, math.MaxFloat32)
	for _, c := range r.net.nodes[s].trunks {
		if c == present || !r.permits(c, search) || eligible != nil && !eligible(c) {
			continue
		}
		if price := r.routePrice(c, routes, least); price < least && r.clears(c, search) {
			best, least = c, price
		}
	}
	if best != present && r.claimAround(best, search) {
		r.setExit(s, best)
	}
	r.carry(s, routes)
	return routes > 0 && r.exit[s] != present
}

// routePrice prices the route that starts with channel c. It gives up at limit,
// and on a route that comes back.
func (r *router) routePrice(c, routes int32, limit float32) float32 {
	channels := r.net.channels
	start, price := channels[c].from, r.price(c, routes, 0)+r.novelty(c)
	if len(r.siblings) > 0 {
		price += r.crowding(c)
	}
	for s := channels[c].to; s != r.to.at && price < limit; s = channels[c].to {
		if s == start {
			return limit
		}
		c = r.exitOf(s)
		price += r.price(c, routes, r.flow[s])
		r.effort++
	}
	return price
}

// clears reports whether c's switch could take it as its exit: whether the turn
// out of c, and those into it from the switches that route this way, are legal.
func (r *router) clears(c int32, search bool) bool {
	if r.turns == nil {
		return r.permits(c, false)
	}
	legal := func(in, out int32) bool { return r.turns.ascends(in, out) || search && r.turns.rerank(in, out) }
	return r.everyTurn(c, legal)
}

// claimAround records the turns that clears looked at.
func (r *router) claimAround(c int32, search bool) bool {
	return r.turns == nil || r.everyTurn(c, func(in, out int32) bool { return r.turns.take(in, out, search) })
}

func (r *router) everyTurn(c int32, holds func(in, out int32) bool) bool {
	n := r.net
	if onward := r.exitOf(n.channels[c].to); onward != none && !holds(c, onward) {
		return false
	}
	for _, trunk := range n.nodes[n.channels[c].from].trunks {
		if ch := &n.channels[trunk]; r.exitOf(ch.to) == ch.back && !holds(ch.back, c) {
			return false
		}
	}
	return true
}
