package transition

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// While a stage is written, each of its entries may be old or new, whatever its
// neighbours are. This file finds the entries for which that is safe.

// exit returns the ISL to another switch by which s forwards lid, or None.
func (m *migration) exit(tables []*lft.Table, s int32, lid graph.LID) int32 {
	if c := m.net.ISL(s, tables[s].Port(lid)); c != graph.None && m.net.Channels[c].To != s {
		return c
	}
	return graph.None
}

func (m *migration) differs(s int32, lid graph.LID) bool {
	return m.now[s].Port(lid) != m.want[s].Port(lid)
}

// clashing adds the turns that e's entries take now to turns, and lists the
// entries whose turns do not fit.
func (m *migration) clashing(e entries, turns *cdg.Graph) (clash []int32) {
	for _, s := range m.around(e) {
		in := m.exit(m.now, s, e.lid)
		if in == graph.None {
			continue
		}
		far := m.net.Channels[in].To
		culprit := far
		if m.differs(s, e.lid) {
			culprit = s
		} else if !m.differs(far, e.lid) {
			continue
		}
		out := m.exit(m.now, far, e.lid)
		fits := out == graph.None || turns.Take(in, out, true)
		if !fits {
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
		if len(m.near) == len(n.Switches) {
			break
		}
		if m.exit(m.now, s, e.lid) != graph.None {
			list(s)
			for _, c := range n.Switches[s].ISLs {
				list(n.Channels[c].To)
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
func (m *migration) ready(e entries, turns *cdg.Graph) []int32 {
	n, waits := m.net, m.marks
	clear(m.fate)
	for _, s := range e.switches {
		waits[s] = m.anyEmpty && m.now[s].Top() > 0 || !m.mayLead(s, e.lid, turns)
	}
	for _, s := range e.switches { // from an old entry into a new one
		if in := m.exit(m.now, s, e.lid); in != graph.None && turns != nil {
			if far := n.Channels[in].To; !waits[far] && m.differs(far, e.lid) {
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
func (m *migration) mayLead(s int32, lid graph.LID, turns *cdg.Graph) bool {
	in := m.exit(m.want, s, lid)
	if in == graph.None {
		return true
	}
	far := m.net.Channels[in].To
	if turns == nil {
		return m.settled(far, lid)
	}
	if m.works(s, lid) && !m.works(far, lid) {
		return false
	}
	return m.mayTurn(turns, in, m.exit(m.now, far, lid))
}

func (m *migration) mayTurn(turns *cdg.Graph, in, out int32) bool {
	// A turn straight back is half of a forwarding loop, and not worth a search.
	return out == graph.None || m.net.Channels[out].To != m.net.Channels[in].From && turns.Take(in, out, true)
}

// works reports whether s's route to lid arrives now. m.fate remembers.
func (m *migration) works(s int32, lid graph.LID) bool {
	if m.fate[s] == lft.Unseen {
		m.fate[s] = lft.Lost
		to, c := m.net.Target(lid), m.exit(m.now, s, lid)
		if s == to.Switch && m.now[s].Port(lid) == to.Port || c != graph.None && m.works(m.net.Channels[c].To, lid) {
			m.fate[s] = lft.Delivers
		}
	}
	return m.fate[s] == lft.Delivers
}

// settled reports whether the whole route from s to lid is already as wanted.
func (m *migration) settled(s int32, lid graph.LID) bool {
	for range m.net.Switches {
		c := m.exit(m.want, s, lid)
		if m.differs(s, lid) || c == graph.None {
			return !m.differs(s, lid)
		}
		s = m.net.Channels[c].To
	}
	return true
}
