package routing

import "slices"

// A change relates a network to an earlier one.
type change struct {
	old, new *network
	switchTo []int32 // by old switch: the new one, or none
	trunkTo  []int32 // by old channel: the same cable in the new network, or none
	lost     []int32 // old channels that are gone
	slowed   []int32 // old channels whose rate has dropped
	gained   []bool  // by new channel: it is new, or faster
	grew     bool    // there is a gained channel, or a new switch
}

func compare(old, now *network) *change {
	d := &change{
		old: old, new: now, switchTo: filled(len(old.nodes), none),
		trunkTo: filled(len(old.channels), none), gained: make([]bool, len(now.channels)),
	}
	kept := 0
	for s := range old.nodes {
		if at, known := now.index[old.nodes[s].guid]; known {
			d.switchTo[s] = at
			kept++
		}
	}
	for s := range now.nodes {
		for _, c := range now.nodes[s].trunks {
			d.gained[c] = true
		}
	}
	for s := range old.nodes {
		for _, c := range old.nodes[s].trunks {
			same := d.sameCable(c)
			if d.trunkTo[c] = same; same == none {
				d.lost = append(d.lost, c)
				continue
			}
			before, after := old.channels[c].rate, now.channels[same].rate
			if d.gained[same] = before > 0 && after > before; after > 0 && after < before {
				d.slowed = append(d.slowed, c)
			}
		}
	}
	d.grew = kept < len(now.nodes) || slices.Contains(d.gained, true)
	return d
}

func (d *change) sameCable(c int32) int32 {
	was := d.old.channels[c]
	from, to := d.switchTo[was.from], d.switchTo[was.to]
	if from == none || to == none {
		return none
	}
	now := d.new.trunk(from, d.old.port(c))
	if now == none || d.new.channels[now].to != to || d.new.port(d.new.channels[now].back) != d.old.port(was.back) {
		return none
	}
	return now
}

// damaged reports whether any cable or switch is gone, or slower.
func (d *change) damaged() bool {
	return len(d.lost)+len(d.slowed) > 0 || slices.Contains(d.switchTo, none)
}

// stays reports whether lid is in use, and is delivered just where it was.
func (d *change) stays(lid LID) bool {
	was, now := d.old.target(lid), d.new.target(lid)
	return was.at != none && now.at != none && d.switchTo[was.at] == now.at && was.port == now.port && was.busy == now.busy
}

// carryOver moves values to the indexes that a mapping gives them.
func carryOver[T any](values []T, mapping []int32, length int) []T {
	moved := make([]T, length)
	for i, to := range mapping {
		if to != none {
			moved[to] = values[i]
		}
	}
	return moved
}

// turns carries a set of turns over, less those on lost cables.
func (d *change) turns(old *turnSet) turnSet {
	turns := newTurnSet(d.new)
	for in, now := range d.trunkTo {
		if now != none {
			copy(turns.bits[int(now)*turns.words:][:turns.words], old.bits[in*old.words:][:old.words])
		}
	}
	for _, out := range d.lost {
		if s, port := d.switchTo[d.old.channels[out].from], d.old.port(out); s != none && int(port) < turns.words*64 {
			for _, c := range d.new.nodes[s].trunks {
				turns.remove(d.new.channels[c].back, port)
			}
		}
	}
	return turns
}

// backbone carries a backbone over, with gaps where its cables are lost.
func (d *change) backbone(old backbone) backbone {
	b := backbone(filled(len(d.new.nodes), none))
	for s, up := range old {
		if up != none && d.trunkTo[up] != none {
			b[d.switchTo[s]] = d.trunkTo[up]
		}
	}
	return b
}

// sameHosts reports whether the end ports are all as they were.
func (d *change) sameHosts() bool {
	return slices.EqualFunc(d.old.ends, d.new.ends, func(was, now EndPort) bool {
		was.Switch = d.switchTo[was.Switch]
		return was == now
	})
}
