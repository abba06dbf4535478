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

const (
	// trialEffort bounds the work on trials after the first two, in links costed.
	trialEffort = 30_000_000
	// trialBudget is the search budget of a trial, which has every turn to find.
	trialBudget = 500_000_000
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
	busy, _ := job.Net.LIDsByWeight()
	r := bestTrial(job, busy)
	r.Explore()
	r.Balance(busy, router.BalancePasses)
	r.FillLight()
	return r, nil
}

// trials lists the ways to try. The first, with no cost for new turns, does not
// explore, and so keeps to up*/down*.
func trials() []router.Tuning {
	list := []router.Tuning{{Stride: router.WideStride, SearchBudget: trialBudget}}
	for _, stride := range []int{router.WideStride, 1, 7, 29, 13, 43, 3, 19} {
		for _, cost := range []float32{3, 1} {
			list = append(list, router.Tuning{Stride: stride, NewTurnCost: cost, SearchBudget: trialBudget})
		}
	}
	return list
}

// bestTrial routes the busy LIDs in as many ways as there is time for, and
// returns the router that did best.
func bestTrial(job *engine.Job, busy []graph.LID) (best *router.Router) {
	least, effort := math.Inf(1), 0
	for i, tuning := range trials() {
		if i >= 2 && effort > trialEffort {
			break
		}
		r := job.Blank()
		r.Tune(tuning)
		if tuning.NewTurnCost > 0 {
			r.Explore()
		}
		r.Fill(busy)
		r.Balance(busy, 1)
		if score := congestion(r); score < least {
			best, least = r, score
		}
		links, budgetLeft := r.Effort()
		effort += links + len(busy)*len(job.Net.Channels) + (trialBudget-budgetLeft)/4
	}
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
