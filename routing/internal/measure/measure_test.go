package measure

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

func TestTwoPairsOfHostsOverOneLink(t *testing.T) {
	n := graphtest.New(t, []int{2, 2}, [2]int32{0, 1})
	d := lft.NewDraft(n, make([]*lft.Table, 2))
	for lid, ports := range map[graph.LID]lft.Exits{3: {1, 3}, 4: {2, 3}, 5: {3, 1}, 6: {3, 2}} {
		copy(d.Exits(lid), ports)
	}
	tables := d.Finish()
	r := Tables(n, tables)
	if r.Hosts != 4 || r.MaxLinkLoad != 4 || r.MeanLinkLoad != 4 || !slices.Equal(r.HopCounts, []int{4, 8}) || r.ShiftCongestion != 2 {
		t.Errorf("got %+v", r)
	}
	// In a sixth of all permutations every flow crosses, and gets half a link.
	if want := 1 - 0.5/6; r.RandomBandwidth < want-0.05 || r.RandomBandwidth > want+0.05 {
		t.Errorf("bandwidth = %v, want about %v", r.RandomBandwidth, want)
	}
	if got := Paths(n, 0, tables[0]); !slices.Equal(got, []int{0, 1, 1, 2}) {
		t.Errorf("paths = %v", got)
	}
}
