package rank

import "math/bits"

// A leafSet has a bit for each leaf.
type leafSet []uint64

// newLeafSets returns a set for each switch. A leaf's holds itself, and the rest are empty.
func newLeafSets(switches int, leaves []int32) []leafSet {
	words := (len(leaves) + 63) / 64
	all, sets := make(leafSet, switches*words), make([]leafSet, switches)
	for s := range sets {
		sets[s] = all[s*words:][:words]
	}
	for i, s := range leaves {
		sets[s][i/64] = 1 << (i % 64)
	}
	return sets
}

func (l leafSet) add(other leafSet) {
	for i, word := range other {
		l[i] |= word
	}
}

func (l leafSet) size() (leaves int) {
	for _, word := range l {
		leaves += bits.OnesCount64(word)
	}
	return leaves
}
