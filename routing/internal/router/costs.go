package router

import "github.com/heddle-sm/heddle/routing/internal/graph"

// The cost of a link has three parts, whose weights were found by trial on
// trees, tori, dragonflies and random graphs.
const (
	// hopCost keeps routes short where links are idle.
	hopCost = 1.0
	// sharingCost is for the routes to other destinations. In a permutation
	// only those can compete, so this part decides bandwidth.
	sharingCost = 1.0
	// peakCost is for a high power of the whole load, and so decides the maximum.
	peakCost = 0.15
)

// What it costs to go the same way as another LID of the same port. Each
// outweighs the next, and the last outweighs any ordinary load.
const (
	sameSystemCost = sameSwitchCost * siblingWindow
	sameSwitchCost = sameLinkCost * siblingWindow
	sameLinkCost   = 64
)

// maxSlowness keeps costs finite. It is above 4x XDR over 1x SDR.
const maxSlowness = 512

// costs gives the link costs for the destination in hand.
type costs struct {
	net   *graph.Network
	dest  *Destination
	rules *rules
	load  Load

	slowness    []float32 // by channel: the fastest rate over its own
	scale       float32   // one over the load of a typical busy link
	newTurnCost float32   // see Tuning
	effort      int       // links costed so far, the measure of work
	limit       int       // the effort that one balancing may take
}

func slowness(n *graph.Network) []float32 {
	ratios, fastest := graph.Filled(len(n.Channels), float32(1)), float32(0)
	for _, ch := range n.Channels {
		fastest = max(fastest, ch.Rate)
	}
	for c, ch := range n.Channels {
		if ch.Rate > 0 {
			ratios[c] = min(fastest/ch.Rate, maxSlowness)
		}
	}
	return ratios
}

// link returns the cost, for each route, of adding some to channel c, which
// already has own routes to the destination.
func (k *costs) link(c, routes, own int32) float32 {
	scale, load := k.scale*k.slowness[c], k.load.Routes[c]
	others := float32(load-own) * scale
	peak := min((float32(load)+float32(routes)/2)*scale, 1e4)
	peak *= peak
	// The conversions forbid fused arithmetic, so all machines choose alike.
	return hopCost + float32(sharingCost*others) + float32(peakCost*peak*peak*peak)
}

// route returns the cost of the route that starts with channel c. It gives up at
// limit, and on a route that comes back.
func (k *costs) route(c, routes int32, limit float32) float32 {
	channels, d := k.net.Channels, k.dest
	start, cost := channels[c].From, k.link(c, routes, 0)+k.newTurn(c)
	if len(d.siblings) > 0 {
		cost += k.overlap(c)
	}
	for s := channels[c].To; s != d.to.Switch && cost < limit; s = channels[c].To {
		if s == start {
			return limit
		}
		c = d.exitOf(s)
		cost += k.link(c, routes, d.flow[s])
		k.effort++
	}
	return cost
}

// rescale measures loads against that of the link that a typical route is on.
func (k *costs) rescale() {
	total, squares := 0.0, 0.0
	for c, load := range k.load.Routes {
		total += float64(load)
		squares += float64(float64(load) * float64(load) * float64(k.slowness[c]))
	}
	typical := float64(max(1, graph.Sum(k.load.Senders))) // a link that serves one host
	if total > 0 {
		typical = squares / total
	}
	k.scale = float32(1 / typical)
}

func (k *costs) peak() (highest float32) {
	for c, load := range k.load.Routes {
		highest = max(highest, float32(load)*k.slowness[c])
	}
	return highest
}

// scatter is a cost for LIDs whose load is not counted. It spreads them as if
// at random, and favours fast links.
func (k *costs) scatter(c int32) float32 {
	from := k.net.Channels[c].From
	mix := (uint32(from)<<24 ^ uint32(c-k.net.First[from])<<16 ^ uint32(k.dest.lid)) * 0x9E3779B1
	mix = (mix ^ mix>>15) * 0x85EBCA77
	return float32(float32(mix>>8) / (1 << 24) * k.slowness[c])
}

// overlap is the cost of channel c for the sibling LIDs that its switch sends that way.
func (k *costs) overlap(c int32) (cost float32) {
	n := k.net
	for _, lid := range k.dest.siblings {
		ch := &n.Channels[c]
		switch other := n.ISL(ch.From, k.dest.draft.Port(ch.From, lid)); {
		case other == graph.None:
		case other == c:
			cost += sameSystemCost + sameSwitchCost + sameLinkCost
		case n.Channels[other].To == ch.To:
			cost += sameSystemCost + sameSwitchCost
		case n.Switches[n.Channels[other].To].System == n.Switches[ch.To].System:
			cost += sameSystemCost
		}
	}
	return cost
}

// newTurn is the cost of the turn from channel c into its far switch's route.
func (k *costs) newTurn(c int32) float32 {
	if !k.rules.explore {
		return 0
	}
	if onward := k.dest.exitOf(k.net.Channels[c].To); onward == graph.None || k.rules.turns.Turns.Has(c, k.net.Port(onward)) {
		return 0
	}
	return k.newTurnCost
}
