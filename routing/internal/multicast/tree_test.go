package multicast

import (
	"maps"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
	"github.com/heddle-sm/heddle/routing/internal/spanning"
)

func TestJoinLeavesOutTheStemAndPortsThatOnlySend(t *testing.T) {
	n := graphtest.New(t, []int{0, 0, 1, 1}, [2]int32{0, 1}, [2]int32{1, 2}, [2]int32{1, 3})
	span := spanning.Tree{graph.None, graphtest.Channel(n, 1, 0), graphtest.Channel(n, 2, 1), graphtest.Channel(n, 3, 1)}
	got := map[graph.GUID][]uint8{}
	for _, e := range Join(n, span, []Member{{LID: 5}, {LID: 6, SendOnly: true}, {LID: 99}}) {
		got[e.Switch] = slices.Collect(e.Ports.Ports())
	}
	if want := map[graph.GUID][]uint8{2: {2, 3}, 3: {1, 2}, 4: {2}}; !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("ports = %v, want %v", got, want)
	}
}
