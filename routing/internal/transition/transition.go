// Package transition orders the writes from one set of LFTs to another.
package transition

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/multicast"
)

const (
	// maxOrderedStages is how long Stages tries to keep routes working. It
	// then blanks what is left, so there are at most two stages more.
	maxOrderedStages = 12
	// Steps of search for each stage. To wait a stage costs little, and to blank
	// an entry costs traffic.
	budgetToHurry, budgetToKeep = 200_000, cdg.DefaultBudget
)

// Stages is routing.TransitionBeside, which states what it promises. It calls
// network only if the stages depend on the topology.
func Stages(network func() (*graph.Network, error), current, desired lft.Tables, trees []multicast.Tree) []lft.Tables {
	changed, anyProgrammed := lft.Tables{}, false
	for guid, want := range desired {
		anyProgrammed = anyProgrammed || current[guid].Top() > 0
		if !want.Equal(current[guid]) {
			changed[guid] = want
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if !anyProgrammed {
		return []lft.Tables{changed}
	}
	n, err := network()
	if err != nil {
		return blankFirst(current, changed)
	}
	m := newMigration(n, current, desired, trees)
	var stages []lft.Tables
	for round := 0; len(m.pending) > 0; round++ {
		stages = append(stages, m.next(round < maxOrderedStages))
	}
	if len(stages) == 0 {
		return []lft.Tables{changed}
	}
	for guid, want := range changed { // those with only a new top, or unknown to g
		if s, known := n.Index[guid]; !known || m.now[s] != want {
			stages[0][guid] = want
		}
	}
	return stages
}

// blankFirst is safe whatever the cabling.
func blankFirst(current, changed lft.Tables) []lft.Tables {
	blanked := lft.Tables{}
	for guid, want := range changed {
		e := current[guid].Edit()
		for lid := range want.Changes(current[guid]) {
			e.Set(lid, lft.NoRoute)
		}
		t := e.Table()
		if !t.Equal(current[guid]) {
			blanked[guid] = t
		}
	}
	rest := lft.Tables{}
	for guid, want := range changed {
		if blanked[guid] != nil && blanked[guid].Equal(want) {
			blanked[guid] = want
		} else {
			rest[guid] = want
		}
	}
	return slices.DeleteFunc([]lft.Tables{blanked, rest}, func(stage lft.Tables) bool { return len(stage) == 0 })
}

// A migration is a transition under way.
type migration struct {
	net       *graph.Network
	now, want []*lft.Table
	// wanted holds the turns of want and of the multicast trees. It is nil if want
	// has a credit loop, and then only forwarding loops are avoided.
	wanted   *cdg.Graph
	pending  []entries
	anyEmpty bool // some switch still has no table

	marks []bool // by switch; false between uses
	near  []int32
	fate  []lft.Fate
}

// entries names some of one LID's entries.
type entries struct {
	lid      graph.LID
	switches []int32
}

func newMigration(n *graph.Network, current, desired lft.Tables, trees []multicast.Tree) *migration {
	m := &migration{
		net: n, now: current.BySwitch(n), want: desired.BySwitch(n),
		marks: make([]bool, len(n.Switches)), fate: make([]lft.Fate, len(n.Switches)),
	}
	var byLID [][]int32
	for s := range n.Switches {
		if _, given := desired[n.Switches[s].GUID]; !given {
			m.want[s] = m.now[s]
		}
		for lid := range m.want[s].Changes(m.now[s]) {
			for int(lid) >= len(byLID) {
				byLID = append(byLID, nil)
			}
			byLID[lid] = append(byLID[lid], int32(s))
			m.anyEmpty = m.anyEmpty || m.now[s].Top() == 0
		}
	}
	for lid, switches := range byLID {
		if len(switches) > 0 {
			m.pending = append(m.pending, entries{graph.LID(lid), switches})
		}
	}
	// Where turns clash the later LID gives way, and that should not be a host's.
	m.pending = slices.Concat(
		slices.DeleteFunc(slices.Clone(m.pending), func(e entries) bool { return !n.Target(e.lid).Busy }),
		slices.DeleteFunc(m.pending, func(e entries) bool { return n.Target(e.lid).Busy }))
	if len(m.pending) > 0 {
		m.wanted = dependencies(n, m.want, trees)
	}
	return m
}

// next applies one stage, and returns it.
func (m *migration) next(ordered bool) lft.Tables {
	var turns *cdg.Graph
	if m.wanted != nil {
		turns = m.wanted.Clone()
		turns.Budget = budgetToKeep
		clashing := m.choose(func(e entries) []int32 { return m.clashing(e, turns) })
		if len(clashing) > 0 {
			return m.apply(clashing, true)
		}
		turns.Budget = budgetToHurry
	}
	for ordered {
		ready := m.choose(func(e entries) []int32 { return m.ready(e, turns) })
		if len(ready) > 0 {
			m.anyEmpty = false
			return m.apply(ready, false)
		}
		ordered, m.anyEmpty = m.anyEmpty, false
	}
	routed := m.choose(func(e entries) []int32 {
		return slices.DeleteFunc(slices.Clone(e.switches), func(s int32) bool { return m.exit(m.now, s, e.lid) == graph.None })
	})
	if len(routed) > 0 {
		return m.apply(routed, true)
	}
	return m.apply(m.pending, false)
}

func (m *migration) choose(from func(entries) []int32) (chosen []entries) {
	for _, e := range m.pending {
		switches := from(e)
		if len(switches) > 0 {
			chosen = append(chosen, entries{e.lid, switches})
		}
	}
	return chosen
}

// apply writes the chosen entries, or blanks them, and returns the tables changed.
func (m *migration) apply(chosen []entries, blank bool) lft.Tables {
	editors := make([]*lft.Editor, len(m.now))
	for _, e := range chosen {
		for _, s := range e.switches {
			if editors[s] == nil {
				editors[s] = m.now[s].Edit()
				editors[s].SetTop(max(m.now[s].Top(), m.want[s].Top()))
			}
			if blank {
				editors[s].Set(e.lid, lft.NoRoute)
			} else {
				editors[s].Set(e.lid, m.want[s].Port(e.lid))
			}
		}
	}
	stage := lft.Tables{}
	for s, e := range editors {
		if e == nil {
			continue
		}
		m.now[s] = m.want[s]
		for range e.Table().ChangedBlocks(m.want[s]) {
			m.now[s] = e.Table()
			break
		}
		stage[m.net.Switches[s].GUID] = m.now[s]
	}
	m.pending = m.choose(func(e entries) []int32 {
		return slices.DeleteFunc(e.switches, func(s int32) bool { return !m.differs(s, e.lid) })
	})
	return stage
}
