// Package general routes any graph, inside a channel dependency graph that it
// builds as it goes. The first turns taken rule others out, so the outcome depends
// on the order of destinations in a way that cannot be foreseen. It tries several.
package general

import (
	"math"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// The bounds on work are counts of links looked at, so that the tables do not depend on the machine.
const (
	// trialEffort is for the trials after the first.
	trialEffort = 8_000_000
	// polishEffort is for each balancing.
	polishEffort = 12_000_000
	// trialBudget is the search budget of a trial, which has every turn to find.
	trialBudget = 500_000_000
	// quickWork is the largest fabric that is routed in a moment, whatever the gain: see Network.Work.
	quickWork = 3_000_000
)

// Engine is the general engine.
type Engine struct{}

// Traits implements engine.Engine.
func (Engine) Traits() engine.Traits {
	return engine.Traits{Policy: router.Policy{SearchBudget: cdg.DefaultBudget}}
}

// Orient follows the ranks only of a tree.
func (Engine) Orient(found *rank.Ranking) (rank.Orientation, error) {
	if !found.IsTree() {
		return rank.OrientFromCentre(found.Net), nil
	}
	return found.Orient(), nil
}

// Route implements engine.Engine.
func (Engine) Route(job *engine.Job) (*router.Router, error) {
	r := routeBusy(job)
	r.FillLight()
	return r, nil
}

// routeBusy measures its best trial against up*/down*. Where they are level, or there
// is not time for both, it goes by the shape: up*/down* is the better on a tree,
// and on a whole one allows every shortest route.
func routeBusy(job *engine.Job) *router.Router {
	busy, _ := job.Net.LIDsByWeight()
	if job.Ranking.IsTree() && (job.Net.IsLarge() || job.Ranking.Whole()) {
		return upDown(job, busy)
	}
	if job.Net.Work() <= quickWork || job.Ranking.Flaw == "" && !job.Net.IsLarge() {
		favourite, other := bestTrial(job, busy), upDown(job, busy)
		if job.Ranking.Flaw == "" {
			favourite, other = other, favourite
		}
		if other.Quality().Beats(favourite.Quality()) {
			return other
		}
		return favourite
	}
	return bestTrial(job, busy)
}

// upDown routes the busy LIDs just as the updown engine does.
func upDown(job *engine.Job, busy []graph.LID) *router.Router {
	plain := *job
	plain.Orientation, plain.Policy = engine.OrientAny(job.Ranking), router.Policy{}
	r := plain.Blank()
	r.Fill(busy)
	r.Balance(busy, router.BalancePasses)
	return r
}

// trials lists the ways to try.
func trials() (list []router.Tuning) {
	for _, stride := range []int{router.WideStride, 1, 7, 29, 13, 43, 3, 19} {
		for _, cost := range []float32{1, 3} {
			list = append(list, router.Tuning{Stride: stride, NewTurnCost: cost, SearchBudget: trialBudget})
		}
	}
	return list
}

// bestTrial routes lids in as many ways as there is time for, and returns the router that did best.
func bestTrial(job *engine.Job, lids []graph.LID) (best *router.Router) {
	least, effort := math.Inf(1), 0
	for _, tuning := range trials() {
		r := job.Blank()
		r.Tune(tuning)
		r.LimitEffort(polishEffort)
		r.Explore()
		r.Fill(lids)
		if score := congestion(r); score < least {
			best, least = r, score
		}
		links, budgetLeft := r.Effort()
		effort += links + len(lids)*len(job.Net.Channels) + trialBudget - budgetLeft
		if effort > trialEffort {
			break
		}
	}
	best.Balance(lids, router.BalancePasses)
	return best
}

// congestion scores the load: mostly by how much of it the mean route meets,
// which bandwidth follows, and a little by its peak.
func congestion(r *router.Router) float64 {
	met, slowness := 0.0, r.Slowness()
	for c, load := range r.Load.Routes {
		met += float64(float64(load) * float64(load) * float64(slowness[c]))
	}
	return met * math.Sqrt(math.Sqrt(math.Sqrt(float64(r.Peak()))))
}
