package rank

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// findFlaw accepts any number of cables between top switches, which is how a
// dragonfly+ joins its groups.
func (t *Ranking) findFlaw() string {
	isls, stray := 0, 0
	for s := range t.Net.Switches {
		isls += len(t.Net.Switches[s].ISLs)
		if len(t.Up[s]) > 0 || t.Rank[s] <= 0 {
			stray += len(t.Across[s])
		}
	}
	if 4*stray > isls {
		return fmt.Sprintf("%d of the %d cables between switches join two of the same rank", t.sidewaysCables(), isls/2)
	}
	if onTop, all := t.hostsOnTop(), graph.Sum(computePorts(t.Net)); 3*onTop > all {
		return fmt.Sprintf("%d of the %d compute ports are on top switches", onTop, all)
	}
	return ""
}

func (t *Ranking) sidewaysCables() (cables int) {
	for _, channels := range t.Across {
		cables += len(channels)
	}
	return cables / 2
}

func (t *Ranking) hostsOnTop() int {
	return t.hostsOn(func(s int) bool { return t.Rank[s] > 0 && len(t.Up[s]) == 0 })
}

// hasManyHostsOnSpines reports whether over a third of the hosts are on switches above
// others. Those are then more likely leaves, with cables between them.
func (t *Ranking) hasManyHostsOnSpines() bool {
	return 3*t.hostsOn(func(s int) bool { return t.Rank[s] > 0 && len(t.Down[s]) > 0 }) > graph.Sum(computePorts(t.Net))
}

func (t *Ranking) hostsOnLeaves() int { return t.hostsOn(func(s int) bool { return t.Rank[s] == 0 }) }

func (t *Ranking) hostsOn(matches func(s int) bool) (total int) {
	for s, hosts := range computePorts(t.Net) {
		if matches(s) {
			total += hosts
		}
	}
	return total
}

// mostLeavesLackAncestor reports whether even the best-connected leaf has a common
// ancestor, or linked ones, with less than half of the others, as in a mesh with
// hosts on every other switch.
func (t *Ranking) mostLeavesLackAncestor() bool {
	reached := 0
	above := t.Closure([]int32{t.pivot()}, t.Up)
	for _, s := range above[1:] {
		for _, c := range t.Across[s] {
			if far := t.Net.Channels[c].To; !slices.Contains(above, far) {
				above = append(above, far)
			}
		}
	}
	for _, s := range t.Closure(above, t.Down) {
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
// rate and pod by pod, so that nothing seems to be missing.
func (t *Ranking) Whole() bool {
	n, rate := t.Net, float32(0)
	for i, s := range t.TopDown {
		if t.Rank[s] < 0 || len(t.Across[s]) > 0 {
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
	return t.podsAreComplete()
}

// podsAreComplete reports whether all the parents of a switch are above the same
// leaves. They are not where leaves are spread over the line cards of directors.
func (t *Ranking) podsAreComplete() bool {
	below := newLeafSets(len(t.Rank), t.Leaves)
	for _, s := range slices.Backward(t.TopDown) {
		for _, c := range t.Down[s] {
			below[s].add(below[t.Net.Channels[c].To])
		}
	}
	for _, up := range t.Up {
		for _, c := range up {
			if !slices.Equal(below[t.Net.Channels[c].To], below[t.Net.Channels[up[0]].To]) {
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
