package routing

import (
	"cmp"
	"slices"
)

const (
	// maxOrderedStages is how long Transition tries to keep routes working. It
	// then blanks what is left, so there are at most two stages more.
	maxOrderedStages = 12
	// Steps of search for each stage. To wait a stage costs little, and to blank
	// an entry costs traffic.
	patienceToHurry, patienceToKeep = 200_000, searchPatience
)

// Transition gives the stages in which to write desired over current. Write each
// stage's changed blocks in any order, and wait for every reply before the next.
// A stage holds only the switches that it changes, and a switch's last is its
// desired table. A missing table is empty.
//
// If current has no forwarding loop or credit loop, and desired has none, then
// no mixture on the way has one. Switches that had no table go first. A route
// that works goes on working, unless its turns cannot exist beside the new ones:
// such entries are blanked first.
func Transition(g *Graph, current, desired Tables) []Tables {
	return TransitionBeside(g, current, desired)
}

// TransitionBeside is Transition while the switches also hold multicast trees. If
// the trees make no credit loop with current or with desired, they make none on the way.
func TransitionBeside(g *Graph, current, desired Tables, trees ...MulticastTree) []Tables {
	first, warm := Tables{}, false
	for guid, want := range desired {
		warm = warm || current[guid].Top() > 0
		if !want.Equal(current[guid]) {
			first[guid] = want
		}
	}
	if len(first) == 0 {
		return nil
	}
	if !warm {
		return []Tables{first}
	}
	n, err := newNetwork(g)
	if err != nil {
		return blankFirst(current, first)
	}
	m := newMigration(n, current, desired)
	m.makeRoomFor(trees)
	var stages []Tables
	for round := 0; len(m.pending) > 0; round++ {
		stages = append(stages, m.next(round < maxOrderedStages))
	}
	if len(stages) == 0 {
		return []Tables{first}
	}
	for guid, want := range first { // those with only a new top, or unknown to g
		if s, known := n.index[guid]; !known || m.now[s] != want {
			stages[0][guid] = want
		}
	}
	return stages
}

// blankFirst is safe whatever the cabling.
func blankFirst(current, changed Tables) []Tables {
	blanked := Tables{}
	for guid, want := range changed {
		e := current[guid].Edit()
		for lid := range want.changes(current[guid]) {
			e.Set(lid, NoRoute)
		}
		if t := e.Table(); !t.Equal(current[guid]) {
			blanked[guid] = t
		}
	}
	rest := Tables{}
	for guid, want := range changed {
		if blanked[guid] != nil && blanked[guid].Equal(want) {
			blanked[guid] = want
		} else {
			rest[guid] = want
		}
	}
	return slices.DeleteFunc([]Tables{blanked, rest}, func(stage Tables) bool { return len(stage) == 0 })
}

// A migration is a Transition under way.
type migration struct {
	net       *network
	now, want []*Table
	// wanted holds the turns of want. It is nil if they have a cycle, and then
	// only forwarding loops are avoided.
	wanted  *turnGraph
	pending []entries
	fresh   bool // some switch still has no table

	marks []bool // by switch; false between uses
	near  []int32
	fate  []progress
}

// entries names some of one LID's entries.
type entries struct {
	lid      LID
	switches []int32
}

