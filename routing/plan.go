package routing

import (
	"fmt"
	"slices"
)

// searchPatience is the number of steps that one Route may spend in searches of
// its turn graph.
const searchPatience = 30_000_000

// A plan is an engine chosen for a network, with the shape that it works from.
type plan struct {
	request
	net         *network
	engine      Engine
	reason      string
	tree        *tree // flat unless the network has levels
	orientation orientation
}

func newPlan(n *network, q request) (*plan, error) {
	p := &plan{request: q, net: n, engine: q.engine, reason: "it was asked for"}
	var flaw string
	p.tree, flaw = findTree(n, q.roots)
	isTree := flaw == "" && len(n.ends) > 0 && len(p.tree.leaves) < len(n.nodes)
	switch {
	case q.engine == FatTree && flaw != "":
		return nil, fmt.Errorf("the fattree engine cannot take this fabric, because %s: name its roots, or use auto", flaw)
	case q.engine != Auto:
	case isTree && !p.tree.sprawls():
		p.engine, p.reason = FatTree, p.tree.describe()
	case flaw != "":
		p.engine, p.reason = General, "the fabric is not a tree: "+flaw
	case isTree:
		p.engine, p.reason = General, "the fabric is not a tree: most leaves have no switch above both"
	default:
		p.engine, p.reason = General, "the fabric has no spines above leaves with hosts"
	}
	if p.engine == General && (!isTree || p.tree.sprawls()) || flaw != "" {
		p.tree = newTree(n, make([]int32, len(n.nodes)))
		p.orientation = orient(p.tree, centre(n))
	} else {
		p.orientation = orient(p.tree, p.tree.pivot())
	}
	return p, nil
}

// findTree ranks the switches, and says why they are no tree if they are not.
// The operator's word is taken for it.
func findTree(n *network, rootGUIDs []GUID) (t *tree, flaw string) {
	var roots []int32
	for _, guid := range rootGUIDs {
		if s, known := n.index[guid]; known {
			roots = append(roots, s)
		}
	}
	if len(roots) > 0 {
		return newTree(n, levelsFromRoots(n, roots)), ""
	}
	t = newTree(n, levelsFromHosts(n))
	return t, t.flaw()
}

func (t *tree) describe() string {
	kind := "an irregular or damaged"
	if t.whole() {
		kind = "a regular"
	}
	return fmt.Sprintf("the fabric is %s tree of %d levels, with %d leaves", kind, slices.Max(t.level)+1, len(t.leaves))
}

// avoidsLoops reports whether an engine routes inside a turn graph.
func (e Engine) avoidsLoops() bool { return e == FatTree || e == General || e == UpDown }

// govern gives r the rule of engine: turns, if it avoids loops.
func (r *router) govern(engine Engine, turns *turnGraph, wanted backbone) {
	if !engine.avoidsLoops() {
		r.shortest = newShortestPaths(r.net, engine == DOR)
		return
	}
	r.turns = turns
	if engine != UpDown {
		turns.patience = searchPatience
	}
	r.backbone, r.fitted = wanted.fit(turns)
}

// start returns a router over base whose turn graph begins as turns, or nil if
// they have a cycle. With no turns, its backbone is sure to fit.
func (p *plan) start(base []*Table, turns turnSet) *router {
	graph := newTurnGraph(turns, p.orientation.trunks())
	if graph == nil {
		return nil
	}
	r := newRouter(p.net, base, newTraffic(p.net))
	r.govern(p.engine, graph, p.orientation.backbone())
	r.sheet.vacateAll()
	return r
}

// fromNothing routes every LID afresh. The new tables share pages with base.
func (p *plan) fromNothing(base []*Table) *router {
	r := p.start(base, newTurnSet(p.net))
	busy, light := p.net.lidsByWeight()
	for _, lid := range slices.Concat(busy, light) {
		r.sheet.fresh(lid)
	}
	even := false
	if p.engine == FatTree {
		pattern := newPattern(p.tree, r.slowness)
		even = pattern.even()
		pattern.proposeAll(r.sheet, even)
	}
	r.fill(busy)
	if !even {
		r.balance(busy, p.engine == General)
	}
	r.fill(light)
	return r
}

// adopt keeps the legal routes of found, and fills in the rest. If found has no
// credit loop that is all its routes, provided that the missing ones fit around
// them, and the backbone too if needBackbone is set. Otherwise the backbone goes
// first, and then as many routes as fit, the busy ones first.
func (p *plan) adopt(found []*Table, needBackbone bool) *router {
	busy, light := p.net.lidsByWeight()
	if p.engine.avoidsLoops() {
		v := newVerifier(p.net, found)
		v.check(p.net.lids())
		if r := p.start(found, v.turns); r != nil && (r.fitted || !needBackbone) {
			if r.sheet.readAll(); r.fill(slices.Concat(busy, light)) {
				return r
			}
		}
	}
	r := p.start(found, newTurnSet(p.net))
	r.sheet.readAll()
	r.fill(slices.Concat(busy, light))
	return r
}

// fill admits the routes to lids, and then grows those that are missing. It
// fails only if the backbone is not fitted.
func (r *router) fill(lids []LID) bool {
	var incomplete []LID
	for _, lid := range lids {
		if !r.admit(lid, true) {
			incomplete = append(incomplete, lid)
		}
	}
	done := 0
	for lid := range strided(incomplete) {
		if done++; done&(done-1) == 0 || done%256 == 0 { // often while the load grows fast
			r.rescale()
		}
		if !r.mend(lid, r.unrouted(lid)) {
			return false
		}
	}
	return true
}

// mend routes lid from the switches in open, and spreads the new routes: as they
// were grown, each was priced without the others.
func (r *router) mend(lid LID, open []int32) bool {
	r.aim(lid)
	if !r.complete(open) {
		return false
	}
	if r.to.busy && len(open) > 1 && r.effort < balanceEffort {
		for _, s := range r.frontier.joined {
			r.reconsider(s, false, nil)
		}
	}
	return true
}

// lidsByWeight splits the LIDs in use into those whose load counts, and the rest.
func (n *network) lidsByWeight() (busy, light []LID) {
	for _, lid := range n.lids() {
		if n.targets[lid].busy {
			busy = append(busy, lid)
		} else {
			light = append(light, lid)
		}
	}
	return busy, light
}

// hostOrder lists the compute ports: slot by slot on a tree, and then by switch.
func hostOrder(t *tree, engine Engine) []HostSlot {
	n := t.net
	var order []HostSlot
	listed := make([]bool, len(n.ends))
	list := func(end int32) {
		e := &n.ends[end]
		order, listed[end] = append(order, HostSlot{GUID: e.GUID, LID: e.LID, Name: e.Name}), true
	}
	slots, _ := t.slots()
	for _, end := range slots {
		if end != none {
			list(end)
		} else if engine == FatTree {
			order = append(order, HostSlot{})
		}
	}
	for end, e := range n.ends {
		if e.Class == Compute && !listed[end] {
			list(int32(end))
		}
	}
	return order
}
