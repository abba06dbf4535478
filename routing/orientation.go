package routing

import "slices"

// An orientation numbers the switches so that each, but the first of a connected
// part, has a neighbour before it. A route that heads for earlier switches and
// then for later ones is legal in the sense of up*/down*: such routes join every
// pair, and make no credit loop.
type orientation struct {
	net   *network
	order []int32
	place []int32 // by switch: its index in order
}

// orient numbers a tree's switches from start. It takes all that is above a
// switch straight after it, and otherwise the highest switch within reach. Then
// the shortest routes that climb and descend the tree are legal, with the rarest
// exceptions, although start is a leaf. With all levels equal this is a
// breadth-first search.
func orient(t *tree, start int32) orientation {
	n := t.net
	o := orientation{net: n, place: filled(len(n.nodes), none)}
	if len(n.nodes) == 0 {
		return o
	}
	highest := slices.Max(t.level)
	reach, queued := make([][]int32, highest-slices.Min(t.level)+1), make([]bool, len(n.nodes))
	number := func(s int32) {
		if o.place[s] != none {
			return
		}
		o.place[s], o.order = int32(len(o.order)), append(o.order, s)
		for _, c := range n.nodes[s].trunks {
			if far := n.channels[c].to; !queued[far] {
				queued[far], reach[highest-t.level[far]] = true, append(reach[highest-t.level[far]], far)
			}
		}
	}
	for unreached := int32(0); len(o.order) < len(n.nodes); {
		climbed := len(o.order)
		for number(start); climbed < len(o.order); climbed++ {
			for _, c := range t.up[o.order[climbed]] {
				number(n.channels[c].to)
			}
		}
		if depth := slices.IndexFunc(reach, func(queue []int32) bool { return len(queue) > 0 }); depth >= 0 {
			start, reach[depth] = reach[depth][0], reach[depth][1:]
		} else {
			start, unreached = unreached, unreached+1
		}
	}
	return o
}

// trunks lists every trunk in an order that all legal routes follow.
func (o orientation) trunks() []int32 {
	var earlier, later []int32
	for _, s := range o.order {
		for _, c := range o.net.nodes[s].trunks {
			if o.place[o.net.channels[c].to] < o.place[s] {
				earlier = append(earlier, c)
			} else {
				later = append(later, c)
			}
		}
	}
	slices.Reverse(earlier)
	return append(earlier, later...)
}

// backbone joins each switch to its earliest neighbour, by the fastest cable.
func (o orientation) backbone() backbone {
	n, b := o.net, backbone(filled(len(o.order), none))
	for s := range n.nodes {
		earliest := o.place[s]
		for _, c := range n.nodes[s].trunks {
			place := o.place[n.channels[c].to]
			if place < earliest || place == earliest && n.channels[c].rate > n.channels[b[s]].rate {
				b[s], earliest = c, place
			}
		}
	}
	return b
}

// centreCandidates bounds the search for a centre, which costs a pass over the
// network for each.
const centreCandidates = 128

// centre returns a switch that is near to all others, and reaches the most.
func centre(n *network) int32 {
	best, least := int32(0), 0
	for s := 0; s < len(n.nodes); s += 1 + len(n.nodes)/centreCandidates {
		hops, reached := n.distances(int32(s))
		total := (len(hops) - len(reached)) * len(hops)
		for _, far := range reached {
			total += int(hops[far])
		}
		if s == 0 || total < least {
			best, least = int32(s), total
		}
	}
	return best
}
