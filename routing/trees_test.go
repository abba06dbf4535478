package routing

import (
	"maps"
	"slices"
	"testing"
)

// addTrees adds the turns of every packet that a switch on one of the trees could send.
func (f *fabric) addTrees(w waits, trees []MulticastTree) waits {
	for _, tree := range trees {
		onTree := func(o outlet) bool { return tree[f.Switches[o.s].GUID].Has(o.port) }
		links := slices.DeleteFunc(f.links(), func(o outlet) bool { return !onTree(o) })
		for _, in := range links {
			for _, out := range links {
				if far := f.trunk(in); out.s == far.Peer && out.port != far.PeerPort {
					w.add(in, out)
				}
			}
		}
	}
	return w
}

// loops reports whether some mixture of the table sets makes a credit loop with the trees.
func (f *fabric) loops(trees []MulticastTree, sets ...Tables) bool {
	return f.addTrees(f.mixtures(sets...), trees).cyclic()
}

// loopsOnTheWay applies stages, which must end at desired, and reports whether any can loop.
func (f *fabric) loopsOnTheWay(t *testing.T, trees []MulticastTree, current, desired Tables, stages []Tables) (loops bool) {
	t.Helper()
	for _, stage := range stages {
		next := maps.Clone(current)
		maps.Copy(next, stage)
		loops = loops || f.loops(trees, current, next)
		current = next
	}
	for guid, table := range desired {
		if !table.Equal(current[guid]) {
			t.Fatalf("switch %v does not end with its desired table", guid)
		}
	}
	return loops
}

// groups returns r's trees for a group of every switch, and for a random one.
func (f *fabric) groups(r *Result) []MulticastTree {
	var all, some []Member
	for _, sw := range f.Switches {
		all = append(all, Member{LID: sw.LID})
		if f.random.IntN(3) == 0 {
			some = append(some, Member{LID: sw.LID})
		}
	}
	return []MulticastTree{r.MulticastTree(all), r.MulticastTree(some)}
}

// anyTree has up to count random links, and may have a loop.
func (f *fabric) anyTree(count int) MulticastTree {
	tree, links := MulticastTree{}, f.links()
	for _, i := range f.random.Perm(len(links))[:min(count, len(links))] {
		near, far := links[i], f.trunk(links[i])
		for _, o := range []outlet{near, {far.Peer, far.PeerPort}} {
			tree[f.Switches[o.s].GUID] = tree[f.Switches[o.s].GUID].With(o.port)
		}
	}
	return tree
}

// common keeps the ports that both trees have.
func common(a, b MulticastTree) MulticastTree {
	both := MulticastTree{}
	for guid, ports := range a {
		for port := range ports.Ports() {
			if b[guid].Has(port) {
				both[guid] = both[guid].With(port)
			}
		}
	}
	return both
}

// reread returns equal tables that Route has not seen, as if read from the switches.
func reread(tables Tables) Tables {
	copies := Tables{}
	for guid, table := range tables {
		e := new(Table).Edit()
		e.SetTop(table.Top())
		for lid, port := range table.Entries() {
			e.Set(lid, port)
		}
		copies[guid] = e.Table()
	}
	return copies
}

// A besideTally counts the cases that TransitionBeside's promise covers, and those
// of them in which Transition loops: without some, a test has shown nothing.
type besideTally struct{ covered, plainLoops int }

func (b *besideTally) check(t *testing.T, seed int, f *fabric, current, desired Tables, trees ...MulticastTree) {
	t.Helper()
	covered := !f.loops(trees, current) && !f.loops(trees, desired)
	for _, desired := range []Tables{desired, reread(desired)} {
		loops := f.loopsOnTheWay(t, trees, current, desired, TransitionBeside(&f.Graph, current, desired, trees...))
		if loops && covered {
			t.Fatalf("seed %d: a stage makes a credit loop with the trees", seed)
		}
	}
	if covered {
		b.covered++
		if f.loopsOnTheWay(t, trees, current, desired, Transition(&f.Graph, current, desired)) {
			b.plainLoops++
		}
	}
}

func (b *besideTally) require(t *testing.T, covered int) {
	t.Helper()
	t.Logf("%+v", *b)
	if b.covered < covered || b.plainLoops == 0 {
		t.Errorf("%+v: want %d covered, and some in which Transition loops", *b, covered)
	}
}

