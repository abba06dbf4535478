package solve

import (
	"fmt"

	"github.com/heddle-sm/heddle/routing/internal/engine/registry"
	"github.com/heddle-sm/heddle/routing/internal/measure"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// rival returns the plan that p is to be measured against, or nil.
func (p *plan) rival() *plan {
	entry, ok := registry.Rival(p.settings.Engine, p.job.Ranking)
	if !ok {
		return nil
	}
	return p.with(registry.Choice{Entry: entry, Reason: p.choice.Reason})
}

// routeAfresh routes by p's engine, and by its rival if it has one. The rival is
// taken only if it is clearly better.
func (p *plan) routeAfresh() (*Solution, error) {
	ours, err := p.route()
	if err != nil {
		return nil, err
	}
	rival := p.rival()
	if rival == nil {
		return p.solution(ours), nil
	}
	theirs, err := rival.route()
	if err != nil {
		return nil, err
	}
	ourQuality, theirQuality := ours.Quality(), theirs.Quality()
	if theirQuality.Beats(ourQuality) {
		return rival.wonOver(p, theirQuality, ourQuality).solution(theirs), nil
	}
	return p.wonOver(rival, ourQuality, theirQuality).solution(ours), nil
}

// keep names the engine for adopted routes, and moves none. The switches do not say
// which engine won before a restart. But routes that beat p's own are its rival's.
func (p *plan) keep(adopted *router.Router) (*Solution, error) {
	rival := p.rival()
	if rival == nil {
		return p.solution(adopted), nil
	}
	fresh, err := p.route()
	if err != nil {
		return nil, err
	}
	foundQuality, freshQuality := adopted.Quality(), fresh.Quality()
	if foundQuality.Beats(freshQuality) {
		p = rival.wonOver(p, foundQuality, freshQuality)
	}
	return p.solution(adopted), nil
}

func (p *plan) wonOver(loser *plan, winning, losing measure.Quality) *plan {
	won := *p
	won.choice.Reason += fmt.Sprintf("; when chosen, its routes had %v, and those of %s %v", winning, loser.choice.Entry.Name, losing)
	return &won
}
