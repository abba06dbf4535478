package lft

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// A Trace is the outcome of following one LID from every switch.
type Trace struct {
	net   *graph.Network
	Exit  []int32 // by switch: the ISL that it forwards to, or None
	Next  []int32 // by switch: the far end of that ISL
	Fate  []Fate
	Order []int32 // the switches that deliver, each after the one it forwards to
	path  []int32

	// starts lists every switch, by its hops to the target sortedFor. For a LID
	// near there, nearly all then find their next switch already done, and the
	// processor can predict that.
	starts    []int32
	sortedFor int32
}

// A Fate is what becomes of the route from a switch.
type Fate uint8

// The fates of a route.
const (
	Unseen Fate = iota
	Lost        // also while being followed, so that a forwarding loop is lost
	Delivers
)

// NewTrace makes room to follow LIDs through n.
func NewTrace(n *graph.Network) *Trace {
	count := len(n.Switches)
	return &Trace{
		net: n, Exit: make([]int32, count), Next: make([]int32, count), Fate: make([]Fate, count),
		Order: make([]int32, 0, count), path: make([]int32, count), starts: graph.Indexes(count), sortedFor: graph.None,
	}
}

// Follow traces one LID to its target, visiting each switch once.
func (t *Trace) Follow(ports Exits, to graph.Target) {
	first, ends, far := t.net.First[:len(ports)], t.net.First[1:][:len(ports)], t.net.Far
	exit, next, state := t.Exit[:len(ports)], t.Next[:len(ports)], t.Fate[:len(ports)]
	for s, port := range ports {
		if c := first[s] + int32(port); c < ends[s] && far[c] != graph.DeadEnd {
			exit[s], next[s], state[s] = c, int32(far[c]), Unseen
		} else {
			exit[s], next[s], state[s] = graph.None, graph.None, Lost
		}
	}
	order := t.Order[:0]
	if ports[to.Switch] == to.Port {
		state[to.Switch], order = Delivers, append(order, to.Switch)
	}
	for _, s := range t.starts {
		switch {
		case state[s] != Unseen:
		case state[next[s]] == Delivers:
			state[s], order = Delivers, append(order, s)
		default:
			order = t.walk(s, order)
		}
	}
	t.Order = order
	if t.sortedFor != to.Switch && to.Busy && t.Complete() {
		t.sortStarts()
	}
}

// walk follows s to a switch whose fate is known, and hands that fate back.
func (t *Trace) walk(s int32, order []int32) []int32 {
	path := t.path[:0]
	for ; t.Fate[s] == Unseen; s = t.Next[s] {
		t.Fate[s], path = Lost, append(path, s)
	}
	if t.Fate[s] == Delivers {
		for _, s := range slices.Backward(path) {
			t.Fate[s], order = Delivers, append(order, s)
		}
	}
	return order
}

func (t *Trace) sortStarts() {
	hops, place := t.path, make([]int32, len(t.Order)+1)
	t.sortedFor, hops[t.Order[0]], place[1] = t.Order[0], 0, 1
	for _, s := range t.Senders() {
		hops[s] = hops[t.Next[s]] + 1
		place[hops[s]+1]++
	}
	for h := 1; h < len(place); h++ {
		place[h] += place[h-1]
	}
	for s, h := range hops {
		t.starts[place[h]] = int32(s)
		place[h]++
	}
}

// Complete reports whether every switch delivers.
func (t *Trace) Complete() bool { return len(t.Order) == len(t.Fate) }

// Senders lists the switches that deliver over an ISL, each after its next.
func (t *Trace) Senders() []int32 { return t.Order[min(1, len(t.Order)):] }
