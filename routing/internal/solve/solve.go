// Package solve decides how a network gets its tables: by repair, by adopting what
// the switches hold, or afresh. Whichever it is, the verifier judges them.
package solve

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/engine/registry"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/repair"
)

// replanFloor is the fewest new end ports that can be a reason to route afresh.
const replanFloor = 16

// A Request is routing.Options for one network. Tables are by switch.
type Request struct {
	Net              *graph.Network
	Settings         Settings
	Previous         *Solution
	Found            []*lft.Table // Previous's, if there is one
	Given            []*lft.Table // nil if the operator gave none
	RoomForMulticast bool
}

// Settings are the part of a Request that a repair cannot change.
type Settings struct {
	Engine string       // a name in the registry, or registry.Auto
	Roots  []graph.GUID // sorted
}

func (s Settings) equal(other Settings) bool {
	return s.Engine == other.Engine && slices.Equal(s.Roots, other.Roots)
}

// Solve computes tables, and verifies them.
func Solve(q Request) (*Solution, error) {
	named, known := registry.Lookup(q.Settings.Engine)
	solve := takeOver
	switch {
	case known && named.Engine.Traits().Static:
		solve = fromNothing
	case q.Previous != nil:
		solve = follow
	}
	s, err := solve(q)
	if err != nil {
		return nil, err
	}
	s.shareTables(q.Found)
	return s, nil
}

func fromNothing(q Request) (*Solution, error) {
	p, err := newPlan(q, q.Found)
	if err != nil {
		return nil, err
	}
	return p.routeAfresh()
}

func takeOver(q Request) (*Solution, error) {
	p, err := newPlan(q, q.Found)
	if err != nil {
		return nil, err
	}
	if repair.WorthAdopting(p.job) {
		return p.keep(repair.Adopt(p.job, q.RoomForMulticast))
	}
	return p.routeAfresh()
}

// follow routes what the previous solution's network has become.
func follow(q Request) (*Solution, error) {
	old, n := q.Previous, q.Net
	d := graph.Compare(old.State.Net, n)
	// Ranks and balance that were worked out for under half of the hosts, as when
	// the SM starts before them, are not worth keeping.
	afresh := !old.settings.equal(q.Settings) || len(n.EndPorts) > 2*old.planned+replanFloor
	if !afresh {
		if s := repairLocally(old, d); s != nil {
			return s, nil
		}
	}
	p, err := newPlan(q, graph.CarryOver(old.State.Tables, d.SwitchTo, len(n.Switches)))
	if err != nil {
		return nil, err
	}
	if afresh || p.wantsFreshRoutes(d) {
		return p.routeAfresh()
	}
	if p.choice.Entry.Name != old.Choice.Entry.Name { // only fresh routes are a reason to change engine
		p = cmp.Or(p.with(old.Choice), p)
	}
	r := repair.Adopt(p.job, old.State.SpanFits)
	if d.Grew {
		busy, _ := n.LIDsByWeight()
		r.Share(busy, d.Gained)
	}
	s := p.solution(r)
	s.planned = max(s.planned, old.planned)
	if !d.Grew {
		s.undamaged = cmp.Or(old.undamaged, old)
	}
	return s, nil
}

// repairLocally starts from old or, if a link has returned, from the solution
// before the damage. It returns nil if neither will do.
func repairLocally(old *Solution, d *graph.Change) *Solution {
	if d.Grew && old.undamaged != nil {
		old, d = old.undamaged, graph.Compare(old.undamaged.State.Net, d.New)
	}
	if d.Grew || old.detoursToHosts {
		return nil
	}
	r := repair.Local(old.State, d, old.Choice.Entry.Engine, old.settings.Roots)
	if r == nil {
		return nil
	}
	s := old.repaired(r, d)
	if len(s.Verdict.CreditLoop) > 0 && !s.Verdict.HostCreditLoop { // a hop rule's, which a full repair can avoid
		return nil
	}
	return s
}
