package solve

import (
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/engine/registry"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// A plan is an engine chosen for a network, with the job that it is to do.
type plan struct {
	settings Settings
	choice   registry.Choice
	job      *engine.Job
}

func newPlan(q Request, base []*lft.Table) (*plan, error) {
	ranking := rank.Find(q.Net, q.Settings.Roots)
	choice := registry.Choose(q.Settings.Engine, ranking)
	e := choice.Entry.Engine
	orientation, err := e.Orient(ranking)
	if err != nil {
		return nil, err
	}
	job := &engine.Job{Net: q.Net, Orientation: orientation, Policy: e.Traits().Policy, Base: base, Given: q.Given}
	return &plan{settings: q.Settings, choice: choice, job: job}, nil
}

func (p *plan) wantsFreshRoutes(d *graph.Change) bool {
	patterned, ok := p.choice.Entry.Engine.(engine.Patterned)
	return ok && patterned.WantsFreshRoutes(p.job, d)
}

func (p *plan) routeAfresh() (*Solution, error) {
	r, err := p.choice.Entry.Engine.Route(p.job)
	if err != nil {
		return nil, err
	}
	return p.solution(r), nil
}

// solution verifies the whole of r's work.
func (p *plan) solution(r *router.Router) *Solution {
	s := &Solution{State: r.Finish(), Choice: p.choice, settings: p.settings, planned: len(r.Net.EndPorts)}
	s.Verdict, s.verified = verify.Tables(r.Net, s.State.Tables)
	s.orderHosts(p.job.Orientation.Ranking)
	if s.State.Turns == nil {
		s.fitSpan(p.job.Orientation)
	}
	return s
}
