// Package router does the work that all engines share, one destination LID at a
// time. It admits the routes that are already in a draft if they are legal, grows
// those that are missing, and moves routes off busy links.
//
// A Router is made of five parts, each of which holds only earlier ones:
//
//	Destination  the LID in hand: its exits, and the load that it puts on links
//	rules        which routes are legal
//	costs        what a link or a route costs
//	search       grows the missing routes
//	balancer     moves routes to cheaper ones
package router

import (
	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/measure"
	"github.com/heddle-sm/heddle/routing/internal/parallel"
	"github.com/heddle-sm/heddle/routing/internal/spanning"
)

// A Router edits a draft of every switch's table. Once a LID is admitted, each of
// its entries either is blank or delivers by legal turns, and the load counts all
// that deliver.
type Router struct {
	Net   *graph.Network
	Draft *lft.Draft
	Load  Load

	component []int32 // by switch
	open      []int32 // see unrouted
	stride    int     // the order in which to grow routes: see strided

	dest     *Destination
	rules    *rules
	costs    *costs
	search   *search
	balancer *balancer
}

// State is what a Router leaves: the tables, and all that a repair of them needs.
type State struct {
	Net    *graph.Network
	Tables []*lft.Table // by switch
	Load   Load
	Turns  *cdg.Graph // holds those of Tables; nil if no graph was kept
	// Span is the spanning tree, and SpanFits reports that Turns holds its turns too.
	Span     spanning.Tree
	SpanFits bool
}

// New returns a Router whose draft starts as base. Constrain it before it routes.
func New(n *graph.Network, base []*lft.Table, load Load) *Router {
	r := &Router{Net: n, Draft: lft.NewDraft(n, base), Load: load, component: n.Components(), stride: WideStride}
	r.makeParts(slowness(n))
	return r
}

func (r *Router) makeParts(slowness []float32) {
	n := r.Net
	r.dest = NewDestination(n, r.Draft, r.Load)
	r.rules = &rules{net: n, dest: r.dest}
	r.costs = &costs{net: n, dest: r.dest, rules: r.rules, load: r.Load, slowness: slowness, limit: balanceEffort}
	r.search = &search{net: n, dest: r.dest, rules: r.rules, costs: r.costs, labels: make([]label, len(n.Switches))}
	r.balancer = &balancer{net: n, dest: r.dest, rules: r.rules, costs: r.costs}
}

// Constrain says which routes are legal. Under an acyclic policy it takes turns
// over, and reports whether it could fit in a spanning tree, as near to span as
// may be. Under any other it uses neither.
func (r *Router) Constrain(p Policy, turns *cdg.Graph, span spanning.Tree) (spanFits bool) {
	r.rules.policy = p
	if !p.Acyclic() {
		r.rules.hops = p.NewHopRule(r.Net)
		return false
	}
	r.rules.turns, turns.Budget = turns, p.SearchBudget
	r.rules.span, r.rules.spanFits = span.Fit(turns)
	return r.rules.spanFits
}

// Tuning varies how a Router under an acyclic policy goes about its work.
type Tuning struct {
	Stride int // through the LIDs: 1 takes each switch's together
	// NewTurnCost is what it pays, when it explores, for a turn that no route has
	// taken. Each rules out others, which later destinations may need more.
	NewTurnCost  float32
	SearchBudget int
}

// Tune replaces the defaults.
func (r *Router) Tune(t Tuning) {
	r.stride, r.costs.newTurnCost, r.rules.turns.Budget = t.Stride, t.NewTurnCost, t.SearchBudget
}

// Explore has r search the dependency graph for the sake of better routes, and
// not only when there is no other.
func (r *Router) Explore() { r.rules.explore = true }

// LimitEffort bounds the links that each later balancing may cost.
func (r *Router) LimitEffort(links int) { r.costs.limit = links }

// Effort returns the number of links costed so far, and the search budget that is left.
func (r *Router) Effort() (links, budgetLeft int) { return r.costs.effort, r.rules.turns.Budget }

// Slowness returns, by channel, the fastest rate over its own.
func (r *Router) Slowness() []float32 { return r.costs.slowness }

// Peak returns the highest load of any link, times its slowness.
func (r *Router) Peak() float32 { return r.costs.peak() }

// Quality measures the routes to the busy LIDs.
func (r *Router) Quality() measure.Quality {
	port := func(s int32, first graph.LID) uint8 {
		if lid := first + r.dest.offset; r.dest.offset > 0 && r.Net.Target(lid).End == r.Net.Targets[first].End {
			return r.Draft.Port(s, lid)
		}
		return r.Draft.Port(s, first)
	}
	q := measure.Quality{Bandwidth: measure.Bandwidth(r.Net, port)}
	for _, routes := range r.Load.Routes {
		q.Load = max(q.Load, int(routes))
	}
	return q
}

// Finish ends the work.
func (r *Router) Finish() State {
	return State{
		Net: r.Net, Tables: r.Draft.Finish(), Load: r.Load,
		Turns: r.rules.turns, Span: r.rules.span, SpanFits: r.rules.spanFits,
	}
}

// InParallel splits the numbers below count, which stand for LIDs, among helpers.
// Each may edit the exits of its own LIDs. It starts with no load, and cannot
// search the dependency graph, so what it does for one LID never depends on
// another, or on the number of processors.
func (r *Router) InParallel(count int, work func(helper *Router, from, to int)) {
	helpers := parallel.Ranges(count, len(r.Net.Switches), func(from, to int) *Router {
		helper := r.fork()
		work(helper, from, to)
		return helper
	})
	for _, helper := range helpers {
		for c, routes := range helper.Load.Routes {
			r.Load.Routes[c] += routes
		}
		if r.rules.turns != nil {
			r.rules.turns.Turns.AddAll(&helper.rules.turns.Turns)
		}
	}
}

func (r *Router) fork() *Router {
	helper := r.idle()
	if r.rules.turns != nil {
		helper.rules.turns = r.rules.turns.Clone()
		helper.rules.backOrder = helper.rules.turns.BackOrder()
	} else {
		helper.rules.hops = r.rules.policy.NewHopRule(r.Net)
	}
	return helper
}

// idle returns a router on the same draft, with no load, and no rules but the spanning tree.
func (r *Router) idle() *Router {
	load := Load{Senders: r.Load.Senders, Routes: make([]int32, len(r.Load.Routes))}
	other := &Router{Net: r.Net, Draft: r.Draft, Load: load, component: r.component, stride: r.stride}
	other.makeParts(r.costs.slowness)
	other.rules.span, other.costs.scale = r.rules.span, r.costs.scale
	return other
}
