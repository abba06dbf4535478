package routing

import "iter"

// A column holds every switch's exit port for one LID. Switches store their
// tables the other way round, but routes are made and checked by destination.
type column []uint8

// columns yields the column of each of lids, which must ascend. The column is
// overwritten by a later one.
func columns(tables []*Table, lids []LID) iter.Seq2[LID, column] {
	return func(yield func(LID, column) bool) {
		count := len(tables)
		tile := make([]uint8, BlockSize*count)
		pages, loaded, empty := make([]*page, count), -1, blankPage()
		for rest := lids; len(rest) > 0; {
			batch := sameBlock(rest)
			rest = rest[len(batch):]
			if index := int(batch[0]) / pageSize; index != loaded {
				for s, t := range tables {
					if pages[s] = t.page(index); pages[s] == nil {
						pages[s] = empty
					}
				}
				loaded = index
			}
			for s, p := range pages { // a block is a cache line: fetch each once
				for i, lid := range batch {
					tile[i*count+s] = p[lid%pageSize]
				}
			}
			for i, lid := range batch {
				if !yield(lid, tile[i*count:(i+1)*count]) {
					return
				}
			}
		}
	}
}

// sameBlock returns the leading LIDs that share a block.
func sameBlock(lids []LID) []LID {
	end := 1
	for end < len(lids) && lids[end]/BlockSize == lids[0]/BlockSize {
		end++
	}
	return lids[:end]
}

// lids lists the LIDs in use, in order.
func (n *network) lids() []LID {
	lids := make([]LID, 0, len(n.targets))
	for lid, t := range n.targets {
		if t.at != none {
			lids = append(lids, LID(lid))
		}
	}
	return lids
}

// A trace is the outcome of following one column from every switch.
type trace struct {
	net   *network
	exit  []int32 // by switch: the trunk that it forwards to, or none
	next  []int32 // by switch: the far end of that trunk
	state []progress
	order []int32 // the switches that deliver, each after the one it forwards to
	path  []int32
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
		order: make([]int32, 0, count), path: make([]int32, count),
	}
}

// follow traces col to its target, visiting each switch once.
func (t *trace) follow(col column, to target) {
	first, channels := t.net.first, t.net.channels
	exit, next, state, path := t.exit[:len(col)], t.next[:len(col)], t.state[:len(col)], t.path
	for s, port := range col {
		if c := first[s] + int32(port); c < first[s+1] && channels[c].to != none {
			exit[s], next[s], state[s] = c, channels[c].to, unseen
		} else {
			exit[s], next[s], state[s] = none, none, lost
		}
	}
	order := t.order[:0]
	if col[to.at] == to.port {
		state[to.at], order = delivers, append(order, to.at)
	}
	for s := range state {
		at, depth := int32(s), 0
		for ; state[at] == unseen; at = next[at] {
			state[at], path[depth] = lost, at
			depth++
		}
		if state[at] == delivers {
			for depth--; depth >= 0; depth-- {
				state[path[depth]], order = delivers, append(order, path[depth])
			}
		}
	}
	t.order = order
}

// complete reports whether every switch delivers.
func (t *trace) complete() bool { return len(t.order) == len(t.state) }

// senders lists the switches that deliver over a trunk, nearest first.
func (t *trace) senders() []int32 { return t.order[min(1, len(t.order)):] }
