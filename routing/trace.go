package routing

import "slices"

// A trace is the outcome of following one column from every switch.
type trace struct {
	net   *network
	exit  []int32 // by switch: the trunk that it forwards to, or none
	next  []int32 // by switch: the far end of that trunk
	state []progress
	order []int32 // the switches that deliver, each after the one it forwards to
	path  []int32

	// starts lists every switch, by its hops to the target sortedFor. For a LID
	// near there, nearly all then find their next switch already done, and the
	// processor can predict that.
	starts    []int32
	sortedFor int32
}

type progress uint8

const (
	unseen progress = iota
	lost            // also while being followed, so that a forwarding loop is lost
	delivers
)

func newTrace(n *network) *trace {
	count := len(n.nodes)
	return &trace{
		net: n, exit: make([]int32, count), next: make([]int32, count), state: make([]progress, count),
		order: make([]int32, 0, count), path: make([]int32, count), starts: newPartition(count), sortedFor: none,
	}
}

// follow traces col to its target, visiting each switch once.
func (t *trace) follow(col column, to target) {
	first, ends, far := t.net.first[:len(col)], t.net.first[1:][:len(col)], t.net.far
	exit, next, state := t.exit[:len(col)], t.next[:len(col)], t.state[:len(col)]
	for s, port := range col {
		if c := first[s] + int32(port); c < ends[s] && far[c] != deadEnd {
			exit[s], next[s], state[s] = c, int32(far[c]), unseen
		} else {
			exit[s], next[s], state[s] = none, none, lost
		}
	}
	order := t.order[:0]
	if col[to.at] == to.port {
		state[to.at], order = delivers, append(order, to.at)
	}
	for _, s := range t.starts {
		switch {
		case state[s] != unseen:
		case state[next[s]] == delivers:
			state[s], order = delivers, append(order, s)
		default:
			order = t.walk(s, order)
		}
	}
	if t.order = order; t.sortedFor != to.at && to.busy && t.complete() {
		t.sortStarts()
	}
}

// walk follows s to a switch whose fate is known, and hands that fate back.
func (t *trace) walk(s int32, order []int32) []int32 {
	path := t.path[:0]
	for ; t.state[s] == unseen; s = t.next[s] {
		t.state[s], path = lost, append(path, s)
	}
	if t.state[s] == delivers {
		for _, s := range slices.Backward(path) {
			t.state[s], order = delivers, append(order, s)
		}
	}
	return order
}

func (t *trace) sortStarts() {
	hops, place := t.path, make([]int32, len(t.order)+1)
	t.sortedFor, hops[t.order[0]], place[1] = t.order[0], 0, 1
	for _, s := range t.senders() {
		hops[s] = hops[t.next[s]] + 1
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

// complete reports whether every switch delivers.
func (t *trace) complete() bool { return len(t.order) == len(t.state) }

// senders lists the switches that deliver over a trunk, each after its next.
func (t *trace) senders() []int32 { return t.order[min(1, len(t.order)):] }
