package routing

import "slices"

// fill admits the routes to lids, and then grows those that are missing. It
// fails only if the backbone is not fitted.
func (r *router) fill(lids []LID) bool {
	var incomplete []LID
	for _, lid := range lids {
		if !r.admit(lid, true) {
			incomplete = append(incomplete, lid)
		}
	}
	return r.mendAll(incomplete)
}

// mendAll grows the missing routes to lids, which have been admitted.
func (r *router) mendAll(lids []LID) bool {
	done := 0
	for lid := range strided(lids, r.stride) {
		if done++; done&(done-1) == 0 || done%256 == 0 { // often while the load grows fast
			r.rescale()
		}
		if !r.mend(lid, r.unrouted(lid)) {
			return false
		}
	}
	return true
}

// mend routes lid from the switches in open, and spreads the new routes: as they
// were grown, each was priced without the others.
func (r *router) mend(lid LID, open []int32) bool {
	r.aim(lid)
	if !r.complete(open) {
		return false
	}
	if r.to.busy && len(open) > 1 && r.effort < balanceEffort {
		for _, s := range r.frontier.joined {
			r.reconsider(s, false, nil)
		}
	}
	return true
}

// fillLight is fill for LIDs that carry no load, and have columns. Those that
// depend on no other are tried side by side first.
func (r *router) fillLight(lids []LID) {
	done := make([]bool, len(r.net.targets))
	if !r.daring {
		r.delegate(len(lids), func(helper *router, from, to int) {
			for _, lid := range lids[from:to] {
				if helper.aim(lid); len(helper.siblings) == 0 {
					done[lid] = helper.admit(lid, false) || helper.grow(helper.unrouted(lid))
				}
			}
		})
	}
	r.fill(slices.DeleteFunc(lids, func(lid LID) bool { return done[lid] }))
}

// borrowForSwitches gives each switch's LID the routes of one of its end ports,
// if it has any, and lists the switches' LIDs.
func (r *router) borrowForSwitches() (lids []LID) {
	for _, s := range r.net.nodes {
		if lids = append(lids, s.lid); len(s.ends) > 0 {
			copy(r.sheet.column(s.lid), r.sheet.column(s.ends[int(s.lid)%len(s.ends)].LID))
		}
	}
	return lids
}

// lidsByWeight splits the LIDs in use into those whose load counts, and the rest.
func (n *network) lidsByWeight() (busy, light []LID) {
	for _, lid := range n.lids() {
		if n.targets[lid].busy {
			busy = append(busy, lid)
		} else {
			light = append(light, lid)
		}
	}
	return busy, light
}
