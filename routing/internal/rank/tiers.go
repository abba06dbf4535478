package rank

import "slices"

// Tiers gives each switch its level, from 1 for a leaf. A switch with hosts and
// nothing below it is a leaf, however high it is plugged in. So is every switch with
// hosts in a fabric that is no tree. The rest are above all that leads to hosts.
func (t *Ranking) Tiers() []int {
	hosts, isTree := computePorts(t.Net), t.IsTree()
	tiers, serves := make([]int, len(t.Rank)), make([]bool, len(t.Rank))
	for _, s := range slices.Backward(t.TopDown) {
		tiers[s], serves[s] = 1+max(0, int(t.Rank[s])), hosts[s] > 0
		for _, c := range t.Down[s] {
			if child := t.Net.Channels[c].To; serves[child] {
				tiers[s], serves[s] = max(tiers[s], tiers[child]+1), true
			}
		}
		if hosts[s] > 0 && (len(t.Down[s]) == 0 || t.Rank[s] <= 0 || !isTree) {
			tiers[s] = 1
		}
	}
	return tiers
}
