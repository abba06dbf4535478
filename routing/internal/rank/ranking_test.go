package rank

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
)

func TestFind(t *testing.T) {
	spareLeaf := graphtest.New(t, []int{2, 2, 0, 0}, [2]int32{0, 3}, [2]int32{1, 3}, [2]int32{2, 3})
	for name, c := range map[string]struct {
		net         *graph.Network
		roots       []graph.GUID
		ranks       []int32
		tree, whole bool
	}{
		"leaves and spines":    {graphtest.LeafSpine(t, 3, 2, 2), nil, []int32{0, 0, 0, 1, 1}, true, true},
		"a leaf without hosts": {spareLeaf, nil, []int32{0, 0, 0, 1}, true, true},
		"a ring":               {graphtest.Ring(t, 5), nil, []int32{0, 0, 0, 0, 0}, false, false},
		"a ring with a root":   {graphtest.Ring(t, 5), []graph.GUID{1, 99}, []int32{2, 1, 0, 0, 1}, true, false},
	} {
		if got := Find(c.net, c.roots); !slices.Equal(got.Rank, c.ranks) || got.IsTree() != c.tree || got.Whole() != c.whole {
			t.Errorf("%s: ranks %v, tree: %v, whole: %v", name, got.Rank, got.IsTree(), got.Whole())
		}
	}
}

func TestHostOrderKeepsRoomOnlyIfAsked(t *testing.T) {
	ranking := Find(graphtest.New(t, []int{1, 2, 0}, [2]int32{0, 2}, [2]int32{1, 2}), nil)
	for keep, want := range map[bool][]graph.LID{true: {4, 0, 5, 6}, false: {4, 5, 6}} {
		if got := ranking.HostOrder(keep); !slices.EqualFunc(got, want, func(h HostSlot, lid graph.LID) bool { return h.LID == lid }) {
			t.Errorf("keeping room: %v, the order is %v, want LIDs %v", keep, got, want)
		}
	}
}

func TestTheSpanningTreeFollowsTheChannelOrder(t *testing.T) {
	for _, o := range []Orientation{Find(graphtest.LeafSpine(t, 4, 3, 1), nil).Orient(), OrientFromCentre(graphtest.Ring(t, 7))} {
		n, order, span := o.net, o.ChannelOrder(), o.SpanningTree()
		for goal := range int32(len(n.Switches)) {
			exits := span.Towards(n, goal)
			for s, in := range exits {
				if int32(s) == goal || n.Channels[in].To == goal {
					continue
				}
				if out := exits[n.Channels[in].To]; slices.Index(order, in) >= slices.Index(order, out) {
					t.Errorf("the turn from channel %d to %d goes against %v", in, out, order)
				}
			}
		}
	}
}
