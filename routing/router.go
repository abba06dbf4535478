package routing

import "slices"

// A router does the work that all engines share, one destination LID at a time.
// It admits the routes that are already in its sheet if they are legal, grows
// those that are missing, and moves routes off busy links.
//
// Once a LID is admitted, each of its entries either is blank or delivers by
// legal turns, and load counts all that deliver.
type router struct {
	net   *network
	sheet *sheet
	traffic

	// Exactly one of these says what is legal.
	turns    *turnGraph
	shortest *shortestPaths
	// daring searches the turn graph for the sake of better routes, and not only
	// when there is no other.
	daring bool
	// noveltyPrice is what a daring router pays for a turn that no route has
	// taken. Each rules out others, which later destinations may need more.
	noveltyPrice float32
	stride       int // the order in which to grow routes: see strided

	backbone backbone
	fitted   bool // turns holds the backbone's
	part     []int32
	slowness []float32 // by channel: the fastest rate over its own
	scale    float32   // one over the load of a typical busy link
	effort   int       // links priced so far, the measure of work

	focus
}

// focus is the destination in hand, and the space to work on it.
type focus struct {
	lid      LID
	to       target
	siblings []LID   // other LIDs of the same port, whose routes it should avoid
	exit     []int32 // by switch: its channel, none, or unread
	flow     []int32 // by switch: the routes to it that are known to pass through
	unread   []int32 // exit, as it starts
	trace    *trace
	frontier frontier
}

func newFocus(n *network) focus {
	count := len(n.nodes)
	return focus{
		exit: make([]int32, count), flow: make([]int32, count), unread: filled(count, unread),
		trace: newTrace(n), frontier: frontier{labels: make([]label, count)},
	}
}

// traffic is the model of load: every busy port sends to every other.
type traffic struct {
	senders []int32 // by switch
	load    []int32 // by channel: the routes on it
}

func newTraffic(n *network) traffic {
	t := traffic{senders: make([]int32, len(n.nodes)), load: make([]int32, len(n.channels))}
	for _, e := range n.ends {
		if e.Class != Other {
			t.senders[e.Switch]++
		}
	}
	return t
}

// unread marks an exit that has not been fetched from the sheet.
const unread int32 = -2

func newRouter(n *network, base []*Table, t traffic) *router {
	r := &router{
		net: n, sheet: newSheet(n, base), traffic: t, focus: newFocus(n),
		stride: wideStride, part: n.parts(), slowness: filled(len(n.channels), float32(1)),
	}
	fastest := float32(0)
	for _, ch := range n.channels {
		fastest = max(fastest, ch.rate)
	}
	for c, ch := range n.channels {
		if ch.rate > 0 {
			r.slowness[c] = min(fastest/ch.rate, maxSlowness)
		}
	}
	return r
}

// maxSlowness keeps prices finite. It is above 4x XDR over 1x SDR.
const maxSlowness = 512

// siblingWindow is how many of a port's LIDs are kept apart from each other.
const siblingWindow = 16

// aim takes lid in hand. Its entries are read only as they are needed.
func (r *router) aim(lid LID) {
	r.lid, r.to, r.siblings = lid, r.net.targets[lid], r.siblings[:0]
	copy(r.exit, r.unread)
	clear(r.flow)
	r.exit[r.to.at] = none
	// A port's first LID carries most of its traffic, so it goes by load, and the others make way.
	if r.to.end != none && lid != r.net.ends[r.to.end].LID {
		e := &r.net.ends[r.to.end]
		for i := LID(1); i < min(LID(1)<<e.LMC, siblingWindow); i++ {
			r.siblings = append(r.siblings, e.LID+((lid-e.LID)^i))
		}
	}
}

// exitOf returns the channel by which s forwards the LID in hand, or none.
func (r *router) exitOf(s int32) int32 {
	if r.exit[s] == unread {
		r.read(s)
	}
	return r.exit[s]
}

func (r *router) read(s int32) { r.exit[s] = r.net.trunk(s, r.sheet.port(s, r.lid)) }

func (r *router) routed(s int32) bool { return s == r.to.at || r.exitOf(s) != none }

func (r *router) setExit(s, c int32) {
	r.exit[s] = c
	r.sheet.set(s, r.lid, uint8(c-r.net.first[s]))
}

// carry adds routes to the load of every link from s to the destination.
func (r *router) carry(s, routes int32) {
	for c := r.exitOf(s); routes != 0 && c != none; c = r.exitOf(s) {
		r.load[c] += routes
		r.flow[s] += routes
		s = r.net.channels[c].to
	}
}

// permits reports whether a route may take c and go on as its far switch does.
// With search set, it gives the benefit of the doubt to a turn that needs one.
func (r *router) permits(c int32, search bool) bool {
	if r.turns == nil {
		return r.shortest.permits(c, r.to.at)
	}
	onward := r.exitOf(r.net.channels[c].to)
	return onward == none || r.turns.ascends(c, onward) || search && r.turns.worthSearching(c, onward)
}

// claim is permits for a route that will take c: it records the turn.
func (r *router) claim(c int32, search bool) bool {
	if r.turns == nil {
		return r.permits(c, false)
	}
	onward := r.exitOf(r.net.channels[c].to)
	return onward == none || r.turns.take(c, onward, search)
}

// survey takes lid in hand with all its exits, and leaves its trace in r.trace.
func (r *router) survey(lid LID) column {
	r.aim(lid)
	col := r.sheet.column(lid)
	col[r.to.at] = r.to.port
	r.trace.follow(col, r.to)
	copy(r.exit, r.trace.exit)
	return col
}

// weigh finds the flow through each switch of the survey, and adds it to the
// load sign times.
func (r *router) weigh(sign int32) {
	if !r.to.busy {
		return
	}
	flow, load, exit, next := r.flow, r.load, r.exit, r.trace.next
	copy(flow, r.senders)
	for _, s := range slices.Backward(r.trace.senders()) {
		flow[next[s]] += flow[s]
		load[exit[s]] += sign * flow[s]
	}
}

// admit keeps lid's legal routes and blanks the rest. It reports whether every
// switch is left with one.
func (r *router) admit(lid LID, search bool) bool {
	col, tr := r.survey(lid), r.trace
	kept := tr.order[:1]
	for _, s := range tr.senders() {
		c, far := tr.exit[s], tr.next[s]
		if tr.state[far] == delivers && (r.turns != nil && r.turns.has(c, col[far]) || r.claim(c, search)) {
			kept = append(kept, s)
		} else {
			tr.state[s] = lost
		}
	}
	tr.order = kept
	r.weigh(+1)
	if tr.complete() {
		return true
	}
	for s, state := range tr.state {
		if state != delivers {
			col[s], r.exit[s] = NoRoute, none
		}
	}
	return false
}

// unrouted lists the switches that could reach lid, and have no entry for it.
func (r *router) unrouted(lid LID) (open []int32) {
	part := r.part[r.net.targets[lid].at]
	for s, port := range r.sheet.column(lid) {
		if port == NoRoute && r.part[s] == part {
			open = append(open, int32(s))
		}
	}
	return open
}
