// Package cdg holds channel dependency graphs, after Dally and Seitz. The vertices
// are channels, and the edges are the turns that routes take.
package cdg

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// Turns is a set of turns. Each is a channel, and a port of the switch that it
// leads to. A packet that takes a turn holds the first link's credits while it
// waits for the second's, so a cycle of turns is a credit loop.
type Turns struct {
	net   *graph.Network
	words int // for each channel
	bits  []uint64
}

// NewTurns returns an empty set.
func NewTurns(n *graph.Network) Turns {
	words := (n.Radix + 63) / 64
	return Turns{net: n, words: words, bits: make([]uint64, words*len(n.Channels))}
}

// Network returns the network whose channels these are.
func (t *Turns) Network() *graph.Network { return t.net }

// Has reports whether the set has the turn from channel in to port.
func (t *Turns) Has(in int32, port uint8) bool {
	return t.bits[int(in)*t.words+int(port/64)]>>(port%64)&1 != 0
}

// Add puts a turn in the set.
func (t *Turns) Add(in int32, port uint8) {
	t.bits[int(in)*t.words+int(port/64)] |= 1 << (port % 64)
}

// AddAll adds the turns of another set on the same network.
func (t *Turns) AddAll(other *Turns) {
	for i, word := range other.bits {
		t.bits[i] |= word
	}
}

// AddRoutes adds the turns of the routes that deliver.
func (t *Turns) AddRoutes(tr *lft.Trace, ports lft.Exits) {
	turns, exit, next, state := *t, tr.Exit[:len(ports)], tr.Next[:len(ports)], tr.Fate[:len(ports)]
	for s, in := range exit {
		if in == graph.None || state[s] != lft.Delivers {
			continue
		}
		// Nearly every turn is known already, and a test is cheaper than a store.
		if far := next[s]; exit[far] != graph.None && !turns.Has(in, ports[far]) {
			turns.Add(in, ports[far])
		}
	}
}

// Remove takes a turn out of the set.
func (t *Turns) Remove(in int32, port uint8) {
	t.bits[int(in)*t.words+int(port/64)] &^= 1 << (port % 64)
}

// Clone returns a copy that shares nothing.
func (t *Turns) Clone() Turns {
	return Turns{net: t.net, words: t.words, bits: slices.Clone(t.bits)}
}

// CarryOver returns the same turns on the new network, less those on lost links.
func (t *Turns) CarryOver(d *graph.Change) Turns {
	turns := NewTurns(d.New)
	for in, now := range d.ChannelTo {
		if now != graph.None {
			copy(turns.bits[int(now)*turns.words:][:turns.words], t.bits[in*t.words:][:t.words])
		}
	}
	for _, out := range d.Lost {
		if s, port := d.SwitchTo[d.Old.Channels[out].From], d.Old.Port(out); s != graph.None && int(port) < turns.words*64 {
			for _, c := range d.New.Switches[s].ISLs {
				turns.Remove(d.New.Channels[c].Back, port)
			}
		}
	}
	return turns
}

// After yields the channels that in has a turn to.
func (t *Turns) After(in int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for w, word := range t.bits[int(in)*t.words:][:t.words] {
			for ; word != 0; word &= word - 1 {
				if !yield(t.net.First[t.net.Channels[in].To] + int32(w*64+bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Ascend reports whether every turn leads later in order, which rules out a cycle.
func (t *Turns) Ascend(order []int32) bool {
	for i, word := range t.bits {
		if word == 0 {
			continue
		}
		in := i / t.words
		onward := order[int(t.net.First[t.net.Channels[in].To])+i%t.words*64:]
		for ; word != 0; word &= word - 1 {
			if onward[bits.TrailingZeros64(word)] <= order[in] {
				return false
			}
		}
	}
	return true
}

// inDegrees counts the turns into each channel.
func (t *Turns) inDegrees() []int32 {
	counts := make([]int32, len(t.net.Channels))
	for in := range counts {
		for out := range t.After(int32(in)) {
			counts[out]++
		}
	}
	return counts
}

// Cycle returns the channels of a cycle, or nil if they can all be put in an
// order in which every turn leads forward.
func (t *Turns) Cycle() []int32 {
	waiting := t.inDegrees() // less the turns from channels already in order
	order := make([]int32, 0, len(waiting))
	for c, count := range waiting {
		if count == 0 {
			order = append(order, int32(c))
		}
	}
	for i := 0; i < len(order); i++ {
		for out := range t.After(order[i]) {
			waiting[out]--
			if waiting[out] == 0 {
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
func (t *Turns) cycleAmong(waiting []int32) []int32 {
	before, at := make([]int32, len(waiting)), graph.None
	for in, count := range waiting {
		if count > 0 {
			at = int32(in)
			for out := range t.After(at) {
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
