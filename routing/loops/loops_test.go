package loops_test

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/routing/loops"
)

type cable [2]int32

func graphOf(switches int, cables []cable) (g *routing.Graph, ends []loops.Hop) {
	g = new(routing.Graph)
	for i := range switches {
		g.Switches = append(g.Switches, routing.Switch{GUID: routing.GUID(i + 1), Trunks: make([]routing.Trunk, 1)})
	}
	add := func(sw int32) loops.Hop {
		g.Switches[sw].Trunks = append(g.Switches[sw].Trunks, routing.Trunk{})
		return loops.Hop{Switch: sw, Port: uint8(len(g.Switches[sw].Trunks) - 1)}
	}
	for _, c := range cables {
		a, b := add(c[0]), add(c[1])
		g.Switches[a.Switch].Trunks[a.Port] = routing.Trunk{Peer: b.Switch, PeerPort: b.Port}
		g.Switches[b.Switch].Trunks[b.Port] = routing.Trunk{Peer: a.Switch, PeerPort: a.Port}
		ends = append(ends, a)
	}
	return g, ends
}

func shape(t testing.TB, spec string) *routing.Graph {
	topology, err := sim.Shape(spec)
	if err != nil {
		t.Fatal(err)
	}
	index := map[routing.GUID]int32{}
	for n := range topology.Switches() {
		index[n.GUID] = int32(len(index))
	}
	var cables []cable
	for a, b := range topology.Cables() {
		x, isSwitch := index[a.Node]
		if y, too := index[b.Node]; isSwitch && too {
			cables = append(cables, cable{x, y})
		}
	}
	g, _ := graphOf(len(index), cables)
	return g
}

// randomCables has parallel cables, looped ones, bridges and islands.
func randomCables(seed uint64) (switches int, cables []cable) {
	r := rand.New(rand.NewPCG(seed, 0))
	switches = 1 + r.IntN(7)
	for range r.IntN(12) {
		cables = append(cables, cable{r.Int32N(int32(switches)), r.Int32N(int32(switches))})
	}
	return switches, cables
}

// bruteForce tries every subset: a cycle is connected, and meets each switch twice or never.
func bruteForce(cables []cable, length int) (total int, through []int) {
	through = make([]int, len(cables))
	for set := uint(1); set < 1<<len(cables); set++ {
		var degree [8]int
		reached := 1 << cables[bits.TrailingZeros(set)][0]
		var chosen []int
		for i, c := range cables {
			if set>>i&1 != 0 {
				chosen = append(chosen, i)
				degree[c[0]]++
				degree[c[1]]++
			}
		}
		for range chosen {
			for _, i := range chosen {
				if both := 1<<cables[i][0] | 1<<cables[i][1]; reached&both != 0 {
					reached |= both
				}
			}
		}
		if len(chosen) <= length && bits.OnesCount(uint(reached)) == len(chosen) && !slices.ContainsFunc(degree[:], func(d int) bool { return d != 0 && d != 2 }) {
			total++
			for _, i := range chosen {
				through[i]++
			}
		}
	}
	return total, through
}

// find checks that the loops are distinct and that hardware could forward them.
func find(t testing.TB, g *routing.Graph, o loops.Options) (plan *loops.Plan, uses map[loops.Hop]int) {
	t.Helper()
	plan, err := loops.Find(g, o)
	if err != nil {
		t.Fatal(err)
	}
	uses = map[loops.Hop]int{}
	known := map[string]bool{}
	for _, loop := range plan.Loops {
		sorted := slices.SortedFunc(slices.Values(loop), func(a, b loops.Hop) int { return int(a.Switch - b.Switch) })
		for i, h := range loop {
			arrival, next := h.Reverse(g), loop[(i+1)%len(loop)]
			if arrival.Switch != next.Switch || arrival == next || i > 0 && sorted[i].Switch == sorted[i-1].Switch {
				t.Fatalf("%v is no loop", loop)
			}
			uses[h]++
		}
		if known[fmt.Sprint(sorted)] || o.Length != 0 && len(loop) > o.Length {
			t.Fatalf("%v is repeated or too long", loop)
		}
		known[fmt.Sprint(sorted)] = true
	}
	return plan, uses
}

