package routing

import "math"

// A frontier is the state of a breadth-first search that spreads from the
// switches that have a route to those that have none.
type frontier struct {
	labels    []label
	byHops    [][]int32 // switches with an offer, some of them since bettered
	unoffered int       // waiting switches that have had no offer
	// hasty takes the first of the shortest offers, which saves looking at most links.
	hasty  bool
	joined []int32 // in the order in which they were given a route
}

// A label describes a switch's route, or the best that it has been offered.
type label struct {
	known, waiting bool
	grown          bool // in this search, so its load is not yet counted
	hops           int32
	price          float32
	via            int32
}

// grow gives each switch in open the shortest legal route on offer, and the
// cheapest of those. It reports whether all of them got one.
func (r *router) grow(open []int32) bool {
	f := &r.frontier
	clear(f.labels)
	f.joined, f.labels[r.to.at].known = f.joined[:0], true
	f.unoffered, f.hasty = len(open), r.negligible() && !r.daring && len(open) == len(r.net.nodes)-1
	for _, s := range open {
		f.labels[s], r.exit[s] = label{waiting: true, hops: math.MaxInt32}, none
	}
	r.firstOffers(open)
	r.acceptOffers()
	for len(f.joined) < len(open) && r.unblock(open) {
		r.acceptOffers()
	}
	if r.to.busy {
		for _, s := range f.joined {
			r.carry(s, r.senders[s])
		}
	}
	return len(f.joined) == len(open)
}

// largeNetwork is the number of channels from which spreading the routes to
// ports of class Other costs more than it is worth.
const largeNetwork = 10_000

// negligible reports whether the routes to the LID in hand need not be spread.
func (r *router) negligible() bool {
	return r.to.end == none || r.net.ends[r.to.end].Class == Other && len(r.net.channels) > largeNetwork
}

// firstOffers looks across the edge of open from whichever side is smaller.
func (r *router) firstOffers(open []int32) {
	n := r.net
	if 2*len(open) > len(n.nodes) {
		for s := range int32(len(n.nodes)) {
			if r.routed(s) {
				r.offerAround(s)
			}
		}
		return
	}
	for _, s := range open {
		r.seekOffers(s, 0)
	}
}

// seekOffers starts s afresh, with the routes of at least so many hops.
func (r *router) seekOffers(s, hops int32) {
	r.frontier.labels[s].hops = math.MaxInt32
	for _, c := range r.net.nodes[s].trunks {
		if far := r.net.channels[c].to; r.routed(far) && (hops == 0 || r.labelOf(far).hops+1 >= hops) {
			r.offer(c)
		}
	}
}

func (r *router) offerAround(s int32) {
	f, far, trunks := &r.frontier, r.net.far, r.net.nodes[s].trunks
	if len(trunks) == 0 {
		return
	}
	labels, beaten, turn := f.labels, r.labelOf(s).hops, 0
	if f.hasty {
		if f.unoffered == 0 {
			return
		}
		beaten, turn = beaten+1, int(r.lid)%len(trunks) // each LID favours other links
	}
	for _, half := range [2][]int32{trunks[turn:], trunks[:turn]} {
		for _, c := range half {
			if l := &labels[far[c]]; l.hops > beaten && l.waiting {
				r.offer(r.net.channels[c].back)
			}
		}
	}
}

// offer lets a waiting switch consider its channel c, whose far end has a route.
func (r *router) offer(c int32) {
	f, ch := &r.frontier, &r.net.channels[c]
	if !r.permits(c, r.daring) {
		return
	}
	l, onward := &f.labels[ch.from], r.labelOf(ch.to)
	hops := onward.hops + 1
	if hops > l.hops {
		return
	}
	if l.hops == math.MaxInt32 {
		f.unoffered--
	}
	price := r.crowding(c) + r.novelty(c)
	if r.to.busy {
		price += onward.price + r.price(c, r.senders[ch.from], 0)
	} else {
		price += r.scatter(c)
	}
	if hops < l.hops {
		for int(hops) >= len(f.byHops) {
			f.byHops = append(f.byHops, nil)
		}
		f.byHops[hops] = append(f.byHops[hops], ch.from)
	} else if price >= l.price {
		return
	}
	l.hops, l.price, l.via = hops, price, c
}

// labelOf describes the route of a switch that has one.
func (r *router) labelOf(s int32) *label {
	if !r.frontier.labels[s].known {
		r.describe(s)
	}
	return &r.frontier.labels[s]
}

func (r *router) describe(s int32) {
	c := r.exitOf(s)
	onward := r.labelOf(r.net.channels[c].to)
	l := label{known: true, hops: onward.hops + 1}
	if r.to.busy {
		l.price = onward.price + r.price(c, r.senders[s], 0)
	}
	r.frontier.labels[s] = l
}

func (r *router) acceptOffers() {
	f := &r.frontier
	for hops := 0; hops < len(f.byHops); hops++ {
		for len(f.byHops[hops]) > 0 { // which a refused offer adds to
			s := f.byHops[hops][0]
			f.byHops[hops] = f.byHops[hops][1:]
			switch l := &f.labels[s]; {
			case !l.waiting || int(l.hops) != hops:
			case r.claim(l.via, r.daring):
				r.setExit(s, l.via)
				r.describe(s)
				l.grown = true
				f.joined = append(f.joined, s)
				r.offerAround(s)
			default:
				r.seekOffers(s, int32(hops))
			}
		}
	}
}
