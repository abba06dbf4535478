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

// blank returns a router whose routes cross no cable. Its tables will share pages with base.
func (p *plan) blank(base []*Table) *router {
	r := p.start(base, newTurnSet(p.net))
	for _, lid := range p.net.lids() {
		to := p.net.targets[lid]
		r.sheet.fresh(lid)[to.at] = to.port
	}
	return r
}

// fromNothing routes every LID afresh: the busy ones first, as well as it can,
// and then the others around them.
func (p *plan) fromNothing(base []*Table) (r *router) {
	busy, light := p.net.lidsByWeight()
	even := false
	switch p.engine {
	case General:
		r = p.bestTrial(base, busy)
	case FatTree:
		r = p.blank(base)
		pattern := newPattern(p.tree, r.slowness)
		even = pattern.even
		r.mendAll(pattern.proposeAll(r))
	default:
		r = p.blank(base)
		r.fill(busy)
	}
	if !even {
		r.balance(busy, balancePasses)
	}
	r.fillLight(slices.DeleteFunc(light, func(lid LID) bool { return p.net.targets[lid].end == none }))
	r.fillLight(r.borrowForSwitches())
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
