package registry

import (
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

func TestEveryEngineRoutesATree(t *testing.T) {
	n := graphtest.LeafSpine(t, 4, 2, 2)
	var given []*lft.Table // the last engine's, for the file engine
	for entry := range All() {
		e := entry.Engine
		orientation, err := e.Orient(rank.Find(n, nil))
		if err != nil {
			t.Fatalf("%s: %v", entry.Name, err)
		}
		r, err := e.Route(&engine.Job{
			Net: n, Ranking: rank.Find(n, nil), Orientation: orientation, Policy: e.Traits().Policy, Base: make([]*lft.Table, len(n.Switches)), Given: given,
		})
		if err != nil {
			t.Fatalf("%s: %v", entry.Name, err)
		}
		given = r.Finish().Tables
		if v, _ := verify.Tables(n, given); len(v.Broken) > 0 || e.Traits().Policy.Acyclic() && !e.Traits().Static && !v.Sound() {
			t.Errorf("%s: %+v", entry.Name, v)
		}
	}
}

func TestChoose(t *testing.T) {
	tree, ring := graphtest.LeafSpine(t, 4, 2, 2), graphtest.Ring(t, 5)
	for _, c := range []struct {
		name string
		net  *graph.Network
		want string
	}{{Auto, tree, "fattree"}, {Auto, ring, "general"}, {"dor", tree, "dor"}, {"updn", ring, "updown"}} {
		if got := Choose(c.name, rank.Find(c.net, nil)); got.Entry.Name != c.want || got.Reason == "" {
			t.Errorf("%s gives %+v, want %s and a reason", c.name, got, c.want)
		}
	}
}
