package verify

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/multicast"
	"github.com/heddle-sm/heddle/routing/internal/parallel"
)

// Evidence is what is known of tables that were verified.
type Evidence struct {
	Tables  []*lft.Table // by switch
	Verdict Verdict
	Turns   cdg.Turns // at least those that the tables take
}

// Changes proves tables sound from the evidence for old's, at a cost in proportion
// to the entries that differ. It returns the turns that the tables may take, or
// false if they need a full check. The router is not trusted: the order of
// witness, if there is one, is checked as a quick proof that there is no cycle.
//
// A route that meets no changed entry and no lost link arrives as it did. One
// that meets a changed entry arrives if that entry's route does. Turns that are
// no longer taken stay in the set, which can only hide a proof, never a loop.
func Changes(old Evidence, d *graph.Change, tables []*lft.Table, witness *cdg.Graph) (cdg.Turns, bool) {
	if d.Grew || !old.Verdict.Sound() {
		return cdg.Turns{}, false
	}
	n := d.New
	v := &verifier{net: n, tables: tables, trace: lft.NewTrace(n), turns: old.Turns.CarryOver(d)}
	for _, c := range d.Lost {
		if s := d.SwitchTo[d.Old.Channels[c].From]; s != graph.None {
			for lid := range tables[s].Through(d.Old.Port(c)) {
				if d.Stays(lid) {
					return cdg.Turns{}, false
				}
			}
		}
	}
	v.check(slices.DeleteFunc(n.LIDs(), d.Stays))
	const entriesForALostChannel = 64 // what each switch then costs, roughly
	for _, share := range parallel.Ranges(len(d.SwitchTo), entriesForALostChannel*len(d.Lost), func(from, to int) *cdg.Turns {
		return v.checkChanges(old, d, from, to)
	}) {
		if share == nil {
			return cdg.Turns{}, false
		}
		v.turns.AddAll(share)
	}
	return v.turns, acyclic(&v.turns, witness) && v.hostRoutes.count+v.switchRoutes.count == 0
}

// checkChanges returns the turns with those of a range of the old switches' changed entries, or nil if one does not arrive. It leaves v as it is.
func (v *verifier) checkChanges(old Evidence, d *graph.Change, from, to int) *cdg.Turns {
	helper := &verifier{net: v.net, tables: v.tables, turns: v.turns.Clone()}
	for was := from; was < to; was++ {
		s := d.SwitchTo[was]
		if s == graph.None {
			continue
		}
		for lid := range v.tables[s].Changes(old.Tables[was]) {
			broken := d.Stays(lid) && !helper.checkEntry(s, lid)
			if broken {
				return nil
			}
		}
	}
	return &helper.turns
}

// Trees is Tables for tables that were verified without the trees. Unless a cycle
// is suspected it costs a pass over the turns, and none over the entries.
func Trees(known Evidence, witness *cdg.Graph, trees []multicast.Tree) Verdict {
	turns := known.Turns.Clone()
	multicast.AddTurns(&turns, trees)
	if acyclic(&turns, witness) {
		return known.Verdict
	}
	// The cycle may depend on a turn that no route takes any more.
	verdict, _ := Tables(turns.Network(), known.Tables, trees...)
	return verdict
}

func acyclic(turns *cdg.Turns, witness *cdg.Graph) bool {
	return witness != nil && turns.Ascend(witness.Order) || turns.Cycle() == nil
}

// checkEntry reports whether the route to lid from s arrives. It adds the
// route's turns, and those into it from s's neighbours.
func (v *verifier) checkEntry(s int32, lid graph.LID) bool {
	n, to := v.net, v.net.Targets[lid]
	if port := v.tables[s].Port(lid); n.ISL(s, port) != graph.None {
		for _, c := range n.Switches[s].ISLs {
			ch := &n.Channels[c]
			if !v.turns.Has(ch.Back, port) && v.tables[ch.To].Port(lid) == n.Port(ch.Back) {
				v.turns.Add(ch.Back, port)
			}
		}
	}
	in := graph.None
	for range n.Switches {
		port := v.tables[s].Port(lid)
		out := n.ISL(s, port)
		if out == graph.None {
			return s == to.Switch && port == to.Port
		}
		if in != graph.None {
			v.turns.Add(in, port)
		}
		in, s = out, n.Channels[out].To
	}
	return false
}
