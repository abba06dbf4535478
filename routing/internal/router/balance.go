package router

import (
	"iter"
	"math"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

const (
	// balanceEffort bounds the links that balancing may cost. It is a count, not
	// a time, so that the tables do not depend on the machine.
	balanceEffort = 40_000_000
	// BalancePasses is where small fabrics, which never use that up, stop gaining.
	BalancePasses = 8
	// hotShare is the share of the highest load above which a link is worth
	// relieving, when there is not time to reconsider every route.
	hotShare = 0.75
	// hysteresis discounts a switch's present route, so that nothing moves for a trifle.
	hysteresis = 0.99
	// WideStride is a prime above the number of hosts on most switches.
	WideStride = 61
)

// Balance reconsiders the routes to lids, pass after pass, until none moves.
// If r explores, they must be the only LIDs that have routes.
func (r *Router) Balance(lids []graph.LID, passes int) { r.balancer.balance(lids, passes) }

// Share moves routes to lids onto the gained channels where that pays, and moves
// no others.
func (r *Router) Share(lids []graph.LID, gained []bool) { r.balancer.share(lids, gained) }

// A balancer moves routes to cheaper legal ones.
type balancer struct {
	net   *graph.Network
	dest  *Destination
	rules *rules
	costs *costs
}

func (b *balancer) balance(lids []graph.LID, passes int) {
	n, d, k := b.net, b.dest, b.costs
	limit, isls := k.effort+k.limit, 0
	for s := range n.Switches {
		isls += len(n.Switches[s].ISLs)
	}
	thorough := 2*isls*len(lids) < k.limit
	pathLoad := make([]float32, len(n.Switches)) // by switch: the highest load on its route
	for pass, moved := 0, true; moved && pass < passes; pass++ {
		moved = false
		k.rescale()
		hot := float32(0)
		if !thorough {
			hot = hotShare * k.peak()
		}
		if b.rules.explore && thorough {
			b.rules.dropUnusedTurns(lids)
		}
		for lid := range strided(lids, WideStride) {
			k.effort += len(pathLoad) / 2
			if k.effort > limit {
				return
			}
			d.survey(lid)
			d.weigh(0)
			pathLoad[d.to.Switch] = 0
			for _, s := range d.trace.Senders() {
				c := d.exit[s]
				pathLoad[s] = max(pathLoad[n.Channels[c].To], float32(d.load.Routes[c])*k.slowness[c])
				if pathLoad[s] >= hot {
					moved = b.reconsider(s, b.rules.explore, nil) || moved
				}
			}
		}
	}
}

// share works outwards from the gained channels.
func (b *balancer) share(lids []graph.LID, gained []bool) {
	n, d := b.net, b.dest
	var starts []int32
	for s := range n.Switches {
		if slices.Contains(gained[n.First[s]:n.First[s+1]], true) {
			starts = append(starts, int32(s))
		}
	}
	usesGained := func(c int32) bool {
		for c != graph.None && !gained[c] {
			c = d.exit[n.Channels[c].To]
		}
		return c != graph.None
	}
	spread := make([]bool, len(n.Switches)) // its neighbours have been queued
	var queue []int32
	b.costs.rescale()
	for lid := range strided(lids, WideStride) {
		d.survey(lid)
		d.weigh(0)
		clear(spread)
		queue = append(queue[:0], starts...)
		for i := 0; i < len(queue); i++ {
			s := queue[i]
			if spread[s] || d.exit[s] == graph.None {
				continue
			}
			b.reconsider(s, true, usesGained)
			if usesGained(d.exit[s]) {
				spread[s] = true
				for _, c := range n.Switches[s].ISLs {
					queue = append(queue, n.Channels[c].To)
				}
			}
		}
	}
}

// reconsider moves s, and all that routes through it, to its cheapest legal exit
// among those that eligible accepts. It reports whether any load moved.
func (b *balancer) reconsider(s int32, search bool, eligible func(c int32) bool) bool {
	d, rules, costs := b.dest, b.rules, b.costs
	present, routes := d.exitOf(s), d.flow[s]
	d.Carry(s, -routes)
	best, least := present, hysteresis*costs.route(present, routes, math.MaxFloat32)
	for _, c := range b.net.Switches[s].ISLs {
		if c == present || !rules.permits(c, search) || eligible != nil && !eligible(c) {
			continue
		}
		if len(d.siblings) > 0 && d.hops(c) > d.hops(present) { // keeping LIDs apart is never worth a detour
			continue
		}
		cost := costs.route(c, routes, least)
		better := cost < least && rules.makeRoom(c, search)
		if better {
			best, least = c, cost
		}
	}
	claimed := best != present && rules.claimAround(best, search)
	if claimed {
		d.setExit(s, best)
	}
	d.Carry(s, routes)
	return routes > 0 && claimed
}

// strided yields every LID once, from all over the list, so that a pass that is
// cut short has favoured no part of the fabric.
func strided(lids []graph.LID, stride int) iter.Seq[graph.LID] {
	return func(yield func(graph.LID) bool) {
		for start := range stride {
			for i := start; i < len(lids); i += stride {
				if !yield(lids[i]) {
					return
				}
			}
		}
	}
}
