package routing

import (
	"slices"
	"strings"
	"testing"
)

func TestAutoIsNeverFarBehindAndKeepsItsChoice(t *testing.T) {
	t.Parallel()
	winners := map[Engine]int{}
	for seed := range *seeds {
		f := anyFabric(seed).number(0)
		r := f.routeSoundly(t, Options{})
		if !strings.Contains(r.Reason, "when chosen") {
			continue
		}
		winners[r.Engine]++
		for _, engine := range []Engine{FatTree, General, UpDown} {
			if got, other := f.measure(r), f.measure(f.routeSoundly(t, Options{Engine: engine})); got.RandomBandwidth < 0.99*other.RandomBandwidth {
				t.Errorf("seed %d: %s has bandwidth %.3f, and %s %.3f", seed, r.Engine, got.RandomBandwidth, engine, other.RandomBandwidth)
			}
		}
		if again := f.routeSoundly(t, Options{Found: reread(r.Tables)}); again.Engine != r.Engine || moved(r.Tables, again.Tables) > 0 {
			t.Errorf("seed %d: a restart went from %s to %s, and moved %d entries", seed, r.Engine, again.Engine, moved(r.Tables, again.Tables))
		}
		cut := f.withAnyCut()
		repaired := cut.routeSoundly(t, Options{Previous: r})
		if again := cut.routeSoundly(t, Options{Found: reread(repaired.Tables)}); repaired.Engine != r.Engine || moved(repaired.Tables, again.Tables) > 0 {
			t.Errorf("seed %d: a cut went from %s to %s, and a restart then moved %d entries", seed, r.Engine, repaired.Engine, moved(repaired.Tables, again.Tables))
		}
	}
	if winners[FatTree] == 0 || winners[General] == 0 {
		t.Errorf("the contests were won by %v: both engines should win some", winners)
	}
}

func TestEveryLIDOfAPortIsBalanced(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]*fabric{
		"a damaged tree": leafSpine(1, 8, 4, 8, 2).withCut(outlet{0, 9}, outlet{3, 12}, outlet{3, 13}),
		"directors":      chassisSite(1, 2, 12, true).fabric,
		"a torus":        grid(1, 4, 4, true),
	} {
		r := f.number(2).routeSoundly(t, Options{})
		f.agree(t, r.Tables, r.Verdict)
		first := f.loadAt(r.Tables, 0)
		for offset := LID(1); offset < 4; offset++ {
			if load := f.loadAt(r.Tables, offset); 10*load > 11*first {
				t.Errorf("%s: load %d at offset %d, and %d at the first LIDs", name, load, offset, first)
			}
		}
	}
}

func TestAReplacedSpineGetsItsShare(t *testing.T) {
	t.Parallel()
	whole := leafSpine(1, 8, 4, 8, 1)
	var roots []GUID
	for _, spine := range whole.Switches[8:] {
		roots = append(roots, spine.GUID)
	}
	for name, f := range map[string]*fabric{"whole": whole, "damaged": whole.withCut(outlet{1, 9})} {
		for _, o := range []Options{{}, {Roots: roots}, {Engine: UpDown, Roots: roots}} {
			o.Previous = f.routeSoundly(t, o)
			o.Previous = f.withoutSwitch(11).routeSoundly(t, o)
			replaced := f.clone()
			replaced.Switches[11].GUID = 0x5ea2e
			r := replaced.routeSoundly(t, o)
			if got, fair := replaced.routesOn(t, r, outlet{0, 12}), 56/4; 10*got < 7*fair {
				t.Errorf("%s, %s, %d roots: it takes %d of a leaf's destinations, and %d is fair", name, r.Engine, len(o.Roots), got, fair)
			}
			if strings.Contains(r.Reason, "0x000000000005ea2e") != (o.Roots != nil) {
				t.Errorf("%s, %d roots: the reason is %q", name, len(o.Roots), r.Reason)
			}
		}
	}
}

func TestShortestPathsAreSoundWhereHostRoutesAre(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]*fabric{"two by two": leafSpine(1, 2, 2, 2, 1), "wider": leafSpine(2, 6, 4, 3, 2), "three levels": fatTree(1, 6)} {
		for _, engine := range []Engine{MinHop, DOR} {
			r := f.route(t, Options{Engine: engine})
			f.agree(t, r.Tables, r.Verdict)
			f.checkShortest(t, r.Tables)
			if !r.Verdict.Sound() {
				t.Errorf("%s, %s: %v", name, engine, r.Verdict.Err())
			}
		}
	}
}

func TestFileEngineFillsInRoutesThatTurnUpwards(t *testing.T) {
	f := fatTree(1, 6)
	given, missing := f.routeSoundly(t, Options{}).Tables, 0
	complete := reread(given)
	descends := func(o outlet) bool { return f.trunk(o).Peer/18 < o.s/18 }
	for lid, goal := range f.destinations() {
		for s, sw := range f.Switches {
			path, _ := f.walk(complete, int32(s), lid, goal)
			if turn := slices.IndexFunc(path, descends); turn >= 0 && slices.ContainsFunc(path[turn:], func(o outlet) bool { return !descends(o) }) {
				given, missing = with(given, sw.GUID, lid, NoRoute), missing+1
			}
		}
	}
	r := f.routeSoundly(t, Options{Engine: File, File: given})
	f.agree(t, r.Tables, r.Verdict)
	if missing == 0 || r.Filled != missing || moved(given, r.Tables) > 0 || !strings.Contains(r.Reason, "filled in") {
		t.Errorf("%d of %d entries were filled, and %d moved, because %s", r.Filled, missing, moved(given, r.Tables), r.Reason)
	}
}
