package router

import (
	"math"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// A search spreads breadth first from the switches that have a route to the
// destination to those that have none.
type search struct {
	net   *graph.Network
	dest  *Destination
	rules *rules
	costs *costs

	labels    []label   // by switch
	byHops    [][]int32 // switches with an offer, some of them since bettered
	unoffered int       // waiting switches that have had no offer
	// firstFit takes the first of the shortest offers, which saves looking at most links.
	firstFit bool
	joined   []int32 // in the order in which they were given a route
}

// A label describes a switch's route, or the best that it has been offered.
type label struct {
	known, waiting bool
	grown          bool // in this search, so its load is not yet counted
	hops           int32
	cost           float32
	via            int32
}

// grow gives each switch in open the shortest legal route on offer, and the
// cheapest of those. It reports whether all of them got one.
func (f *search) grow(open []int32) bool {
	d := f.dest
	clear(f.labels)
	f.joined, f.labels[d.to.Switch].known = f.joined[:0], true
	f.unoffered, f.firstFit = len(open), d.negligible() && !f.rules.explore && len(open) == len(f.net.Switches)-1
	for _, s := range open {
		f.labels[s], d.exit[s] = label{waiting: true, hops: math.MaxInt32}, graph.None
	}
	f.firstOffers(open)
	for offered := true; offered; {
		f.acceptOffers()
		offered = len(f.joined) < len(open) && f.unblock(open)
	}
	if d.to.Busy {
		for _, s := range f.joined {
			d.Carry(s, d.load.Senders[s])
		}
	}
	return len(f.joined) == len(open)
}

// firstOffers looks across the edge of open from whichever side is smaller.
func (f *search) firstOffers(open []int32) {
	if 2*len(open) > len(f.net.Switches) {
		for s := range int32(len(f.net.Switches)) {
			if f.dest.routed(s) {
				f.offerAround(s)
			}
		}
		return
	}
	for _, s := range open {
		f.seekOffers(s, 0)
	}
}

// seekOffers starts s afresh, with the routes of at least so many hops.
func (f *search) seekOffers(s, hops int32) {
	f.labels[s].hops = math.MaxInt32
	for _, c := range f.net.Switches[s].ISLs {
		if far := f.net.Channels[c].To; f.dest.routed(far) && (hops == 0 || f.labelOf(far).hops+1 >= hops) {
			f.offer(c)
		}
	}
}

func (f *search) offerAround(s int32) {
	far, isls := f.net.Far, f.net.Switches[s].ISLs
	if len(isls) == 0 || f.firstFit && f.unoffered == 0 {
		return
	}
	labels, onward := f.labels, f.onwardFrom(s)
	beaten, start := onward.hops, 0
	if f.firstFit {
		beaten, start = beaten+1, int(f.dest.lid)%len(isls) // each LID favours other links
	}
	backOrder, exitOrder := f.rules.backOrder, int32(math.MaxInt32)
	if backOrder != nil && onward.exit != graph.None {
		exitOrder = f.rules.turns.Order[onward.exit]
	}
	for _, half := range [2][]int32{isls[start:], isls[:start]} {
		for _, c := range half {
			if backOrder != nil && backOrder[c] >= exitOrder {
				continue
			}
			if l := &labels[far[c]]; l.hops > beaten && l.waiting {
				f.offerTo(int32(far[c]), f.net.Channels[c].Back, &onward)
			}
		}
	}
}

// An onward is the route from one switch, as each of its neighbours is offered it.
type onward struct {
	hops int32
	cost float32
	exit int32 // None at the destination
	port uint8
}

func (f *search) onwardFrom(s int32) onward {
	l := f.labelOf(s)
	o := onward{hops: l.hops, cost: l.cost, exit: f.dest.exitOf(s)}
	o.port = uint8(o.exit - f.net.First[s])
	return o
}

// offer lets a waiting switch consider its channel c, whose far end has a route.
func (f *search) offer(c int32) {
	ch := &f.net.Channels[c]
	if onward := f.onwardFrom(ch.To); onward.hops < f.labels[ch.From].hops {
		f.offerTo(ch.From, c, &onward)
	}
}

// offerTo is the inner loop of routing. The tests that cost least come first.
func (f *search) offerTo(s, c int32, onward *onward) {
	k, d, r, l := f.costs, f.dest, f.rules, &f.labels[s]
	hops := onward.hops + 1
	var cost float32
	if d.to.Busy {
		cost = onward.cost + k.link(c, d.load.Senders[s], 0)
	} else {
		cost = k.scatter(c)
	}
	if hops == l.hops && cost >= l.cost {
		return
	}
	if known := r.turns != nil && (onward.exit == graph.None || r.turns.Turns.Has(c, onward.port)); !known {
		if !r.permits(c, r.explore) {
			return
		}
		if r.explore {
			cost += k.newTurnCost
		}
	}
	if len(d.siblings) > 0 {
		cost += k.overlap(c)
	}
	if hops == l.hops && cost >= l.cost || r.barred(c) {
		return
	}
	if l.hops == math.MaxInt32 {
		f.unoffered--
	}
	if hops < l.hops {
		for int(hops) >= len(f.byHops) {
			f.byHops = append(f.byHops, nil)
		}
		f.byHops[hops] = append(f.byHops[hops], s)
	}
	l.hops, l.cost, l.via = hops, cost, c
}

// labelOf describes the route of a switch that has one.
func (f *search) labelOf(s int32) *label {
	if !f.labels[s].known {
		f.describe(s)
	}
	return &f.labels[s]
}

func (f *search) describe(s int32) {
	d := f.dest
	c := d.exitOf(s)
	onward := f.labelOf(f.net.Channels[c].To)
	l := label{known: true, hops: onward.hops + 1}
	if d.to.Busy {
		l.cost = onward.cost + f.costs.link(c, d.load.Senders[s], 0)
	}
	f.labels[s] = l
}

func (f *search) acceptOffers() {
	for hops := 0; hops < len(f.byHops); hops++ {
		for next := 0; next < len(f.byHops[hops]); { // which a refused offer adds to
			s := f.byHops[hops][next]
			next++
			l := &f.labels[s]
			if !l.waiting || int(l.hops) != hops {
				continue
			}
			claimed := f.rules.claim(l.via, f.rules.explore)
			if !claimed {
				f.seekOffers(s, int32(hops))
				continue
			}
			f.dest.setExit(s, l.via)
			f.describe(s)
			l.grown = true
			f.joined = append(f.joined, s)
			f.offerAround(s)
		}
		f.byHops[hops] = f.byHops[hops][:0]
	}
}
