// Package engine says what a routing engine is. The engines are in the packages
// below it, and package registry lists them.
package engine

import (
	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// An Engine is a way of choosing routes. It holds no state. Shared code asks it
// what to do, and never which engine it is.
type Engine interface {
	Traits() Traits
	// Orient decides what to make of the ranks that were found, or says why the
	// engine cannot take the fabric.
	Orient(found *rank.Ranking) (rank.Orientation, error)
	// Route routes every LID afresh.
	Route(job *Job) (*router.Router, error)
}

// Patterned is an Engine whose routes follow a pattern that repair, which goes by
// load alone, would not keep.
type Patterned interface {
	Engine
	// WantsFreshRoutes reports whether, after a change that repair could not
	// follow, routing afresh gains enough to be worth moving every route.
	WantsFreshRoutes(job *Job, d *graph.Change) bool
	// ProposeForNewHosts may write routes into the draft of a repair, for the end
	// ports marked in isNew. The router keeps the legal ones, and grows the rest.
	ProposeForNewHosts(r *router.Router, roots []graph.GUID, isNew []bool)
}

// Traits are the facts about an engine that do not depend on the fabric.
type Traits struct {
	Policy router.Policy
	// Static engines always Route: nothing is repaired or adopted for them, and
	// only the entries that they leave blank are filled in.
	Static bool
	// KeepsEmptySlots leaves room in the host order for absent hosts.
	KeepsEmptySlots bool
}

// A Job is one network to be routed by one engine.
type Job struct {
	Net         *graph.Network
	Ranking     *rank.Ranking    // as found
	Orientation rank.Orientation // what the engine made of it
	Policy      router.Policy
	// Base holds the switches' present tables, with which new ones share pages.
	Base []*lft.Table
	// Given holds the operator's tables, by switch, or is nil.
	Given []*lft.Table
}

// Start returns a router over Base whose dependency graph begins as turns, or nil
// if they have a cycle. With no turns, the spanning tree of an acyclic policy is
// sure to fit.
func (j *Job) Start(turns cdg.Turns) (r *router.Router, spanFits bool) {
	dependencies := cdg.NewGraph(turns, j.Orientation.ChannelOrder())
	if dependencies == nil {
		return nil, false
	}
	r = router.New(j.Net, j.Base, router.NewLoad(j.Net))
	spanFits = r.Constrain(j.Policy, dependencies, j.Orientation.SpanningTree())
	r.Draft.VacateAll()
	return r, spanFits
}

// Unruled returns the job over other tables, with no rule but freedom from credit loops.
func (j *Job) Unruled(base []*lft.Table) *Job {
	free := *j
	free.Base, free.Policy = base, router.Policy{SearchBudget: cdg.DefaultBudget}
	return &free
}

// Blank returns a router whose routes cross no ISL.
func (j *Job) Blank() *router.Router {
	r, _ := j.Start(cdg.NewTurns(j.Net))
	for _, lid := range j.Net.LIDs() {
		to := j.Net.Targets[lid]
		r.Draft.Fresh(lid)[to.Switch] = to.Port
	}
	return r
}

// RouteByCost is Route for an engine that is no more than its policy.
func (j *Job) RouteByCost() *router.Router {
	r := j.Blank()
	busy, _ := j.Net.LIDsByWeight()
	r.Fill(busy)
	r.Balance(busy, router.BalancePasses)
	r.FillLight()
	return r
}

// OrientAny is Orient for an engine that follows any ranks without a flaw.
func OrientAny(found *rank.Ranking) rank.Orientation {
	if found.Flaw != "" {
		return rank.OrientFromCentre(found.Net)
	}
	return found.Orient()
}
