package routing

import "slices"

// A wound is the set of switches whose route to one LID is broken.
type wound struct {
	lid  LID
	open []int32
}

// repair carries old's tables over to a network that has gained no cable. It
// reads and moves only the routes that the change broke, and returns nil if their
// replacements do not fit among the rest.
func repair(old *Result, d *change) *router {
	n := d.new
	before := newRouter(d.old, old.tables, traffic{senders: slices.Clone(old.senders), load: slices.Clone(old.load)})
	before.enlist(d)
	wounds := before.withdraw(d)
	r := newRouter(n, carryOver(old.tables, d.switchTo, len(n.nodes)), traffic{
		senders: carryOver(before.senders, d.switchTo, len(n.nodes)),
		load:    carryOver(before.load, d.trunkTo, len(n.channels)),
	})
	var turns *turnGraph
	if old.Engine.avoidsLoops() {
		turns = &turnGraph{turnSet: d.turns(&old.turns.turnSet), rank: carryOver(old.turns.rank, d.trunkTo, len(n.channels))}
	}
	if r.govern(old.Engine, turns, d.backbone(old.backbone)); turns != nil && old.MulticastSound && !r.fitted {
		return nil
	}
	arrivals := r.welcome(old, d)
	for i, w := range wounds {
		for _, s := range w.open {
			r.sheet.set(s, w.lid, NoRoute)
		}
		part := r.part[n.targets[w.lid].at]
		wounds[i].open = slices.DeleteFunc(w.open, func(s int32) bool { return r.part[s] != part })
	}
	r.rescale()
	for _, w := range wounds {
		if !r.mend(w.lid, w.open) {
			return nil
		}
	}
	if !r.fill(arrivals) {
		return nil
	}
	return r
}

// enlist counts the routes from switches whose hosts have more than doubled.
// Smaller changes leave the model of load near enough, and are not worth a pass
// over every LID. r is a router on the old network.
func (r *router) enlist(d *change) {
	var grown []int32
	now := newTraffic(d.new).senders
	for was, s := range d.switchTo {
		if s != none && now[s] > 2*r.senders[was] {
			grown = append(grown, int32(was))
		}
	}
	if len(grown) == 0 {
		return
	}
	busy, _ := r.net.lidsByWeight()
	for _, lid := range busy {
		r.aim(lid)
		for _, s := range grown {
			r.carry(s, now[d.switchTo[s]]-r.senders[s])
		}
	}
	for _, s := range grown {
		r.senders[s] = now[d.switchTo[s]]
	}
}

// withdraw takes off the load of every route that d breaks or slows, and lists
// those that must be replaced. r is a router on the old network.
func (r *router) withdraw(d *change) (wounds []wound) {
	n := r.net
	broken := make([][]int32, len(n.targets)) // by LID: the switches whose exit is hit
	for _, c := range slices.Concat(d.lost, d.slowed) {
		s := n.channels[c].from
		for lid := range r.sheet.base[s].through(n.port(c)) {
			broken[lid] = append(broken[lid], s)
		}
	}
	for _, lid := range n.lids() {
		switch {
		case !d.stays(lid):
			r.survey(lid)
			r.weigh(-1)
		case len(broken[lid]) > 0:
			r.aim(lid)
			w := wound{lid: lid}
			for _, s := range r.upstream(broken[lid]) {
				if r.to.busy {
					r.carry(s, -r.senders[s])
				}
				if d.switchTo[s] != none {
					w.open = append(w.open, d.switchTo[s])
				}
			}
			if len(w.open) > 0 {
				wounds = append(wounds, w)
			}
		}
	}
	return wounds
}

// upstream appends to switches all those whose route passes through one of them.
func (r *router) upstream(switches []int32) []int32 {
	n, listed := r.net, r.trace.state
	clear(listed)
	for _, s := range switches {
		listed[s] = lost
	}
	for i := 0; i < len(switches); i++ {
		for _, c := range n.nodes[switches[i]].trunks {
			if ch := &n.channels[c]; listed[ch.to] != lost && r.exitOf(ch.to) == ch.back {
				listed[ch.to], switches = lost, append(switches, ch.to)
			}
		}
	}
	return switches
}

// welcome blanks the LIDs that have gone or moved, and lists those that are new.
// A port that has only changed its LID is given the routes that it had, and a new
// host on an even tree those of its slot.
func (r *router) welcome(old *Result, d *change) (arrivals []LID) {
	n := r.net
	for _, lid := range d.old.lids() {
		if n.target(lid).at == none {
			r.sheet.vacate(lid)
		}
	}
	busy, light := n.lidsByWeight()
	if arrivals = slices.DeleteFunc(slices.Concat(busy, light), d.stays); len(arrivals) == 0 {
		return nil
	}
	former, strangers := d.formerLIDs(), make([]bool, len(n.ends))
	for _, lid := range arrivals {
		col, to := r.sheet.fresh(lid), n.targets[lid]
		if was, known := former[n.seat(lid)]; known {
			for s, t := range r.sheet.base {
				col[s] = t.Port(was)
			}
		} else if to.busy {
			strangers[to.end] = true
		}
	}
	if old.Engine == FatTree && slices.Contains(strangers, true) {
		t, _ := findTree(n, old.roots)
		if p := newPattern(t, r.slowness); p.whole() {
			for slot, end := range p.slots {
				if end != none && strangers[end] {
					p.proposeOne(r.sheet, slot, r.load)
				}
			}
		}
	}
	return arrivals
}

// A seat names a LID by where it is delivered, and not by its number.
type seat struct {
	Link
	offset LID // from the port's first LID
}

func (n *network) seat(lid LID) seat {
	to := n.targets[lid]
	s := seat{Link: Link{n.nodes[to.at].guid, to.port}}
	if to.end != none {
		s.offset = lid - n.ends[to.end].LID
	}
	return s
}

func (d *change) formerLIDs() map[seat]LID {
	former := map[seat]LID{}
	for _, lid := range d.old.lids() {
		if !d.stays(lid) {
			former[d.old.seat(lid)] = lid
		}
	}
	return former
}
