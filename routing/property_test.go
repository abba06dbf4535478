package routing

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

var seeds = flag.Int("seeds", 36, "the number of random fabrics in each property test")

func forEachFabric(t *testing.T, test func(t *testing.T, f *fabric)) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, anyFabric(seed)) })
	}
}

func TestEnginesAreSoundAndDeterministic(t *testing.T) {
	forEachFabric(t, func(t *testing.T, f *fabric) {
		roots := []GUID{f.Switches[f.anySwitch()].GUID, f.Switches[f.anySwitch()].GUID}
		for _, o := range []Options{
			{}, {Engine: UpDown}, {Engine: UpDown, Roots: roots}, {Engine: FatTree, Roots: roots}, {Engine: MinHop}, {Engine: DOR},
		} {
			r := f.route(t, o)
			f.agree(t, r.Tables, r.Verdict)
			if shortest := o.Engine == MinHop || o.Engine == DOR; !r.Verdict.Delivers() || !shortest && (!r.Verdict.Sound() || !r.MulticastSound) {
				t.Fatalf("%+v: %v, multicast sound: %v", o, r.Verdict.Err(), r.MulticastSound)
			}
			if len(r.Verdict.CreditLoop) > 0 && !r.Verdict.HostCreditLoop {
				t.Fatalf("%+v: routes to or from switches make a credit loop", o)
			}
			if !sameTables(r.Tables, f.shuffled().route(t, o).Tables) {
				t.Fatalf("%+v: the order of the graph changed the tables", o)
			}
		}
	})
}

func TestVerifierAgreesOnBrokenTables(t *testing.T) {
	forEachFabric(t, func(t *testing.T, f *fabric) {
		for _, engine := range []Engine{UpDown, MinHop} {
			tables := f.route(t, Options{Engine: engine}).Tables
			for _, entries := range []int{1, 5, 200} {
				tables = f.spoiled(tables, entries)
				f.agree(t, tables, Verify(&f.Graph, tables))
			}
			delete(tables, f.Switches[0].GUID)
			f.agree(t, tables, Verify(&f.Graph, tables))
		}
	})
}

// The incremental verifier must catch a repair that has gone wrong.
func TestReverifyPassesOnlySoundTables(t *testing.T) {
	passed, refused := 0, 0
	for seed := range *seeds {
		whole := anyFabric(seed)
		f, old := whole.withAnyCut(), whole.routeSoundly(t, Options{})
		r := f.routeSoundly(t, Options{Previous: old})
		candidates := []Tables{old.Tables, r.Tables, f.route(t, Options{Engine: MinHop}).Tables}
		for range 20 {
			candidates = append(candidates, f.spoiled(r.Tables, 1))
		}
		for _, tables := range candidates {
			was, now := old.solution, r.solution.State
			_, sound := verify.Changes(was.Evidence(), graph.Compare(was.State.Net, now.Net), tables.bySwitch(now.Net), now.Turns)
			if !sound {
				refused++
				continue
			}
			passed++
			if !Verify(&f.Graph, tables).Sound() {
				t.Fatalf("seed %d: passed, but %v", seed, Verify(&f.Graph, tables).Err())
			}
		}
	}
	if passed < *seeds || refused < *seeds {
		t.Errorf("%d passed and %d were refused: both should be common", passed, refused)
	}
}

func TestTakeoverOfAnythingEndsSound(t *testing.T) {
	forEachFabric(t, func(t *testing.T, f *fabric) {
		shortest := f.route(t, Options{Engine: MinHop}).Tables
		for _, found := range []Tables{shortest, f.spoiled(shortest, 10), f.spoiled(shortest, 1000)} {
			r := f.routeSoundly(t, Options{Found: found})
			f.agree(t, r.Tables, r.Verdict)
			f.migrate(t, found, r.Tables)
			f.checkShape(t, r)
		}
	})
}

