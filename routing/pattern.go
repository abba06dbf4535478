package routing

import "slices"

// A pattern proposes routes to the compute ports on a tree's leaves. Each has a
// main path, from its leaf to a top switch, which all traffic to it joins on the
// way up. Consecutive slots take consecutive uplinks, like the digits of a
// counter, so on a whole tree no two flows of a shift ever meet.
//
// On a damaged tree some proposals lead nowhere. The router drops and replaces those.
type pattern struct {
	*tree
	slots    []int32 // see tree.slots
	perLeaf  int
	counts   int       // how far the counter runs over all slots
	even     bool      // see isEven
	slowness []float32 // by channel
	climbs   []int32   // by channel: the main paths that take it up

	leaf     int32  // the one that descent is for
	descent  column // for the switches above leaf, a way down to it
	joins    []int8 // by switch: the step of the main path that it joins, from 1
	main     []int32
	position []int // by step: where main's channel is among its switch's uplinks
	queue    []int32
}

func newPattern(t *tree, slowness []float32) *pattern {
	p := &pattern{
		tree: t, slowness: slowness, climbs: make([]int32, len(t.net.channels)),
		leaf: none, descent: make(column, len(t.level)), joins: make([]int8, len(t.level)),
	}
	p.slots, p.perLeaf = t.slots()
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
	limit, weight := len(p.leaves)*len(p.up[p.leaves[0]]), 1
	for s := p.leaves[0]; len(p.up[s]) > 0 && weight <= limit; s = p.net.channels[p.up[s][0]].to {
		period := weight * len(p.up[s])
		if rounded := (len(p.slots) + period - 1) / period * period; rounded <= limit && p.perLeaf < len(p.up[p.leaves[0]]) {
			counts = rounded
		}
		weight *= p.parents[s]
	}
	return counts
}

// isEven reports whether the pattern is best left as it is: the tree is whole,
// mostly populated, and no uplink has over a third more hosts than the mean.
// Balancing would shave the peak of such a tree, at the expense of its shifts.
func (p *pattern) isEven() bool {
	if len(p.slots) == 0 || !p.whole() {
		return false
	}
	absent, uplinks := 0, max(1, len(p.up[p.leaves[0]]))
	for _, end := range p.slots {
		if end == none {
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
	if uplinks := len(p.up[p.leaves[0]]); p.even && uplinks > 0 && p.perLeaf > uplinks {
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
	for s, digits := p.leaves[slot/p.perLeaf], p.counter(slot)+offset; len(p.up[s]) > 0 && len(p.main) < maxSteps; {
		up := p.up[s]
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
		s, digits = p.net.channels[up[best]].to, digits/p.parents[s]
	}
}

// propose fills col with routes to the slot that was last climbed from.
func (p *pattern) propose(slot int, col column) {
	n := p.net
	p.descendTo(p.leaves[slot/p.perLeaf])
	copy(col, p.descent)
	clear(p.joins)
	for step, c := range p.main {
		top := n.channels[c].to
		col[top] = n.port(n.channels[c].back)
		p.gather(top, int8(step+1), col)
	}
	choices, choice := 0, 0
	for _, s := range p.topDown { // the rest carry no hosts' traffic to it, until something fails
		if up := p.up[s]; col[s] == NoRoute && len(up) > 0 {
			if len(up) != choices {
				choices, choice = len(up), (slot/p.perLeaf+slot)%len(up)
			}
			col[s] = uint8(up[choice] - n.first[s])
		}
	}
}

// gather leads everything below top, that has no route yet, up to it.
func (p *pattern) gather(top int32, step int8, col column) {
	n := p.net
	p.joins[top], p.queue = step, append(p.queue[:0], top)
	for i := 0; i < len(p.queue); i++ {
		for _, c := range p.down[p.queue[i]] {
			if far := int32(n.far[c]); p.joins[far] == 0 && col[far] == NoRoute {
				p.joins[far], p.queue = step, append(p.queue, far)
			}
		}
	}
	for _, s := range p.queue[1:] {
		up := p.up[s]
		at := p.position[min(max(0, int(p.level[s])), len(p.position)-1)]
		for ; at >= len(up) || p.joins[n.far[up[at]]] != step; at++ {
			if at >= len(up) {
				at = -1
			}
		}
		col[s] = uint8(up[at] - n.first[s])
	}
}

func (p *pattern) descendTo(leaf int32) {
	if p.leaf == leaf {
		return
	}
	p.leaf = leaf
	blank(p.descent)
	p.descent[leaf] = 0
	for _, s := range p.closure([]int32{leaf}, p.up) {
		for _, c := range p.up[s] {
			if ch := p.net.channels[c]; p.descent[ch.to] == NoRoute {
				p.descent[ch.to] = p.net.port(ch.back)
			}
		}
	}
}

// proposeAll has r admit the routes to each host's first LID, and writes the
// others' if the tree is even. If not, first LIDs will move, and the others must
// wait to avoid them. It lists the busy LIDs that still lack routes.
func (p *pattern) proposeAll(r *router) (incomplete []LID) {
	done := make([]bool, len(p.net.targets))
	r.delegate(len(p.slots), func(helper *router, from, to int) {
		own := newPattern(p.fork(), p.slowness)
		for slot, end := range p.slots[:to] {
			if own.climb(slot, 0, true); end == none || slot < from {
				continue
			}
			host := &p.net.ends[end]
			own.propose(slot, helper.sheet.fresh(host.LID))
			done[host.LID] = helper.admit(host.LID, false)
			for offset := 1; p.even && offset < 1<<host.LMC; offset++ {
				own.climb(slot, offset, false)
				own.propose(slot, helper.sheet.fresh(host.LID+LID(offset)))
			}
		}
	})
	busy, _ := p.net.lidsByWeight()
	return slices.DeleteFunc(busy, func(lid LID) bool { return done[lid] })
}

// proposeOne writes the routes to a host that has come to a routed tree, unless
// other hosts have the link that its slot would come down by.
func (p *pattern) proposeOne(sh *sheet, slot int, load []int32) {
	host := &p.net.ends[p.slots[slot]]
	if p.climb(slot, 0, false); len(p.main) == 0 {
		return
	}
	loadDown := func(c int32) int32 { return load[p.net.channels[c].back] }
	if slices.ContainsFunc(p.up[host.Switch], func(c int32) bool { return loadDown(p.main[0])-loadDown(c) > int32(len(p.slots)/2) }) {
		return
	}
	for offset := range 1 << host.LMC {
		p.climb(slot, offset, false)
		p.propose(slot, sh.fresh(host.LID+LID(offset)))
	}
}
