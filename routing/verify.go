package routing

import "slices"

// Verify judges any manager's tables. It follows them from every switch to
// every LID in use, and then looks for a cycle among the turns that they take.
func Verify(g *Graph, t Tables) Verdict {
	n, err := newNetwork(g)
	if err != nil {
		return Verdict{Malformed: err}
	}
	v := newVerifier(n, n.bySwitch(t))
	v.check(n.lids())
	return v.verdict()
}

// A verifier gathers the evidence for a Verdict.
type verifier struct {
	net    *network
	tables []*Table
	trace  *trace
	turns  turnSet

	hostRoutes, switchRoutes tally
}

// A tally counts broken routes, and keeps the first few.
type tally struct {
	count int
	first []BrokenRoute
}

func newVerifier(n *network, tables []*Table) *verifier {
	return &verifier{net: n, tables: tables, trace: newTrace(n), turns: newTurnSet(n)}
}

// check follows the routes to lids.
func (v *verifier) check(lids []LID) {
	if len(lids) == 0 {
		return
	}
	for _, share := range inShares(v.net, len(lids), func(from, to int) *verifier {
		helper := newVerifier(v.net, v.tables)
		helper.checkAlone(lids[from:to])
		return helper
	}) {
		v.turns.addAll(&share.turns)
		v.hostRoutes.add(share.hostRoutes)
		v.switchRoutes.add(share.switchRoutes)
	}
}

func (t *tally) add(other tally) {
	t.count, t.first = t.count+other.count, append(t.first, other.first...)
}

func (v *verifier) checkAlone(lids []LID) {
	for lid, col := range columns(v.tables, lids) {
		v.trace.follow(col, v.net.targets[lid])
		v.turns.addRoutes(v.trace, col)
		if !v.trace.complete() {
			v.countBroken(lid, col)
		}
	}
}

// addRoutes adds the turns of the routes that deliver.
func (t *turnSet) addRoutes(tr *trace, col column) {
	turns, exit, next, state := *t, tr.exit[:len(col)], tr.next[:len(col)], tr.state[:len(col)]
	for s, in := range exit {
		if in != none && state[s] == delivers && exit[next[s]] != none {
			turns.add(in, col[next[s]])
		}
	}
}

func (v *verifier) countBroken(lid LID, col column) {
	for s, state := range v.trace.state {
		if state == delivers {
			continue
		}
		routes := &v.switchRoutes
		if v.net.targets[lid].end != none && len(v.net.nodes[s].ends) > 0 {
			routes = &v.hostRoutes
		}
		if routes.count++; routes.count <= maxBrokenListed {
			routes.first = append(routes.first, v.explain(int32(s), lid, col))
		}
	}
}

// explain finds the entry at which a broken route fails.
func (v *verifier) explain(from int32, lid LID, col column) BrokenRoute {
	at, seen := from, map[int32]bool{}
	for ; !seen[at] && v.trace.exit[at] != none; at = v.trace.next[at] {
		seen[at] = true
	}
	last, port, cause := &v.net.nodes[at], col[at], DeadPort
	switch {
	case seen[at]:
		cause = ForwardingLoop
	case port == NoRoute:
		cause = NoEntry
	case port == 0 || slices.ContainsFunc(last.ends, func(e EndPort) bool { return e.Port == port }):
		cause = WrongPort
	}
	return BrokenRoute{Switch: v.net.nodes[from].guid, LID: lid, At: Link{last.guid, port}, Cause: cause}
}

func (v *verifier) verdict() Verdict {
	broken := slices.Concat(v.hostRoutes.first, v.switchRoutes.first)
	verdict := Verdict{
		BrokenHostRoutes: v.hostRoutes.count, BrokenSwitchRoutes: v.switchRoutes.count,
		Broken: broken[:min(len(broken), maxBrokenListed)],
	}
	cycle := v.turns.cycle()
	if cycle != nil {
		if among := v.hostTurns().cycle(); among != nil {
			cycle, verdict.HostCreditLoop = among, true
		}
	}
	for _, c := range cycle {
		verdict.CreditLoop = append(verdict.CreditLoop, v.net.link(c))
	}
	return verdict
}

// hostTurns gathers the turns of host routes alone. Only tables with a credit
// loop pay for this second pass.
func (v *verifier) hostTurns() *turnSet {
	turns, tr, used := newTurnSet(v.net), v.trace, make([]bool, len(v.net.nodes))
	lids := slices.DeleteFunc(v.net.lids(), func(lid LID) bool { return v.net.targets[lid].end == none })
	for lid, col := range columns(v.tables, lids) {
		tr.follow(col, v.net.targets[lid])
		clear(used)
		for _, s := range slices.Backward(tr.senders()) {
			if far := tr.next[s]; far != tr.order[0] && (used[s] || len(v.net.nodes[s].ends) > 0) {
				used[far] = true
				turns.add(tr.exit[s], col[far])
			}
		}
	}
	return &turns
}