// checkShape fails unless every table ends at the highest LID, and has no entry
// for a LID that nobody holds.
func (f *fabric) checkShape(t *testing.T, r *Result) {
	t.Helper()
	inUse := f.destinations()
	top := slices.Max(slices.Collect(maps.Keys(inUse)))
	if len(r.Tables) != len(f.Switches) {
		t.Fatalf("%d tables for %d switches", len(r.Tables), len(f.Switches))
	}
	for _, table := range r.Tables {
		for lid := range table.Entries() {
			if _, used := inUse[lid]; !used || table.Top() != top {
				t.Fatalf("a table has LID %d (in use: %v) and top %d, want top %d", lid, used, table.Top(), top)
			}
		}
	}
}

// happen returns the next state of a fabric, given all its earlier ones.
func happen(history []*fabric) *fabric {
	f := history[len(history)-1]
	switch links := f.links(); f.random.IntN(10) {
	case 0, 1:
		return history[f.random.IntN(len(history))]
	case 2:
		if len(f.Switches) > 1 {
			return f.withoutSwitch(f.anySwitch())
		}
	case 3:
		return f.withoutHosts(func(EndPort) bool { return f.random.IntN(4) == 0 })
	case 4:
		return f.shuffled().number(uint8(f.random.IntN(2)))
	case 5:
		f = f.clone()
		f.cable(f.anySwitch(), f.anySwitch())
	case 6:
		f = f.clone()
		if len(links) > 0 {
			f.setRate(links[f.random.IntN(len(links))], float32(f.random.IntN(3)*50))
		}
	case 7:
		if len(links) > 0 {
			return f.withCut(links[f.random.IntN(len(links))]) // which may split it
		}
	default:
		return f.withAnyCut()
	}
	return f
}

func TestRepairsStaySound(t *testing.T) {
	forEachFabric(t, func(t *testing.T, f *fabric) {
		engine := []Engine{Auto, Auto, Auto, UpDown, MinHop, DOR}[f.random.IntN(6)]
		history, r := []*fabric{f}, f.route(t, Options{Engine: engine})
		for range 10 {
			f = happen(history)
			next := f.route(t, Options{Engine: engine, Previous: r})
			f.agree(t, next.Tables, next.Verdict)
			f.checkShape(t, next)
			if !sameTables(next.Tables, f.shuffled().route(t, Options{Engine: engine, Previous: r}).Tables) {
				t.Fatal("a second repair of the same result gave other tables")
			}
			if next.Verdict.Delivers() != f.connected() {
				t.Fatalf("connected: %v, but %v", f.connected(), next.Verdict.Err())
			}
			gaveWay := strings.Contains(next.Reason, "between hosts were moved")
			if (engine == MinHop || engine == DOR) && !gaveWay {
				f.checkShortest(t, next.Tables)
				if len(next.Verdict.CreditLoop) > 0 && !next.Verdict.HostCreditLoop {
					t.Fatal("routes to or from switches make a credit loop")
				}
			} else if len(next.Verdict.CreditLoop) > 0 || !next.MulticastSound {
				t.Fatalf("%v, multicast sound: %v", next.Verdict.Err(), next.MulticastSound)
			}
			f.migrate(t, r.Tables, next.Tables)
			f.checkMulticast(t, next)
			// DOR's repair keeps a route whose neighbour has lost its lowest cable, and its takeover does not.
			kept := engine != DOR && !gaveWay && !next.Verdict.HostCreditLoop
			if again := f.route(t, Options{Engine: engine, Found: next.Tables}); kept && !sameTables(next.Tables, again.Tables) {
				t.Fatalf("%s: a restart moved %d entries", next.Engine, moved(next.Tables, again.Tables))
			}
			history, r = append(history, f), next
		}
	})
}

func (f *fabric) checkShortest(t *testing.T, tables Tables) {
	t.Helper()
	for lid, goal := range f.destinations() {
		for s, hops := range f.distancesFrom(goal.s) {
			betweenHosts := goal.port != 0 && slices.ContainsFunc(f.EndPorts, func(e EndPort) bool { return e.Switch == s })
			if path, arrives := f.walk(tables, s, lid, goal); !arrives || betweenHosts && len(path) != hops {
				t.Fatalf("LID %d is %d hops from switch %d, but its route is %v", lid, hops, s, path)
			}
		}
	}
}
