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
	p := plan{settings: q.Settings, job: &engine.Job{Net: q.Net, Ranking: ranking, Base: base, Given: q.Given}}
	return p.assign(registry.Choose(q.Settings.Engine, ranking))
}

// assign gives p's job to an engine, which may refuse it.
func (p *plan) assign(choice registry.Choice) (*plan, error) {
	e, job := choice.Entry.Engine, *p.job
	orientation, err := e.Orient(job.Ranking)
	if err != nil {
		return nil, err
	}
	job.Orientation, job.Policy = orientation, e.Traits().Policy
	return &plan{settings: p.settings, choice: choice, job: &job}, nil
}

// with is assign for an engine that there is no need to have: it returns nil for a refusal.
func (p *plan) with(choice registry.Choice) *plan {
	other, err := p.assign(choice)
	if err != nil {
		return nil
	}
	return other
}

func (p *plan) wantsFreshRoutes(d *graph.Change) bool {
	patterned, ok := p.choice.Entry.Engine.(engine.Patterned)
	return ok && patterned.WantsFreshRoutes(p.job, d)
}

func (p *plan) route() (*router.Router, error) { return p.choice.Entry.Engine.Route(p.job) }

// solution verifies the whole of r's work.
func (p *plan) solution(r *router.Router) *Solution {
	s := &Solution{State: r.Finish(), Choice: p.choice, settings: p.settings, planned: len(r.Net.EndPorts)}
	s.Verdict, s.verified = verify.Tables(r.Net, s.State.Tables)
	if unlisted := p.job.Ranking.Unlisted; len(unlisted) > 0 {
		s.notef("top switches missing from the roots are used as roots too (%d, first %v)", len(unlisted), r.Net.Switches[unlisted[0]].GUID)
	}
	switch traits := p.choice.Entry.Engine.Traits(); {
	case traits.Static:
		s.fillGaps(p.job)
	case !traits.Policy.Acyclic():
		s.detourSwitchRoutes(p.job)
	}
	s.orderHosts(p.job.Orientation.Ranking)
	if s.State.Turns == nil {
		s.fitSpan(p.job.Orientation)
	}
	return s
}
