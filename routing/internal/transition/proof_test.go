package transition

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
)

func TestAProofHoldsOnlyForItsOwnTablesAndLinks(t *testing.T) {
	n := graphtest.Ring(t, 3)
	tables := lft.NewDraft(n, make([]*lft.Table, 3)).Finish()
	turns := cdg.NewGraph(cdg.NewTurns(n), rank.OrientFromCentre(n).ChannelOrder())
	AttachProof(tables, 1, turns)
	if provenTurns(graphtest.Ring(t, 3), tables) != turns {
		t.Error("the proof is not found on an equal network")
	}
	if provenTurns(graphtest.New(t, []int{1, 1, 1}, [2]int32{0, 1}, [2]int32{1, 2}), tables) != nil {
		t.Error("the proof holds on other links")
	}
	for s := range tables {
		edited, e := slices.Clone(tables), tables[s].Edit()
		e.Set(1, 2)
		edited[s] = e.Table()
		if provenTurns(n, edited) != nil {
			t.Errorf("the proof holds after table %d is edited", s)
		}
	}
}
