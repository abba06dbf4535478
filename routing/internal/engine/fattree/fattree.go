// Package fattree routes trees by a fixed pattern, which frees every shift of
// contention on a whole one, and balances what the pattern does not suit.
package fattree

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// Engine is the fattree engine.
type Engine struct{}

var _ engine.Patterned = Engine{}

// Traits implements engine.Engine.
func (Engine) Traits() engine.Traits {
	return engine.Traits{Policy: router.Policy{SearchBudget: cdg.DefaultBudget}, KeepsEmptySlots: true}
}

// Orient refuses ranks with a flaw.
func (Engine) Orient(found *rank.Ranking) (rank.Orientation, error) {
	if found.Flaw != "" {
		return rank.Orientation{}, fmt.Errorf("the fattree engine cannot take this fabric, because %s: name its roots, or use auto", found.Flaw)
	}
	return found.Orient(), nil
}

// Route implements engine.Engine.
func (Engine) Route(job *engine.Job) (*router.Router, error) {
	r := job.Blank()
	p := newPattern(job.Orientation.Ranking, r.Slowness())
	complete := proposeAll(p, r)
	busy, _ := job.Net.LIDsByWeight()
	r.Grow(slices.DeleteFunc(slices.Clone(busy), func(lid graph.LID) bool { return complete[lid] }))
	if !p.even {
		r.Balance(busy, router.BalancePasses)
	}
	r.FillLight()
	return r, nil
}

// proposeAll has r admit the routes to each host's first LID, and writes the
// others' if the tree is even. If not, first LIDs will move, and the others must
// wait to avoid them. It marks the LIDs that every switch then has a route to.
func proposeAll(p *pattern, r *router.Router) (complete []bool) {
	complete = make([]bool, len(r.Net.Targets))
	r.InParallel(len(p.slots), func(helper *router.Router, from, to int) {
		own := newPattern(p.tree.Fork(), p.slowness)
		for slot, end := range p.slots[:to] {
			own.climb(slot, 0, true)
			if end == graph.None || slot < from {
				continue
			}
			host := &r.Net.EndPorts[end]
			own.propose(slot, helper.Draft.Fresh(host.LID))
			complete[host.LID] = helper.Admit(host.LID, false)
			for offset := 1; p.even && offset < 1<<host.LMC; offset++ {
				own.climb(slot, offset, false)
				own.propose(slot, helper.Draft.Fresh(host.LID+graph.LID(offset)))
			}
		}
	})
	return complete
}

// WantsFreshRoutes reports whether d makes the tree whole, other than by adding
// leaves. Only routing afresh then frees every shift of contention.
func (Engine) WantsFreshRoutes(job *engine.Job, d *graph.Change) bool {
	n, tree := job.Net, job.Orientation.Ranking
	if !tree.Whole() {
		return false
	}
	for c, gained := range d.Gained {
		if ch := n.Channels[c]; gained && tree.Rank[ch.From] < tree.Rank[ch.To] {
			if _, known := d.Old.Index[n.Switches[ch.From].GUID]; known || tree.Rank[ch.From] > 0 {
				return true
			}
		}
	}
	return false
}

// ProposeForNewHosts gives each new host on a whole tree the routes of its slot.
func (Engine) ProposeForNewHosts(r *router.Router, roots []graph.GUID, isNew []bool) {
	tree := rank.Find(r.Net, roots)
	if !tree.Whole() {
		return
	}
	p := newPattern(tree, r.Slowness())
	for slot, end := range p.slots {
		if end != graph.None && isNew[end] {
			proposeOne(p, r, slot)
		}
	}
}

// proposeOne writes the routes to a slot's host, unless other hosts have the
// link that they would come down by.
func proposeOne(p *pattern, r *router.Router, slot int) {
	host := &r.Net.EndPorts[p.slots[slot]]
	p.climb(slot, 0, false)
	if len(p.main) == 0 {
		return
	}
	loadDown := func(c int32) int32 { return r.Load.Routes[r.Net.Channels[c].Back] }
	muchIdler := func(c int32) bool { return loadDown(p.main[0])-loadDown(c) > int32(len(p.slots)/2) }
	if slices.ContainsFunc(p.tree.Up[host.Switch], muchIdler) {
		return
	}
	for offset := range 1 << host.LMC {
		p.climb(slot, offset, false)
		p.propose(slot, r.Draft.Fresh(host.LID+graph.LID(offset)))
	}
}
