package rank

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/spanning"
)

// An Orientation numbers the switches so that each, but the first of a connected
// component, has a neighbour before it. A route that heads for earlier switches and
// then for later ones is legal in the sense of up*/down*: such routes join every
// pair, and make no credit loop.
type Orientation struct {
	Ranking *Ranking // what it was made from

	net   *graph.Network
	order []int32
	place []int32 // by switch: its index in order
}

// Orient follows the ranks, whatever their flaw.
func (t *Ranking) Orient() Orientation { return orient(t, t.pivot()) }

// OrientFromCentre takes all switches for one rank, and the root for a central one.
func OrientFromCentre(n *graph.Network) Orientation {
	return orient(newRanking(n, make([]int32, len(n.Switches))), centre(n))
}

// orient numbers a tree's switches from start. It takes all that is above a
// switch straight after it, and otherwise the highest switch within reach. Then
// the shortest routes that climb and descend the tree are legal, with the rarest
// exceptions, although start is a leaf. With all ranks equal this is a
// breadth-first search.
func orient(t *Ranking, start int32) Orientation {
	n := t.Net
	o := Orientation{Ranking: t, net: n, place: graph.Filled(len(n.Switches), graph.None)}
	if len(n.Switches) == 0 {
		return o
	}
	highest := slices.Max(t.Rank)
	reach, queued := make([][]int32, highest-slices.Min(t.Rank)+1), make([]bool, len(n.Switches))
	number := func(s int32) {
		if o.place[s] != graph.None {
			return
		}
		o.place[s], o.order = int32(len(o.order)), append(o.order, s)
		for _, c := range n.Switches[s].ISLs {
			if far := n.Channels[c].To; !queued[far] {
				queued[far], reach[highest-t.Rank[far]] = true, append(reach[highest-t.Rank[far]], far)
			}
		}
	}
	for unreached := int32(0); len(o.order) < len(n.Switches); {
		climbed := len(o.order)
		number(start)
		for ; climbed < len(o.order); climbed++ {
			for _, c := range t.Up[o.order[climbed]] {
				number(n.Channels[c].To)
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

// ChannelOrder lists every ISL in an order that all legal routes follow.
func (o Orientation) ChannelOrder() []int32 {
	var earlier, later []int32
	for _, s := range o.order {
		for _, c := range o.net.Switches[s].ISLs {
			if o.place[o.net.Channels[c].To] < o.place[s] {
				earlier = append(earlier, c)
			} else {
				later = append(later, c)
			}
		}
	}
	slices.Reverse(earlier)
	return append(earlier, later...)
}

// SpanningTree joins each switch to its earliest neighbour, by the fastest link.
func (o Orientation) SpanningTree() spanning.Tree {
	n, parents := o.net, spanning.Tree(graph.Filled(len(o.order), graph.None))
	for s := range n.Switches {
		earliest := o.place[s]
		for _, c := range n.Switches[s].ISLs {
			place := o.place[n.Channels[c].To]
			if place < earliest || place == earliest && n.Channels[c].Rate > n.Channels[parents[s]].Rate {
				parents[s], earliest = c, place
			}
		}
	}
	return parents
}

// centreCandidates bounds the search for a centre, which costs a pass over the
// network for each.
const centreCandidates = 128

// centre returns a switch that is near to all others, and reaches the most.
func centre(n *graph.Network) int32 {
	best, least := int32(0), 0
	for s := 0; s < len(n.Switches); s += 1 + len(n.Switches)/centreCandidates {
		hops, reached := n.Distances(int32(s))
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
