package router

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
)

func newBlank(n *graph.Network) *Router {
	o, r := rank.Find(n, nil).Orient(), New(n, make([]*lft.Table, len(n.Switches)), NewLoad(n))
	r.Constrain(Policy{SearchBudget: cdg.DefaultBudget}, cdg.NewGraph(cdg.NewTurns(n), o.ChannelOrder()), o.SpanningTree())
	return r
}

// checkLoad walks every route: each must arrive by recorded turns, and be in the load.
func checkLoad(t *testing.T, state State) {
	t.Helper()
	n, load := state.Net, make([]int32, len(state.Net.Channels))
	for _, from := range n.EndPorts {
		for _, to := range n.EndPorts {
			for s, in, hops := from.Switch, graph.None, 0; s != to.Switch; hops++ {
				port := state.Tables[s].Port(to.LID)
				out := n.ISL(s, port)
				if out == graph.None || hops > len(n.Switches) || in != graph.None && !state.Turns.Turns.Has(in, port) {
					t.Fatalf("the route from LID %d to %d is lost, or takes an unknown turn, at switch %d", from.LID, to.LID, s)
				}
				load[out]++
				s, in = n.Channels[out].To, out
			}
		}
	}
	if !slices.Equal(load, state.Load.Routes) {
		t.Errorf("the load is kept as %v, and is %v", state.Load.Routes, load)
	}
}

func TestTheLoadAndTurnsAreThoseOfTheRoutes(t *testing.T) {
	for _, n := range []*graph.Network{graphtest.Ring(t, 7), graphtest.LeafSpine(t, 5, 3, 4)} {
		r := newBlank(n)
		busy, _ := n.LIDsByWeight()
		r.Fill(busy)
		r.Balance(busy, BalancePasses)
		r.FillLight()
		checkLoad(t, r.Finish())
	}
}

func TestBalanceSpreadsRoutesThatAllUseOneSpine(t *testing.T) {
	const spine = 2
	n := graphtest.LeafSpine(t, 2, 2, 4)
	r := newBlank(n)
	busy, _ := n.LIDsByWeight()
	for _, lid := range busy {
		leaf := n.Targets[lid].Switch
		r.Draft.Set(1-leaf, lid, n.Port(graphtest.Channel(n, 1-leaf, spine)))
		r.Draft.Set(spine, lid, n.Port(graphtest.Channel(n, spine, leaf)))
	}
	r.Fill(busy)
	before := r.Peak()
	r.Balance(busy, BalancePasses)
	if before != 16 || r.Peak() != 8 {
		t.Errorf("the peak goes from %v to %v, want 16 to 8", before, r.Peak())
	}
	checkLoad(t, r.Finish())
}