func TestAgainstBruteForce(t *testing.T) {
	for seed := range uint64(300) {
		switches, cables := randomCables(seed)
		g, ends := graphOf(switches, cables)
		length := 2 + int(seed%5)
		total, through := bruteForce(cables, length)
		_, ever := bruteForce(cables, switches)
		all, allUses := find(t, g, loops.Options{Exhaustive: true, Length: length})
		fast, fastUses := find(t, g, loops.Options{Length: length, Redundancy: 3})
		_, autoUses := find(t, g, loops.Options{Redundancy: 1})
		_, autoAllUses := find(t, g, loops.Options{Exhaustive: true})
		if len(all.Loops) != 2*total {
			t.Fatalf("seed %d: %d loops, want twice %d", seed, len(all.Loops), total)
		}
		for i, end := range ends {
			for _, h := range []loops.Hop{end, end.Reverse(g)} {
				shortest, isGap := fast.Gaps[h]
				switch {
				case allUses[h] != through[i], fastUses[h] < min(3, through[i]):
					t.Fatalf("seed %d: %v is in %d and %d loops of %d", seed, h, allUses[h], fastUses[h], through[i])
				case isGap != (through[i] == 0), isGap && (shortest == 0) != (ever[i] == 0):
					t.Fatalf("seed %d: %v has the gap %d, %v", seed, h, shortest, isGap)
				case (autoUses[h] > 0) != (ever[i] > 0), (autoAllUses[h] > 0) != (ever[i] > 0):
					t.Fatalf("seed %d: the default length leaves out %v", seed, h)
				}
			}
		}
	}
}

func TestFastModeSpreadsItsLoops(t *testing.T) {
	for spec, length := range map[string]int{"fattree:8": 4, "torus:5,5,5,1": 4, "torus:40,1,1,1": 40, "dragonfly:4,2,1": 0, "random:200,2,1": 0} {
		plan, uses := find(t, shape(t, spec), loops.Options{Redundancy: 4})
		most := 0
		for _, n := range uses {
			most = max(most, n)
		}
		if len(plan.Gaps) > 0 || length != 0 && plan.Length != length || most > 16 {
			t.Errorf("%s: %d gaps, length %d, %d loops on one cable", spec, len(plan.Gaps), plan.Length, most)
		}
	}
}

func TestExhaustiveModeHasALimit(t *testing.T) {
	if _, err := loops.Find(shape(t, "fattree:8"), loops.Options{Exhaustive: true, Length: 20}); !errors.Is(err, loops.ErrTooMany) {
		t.Errorf("got %v", err)
	}
}

func TestEachLIDReachesItsLoopAndStays(t *testing.T) {
	const first, lids, perHop = 128, 50, 2
	g := shape(t, "torus:4,3,2,1")
	avoid := map[loops.Hop]bool{{Switch: 0, Port: 1}: true}
	plan, _ := find(t, g, loops.Options{Redundancy: 4, Avoid: avoid})
	feeder, placed := loops.NewFeeder(g, 0, avoid), 0
	for _, round := range loops.Rounds(plan.Loops, lids, perHop) {
		tables, load := feeder.Tables(round, first), map[loops.Hop]int{}
		for i, loop := range round {
			var walk []loops.Hop
			for at := (loops.Hop{}); len(walk) < 30; {
				h := loops.Hop{Switch: at.Switch, Port: tables[g.Switches[at.Switch].GUID].Port(routing.LID(first + i))}
				if h == at || avoid[h] {
					t.Fatalf("the way to %v takes %v", loop, h)
				}
				walk, at = append(walk, h), h.Reverse(g)
			}
			for _, h := range loop {
				load[h]++
				if load[h] > perHop || i >= lids || !slices.Contains(walk[30-len(loop):], h) {
					t.Fatalf("loop %d, %v, is walked as %v with %d on a hop", i, loop, walk, load[h])
				}
			}
			placed++
		}
	}
	if placed != len(plan.Loops) {
		t.Errorf("the rounds have %d loops of %d", placed, len(plan.Loops))
	}
}

func BenchmarkFastFatTree36(b *testing.B) {
	g, o := shape(b, "fattree:36"), loops.Options{Redundancy: 4}
	plan, uses := find(b, g, o)
	most := 0
	for h, n := range uses {
		most = max(most, n)
		if n < o.Redundancy || len(plan.Gaps) > 0 {
			b.Fatalf("%v is in %d loops, and there are %d gaps", h, n, len(plan.Gaps))
		}
	}
	for b.Loop() {
		if _, err := loops.Find(g, o); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(plan.Loops)), "loops")
	b.ReportMetric(float64(len(uses)/2), "cables")
	b.ReportMetric(float64(most), "most/cable")
}
