package graph_test

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
)

func TestCompare(t *testing.T) {
	ring, line := graphtest.Ring(t, 3), graphtest.New(t, []int{1, 1, 1}, [2]int32{0, 1}, [2]int32{1, 2})
	closing := []int32{graphtest.Channel(ring, 0, 2), graphtest.Channel(ring, 2, 0)}

	cut := graph.Compare(ring, line)
	if !slices.Equal(cut.Lost, closing) || cut.Grew || !cut.Damaged() || !cut.SameHosts() {
		t.Errorf("a cut gives %+v", cut)
	}
	if got, want := cut.ChannelTo[graphtest.Channel(ring, 2, 1)], graphtest.Channel(line, 2, 1); got != want {
		t.Errorf("a link that stays becomes channel %d, want %d", got, want)
	}
	mended := graph.Compare(line, ring)
	for c, gained := range mended.Gained {
		if gained != slices.Contains(closing, int32(c)) {
			t.Errorf("channel %d gained: %v", c, gained)
		}
	}
	if !mended.Grew || mended.Damaged() {
		t.Errorf("a mend gives %+v", mended)
	}
}

func TestALIDStaysOnlyOnItsPort(t *testing.T) {
	link := [2]int32{0, 1}
	d := graph.Compare(graphtest.New(t, []int{2, 1}, link), graphtest.New(t, []int{1, 2}, link))
	for lid, want := range []bool{false, true, true, true, false, false, false} {
		if d.Stays(graph.LID(lid)) != want {
			t.Errorf("LID %d stays: %v", lid, !want)
		}
	}
}

func TestDistancesAndComponents(t *testing.T) {
	n := graphtest.New(t, make([]int, 5), [2]int32{0, 2}, [2]int32{2, 4}, [2]int32{3, 1})
	if hops, _ := n.Distances(4); !slices.Equal(hops, []int32{2, graph.None, 1, graph.None, 0}) {
		t.Errorf("hops = %v", hops)
	}
	if got := n.Components(); !slices.Equal(got, []int32{0, 1, 0, 1, 0}) {
		t.Errorf("components = %v", got)
	}
}
