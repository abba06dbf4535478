package lft

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
)

func TestADraftAgreesWithAnArray(t *testing.T) {
	n, random := graphtest.Ring(t, 40), rand.New(rand.NewPCG(1, 1))
	tables, want := make([]*Table, len(n.Switches)), make([][]uint8, len(n.Targets))
	for lid := range want {
		want[lid] = graph.Filled(len(tables), NoRoute)
	}
	for range 10 {
		d := NewDraft(n, tables)
		for range 60 {
			s, lid, port := random.Int32N(40), graph.LID(random.IntN(len(want))), uint8(random.IntN(4))
			switch random.IntN(5) {
			case 0:
				d.Fresh(lid)[s] = port
				want[lid] = graph.Filled(len(tables), NoRoute)
			case 1:
				d.Exits(lid)[s] = port
			default:
				d.Set(s, lid, port)
			}
			want[lid][s] = port
		}
		tables = d.Finish()
		for lid, ports := range ByLID(tables, n.LIDs()) {
			if !slices.Equal(ports, want[lid]) {
				t.Fatalf("LID %d has the exits %v, want %v", lid, ports, want[lid])
			}
		}
	}
}

func TestATraceAgreesWithAWalk(t *testing.T) {
	n, random := graphtest.LeafSpine(t, 3, 2, 1), rand.New(rand.NewPCG(2, 2))
	trace, ports := NewTrace(n), make(Exits, len(n.Switches))
	arrives := func(s int32, to graph.Target) bool {
		for range ports {
			if c := n.ISL(s, ports[s]); c != graph.None {
				s = n.Channels[c].To
			}
		}
		return s == to.Switch && ports[s] == to.Port
	}
	for range 2000 {
		to := n.Targets[1+random.IntN(int(n.Top()))]
		for s := range ports {
			ports[s] = uint8(random.IntN(5))
		}
		trace.Follow(ports, to)
		for s := range int32(len(ports)) {
			if want := arrives(s, to); (trace.Fate[s] == Delivers) != want || slices.Contains(trace.Order, s) != want {
				t.Fatalf("exits %v to %+v: switch %d has fate %d, order %v", ports, to, s, trace.Fate[s], trace.Order)
			}
		}
		for i, s := range trace.Senders() {
			if !slices.Contains(trace.Order[:i+1], trace.Next[s]) {
				t.Fatalf("switch %d comes before its next in %v", s, trace.Order)
			}
		}
	}
}