func newMigration(n *network, current, desired Tables) *migration {
	m := &migration{
		net: n, now: n.bySwitch(current), want: n.bySwitch(desired),
		marks: make([]bool, len(n.nodes)), fate: make([]progress, len(n.nodes)),
	}
	var byLID [][]int32
	for s := range n.nodes {
		if _, given := desired[n.nodes[s].guid]; !given {
			m.want[s] = m.now[s]
		}
		for lid := range m.want[s].changes(m.now[s]) {
			for int(lid) >= len(byLID) {
				byLID = append(byLID, nil)
			}
			byLID[lid] = append(byLID[lid], int32(s))
			m.fresh = m.fresh || m.now[s].Top() == 0
		}
	}
	for lid, switches := range byLID {
		if len(switches) > 0 {
			m.pending = append(m.pending, entries{LID(lid), switches})
		}
	}
	// Where turns clash the later LID gives way, and that should not be a host's.
	m.pending = slices.Concat(
		slices.DeleteFunc(slices.Clone(m.pending), func(e entries) bool { return !n.target(e.lid).busy }),
		slices.DeleteFunc(m.pending, func(e entries) bool { return n.target(e.lid).busy }))
	if m.wanted = provenTurns(n, m.want); m.wanted == nil && len(m.pending) > 0 {
		v := newVerifier(n, m.want)
		v.check(n.lids())
		t, _ := findTree(n, nil)
		m.wanted = newTurnGraph(v.turns, orient(t, t.pivot()).trunks())
	}
	return m
}

// makeRoomFor adds the turns of trees to those that every stage must fit beside.
func (m *migration) makeRoomFor(trees []MulticastTree) {
	if m.wanted == nil || len(trees) == 0 {
		return
	}
	turns := m.wanted.turnSet.clone()
	for _, tree := range trees {
		turns.addMulticast(tree)
	}
	if turns.ascend(m.wanted.rank) {
		m.wanted = &turnGraph{turnSet: turns, rank: m.wanted.rank}
		return
	}
	// A proof keeps turns that no route takes any more, so start from those that are taken.
	v := newVerifier(m.net, m.want)
	v.check(m.net.lids())
	for _, tree := range trees {
		v.turns.addMulticast(tree)
	}
	t, _ := findTree(m.net, nil)
	m.wanted = cmp.Or(newTurnGraph(v.turns, orient(t, t.pivot()).trunks()), m.wanted)
}

// next applies one stage, and returns it.
func (m *migration) next(ordered bool) Tables {
	var turns *turnGraph
	if m.wanted != nil {
		turns = m.wanted.clone()
		turns.patience = patienceToKeep
		if clashing := m.choose(func(e entries) []int32 { return m.clashing(e, turns) }); len(clashing) > 0 {
			return m.apply(clashing, true)
		}
		turns.patience = patienceToHurry
	}
	for ordered {
		if ready := m.choose(func(e entries) []int32 { return m.ready(e, turns) }); len(ready) > 0 {
			m.fresh = false
			return m.apply(ready, false)
		}
		ordered, m.fresh = m.fresh, false
	}
	routed := m.choose(func(e entries) []int32 {
		return slices.DeleteFunc(slices.Clone(e.switches), func(s int32) bool { return m.exit(m.now, s, e.lid) == none })
	})
	if len(routed) > 0 {
		return m.apply(routed, true)
	}
	return m.apply(m.pending, false)
}

func (m *migration) choose(from func(entries) []int32) (chosen []entries) {
	for _, e := range m.pending {
		if switches := from(e); len(switches) > 0 {
			chosen = append(chosen, entries{e.lid, switches})
		}
	}
	return chosen
}

// apply writes the chosen entries, or blanks them, and returns the tables changed.
func (m *migration) apply(chosen []entries, blank bool) Tables {
	editors := make([]*Editor, len(m.now))
	for _, e := range chosen {
		for _, s := range e.switches {
			if editors[s] == nil {
				editors[s] = m.now[s].Edit()
				editors[s].SetTop(max(m.now[s].Top(), m.want[s].Top()))
			}
			if blank {
				editors[s].Set(e.lid, NoRoute)
			} else {
				editors[s].Set(e.lid, m.want[s].Port(e.lid))
			}
		}
	}
	stage := Tables{}
	for s, e := range editors {
		if e == nil {
			continue
		}
		m.now[s] = m.want[s]
		for range e.Table().ChangedBlocks(m.want[s]) {
			m.now[s] = e.Table()
			break
		}
		stage[m.net.nodes[s].guid] = m.now[s]
	}
	m.pending = m.choose(func(e entries) []int32 {
		return slices.DeleteFunc(e.switches, func(s int32) bool { return !m.differs(s, e.lid) })
	})
	return stage
}
