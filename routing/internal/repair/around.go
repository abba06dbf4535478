package repair

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/router"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// Around keeps every entry of fixed, and routes the rest round them with no credit
// loop, as wanted has them where it can. Wanted must include fixed. A route that
// does not fit stays missing. If fixed has a credit loop already, any route will do.
func Around(job *engine.Job, fixed, wanted []*lft.Table) *router.Router {
	free, turns := job.Unruled(wanted), verify.Turns(job.Net, fixed)
	if turns.Cycle() != nil {
		free.Policy, turns = router.Policy{NewHopRule: func(*graph.Network) router.HopRule { return anyHop{} }}, cdg.NewTurns(job.Net)
	}
	r, _ := free.Start(turns)
	r.Draft.ReadAll()
	busy, light := job.Net.LIDsByWeight()
	r.FillAround(fixed, slices.Concat(busy, light))
	return r
}

// anyHop is safe only while routes grow, when each joins one that arrives.
type anyHop struct{}

func (anyHop) Permits(_, _ int32) bool { return true }

// SplitHostRoutes returns the entries of tables that routes between end ports use. It
// also returns tables with each of the other entries taken from held, if that has it.
func SplitHostRoutes(n *graph.Network, tables, held []*lft.Table) (hostRoutes, merged []*lft.Table) {
	hosts, all := lft.NewDraft(n, make([]*lft.Table, len(tables))), lft.NewDraft(n, tables)
	tr, used := lft.NewTrace(n), make([]bool, len(tables))
	for lid, ports := range lft.ByLID(tables, n.LIDs()) {
		to := n.Targets[lid]
		tr.Follow(ports, to)
		clear(used)
		for _, s := range slices.Backward(tr.Senders()) {
			if to.End != graph.None && (used[s] || len(n.Switches[s].EndPorts) > 0) {
				used[s], used[tr.Next[s]] = true, true
			}
		}
		used[to.Switch] = true
		for s, port := range ports {
			if used[s] {
				hosts.Set(int32(s), lid, port)
			} else if present := held[s].Port(lid); present != lft.NoRoute {
				all.Set(int32(s), lid, present)
			}
		}
	}
	return hosts.Finish(), all.Finish()
}
