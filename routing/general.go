package routing

import "math"

// trialEffort bounds the work on trials after the first two; see router.effort.
const trialEffort = 30_000_000

// trialPatience is searchPatience for a trial, which has every turn to find.
const trialPatience = 500_000_000

// A trial is one way to go about routing a graph that is not a tree. The first
// turns taken rule others out, so the outcome depends on the order of
// destinations in a way that cannot be foreseen.
type trial struct {
	stride  int     // through the LIDs: 1 takes each switch's together
	novelty float32 // see router.noveltyPrice; zero keeps to up*/down*
}

func trials() []trial {
	list := []trial{{stride: wideStride}}
	for _, stride := range []int{wideStride, 1, 7, 29, 13, 43, 3, 19} {
		list = append(list, trial{stride, 3}, trial{stride, 1})
	}
	return list
}

// bestTrial routes the busy LIDs in as many ways as there is time for, and
// returns the router that did best.
func (p *plan) bestTrial(base []*Table, busy []LID) (best *router) {
	least, effort := math.Inf(1), 0
	for i, t := range trials() {
		if i >= 2 && effort > trialEffort {
			break
		}
		r := p.blank(base)
		r.stride, r.noveltyPrice, r.daring = t.stride, t.novelty, t.novelty > 0
		r.turns.patience = trialPatience
		r.fill(busy)
		r.balance(busy, 1)
		if strain := r.strain(); strain < least {
			best, least = r, strain
		}
		effort += r.effort + len(busy)*len(p.net.channels) + (trialPatience-r.turns.patience)/4
	}
	best.daring = true
	return best
}

// strain scores the load: mostly by how much of it the mean route meets, which
// bandwidth follows, and a little by its peak.
func (r *router) strain() (met float64) {
	for c, load := range r.load {
		met += float64(float64(load) * float64(load) * float64(r.slowness[c]))
	}
	return met * math.Sqrt(math.Sqrt(math.Sqrt(float64(r.peak()))))
}
