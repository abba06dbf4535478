package routing

import (
	"cmp"
	"slices"
	"weak"
)

// result verifies the whole of r's work.
func (p *plan) result(r *router) *Result {
	result := r.result()
	result.request, result.Engine, result.Reason = p.request, p.engine, p.reason
	result.HostOrder, result.planned = hostOrder(p.tree, p.engine), len(p.net.ends)
	result.verify()
	if r.turns == nil {
		result.fitMulticast(p.orientation)
	}
	return result
}

// repaired verifies what r changed in old.
func (r *router) repaired(old *Result, d *change) *Result {
	result := r.result()
	result.request, result.Engine, result.Reason = old.request, old.Engine, old.Reason
	result.HostOrder, result.planned, result.home = old.HostOrder, old.planned, old.home
	if d.damaged() {
		result.home = cmp.Or(old.home, old)
	}
	var sound bool
	if result.verified, sound = reverify(old, d, result.tables, r.turns); !sound {
		result.verify()
	}
	if !d.sameHosts() || r.turns == nil {
		t, _ := findTree(r.net, old.roots)
		if result.HostOrder = hostOrder(t, old.Engine); r.turns == nil {
			result.fitMulticast(orient(t, t.pivot()))
		}
	}
	return result
}

func (r *router) result() *Result {
	return &Result{
		MulticastSound: r.fitted, traffic: r.traffic,
		net: r.net, tables: r.sheet.tables(), turns: r.turns, backbone: r.backbone,
	}
}

func (r *Result) verify() {
	v := newVerifier(r.net, r.tables)
	v.check(r.net.lids())
	r.Verdict, r.verified = v.verdict(), v.turns
}

// fitMulticast finds a backbone for tables that were made without one.
func (r *Result) fitMulticast(o orientation) {
	r.backbone = o.backbone()
	if r.turns = newTurnGraph(r.verified.clone(), o.trunks()); r.turns != nil {
		r.turns.patience = searchPatience
		r.backbone, r.MulticastSound = r.backbone.fit(r.turns)
	}
}

// publish fills r.Tables, with the very tables of before where they are equal.
func (r *Result) publish(before Tables) {
	r.Tables = make(Tables, len(r.tables))
	var carrier *Table
	for s, t := range r.tables {
		guid := r.net.nodes[s].guid
		if old := before[guid]; old != nil && t.Equal(old) {
			t = old
		} else if carrier == nil {
			carrier = &Table{top: t.top, pages: t.pages}
			t = carrier
		}
		r.tables[s], r.Tables[guid] = t, t
	}
	if carrier != nil && r.turns != nil && r.Verdict.Sound() {
		carrier.proof = &proof{net: r.net, turns: r.turns, tables: make([]weak.Pointer[Table], len(r.tables))}
		for s, t := range r.tables {
			carrier.proof.tables[s] = weak.Make(t)
		}
	}
}

// A proof records that certain tables take no turn outside a turn graph. It
// spares Transition a pass over every entry.
type proof struct {
	net   *network
	turns *turnGraph
	// Weak, or each table would keep all earlier generations alive.
	tables []weak.Pointer[Table]
}

// provenTurns returns the turn graph of exactly these tables on n, if one of
// them carries it.
func provenTurns(n *network, tables []*Table) *turnGraph {
	for _, t := range tables {
		if t != nil && t.proof != nil &&
			slices.EqualFunc(t.proof.tables, tables, func(p weak.Pointer[Table], t *Table) bool { return t != nil && p.Value() == t }) &&
			slices.Equal(t.proof.net.channels, n.channels) {
			return t.proof.turns
		}
	}
	return nil
}
