package router

// A switch has one exit for each LID, whoever sends to it. So a search can strand
// a switch: each neighbour has chosen an exit that it may not turn into. This
// file has the ways out, from the mildest to the one that cannot fail.

// unblock finds an offer for one of the switches that are still waiting.
func (f *search) unblock(open []int32) bool {
	if f.rules.turns == nil {
		return false
	}
	// New turns that are all in one place are the least likely to close a cycle.
	return f.offerAny(open, func(c int32) bool { return f.rules.span.Has(f.net, c) && f.rules.claim(c, true) }) ||
		f.offerAny(open, func(c int32) bool { return f.rules.claim(c, true) }) ||
		f.offerAny(open, f.divert)
}

// offerAny offers the first channel from a waiting switch to a routed one that
// makeLegal succeeds with, and reports whether there was one.
func (f *search) offerAny(open []int32, makeLegal func(c int32) bool) bool {
	for _, s := range open {
		if !f.labels[s].waiting {
			continue
		}
		for _, c := range f.net.Switches[s].ISLs {
			legal := f.dest.routed(f.net.Channels[c].To) && !f.rules.barred(c) && makeLegal(c)
			if legal {
				f.offer(c)
				return true
			}
		}
	}
	return false
}

// divert gives the switch at the far end of channel in another exit, that in may
// turn into, if its present one was grown in this search.
func (f *search) divert(in int32) bool {
	s := f.net.Channels[in].To
	if !f.labels[s].grown {
		return false
	}
	for _, c := range f.net.Switches[s].ISLs {
		if !f.dest.routed(f.net.Channels[c].To) || f.rules.barred(c) || f.dest.passes(c, s) {
			continue
		}
		claimed := f.rules.turns.Take(in, c, true) && f.rules.claimAround(c, true)
		if claimed {
			f.dest.setExit(s, c)
			return true
		}
	}
	return false
}

// complete routes the LID in hand from the switches in open, which must be all
// that lack a route. It fails only if the spanning tree does not fit.
func (r *Router) complete(open []int32) bool {
	lid, goal := r.dest.lid, r.dest.to.Switch
	for attempt := 0; ; attempt++ {
		grown := r.search.grow(open)
		if grown || !r.rules.spanFits {
			return grown
		}
		// Routes along the spanning tree are always legal, and are never undone,
		// so this ends.
		stranded := r.unrouted(lid)
		ports, exits := r.dest.Unload(lid), r.rules.span.Towards(r.Net, goal)
		for _, s := range stranded[:min(len(stranded), 1<<min(attempt, 16))] {
			for ; s != goal; s = r.Net.Channels[exits[s]].To {
				ports[s] = r.Net.Port(exits[s])
			}
		}
		r.Admit(lid, false)
		open = r.unrouted(lid)
	}
}
