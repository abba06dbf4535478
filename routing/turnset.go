package routing

import (
	"iter"
	"math/bits"
	"slices"
)

// A turnSet holds turns: a channel, and a port of the switch that it leads to.
// A packet that takes a turn holds the first link's credits while it waits for
// the second's, so a cycle of turns is a credit loop.
type turnSet struct {
	net   *network
	words int // for each channel
	bits  []uint64
}

func newTurnSet(n *network) turnSet {
	words := (n.radix + 63) / 64
	return turnSet{net: n, words: words, bits: make([]uint64, words*len(n.channels))}
}

func (t *turnSet) has(in int32, port uint8) bool {
	return t.bits[int(in)*t.words+int(port/64)]>>(port%64)&1 != 0
}

func (t *turnSet) add(in int32, port uint8) {
	t.bits[int(in)*t.words+int(port/64)] |= 1 << (port % 64)
}

func (t *turnSet) addAll(other *turnSet) {
	for i, word := range other.bits {
		t.bits[i] |= word
	}
}

func (t *turnSet) remove(in int32, port uint8) {
	t.bits[int(in)*t.words+int(port/64)] &^= 1 << (port % 64)
}

func (t *turnSet) clone() turnSet {
	return turnSet{net: t.net, words: t.words, bits: slices.Clone(t.bits)}
}

// after yields the channels that in has a turn to.
func (t *turnSet) after(in int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for w, word := range t.bits[int(in)*t.words:][:t.words] {
			for ; word != 0; word &= word - 1 {
				if !yield(t.net.first[t.net.channels[in].to] + int32(w*64+bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// ascend reports whether every turn increases rank, which rules out a cycle.
func (t *turnSet) ascend(rank []int32) bool {
	for i, word := range t.bits {
		if word == 0 {
			continue
		}
		in := i / t.words
		onward := rank[int(t.net.first[t.net.channels[in].to])+i%t.words*64:]
		for ; word != 0; word &= word - 1 {
			if onward[bits.TrailingZeros64(word)] <= rank[in] {
				return false
			}
		}
	}
	return true
}

// inDegrees counts the turns into each channel.
func (t *turnSet) inDegrees() []int32 {
	counts := make([]int32, len(t.net.channels))
	for in := range counts {
		for out := range t.after(int32(in)) {
			counts[out]++
		}
	}
	return counts
}

// cycle returns the channels of a cycle, or nil if they can all be put in an
// order in which every turn leads forward.
func (t *turnSet) cycle() []int32 {
	waiting := t.inDegrees() // less the turns from channels already in order
	order := make([]int32, 0, len(waiting))
	for c, count := range waiting {
		if count == 0 {
			order = append(order, int32(c))
		}
	}
	for i := 0; i < len(order); i++ {
		for out := range t.after(order[i]) {
			if waiting[out]--; waiting[out] == 0 {
				order = append(order, out)
			}
		}
	}
	if len(order) < len(waiting) {
		return t.cycleAmong(waiting)
	}
	return nil
}

// cycleAmong finds a cycle in the channels left waiting. Each waits
// for another, so walking backwards must come round.
func (t *turnSet) cycleAmong(waiting []int32) []int32 {
	before, at := make([]int32, len(waiting)), none
	for in, count := range waiting {
		if count > 0 {
			at = int32(in)
			for out := range t.after(at) {
				before[out] = at
			}
		}
	}
	for range waiting {
		at = before[at]
	}
	cycle := []int32{at}
	for c := before[at]; c != at; c = before[c] {
		cycle = append(cycle, c)
	}
	slices.Reverse(cycle)
	return cycle
}
