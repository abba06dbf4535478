package routing

// The price of a link has three parts, whose weights were found by trial on
// trees, tori, dragonflies and random graphs.
const (
	// hopPrice keeps routes short where links are idle.
	hopPrice = 1.0
	// sharingPrice is for the routes to other destinations. In a permutation
	// only those can compete, so this part decides bandwidth.
	sharingPrice = 1.0
	// peakPrice is for a high power of the whole load, and so decides the maximum.
	peakPrice = 0.15
	// loyalty discounts a switch's present route, so that nothing moves for a trifle.
	loyalty = 0.99
)

// price returns the cost, for each route, of adding some to channel c, which
// already has own routes to the destination in hand.
func (r *router) price(c, routes, own int32) float32 {
	scale := r.scale * r.slowness[c]
	others := float32(r.load[c]-own) * scale
	peak := (float32(r.load[c]) + float32(routes)/2) * scale
	peak = min(peak, 1e4)
	peak *= peak
	// The conversions forbid fused arithmetic, so all machines choose alike.
	return hopPrice + float32(sharingPrice*others) + float32(peakPrice*peak*peak*peak)
}

// rescale measures loads against that of the link that a typical route is on.
func (r *router) rescale() {
	total, squares := 0.0, 0.0
	for c, load := range r.load {
		total += float64(load)
		squares += float64(float64(load) * float64(load) * float64(r.slowness[c]))
	}
	typical := float64(max(1, sum(r.senders))) // a link that serves one host
	if total > 0 {
		typical = squares / total
	}
	r.scale = float32(1 / typical)
}

// scatter is a price for LIDs whose load is not counted. It spreads them as if
// at random, and favours fast links.
func (r *router) scatter(c int32) float32 {
	mix := (uint32(r.net.channels[c].from)<<24 ^ uint32(c-r.net.first[r.net.channels[c].from])<<16 ^ uint32(r.lid)) * 0x9E3779B1
	mix = (mix ^ mix>>15) * 0x85EBCA77
	return float32(float32(mix>>8) / (1 << 24) * r.slowness[c])
}

// What it costs to go the same way as another LID of the same port. Each
// outweighs the next, and the last outweighs any ordinary load.
const (
	sameSystemPrice = sameSwitchPrice * siblingWindow
	sameSwitchPrice = sameCablePrice * siblingWindow
	sameCablePrice  = 64
)

// crowding prices channel c by the sibling LIDs that its switch sends that way.
func (r *router) crowding(c int32) (price float32) {
	n := r.net
	for _, lid := range r.siblings {
		ch := &n.channels[c]
		switch other := n.trunk(ch.from, r.sheet.port(ch.from, lid)); {
		case other == none:
		case other == c:
			price += sameSystemPrice + sameSwitchPrice + sameCablePrice
		case n.channels[other].to == ch.to:
			price += sameSystemPrice + sameSwitchPrice
		case n.nodes[n.channels[other].to].system == n.nodes[ch.to].system:
			price += sameSystemPrice
		}
	}
	return price
}

// novelty prices the turn from channel c into its far switch's route.
func (r *router) novelty(c int32) float32 {
	if !r.daring {
		return 0
	}
	if onward := r.exitOf(r.net.channels[c].to); onward == none || r.turns.has(c, r.net.port(onward)) {
		return 0
	}
	return r.noveltyPrice
}
