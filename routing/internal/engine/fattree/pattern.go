package fattree

import (
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
)

// A pattern proposes routes to the compute ports on a tree's leaves. Each has a
// main path, from its leaf to a top switch, which all traffic to it joins on the
// way up. Consecutive slots take consecutive uplinks, like the digits of a
// counter, so on a whole tree no two flows of a shift ever meet.
//
// On a damaged tree some proposals lead nowhere. The router drops and replaces those.
type pattern struct {
	tree     *rank.Ranking
	slots    []int32 // see Ranking.Slots
	perLeaf  int
	counts   int       // how far the counter runs over all slots
	even     bool      // see isEven
	slowness []float32 // by channel
	climbs   []int32   // by channel: the main paths that take it up
	// uplinks is tree.Up the other way round: by position, then by switch. The switches
	// of a rank take the same position for a slot, so this is read in order. The last row is empty.
	uplinks [][]uplink

	leaf     int32     // the one that descent is for
	descent  lft.Exits // for the switches above leaf, a way down to it
	joins    []int8    // by switch: the step of the main path that it joins, from 1
	main     []int32
	position []int // by step: where main's channel is among its switch's uplinks
	queue    []int32
}

// An uplink is zero if the switch has none at that position.
type uplink struct {
	far  uint16
	port uint8
}

func uplinksByPosition(t *rank.Ranking) [][]uplink {
	rows := [][]uplink{make([]uplink, len(t.Up))}
	for s, up := range t.Up {
		for len(rows) <= len(up) {
			rows = append(rows, make([]uplink, len(t.Up)))
		}
		for at, c := range up {
			rows[at][s] = uplink{far: t.Net.Far[c], port: uint8(c - t.Net.First[s])}
		}
	}
	return rows
}

func newPattern(t *rank.Ranking, slowness []float32) *pattern {
	p := &pattern{
		tree: t, slowness: slowness, climbs: make([]int32, len(t.Net.Channels)), uplinks: uplinksByPosition(t),
		leaf: graph.None, descent: make(lft.Exits, len(t.Rank)), joins: make([]int8, len(t.Rank)),
	}
	p.slots, p.perLeaf = t.Slots()
	p.even, p.counts = p.isEven(), p.fullTurns()
	return p
}

// fullTurns has the counter skip a little where leaves have uplinks to spare, so
// that it comes round with the last slot: a shift wraps from there to the first.
func (p *pattern) fullTurns() int {
	counts := len(p.slots)
	if counts == 0 {
		return 0
	}
	limit, weight := len(p.tree.Leaves)*len(p.tree.Up[p.tree.Leaves[0]]), 1
	for s := p.tree.Leaves[0]; len(p.tree.Up[s]) > 0 && weight <= limit; s = p.tree.Net.Channels[p.tree.Up[s][0]].To {
		period := weight * len(p.tree.Up[s])
		if rounded := (len(p.slots) + period - 1) / period * period; rounded <= limit && p.perLeaf < len(p.tree.Up[p.tree.Leaves[0]]) {
			counts = rounded
		}
		weight *= p.tree.Parents[s]
	}
	return counts
}

// isEven reports whether the pattern is best left as it is: the tree is whole,
// mostly populated, and no uplink has over a third more hosts than the mean.
// Balancing would shave the peak of such a tree, at the expense of its shifts.
func (p *pattern) isEven() bool {
	if len(p.slots) == 0 || !p.tree.Whole() {
		return false
	}
	absent, uplinks := 0, max(1, len(p.tree.Up[p.tree.Leaves[0]]))
	for _, end := range p.slots {
		if end == graph.None {
			absent++
		}
	}
	most := (p.perLeaf + uplinks - 1) / uplinks
	return 4*absent <= len(p.slots) && (most == 1 || 3*most*uplinks <= 4*p.perLeaf)
}

// counter returns the number whose digits choose a slot's uplinks. On a tapered
// tree each leaf starts a new round, so that the same planes take the odd hosts
// everywhere, and any leaf's worth of consecutive slots loads them alike.
func (p *pattern) counter(slot int) int {
	if uplinks := len(p.tree.Up[p.tree.Leaves[0]]); p.even && uplinks > 0 && p.perLeaf > uplinks {
		return slot/p.perLeaf*((p.perLeaf+uplinks-1)/uplinks*uplinks) + slot%p.perLeaf
	}
	return slot * p.counts / len(p.slots)
}

