package transition

import (
	"slices"
	"weak"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/multicast"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// A proof records that certain tables take no turn outside a dependency graph.
// It spares Stages a pass over every entry.
type proof struct {
	turns *cdg.Graph
	// Weak, or each table would keep all earlier generations alive.
	tables []weak.Pointer[lft.Table]
}

// AttachProof records that tables, which are sound, take no turn outside turns.
// It replaces the table of the switch carrier by an equal one that holds the record.
func AttachProof(tables []*lft.Table, carrier int, turns *cdg.Graph) {
	p := &proof{turns: turns, tables: make([]weak.Pointer[lft.Table], len(tables))}
	tables[carrier] = tables[carrier].WithMemo(p)
	for s, t := range tables {
		p.tables[s] = weak.Make(t)
	}
}

// provenTurns returns the dependency graph of exactly these tables on n, if one
// of them carries it.
func provenTurns(n *graph.Network, tables []*lft.Table) *cdg.Graph {
	same := func(p weak.Pointer[lft.Table], t *lft.Table) bool { return t != nil && p.Value() == t }
	for _, t := range tables {
		p, carried := t.Memo().(*proof)
		if carried && slices.EqualFunc(p.tables, tables, same) && slices.Equal(p.turns.Turns.Network().Channels, n.Channels) {
			return p.turns
		}
	}
	return nil
}

// dependencies returns a graph with the turns of tables and trees. If they have a
// cycle it leaves out the trees, and it is nil if the tables alone have one.
func dependencies(n *graph.Network, tables []*lft.Table, trees []multicast.Tree) *cdg.Graph {
	proven := provenTurns(n, tables)
	if proven != nil && len(trees) == 0 {
		return proven
	}
	if proven != nil {
		both := proven.Clone()
		multicast.AddTurns(&both.Turns, trees)
		if both.Turns.Ascend(both.Order) {
			return both
		}
	}
	// A proof keeps turns that no route takes any more, so start from those that are taken.
	unicast, preferred := verify.Turns(n, tables), rank.Find(n, nil).Orient().ChannelOrder()
	if len(trees) > 0 {
		turns := unicast.Clone()
		multicast.AddTurns(&turns, trees)
		both := cdg.NewGraph(turns, preferred)
		if both != nil {
			return both
		}
	}
	if proven != nil {
		return proven
	}
	return cdg.NewGraph(unicast, preferred)
}
