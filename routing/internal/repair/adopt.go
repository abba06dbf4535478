package repair

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/router"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// WorthAdopting reports whether any route in job.Base crosses an ISL and arrives.
func WorthAdopting(job *engine.Job) bool {
	n, found := job.Net, job.Base
	return slices.ContainsFunc(n.LIDs(), func(lid graph.LID) bool {
		to := n.Targets[lid]
		return found[to.Switch].Port(lid) == to.Port && slices.ContainsFunc(n.Switches[to.Switch].ISLs, func(c int32) bool {
			return found[n.Channels[c].To].Port(lid) == n.Port(n.Channels[c].Back)
		})
	})
}

// Adopt keeps the legal routes of job.Base, and fills in the rest. If they have no
// credit loop that is all of them, provided that the missing ones fit around them,
// and the spanning tree too if needSpan is set. Otherwise the spanning tree goes
// first, and then as many routes as fit, the busy ones first.
func Adopt(job *engine.Job, needSpan bool) *router.Router {
	busy, light := job.Net.LIDsByWeight()
	lids := slices.Concat(busy, light)
	if job.Policy.Acyclic() {
		r, spanFits := job.Start(verify.Turns(job.Net, job.Base))
		if r != nil && (spanFits || !needSpan) {
			r.Draft.ReadAll()
			filled := r.Fill(lids)
			if filled {
				return r
			}
		}
	}
	r, _ := job.Start(cdg.NewTurns(job.Net))
	r.Draft.ReadAll()
	r.Fill(lids)
	return r
}
