// Package verify judges tables. It trusts nothing that made them, and imports no
// engine and no part of the router.
package verify

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/multicast"
	"github.com/heddle-sm/heddle/routing/internal/parallel"
)

// Tables follows tables, which are by switch, from every switch to every LID in
// use. It then looks for a cycle among the turns that they and the trees take,
// and returns those turns too.
func Tables(n *graph.Network, tables []*lft.Table, trees ...multicast.Tree) (Verdict, cdg.Turns) {
	v := follow(n, tables, trees)
	return v.verdict(), v.turns
}

// Turns returns the turns of the routes that arrive, and of the trees.
func Turns(n *graph.Network, tables []*lft.Table, trees ...multicast.Tree) cdg.Turns {
	return follow(n, tables, trees).turns
}

func follow(n *graph.Network, tables []*lft.Table, trees []multicast.Tree) *verifier {
	v := newVerifier(n, tables)
	v.check(n.LIDs())
	multicast.AddTurns(&v.turns, trees)
	return v
}

// A verifier gathers the evidence for a Verdict.
type verifier struct {
	net    *graph.Network
	tables []*lft.Table
	trace  *lft.Trace
	turns  cdg.Turns

	hostRoutes, switchRoutes tally
}

// A tally counts broken routes, and keeps the first few.
type tally struct {
	count int
	first []BrokenRoute
}

func newVerifier(n *graph.Network, tables []*lft.Table) *verifier {
	return &verifier{net: n, tables: tables, trace: lft.NewTrace(n), turns: cdg.NewTurns(n)}
}

// check follows the routes to lids.
func (v *verifier) check(lids []graph.LID) {
	if len(lids) == 0 {
		return
	}
	for _, share := range parallel.Ranges(len(lids), len(v.net.Switches), func(from, to int) *verifier {
		helper := newVerifier(v.net, v.tables)
		helper.checkAlone(lids[from:to])
		return helper
	}) {
		v.turns.AddAll(&share.turns)
		v.hostRoutes.merge(share.hostRoutes)
		v.switchRoutes.merge(share.switchRoutes)
	}
}

func (t *tally) merge(other tally) {
	t.count, t.first = t.count+other.count, append(t.first, other.first...)
}

func (v *verifier) checkAlone(lids []graph.LID) {
	for lid, ports := range lft.ByLID(v.tables, lids) {
		v.trace.Follow(ports, v.net.Targets[lid])
		v.turns.AddRoutes(v.trace, ports)
		if !v.trace.Complete() {
			v.countBroken(lid, ports)
		}
	}
}

func (v *verifier) countBroken(lid graph.LID, ports lft.Exits) {
	for s, state := range v.trace.Fate {
		if state == lft.Delivers {
			continue
		}
		routes := &v.switchRoutes
		if v.net.Targets[lid].End != graph.None && len(v.net.Switches[s].EndPorts) > 0 {
			routes = &v.hostRoutes
		}
		routes.count++
		if routes.count <= maxBrokenListed {
			routes.first = append(routes.first, v.explain(int32(s), lid, ports))
		}
	}
}

// explain finds the entry at which a broken route fails.
func (v *verifier) explain(from int32, lid graph.LID, ports lft.Exits) BrokenRoute {
	at, seen := from, map[int32]bool{}
	for ; !seen[at] && v.trace.Exit[at] != graph.None; at = v.trace.Next[at] {
		seen[at] = true
	}
	last, port, cause := &v.net.Switches[at], ports[at], DeadPort
	switch {
	case seen[at]:
		cause = ForwardingLoop
	case port == lft.NoRoute:
		cause = NoEntry
	case port == 0 || slices.ContainsFunc(last.EndPorts, func(e graph.EndPort) bool { return e.Port == port }):
		cause = WrongPort
	}
	return BrokenRoute{Switch: v.net.Switches[from].GUID, LID: lid, At: graph.Link{Switch: last.GUID, Port: port}, Cause: cause}
}

func (v *verifier) verdict() Verdict {
	broken := slices.Concat(v.hostRoutes.first, v.switchRoutes.first)
	verdict := Verdict{
		BrokenHostRoutes: v.hostRoutes.count, BrokenSwitchRoutes: v.switchRoutes.count,
		Broken: broken[:min(len(broken), maxBrokenListed)],
	}
	cycle := v.turns.Cycle()
	if cycle != nil {
		if among := v.hostTurns().Cycle(); among != nil {
			cycle, verdict.HostCreditLoop = among, true
		}
	}
	for _, c := range cycle {
		verdict.CreditLoop = append(verdict.CreditLoop, v.net.Link(c))
	}
	return verdict
}

// hostTurns gathers the turns of host routes alone. Only tables with a credit
// loop pay for this second pass.
func (v *verifier) hostTurns() *cdg.Turns {
	turns, tr, used := cdg.NewTurns(v.net), v.trace, make([]bool, len(v.net.Switches))
	lids := slices.DeleteFunc(v.net.LIDs(), func(lid graph.LID) bool { return v.net.Targets[lid].End == graph.None })
	for lid, ports := range lft.ByLID(v.tables, lids) {
		tr.Follow(ports, v.net.Targets[lid])
		clear(used)
		for _, s := range slices.Backward(tr.Senders()) {
			if far := tr.Next[s]; far != tr.Order[0] && (used[s] || len(v.net.Switches[s].EndPorts) > 0) {
				used[far] = true
				turns.Add(tr.Exit[s], ports[far])
			}
		}
	}
	return &turns
}
