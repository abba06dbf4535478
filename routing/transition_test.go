package routing

import (
	"maps"
	"testing"
)

// migrate checks a Transition, and returns the tables after each stage, current first.
func (f *fabric) migrate(t *testing.T, current, desired Tables) []Tables {
	t.Helper()
	safe := !f.mixtures(current).cyclic() && !f.mixtures(desired).cyclic()
	states := []Tables{current}
	for i, stage := range Transition(&f.Graph, current, desired) {
		before, after := states[i], Tables{}
		maps.Copy(after, before)
		for guid, table := range stage {
			after[guid] = table
			if table.Equal(before[guid]) {
				t.Fatalf("stage %d holds a table that it does not change", i)
			}
		}
		if len(stage) == 0 || safe && f.mixtures(before, after).cyclic() {
			t.Fatalf("stage %d, of %d tables, is empty or can loop", i, len(stage))
		}
		states = append(states, after)
	}
	for guid, table := range desired {
		if !table.Equal(states[len(states)-1][guid]) {
			t.Fatalf("switch %v does not end with its desired table", guid)
		}
	}
	return states
}

// interrupted counts the routes between hosts that work before a stage, and might not during it.
func (f *fabric) interrupted(states []Tables) (count int) {
	for i := 1; i < len(states); i++ {
		for lid, goal := range f.destinations() {
			for _, e := range f.EndPorts {
				if s := e.Switch; e.Port == 1 && goal.port != 0 && f.alwaysArrives(s, lid, goal, 0, states[i-1]) && !f.alwaysArrives(s, lid, goal, 0, states[i-1], states[i]) {
					count++
				}
			}
		}
	}
	return count
}

func TestTransitionFromNothingIsOneStage(t *testing.T) {
	f := fatTree(1, 4)
	tables := f.routeSoundly(t, Options{}).Tables
	if stages := Transition(&f.Graph, nil, tables); len(stages) != 1 || !maps.Equal(stages[0], tables) {
		t.Errorf("got %d stages, want the desired tables alone", len(stages))
	}
	if stages := Transition(&f.Graph, tables, tables); len(stages) != 0 {
		t.Errorf("got %d stages for no change", len(stages))
	}
}

func TestTransitionKeepsWorkingRoutesWorking(t *testing.T) {
	whole := fatTree(1, 6)
	before := whole.routeSoundly(t, Options{})
	for s := range int32(18) {
		for _, f := range []*fabric{whole.withCut(outlet{s, 4 + uint8(s%3)}), whole.withoutSwitch(18 + s)} {
			repaired := f.routeSoundly(t, Options{Previous: before})
			mended := whole.routeSoundly(t, Options{Previous: repaired})
			if down, up := f.interrupted(f.migrate(t, before.Tables, repaired.Tables)),
				whole.interrupted(whole.migrate(t, repaired.Tables, mended.Tables)); down+up > 0 {
				t.Errorf("switch %d: the repair interrupts %d routes, and the mend %d", s, down, up)
			}
		}
	}
}

func TestTransitionWritesNewSwitchesFirst(t *testing.T) {
	whole := fatTree(1, 6)
	before := whole.withoutSwitch(20).routeSoundly(t, Options{})
	after := whole.routeSoundly(t, Options{Previous: before})
	whole.migrate(t, before.Tables, after.Tables)
	for guid, table := range Transition(&whole.Graph, before.Tables, after.Tables)[0] {
		for lid, port := range table.Entries() {
			if guid != whole.Switches[20].GUID && port != before.Tables[guid].Port(lid) {
				t.Fatalf("the first stage routes LID %d on an old switch", lid)
			}
		}
	}
}

func TestTransitionBetweenUnrelatedTables(t *testing.T) {
	forEachFabric(t, func(t *testing.T, f *fabric) {
		rooted := func() Tables {
			return f.route(t, Options{Engine: UpDown, Roots: []GUID{f.Switches[f.anySwitch()].GUID}}).Tables
		}
		a, b := rooted(), rooted()
		f.migrate(t, a, b)
		delete(a, f.Switches[0].GUID)
		f.migrate(t, a, b)
		f.migrate(t, b, f.spoiled(b, 3))
	})
}

func TestTransitionToACreditLoopHasNoForwardingLoop(t *testing.T) {
	f := grid(1, 5, 1, true)
	looping := f.route(t, Options{Engine: MinHop})
	if len(looping.Verdict.CreditLoop) == 0 {
		t.Fatal("shortest paths on a torus should make a credit loop")
	}
	if count := f.interrupted(f.migrate(t, f.routeSoundly(t, Options{}).Tables, looping.Tables)); count > 0 {
		t.Errorf("%d routes are interrupted", count)
	}
}

func TestTransitionOnAMalformedGraphBlanksFirst(t *testing.T) {
	f := grid(1, 4, 1, true)
	a, b := f.routeSoundly(t, Options{}).Tables, f.routeSoundly(t, Options{Engine: UpDown}).Tables
	f.Switches[0].LID = 0
	if states := f.migrate(t, a, b); len(states) != 3 || moved(a, states[1]) > 0 {
		t.Errorf("got %d stages, want one that only blanks and one that writes", len(states)-1)
	}
}
