package solve

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/repair"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// fillGaps adds the entries that the operator's tables lack, and says so.
func (s *Solution) fillGaps(job *engine.Job) {
	n, given := job.Net, s.State.Tables
	if s.Verdict.Missing() == 0 {
		return
	}
	s.State = repair.Around(job, given, given).Finish()
	s.Verdict, s.verified = verify.Tables(n, s.State.Tables)
	toEndPorts, example := 0, ""
	for at, lid := range lft.Differences(given, s.State.Tables) {
		s.Filled++
		if n.Targets[lid].End != graph.None {
			toEndPorts++
		}
		if example == "" {
			example = fmt.Sprintf("LID %d on switch %v", lid, n.Switches[at].GUID)
		}
	}
	if s.Filled > 0 {
		s.notef("entries missing from the file were filled in: %d to switches and %d to end ports (first, %s)",
			s.Filled-toEndPorts, toEndPorts, example)
	}
}

// detourSwitchRoutes frees an engine's routes to and from switches of its hop rule,
// if they alone make a credit loop. Those that the switches already hold are kept.
func (s *Solution) detourSwitchRoutes(job *engine.Job) {
	n, byRule := job.Net, s.State.Tables
	blank := !slices.ContainsFunc(job.Base, func(t *lft.Table) bool { return t.Top() > 0 })
	if s.Verdict.HostCreditLoop || len(s.Verdict.CreditLoop) == 0 && blank {
		return
	}
	fixed, wanted := repair.SplitHostRoutes(n, byRule, job.Base)
	if held, _ := verify.Tables(n, wanted); held.Missing() == s.Verdict.Missing() && len(held.CreditLoop) == 0 {
		fixed = wanted
	}
	state := repair.Around(job, fixed, wanted).Finish()
	verdict, verified := verify.Tables(n, state.Tables)
	if verdict.Missing() > s.Verdict.Missing() {
		state = repair.Adopt(job.Unruled(wanted), true).Finish()
		verdict, verified = verify.Tables(n, state.Tables)
		s.notef("some routes between hosts were moved, to leave the switches' routes free of credit loops")
	}
	s.State, s.Verdict, s.verified = state, verdict, verified
	for _, lid := range lft.Differences(byRule, state.Tables) {
		s.detoursToHosts = s.detoursToHosts || n.Targets[lid].End != graph.None
	}
}
