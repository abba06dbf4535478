package solve

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/engine/registry"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
	"github.com/heddle-sm/heddle/routing/internal/transition"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// A Solution holds tables with their verdict. It is immutable once Solve returns it.
type Solution struct {
	State     router.State
	Choice    registry.Choice
	Verdict   verify.Verdict
	HostOrder []rank.HostSlot
	Filled    int // the entries added to the operator's tables

	notes    []string // what the operator should know beyond the choice
	settings Settings
	verified cdg.Turns // the verifier's own record of the turns
	// undamaged is the last solution before the present damage, or nil if there
	// is none. When a link returns, its routes are taken from there.
	undamaged *Solution
	// planned is the number of end ports when the engine was chosen.
	planned int
	// detoursToHosts reports that a route from a switch to an end port is outside the
	// engine's hop rule. A local repair could lead hosts' routes into it.
	detoursToHosts bool
}

// Reason says why the engine was chosen, and what else was decided for the operator.
func (s *Solution) Reason() string {
	return strings.Join(append([]string{s.Choice.Reason}, s.notes...), "; ")
}

func (s *Solution) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// Evidence returns what the verifier found.
func (s *Solution) Evidence() verify.Evidence {
	return verify.Evidence{Tables: s.State.Tables, Verdict: s.Verdict, Turns: s.verified}
}

// repaired verifies what r changed in s, and returns the outcome.
func (s *Solution) repaired(r *router.Router, d *graph.Change) *Solution {
	next := &Solution{
		State: r.Finish(), Choice: s.Choice, HostOrder: s.HostOrder,
		notes: s.notes, settings: s.settings, undamaged: s.undamaged, planned: s.planned,
	}
	if d.Damaged() {
		next.undamaged = cmp.Or(s.undamaged, s)
	}
	var sound bool
	next.verified, sound = verify.Changes(s.Evidence(), d, next.State.Tables, next.State.Turns)
	if !sound {
		next.Verdict, next.verified = verify.Tables(r.Net, next.State.Tables)
	}
	if !d.SameHosts() || next.State.Turns == nil {
		ranking := rank.Find(r.Net, s.settings.Roots)
		next.orderHosts(ranking)
		if next.State.Turns == nil {
			next.fitSpan(ranking.Orient())
		}
	}
	return next
}

func (s *Solution) orderHosts(ranking *rank.Ranking) {
	s.HostOrder = ranking.HostOrder(s.Choice.Entry.Engine.Traits().KeepsEmptySlots)
}

// fitSpan finds a spanning tree, and if it can a dependency graph, for tables
// that were made without them.
func (s *Solution) fitSpan(o rank.Orientation) {
	state := &s.State
	state.Span, state.Turns = o.SpanningTree(), cdg.NewGraph(s.verified.Clone(), o.ChannelOrder())
	if state.Turns != nil {
		state.Turns.Budget = cdg.DefaultBudget
		state.Span, state.SpanFits = state.Span.Fit(state.Turns)
	}
}

// shareTables takes the very tables of before where they are equal. One of the
// others carries the proof that makes a transition to them quick.
func (s *Solution) shareTables(before []*lft.Table) {
	tables, carrier := s.State.Tables, -1
	for i, t := range tables {
		if before[i] != nil && t.Equal(before[i]) {
			tables[i] = before[i]
		} else if carrier < 0 {
			carrier = i
		}
	}
	if carrier >= 0 && s.State.Turns != nil && s.Verdict.Sound() {
		transition.AttachProof(tables, carrier, s.State.Turns)
	}
}
