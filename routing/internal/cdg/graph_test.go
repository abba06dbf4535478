package cdg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
)

func allISLs(n *graph.Network) (isls []int32) {
	for _, s := range n.Switches {
		isls = append(isls, s.ISLs...)
	}
	return isls
}

// leadsTo is a plain search of an acyclic graph.
func leadsTo(edges map[int32][]int32, from, goal int32) bool {
	return from == goal || slices.ContainsFunc(edges[from], func(next int32) bool { return leadsTo(edges, next, goal) })
}

func TestAGraphRefusesExactlyTheTurnsThatCloseACycle(t *testing.T) {
	n := graphtest.LeafSpine(t, 4, 3, 0)
	isls, refused := allISLs(n), 0
	for seed := range uint64(20) {
		random, g, edges := rand.New(rand.NewPCG(seed, 1)), NewGraph(NewTurns(n), isls), map[int32][]int32{}
		g.Budget = DefaultBudget
		for range 60 {
			in := isls[random.IntN(len(isls))]
			onward := n.Switches[n.Channels[in].To].ISLs
			out := onward[random.IntN(len(onward))]
			forced, closes := g.Turns.Clone(), leadsTo(edges, out, in)
			forced.Add(in, n.Port(out))
			taken := g.Take(in, out, true)
			if taken == closes || (forced.Cycle() != nil) != closes || (NewGraph(forced, isls) == nil) != closes {
				t.Fatalf("seed %d: turn %d to %d closes a cycle: %v, taken: %v, found: %v", seed, in, out, closes, taken, forced.Cycle())
			}
			if g.Turns.Has(in, n.Port(out)) != taken || !g.Turns.Ascend(g.Order) || closes && forced.Ascend(g.Order) {
				t.Fatalf("seed %d: after turn %d to %d the order proves the wrong thing", seed, in, out)
			}
			if closes {
				refused++
			} else if !slices.Contains(edges[in], out) {
				edges[in] = append(edges[in], out)
			}
		}
	}
	if refused == 0 {
		t.Error("no turn closed a cycle")
	}
}

func TestWithoutABudgetOnlyAscendingTurnsAreTaken(t *testing.T) {
	n := graphtest.Ring(t, 3)
	g, in, out := NewGraph(NewTurns(n), allISLs(n)), graphtest.Channel(n, 2, 0), graphtest.Channel(n, 0, 1)
	without := g.Take(in, out, true)
	g.Budget = DefaultBudget
	with := g.Take(in, out, true)
	if without || !with {
		t.Errorf("a descending turn is taken without a budget: %v, and with one: %v", without, with)
	}
}