// maxSteps bounds a main path, far above the height of any real tree.
const maxSteps = 63

// climb chooses the main path of a slot, or of the LID that is offset above the
// slot's first. With share set, it leaves the counter's choice for an uplink
// that has had less than its share.
func (p *pattern) climb(slot, offset int, share bool) {
	p.main, p.position = p.main[:0], p.position[:0]
	burden := func(c int32) float32 { return float32(p.climbs[c]+1) * p.slowness[c] }
	for s, digits := p.tree.Leaves[slot/p.perLeaf], p.counter(slot)+offset; len(p.tree.Up[s]) > 0 && len(p.main) < maxSteps; {
		up := p.tree.Up[s]
		best := digits % len(up)
		if share {
			for i := range up {
				if next := (digits + i) % len(up); burden(up[next]) < burden(up[best]) {
					best = next
				}
			}
			p.climbs[up[best]]++
		}
		p.main, p.position = append(p.main, up[best]), append(p.position, best)
		s, digits = p.tree.Net.Channels[up[best]].To, digits/p.tree.Parents[s]
	}
}

// propose fills ports with routes to the slot that was last climbed from.
func (p *pattern) propose(slot int, ports lft.Exits) {
	n := p.tree.Net
	p.descendTo(p.tree.Leaves[slot/p.perLeaf])
	copy(ports, p.descent)
	clear(p.joins)
	for step, c := range p.main {
		top := n.Channels[c].To
		ports[top] = n.Port(n.Channels[c].Back)
		p.gather(top, int8(step+1), ports)
	}
	if len(p.main) > 0 {
		p.gatherAcross(n.Channels[p.main[len(p.main)-1]].To, slot, ports)
	}
	choices, choice := 0, 0
	for _, s := range p.tree.TopDown { // the rest carry no hosts' traffic to it, until something fails
		if up := p.tree.Up[s]; ports[s] == lft.NoRoute && len(up) > 0 {
			if len(up) != choices {
				choices, choice = len(up), (slot/p.perLeaf+slot)%len(up)
			}
			ports[s] = p.uplinks[choice][s].port
		}
	}
}

// gatherAcross leads the other groups of a dragonfly+ to top, by its neighbours there.
func (p *pattern) gatherAcross(top int32, slot int, ports lft.Exits) {
	n, across := p.tree.Net, p.tree.Across[top]
	for i := range across {
		ch := &n.Channels[across[(i+slot/len(p.tree.Up[p.leaf]))%len(across)]] // parallel links take turns
		if ports[ch.To] == lft.NoRoute {
			ports[ch.To] = n.Port(ch.Back)
			p.gather(ch.To, int8(len(p.main)+1), ports)
		}
	}
}

// gather leads everything below top, that has no route yet, up to it.
func (p *pattern) gather(top int32, step int8, ports lft.Exits) {
	n := p.tree.Net
	p.joins[top], p.queue = step, append(p.queue[:0], top)
	for i := 0; i < len(p.queue); i++ {
		for _, c := range p.tree.Down[p.queue[i]] {
			if far := int32(n.Far[c]); p.joins[far] == 0 && ports[far] == lft.NoRoute {
				p.joins[far], p.queue = step, append(p.queue, far)
			}
		}
	}
	for _, s := range p.queue[1:] {
		ports[s] = p.portToJoin(s, step)
	}
}

// portToJoin returns the first uplink of s that joins that step, counting round from the main path's position.
func (p *pattern) portToJoin(s int32, step int8) uint8 {
	for at := p.position[min(max(0, int(p.tree.Rank[s])), len(p.position)-1)]; ; {
		switch up := p.uplinks[at][s]; {
		case up.port == 0:
			at = 0
		case p.joins[up.far] == step:
			return up.port
		default:
			at++
		}
	}
}

func (p *pattern) descendTo(leaf int32) {
	if p.leaf == leaf {
		return
	}
	p.leaf = leaf
	p.descent.Blank()
	p.descent[leaf] = 0
	for _, s := range p.tree.Closure([]int32{leaf}, p.tree.Up) {
		for _, c := range p.tree.Up[s] {
			if ch := p.tree.Net.Channels[c]; p.descent[ch.To] == lft.NoRoute {
				p.descent[ch.To] = p.tree.Net.Port(ch.Back)
			}
		}
	}
}
