package routing

import "slices"

// reverify proves tables sound from the proof of old's, at a cost in proportion
// to the entries that differ. It returns the turns that the tables may take, or
// false if they need a full check. The router is not trusted: the ranks of
// witness, if there is one, are checked as a quick proof that there is no cycle.
//
// A route that meets no changed entry and no lost cable arrives as it did. One
// that meets a changed entry arrives if that entry's route does. Turns that are
// no longer taken stay in the set, which can only hide a proof, never a loop.
func reverify(old *Result, d *change, tables []*Table, witness *turnGraph) (turnSet, bool) {
	if d.grew || !old.Verdict.Sound() {
		return turnSet{}, false
	}
	n := d.new
	v := &verifier{net: n, tables: tables, trace: newTrace(n), turns: d.turns(&old.verified)}
	for _, c := range d.lost {
		if s := d.switchTo[d.old.channels[c].from]; s != none {
			for lid := range tables[s].through(d.old.port(c)) {
				if d.stays(lid) {
					return turnSet{}, false
				}
			}
		}
	}
	v.check(slices.DeleteFunc(n.lids(), d.stays))
	for was, s := range d.switchTo {
		if s == none {
			continue
		}
		for lid := range tables[s].changes(old.tables[was]) {
			if d.stays(lid) && !v.checkEntry(s, lid) {
				return turnSet{}, false
			}
		}
	}
	acyclic := witness != nil && v.turns.ascend(witness.rank) || v.turns.cycle() == nil
	return v.turns, acyclic && v.hostRoutes.count+v.switchRoutes.count == 0
}

// checkEntry reports whether the route to lid from s arrives. It adds the
// route's turns, and those into it from s's neighbours.
func (v *verifier) checkEntry(s int32, lid LID) bool {
	n, to := v.net, v.net.targets[lid]
	if port := v.tables[s].Port(lid); n.trunk(s, port) != none {
		for _, c := range n.nodes[s].trunks {
			ch := &n.channels[c]
			if !v.turns.has(ch.back, port) && v.tables[ch.to].Port(lid) == n.port(ch.back) {
				v.turns.add(ch.back, port)
			}
		}
	}
	in := none
	for range n.nodes {
		port := v.tables[s].Port(lid)
		out := n.trunk(s, port)
		if out == none {
			return s == to.at && port == to.port
		}
		if in != none {
			v.turns.add(in, port)
		}
		in, s = out, n.channels[out].to
	}
	return false
}
