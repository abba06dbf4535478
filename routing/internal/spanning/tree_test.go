package spanning

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
)

func emptyGraph(n *graph.Network) *cdg.Graph {
	var isls []int32
	for _, s := range n.Switches {
		isls = append(isls, s.ISLs...)
	}
	g := cdg.NewGraph(cdg.NewTurns(n), isls)
	g.Budget = cdg.DefaultBudget
	return g
}

func TestFitClosesAGapAndMakesRoomForEveryRoute(t *testing.T) {
	n := graphtest.Ring(t, 5)
	up := func(from, to int32) int32 { return graphtest.Channel(n, from, to) }
	g := emptyGraph(n)
	for _, s := range []int32{1, 2} { // the turns of the part that is left, as after a repair
		g.Take(up(s-1, s), up(s, s+1), true)
		g.Take(up(s+1, s), up(s, s-1), true)
	}
	tree, fits := Tree{graph.None, up(1, 0), up(2, 1), up(3, 2), graph.None}.Fit(g)
	if !fits || !slices.Equal(tree[:4], Tree{graph.None, up(1, 0), up(2, 1), up(3, 2)}) || tree[4] == graph.None {
		t.Fatalf("got %v, fits: %v", tree, fits)
	}
	for goal := range int32(5) {
		exits := tree.Towards(n, goal)
		for s := range int32(5) {
			for hops := 0; s != goal; hops++ {
				in := exits[s]
				s = n.Channels[in].To
				if hops > 5 || !tree.Has(n, in) || s != goal && !g.Turns.Has(in, n.Port(exits[s])) {
					t.Fatalf("the way to %d by channel %d loops, leaves the tree, or lacks a turn", goal, in)
				}
			}
		}
	}
}

func TestFitStillSpansWhenNothingFits(t *testing.T) {
	n := graphtest.New(t, make([]int, 3), [2]int32{0, 1}, [2]int32{1, 2})
	g := emptyGraph(n)
	g.Budget = 0 // and the turn from 2 through 1 to 0 descends
	tree, fits := Tree(graph.Filled(3, graph.None)).Fit(g)
	if want := (Tree{graph.None, graphtest.Channel(n, 1, 0), graphtest.Channel(n, 2, 1)}); fits || !slices.Equal(tree, want) {
		t.Errorf("got %v, fits: %v; want %v, false", tree, fits, want)
	}
}
