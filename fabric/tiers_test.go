package fabric_test

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// A shape has no LIDs, like a fabric that an observer sees before any SM has run.
func TestTiersNeedNoLIDs(t *testing.T) {
	directors := map[string]int{"leaf": 1, "card": 2, "spin": 3}
	for spec, want := range map[string]map[string]int{
		"directors:2,6,12,6,2":  directors,
		"directors:3,9,27,9,3":  directors,
		"directors:1,12,24,9,3": directors,
		"directors:4,4,16,8,8":  directors,
		"directors:2,9,6,4,2":   directors,
		"directors:2,4,16,12,6": directors,
		"dragonflyplus:9,4,4":   {"leaf": 1, "spin": 2},
		"torus:4,4,2,2":         {"sw00": 1},
	} {
		topology, err := sim.Shape(spec)
		if err != nil {
			t.Fatal(err)
		}
		tiers := topology.Tiers(fabric.Classes{}, nil)
		for n := range topology.Switches() {
			n.System = n.GUID
		}
		byCablesAlone := topology.Tiers(fabric.Classes{}, nil)
		for n := range topology.Switches() {
			if tier := want[n.Description[:4]]; tiers[n.GUID] != tier || byCablesAlone[n.GUID] != tier {
				t.Errorf("%s: %s is on tier %d, and by its cables alone on %d", spec, n.Description, tiers[n.GUID], byCablesAlone[n.GUID])
			}
		}
	}
}