func TestTransitionBesideTreesWhenATorusGainsALink(t *testing.T) {
	t.Parallel()
	var tally besideTally
	count := max(*seeds, 30)
	for seed := range count {
		f := grid(seed, 4+seed%2, 1, true)
		old := f.routeSoundly(t, Options{Engine: []Engine{Auto, UpDown}[seed%3/2]})
		grown := f.clone()
		grown.cable(f.anySwitch(), f.anySwitch())
		held := f.groups(old)
		for _, next := range []*Result{
			grown.routeSoundly(t, Options{Engine: old.Engine, Previous: old}),
			grown.routeSoundly(t, Options{Previous: old}),
			grown.routeSoundly(t, Options{Engine: UpDown, Roots: []GUID{f.Switches[f.anySwitch()].GUID}}),
		} {
			// The old trees may not fit beside the new tables. What they share with the new trees must.
			shared := common(held[0], grown.groups(next)[0])
			if grown.loops([]MulticastTree{shared}, next.Tables) {
				t.Fatalf("seed %d: a part of the new tree loops with the new tables", seed)
			}
			tally.check(t, seed, grown, old.Tables, next.Tables, held...)
			tally.check(t, seed, grown, old.Tables, next.Tables, shared)
		}
	}
	tally.require(t, 2*count)
}

func TestTransitionBesideAnyTrees(t *testing.T) {
	t.Parallel()
	var tally besideTally
	count := max(*seeds, 36)
	for seed := range count {
		f := anyFabric(seed)
		old := f.routeSoundly(t, Options{})
		changed := happen([]*fabric{f})
		tally.check(t, seed, changed, old.Tables, changed.route(t, Options{Previous: old}).Tables, f.groups(old)...)

		other := f.routeSoundly(t, Options{Engine: UpDown, Roots: []GUID{f.Switches[f.anySwitch()].GUID}})
		tally.check(t, seed, f, old.Tables, other.Tables, common(f.groups(old)[0], f.groups(other)[0]))
		for _, links := range []int{3, 6} {
			tally.check(t, seed, f, old.Tables, other.Tables, f.anyTree(links))
		}
	}
	tally.require(t, count)
}

func TestVerifyTreesAgreesWithTheNaiveVerifier(t *testing.T) {
	t.Parallel()
	verdicts := map[bool]int{}
	for seed := range *seeds {
		f := anyFabric(seed)
		o := Options{Engine: []Engine{Auto, Auto, UpDown, MinHop}[f.random.IntN(4)]}
		history, r := []*fabric{f}, f.route(t, o)
		for range 4 { // repairs leave turns on record that no route takes any more
			earlier := f.groups(r)
			f, o.Previous = happen(history), r
			history, r = append(history, f), f.route(t, o)
			for _, trees := range [][]MulticastTree{earlier, {f.anyTree(3), f.anyTree(3)}, {f.anyTree(12)}, f.groups(r), nil} {
				v, want := r.VerifyTrees(trees...), f.addTrees(f.mixtures(r.Tables), trees)
				if len(v.CreditLoop) > 0 != want.cyclic() || v.Delivers() != f.connected() {
					t.Fatalf("seed %d: got %+v, want a loop: %v, delivery: %v", seed, v, want.cyclic(), f.connected())
				}
				for i, link := range v.CreditLoop {
					if next := v.CreditLoop[(i+1)%len(v.CreditLoop)]; !want[f.outlet(link)][f.outlet(next)] {
						t.Fatalf("seed %d: nothing turns from %v to %v", seed, link, next)
					}
				}
				verdicts[want.cyclic()]++
			}
		}
	}
	if verdicts[true] < *seeds || verdicts[false] < *seeds {
		t.Errorf("%d had a loop and %d had none: both should be common", verdicts[true], verdicts[false])
	}
}

func TestVerifyTreesRefusesAResultThatRouteDidNotMake(t *testing.T) {
	if v := (&Result{Tables: grid(1, 2, 1, false).routeSoundly(t, Options{}).Tables}).VerifyTrees(); v.Sound() {
		t.Error("tables without a graph passed")
	}
}
