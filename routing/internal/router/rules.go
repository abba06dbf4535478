package router

import (
	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/spanning"
)

// A Policy is an engine's idea of a legal route. By default that is one that
// closes no cycle in the channel dependency graph.
type Policy struct {
	// SearchBudget is the steps that may be spent on making room for turns that
	// the orientation forbids. With none, every route is up*/down*.
	SearchBudget int
	// NewHopRule, if set, makes a rule that replaces the dependency graph.
	NewHopRule func(*graph.Network) HopRule
}

// Acyclic reports whether routes stay inside a dependency graph.
func (p Policy) Acyclic() bool { return p.NewHopRule == nil }

// A HopRule judges each hop by itself. It must rule out forwarding loops, and is
// used by one goroutine.
type HopRule interface {
	// Permits reports whether a route to the switch goal may take channel c.
	Permits(c, goal int32) bool
}

// rules applies a Policy to the routes to the destination in hand.
type rules struct {
	net    *graph.Network
	dest   *Destination
	policy Policy

	// Exactly one of these says what is legal.
	turns *cdg.Graph
	hops  HopRule

	// backOrder has, by channel, the place of the opposite one in the order of turns. It spares a search
	// the cache misses of most illegal turns. It is nil unless the order can no longer change.
	backOrder []int32

	fixed    []*lft.Table // see Router.FillAround
	explore  bool         // see Router.Explore
	span     spanning.Tree
	spanFits bool // turns holds span's
}

// permits reports whether a route may take c and go on as its far switch does.
// With search set, it gives the benefit of the doubt to a turn that needs one.
func (r *rules) permits(c int32, search bool) bool {
	if r.turns == nil {
		return r.hops.Permits(c, r.dest.to.Switch)
	}
	onward := r.dest.exitOf(r.net.Channels[c].To)
	return onward == graph.None || r.turns.Ascends(c, onward) || search && r.turns.WorthSearching(c, onward)
}

// claim is permits for a route that will take c: it records the turn.
func (r *rules) claim(c int32, search bool) bool {
	if r.turns == nil {
		return r.permits(c, false)
	}
	onward := r.dest.exitOf(r.net.Channels[c].To)
	return onward == graph.None || r.turns.Take(c, onward, search)
}

// makeRoom reports whether c's switch could take it as its exit: whether the turn
// out of c, and those into it from the switches that route this way, are legal.
// With search set, it reorders the dependency graph to make them so.
func (r *rules) makeRoom(c int32, search bool) bool {
	if r.turns == nil {
		return r.permits(c, false)
	}
	return r.everyTurn(c, func(in, out int32) bool { return r.turns.Ascends(in, out) || search && r.turns.Reorder(in, out) })
}

// claimAround records the turns that makeRoom looked at.
func (r *rules) claimAround(c int32, search bool) bool {
	return r.turns == nil || r.everyTurn(c, func(in, out int32) bool { return r.turns.Take(in, out, search) })
}

func (r *rules) everyTurn(c int32, try func(in, out int32) bool) bool {
	n, d := r.net, r.dest
	onward := d.exitOf(n.Channels[c].To)
	legal := onward == graph.None || try(c, onward)
	for _, isl := range n.Switches[n.Channels[c].From].ISLs {
		if !legal {
			break
		}
		if ch := &n.Channels[isl]; d.exitOf(ch.To) == ch.Back {
			legal = try(ch.Back, c)
		}
	}
	return legal
}

// dropUnusedTurns makes room for others, by keeping only the turns of the
// spanning tree and of the routes to lids.
func (r *rules) dropUnusedTurns(lids []graph.LID) {
	r.turns.Empty()
	for _, lid := range lids {
		ports := r.dest.survey(lid)
		r.turns.Turns.AddRoutes(r.dest.trace, ports)
	}
	r.span, r.spanFits = r.span.Fit(r.turns)
}
