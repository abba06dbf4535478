package routing

import "slices"

// While a stage is written, each of its entries may be old or new, whatever its
// neighbours are. This file finds the entries for which that is safe.

// exit returns the trunk to another switch by which s forwards lid, or none.
func (m *migration) exit(tables []*Table, s int32, lid LID) int32 {
	if c := m.net.trunk(s, tables[s].Port(lid)); c != none && m.net.channels[c].to != s {
		return c
	}
	return none
}

func (m *migration) differs(s int32, lid LID) bool { return m.now[s].Port(lid) != m.want[s].Port(lid) }

// clashing adds the turns that e's entries take now to turns, and lists the
// entries whose turns do not fit.
func (m *migration) clashing(e entries, turns *turnGraph) (clash []int32) {
	for _, s := range m.around(e) {
		in := m.exit(m.now, s, e.lid)
		if in == none {
			continue
		}
		far := m.net.channels[in].to
		culprit := far
		if m.differs(s, e.lid) {
			culprit = s
		} else if !m.differs(far, e.lid) {
			continue
		}
		if out := m.exit(m.now, far, e.lid); out != none && !turns.take(in, out, true) {
			clash = append(clash, culprit)
		}
	}
	return clash
}

// around lists e's switches that forward now, and at least those that forward to them.
func (m *migration) around(e entries) []int32 {
	n := m.net
	m.near = m.near[:0]
	list := func(s int32) {
		if !m.marks[s] {
			m.marks[s], m.near = true, append(m.near, s)
		}
	}
	for _, s := range e.switches {
		if len(m.near) == len(n.nodes) {
			break
		}
		if m.exit(m.now, s, e.lid) != none {
			list(s)
			for _, c := range n.nodes[s].trunks {
				list(n.channels[c].to)
			}
		}
	}
	for _, s := range m.near {
		m.marks[s] = false
	}
	return m.near
}

// ready lists the entries of e that can be written in this stage, and adds the
// turns between them and old entries to turns.
func (m *migration) ready(e entries, turns *turnGraph) []int32 {
	n, waits := m.net, m.marks
	clear(m.fate)
	for _, s := range e.switches {
		waits[s] = m.fresh && m.now[s].Top() > 0 || !m.mayLead(s, e.lid, turns)
	}
	for _, s := range e.switches { // from an old entry into a new one
		if in := m.exit(m.now, s, e.lid); in != none && turns != nil {
			if far := n.channels[in].to; !waits[far] && m.differs(far, e.lid) {
				waits[far] = !m.mayTurn(turns, in, m.exit(m.want, far, e.lid))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(e.switches), func(s int32) bool {
		wait := waits[s]
		waits[s] = false
		return wait
	})
}

// mayLead reports whether s's new entry can lead into what is there now.
func (m *migration) mayLead(s int32, lid LID, turns *turnGraph) bool {
	in := m.exit(m.want, s, lid)
	if in == none {
		return true
	}
	far := m.net.channels[in].to
	if turns == nil {
		return m.settled(far, lid)
	}
	if m.works(s, lid) && !m.works(far, lid) {
		return false
	}
	return m.mayTurn(turns, in, m.exit(m.now, far, lid))
}

func (m *migration) mayTurn(turns *turnGraph, in, out int32) bool {
	// A turn straight back is half of a forwarding loop, and not worth a search.
	return out == none || m.net.channels[out].to != m.net.channels[in].from && turns.take(in, out, true)
}

// works reports whether s's route to lid arrives now. m.fate remembers.
func (m *migration) works(s int32, lid LID) bool {
	if m.fate[s] == unseen {
		m.fate[s] = lost
		to, c := m.net.target(lid), m.exit(m.now, s, lid)
		if s == to.at && m.now[s].Port(lid) == to.port || c != none && m.works(m.net.channels[c].to, lid) {
			m.fate[s] = delivers
		}
	}
	return m.fate[s] == delivers
}

// settled reports whether the whole route from s to lid is already as wanted.
func (m *migration) settled(s int32, lid LID) bool {
	for range m.net.nodes {
		c := m.exit(m.want, s, lid)
		if m.differs(s, lid) || c == none {
			return !m.differs(s, lid)
		}
		s = m.net.channels[c].to
	}
	return true
}
