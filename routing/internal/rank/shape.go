package rank

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

func (t *Ranking) findFlaw() string {
	isls, sideways := 0, 0
	for s := range t.Net.Switches {
		isls += len(t.Net.Switches[s].ISLs)
		sideways += len(t.Net.Switches[s].ISLs) - len(t.Up[s]) - len(t.Down[s])
	}
	if 4*sideways > isls {
		return fmt.Sprintf("%d of the %d cables between switches join two of the same rank", sideways/2, isls/2)
	}
	counts, onLeaves := computePorts(t.Net), 0
	for _, s := range t.Leaves {
		onLeaves += counts[s]
	}
	if all := graph.Sum(counts); 3*onLeaves < 2*all {
		return fmt.Sprintf("only %d of the %d compute ports are on leaves", onLeaves, all)
	}
	return ""
}

// mostLeavesLackAncestor reports whether even the best-connected leaf has a common
// ancestor with less than half of the others, as in a mesh with hosts on every
// other switch.
func (t *Ranking) mostLeavesLackAncestor() bool {
	reached := 0
	for _, s := range t.Closure(t.Closure([]int32{t.pivot()}, t.Up), t.Down) {
		if t.Rank[s] == 0 {
			reached++
		}
	}
	return 2*reached < len(t.Leaves)
}

// HasSpines reports whether there are hosts, and switches other than leaves.
func (t *Ranking) HasSpines() bool {
	return len(t.Net.EndPorts) > 0 && len(t.Leaves) < len(t.Net.Switches)
}

// IsTree reports whether the ranks are worth routing by.
func (t *Ranking) IsTree() bool { return t.Flaw == "" && t.HasSpines() && !t.mostLeavesLackAncestor() }

// Whole reports whether the switches of each rank are all cabled alike, at one
// rate, so that nothing seems to be missing.
func (t *Ranking) Whole() bool {
	n, rate := t.Net, float32(0)
	for i, s := range t.TopDown {
		if t.Rank[s] < 0 || len(t.Up[s])+len(t.Down[s]) < len(n.Switches[s].ISLs) {
			return false
		}
		if other := t.TopDown[max(0, i-1)]; t.Rank[other] == t.Rank[s] &&
			(len(t.Up[s]) != len(t.Up[other]) || len(t.Down[s]) != len(t.Down[other]) || t.Parents[s] != t.Parents[other]) {
			return false
		}
		for _, c := range t.Up[s] {
			rate = cmp.Or(rate, n.Channels[c].Rate)
			if n.Channels[c].Rate != rate && n.Channels[c].Rate != 0 {
				return false
			}
		}
	}
	return true
}

// Describe says in a sentence what kind of tree this is.
func (t *Ranking) Describe() string {
	kind := "an irregular or damaged"
	if t.Whole() {
		kind = "a regular"
	}
	return fmt.Sprintf("the fabric is %s tree of %d levels, with %d leaves", kind, slices.Max(t.Rank)+1, len(t.Leaves))
}
