package routing

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// rewired plugs each switch's uplinks into its ports in a random order.
func (f *fabric) rewired() *fabric {
	c, links := f.withCut(f.links()...), f.links()
	f.random.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	for _, o := range links {
		if far := f.trunk(o).Peer; far > o.s {
			c.cable(o.s, far)
		}
	}
	return c
}

func (f *fabric) withAdapterOnEverySwitch(class Class) *fabric {
	for s := range f.Switches {
		f.addHost(int32(s), class)
	}
	return f.number(0)
}

func TestWholeTreesHaveNoShiftCongestion(t *testing.T) {
	t.Parallel()
	for seed := range 3 {
		for name, f := range map[string]*fabric{
			"two levels":        leafSpine(seed, 12, 6, 6, 1),
			"parallel cables":   leafSpine(seed, 8, 2, 8, 4),
			"spare uplinks":     leafSpine(seed, 8, 6, 4, 1),
			"spare in three":    pods(seed, 5, 4, 3, 1),
			"three levels":      fatTree(seed, 8),
			"parallel in three": pods(seed, 4, 3, 6, 2),
			"cabled at random":  fatTree(seed, 8).rewired(),
			"directors":         directors(seed, 3, 4),
			"aggregation nodes": fatTree(seed, 6).withAdapterOnEverySwitch(Other),
			"several LIDs":      fatTree(seed, 6).number(2),
		} {
			r := f.routeSoundly(t, Options{})
			if m := f.measure(r); r.Engine != FatTree || m.ShiftCongestion != 1 {
				t.Errorf("%s: engine %s, shift congestion %d", name, r.Engine, m.ShiftCongestion)
			}
		}
	}
}

func TestTaperedTreesShareLinksNoMoreThanTheyMust(t *testing.T) {
	for want, f := range map[int]*fabric{2: leafSpine(1, 8, 4, 8, 1), 3: leafSpine(1, 16, 4, 10, 1)} {
		if got := f.measure(f.routeSoundly(t, Options{})).ShiftCongestion; got != want {
			t.Errorf("shift congestion %d, want %d", got, want)
		}
	}
}

func TestRanksSurviveRealSites(t *testing.T) {
	t.Parallel()
	hostsOn := func(f *fabric, s int32, count int, class Class) *fabric {
		for range count {
			f.addHost(s, class)
		}
		return f.number(0)
	}
	for name, f := range map[string]*fabric{
		"a hostless leaf":      fatTree(1, 8).withoutHosts(func(e EndPort) bool { return e.Switch == 3 }),
		"a hostless pod":       fatTree(1, 8).withoutHosts(func(e EndPort) bool { return e.Switch < 4 }),
		"a nearly empty leaf":  fatTree(1, 8).withoutHosts(func(e EndPort) bool { return e.Switch == 3 && e.Port > 1 }),
		"a host on a spine":    hostsOn(fatTree(1, 8), 40, 1, Compute),
		"many on a spine":      hostsOn(fatTree(1, 8), 40, 4, Compute),
		"storage on a core":    hostsOn(fatTree(1, 8), 70, 6, IO),
		"unmarked aggregation": fatTree(1, 8).withAdapterOnEverySwitch(Compute),
		"tapered":              pods(1, 8, 4, 10, 1),
	} {
		r := f.routeSoundly(t, Options{})
		if r.Engine != FatTree || !strings.Contains(r.Reason, "3 levels, with 32 leaves") {
			t.Errorf("%s: engine %s, because %s", name, r.Engine, r.Reason)
		}
		if got, plain := f.measure(r), f.measure(f.route(t, Options{Engine: UpDown})); got.RandomBandwidth < 0.98*plain.RandomBandwidth {
			t.Errorf("%s: %+v, and by up*/down* %+v", name, got, plain)
		}
	}
}

func TestADamagedTreeIsNearItsBound(t *testing.T) {
	// Leaf 0 sends 8*56 routes up three cables, and no routing can do better.
	f := leafSpine(1, 8, 4, 8, 1).withCut(outlet{0, 9})
	if load, bound := f.measure(f.routeSoundly(t, Options{})).MaxLinkLoad, 8*56/3; 10*load > 11*bound {
		t.Errorf("load %d, bound %d", load, bound)
	}
}

func TestGeneralBeatsUpDown(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]*fabric{"torus": grid(1, 6, 2, true), "random": tangle(1, 40, 80)} {
		r := f.routeSoundly(t, Options{})
		got, plain := f.measure(r), f.measure(f.routeSoundly(t, Options{Engine: UpDown}))
		if r.Engine != General || got.MaxLinkLoad >= plain.MaxLinkLoad || got.RandomBandwidth <= plain.RandomBandwidth {
			t.Errorf("%s: engine %s, %+v, and by up*/down* %+v", name, r.Engine, got, plain)
		}
	}
}

func TestRoomIsKeptForAnAbsentHost(t *testing.T) {
	whole := fatTree(1, 6)
	all := whole.routeSoundly(t, Options{})
	r := whole.withoutHosts(func(e EndPort) bool { return e.Name == "n00004" }).routeSoundly(t, Options{})
	for _, sw := range whole.Switches {
		for _, e := range slices.Delete(slices.Clone(whole.EndPorts), 4, 5) {
			if r.Tables[sw.GUID].Port(e.LID) != all.Tables[sw.GUID].Port(e.LID) {
				t.Fatalf("the route to %s moved", e.Name)
			}
		}
	}
	for i, e := range whole.EndPorts {
		if want := (HostSlot{e.GUID, e.LID, e.Name}); all.HostOrder[i] != want || (r.HostOrder[i] == HostSlot{}) != (i == 4) {
			t.Fatalf("slot %d holds %v, and without host 4, %v", i, all.HostOrder[i], r.HostOrder[i])
		}
	}
}

func TestLIDsOfAPortSpreadOverSystemsThenSwitches(t *testing.T) {
	for _, engine := range []Engine{FatTree, General, MinHop, UpDown} {
		for _, lmc := range []uint8{1, 2} {
			f := leafSpine(1, 4, 4, 4, 2).number(lmc)
			for spine := range 4 {
				f.Switches[4+spine].System = GUID(1 + spine/2)
			}
			r := f.route(t, Options{Engine: engine})
			for _, e := range f.EndPorts[4:] {
				systems, spines := map[GUID]bool{}, map[int32]bool{}
				for offset := range LID(1) << lmc {
					o, _ := f.exit(r.Tables, 0, e.LID+offset)
					spines[f.trunk(o).Peer], systems[f.Switches[f.trunk(o).Peer].System] = true, true
				}
				if len(systems) != 2 || len(spines) != 1<<lmc {
					t.Fatalf("%s, LMC %d: %s is reached by %d systems and %d switches", engine, lmc, e.Name, len(systems), len(spines))
				}
			}
		}
	}
}

func TestDORFinishesOneDimensionFirst(t *testing.T) {
	f := grid(1, 4, 1, false)
	r := f.routeSoundly(t, Options{Engine: DOR})
	path, _ := f.walk(r.Tables, 0, f.Switches[15].LID, outlet{15, 0})
	var visited []int32
	for _, o := range path {
		visited = append(visited, o.s)
	}
	if !slices.Equal(visited, []int32{0, 1, 2, 3, 7, 11}) {
		t.Errorf("the route passes %v", visited)
	}
}

func TestFileEngineJudgesWhatItIsGiven(t *testing.T) {
	f := grid(1, 5, 1, true)
	sound := f.routeSoundly(t, Options{}).Tables
	r := f.routeSoundly(t, Options{Engine: File, File: with(with(sound, f.Switches[0].GUID, 900, 1), 42, 1, 1)})
	f.checkShape(t, r)
	if !sameTables(r.Tables, sound) {
		t.Error("the tables were changed")
	}
	looping := f.route(t, Options{Engine: MinHop}).Tables
	if r := f.route(t, Options{Engine: File, File: looping, Previous: r}); len(r.Verdict.CreditLoop) == 0 || r.MulticastSound {
		t.Error("a credit loop went unnoticed")
	}
	partial := maps.Clone(sound)
	delete(partial, f.Switches[0].GUID)
	if r := f.route(t, Options{Engine: File, File: partial}); !r.Verdict.Sound() || r.Filled != len(f.destinations()) || moved(partial, r.Tables) > 0 {
		t.Errorf("without one table: %v, because %s", r.Verdict.Err(), r.Reason)
	}
	wrong := with(partial, f.Switches[1].GUID, f.EndPorts[9].LID, 77)
	if r := f.route(t, Options{Engine: File, File: wrong}); r.Verdict.Delivers() || moved(wrong, r.Tables) > 0 {
		t.Error("a wrong entry was replaced")
	}
}

func TestTheSmallestFabrics(t *testing.T) {
	one := newFabric(1)
	one.addSwitches(1, 2)
	backToBack := &fabric{Graph: Graph{EndPorts: []EndPort{{LID: 1}, {LID: 2}}}}
	for _, f := range []*fabric{newFabric(1), backToBack, one.number(0), leafSpine(1, 2, 1, 0, 1)} {
		for _, engine := range slices.DeleteFunc(Engines(), func(e Engine) bool { return e == File || e == FatTree && len(f.Switches) == 3 }) {
			r := f.routeSoundly(t, Options{Engine: engine, Previous: one.route(t, Options{Engine: engine})})
			r = f.routeSoundly(t, Options{Engine: engine, Previous: r})
			if len(r.Tables) != len(f.Switches) || f.measure(r).MaxLinkLoad != 0 {
				t.Errorf("%s: %d tables for %d switches", engine, len(r.Tables), len(f.Switches))
			}
			one.routeSoundly(t, Options{Engine: engine, Previous: f.routeSoundly(t, Options{Engine: engine})})
		}
	}
}

func TestTheWidestSwitches(t *testing.T) {
	f := leafSpine(1, 3, 2, 54, 80).withAnyCut()
	for len(f.Switches[0].Trunks) < 255 {
		f.addHost(0, Compute)
	}
	r := f.number(0).routeSoundly(t, Options{})
	f.agree(t, r.Tables, r.Verdict)
	f = f.withoutSwitch(0)
	r = f.routeSoundly(t, Options{Previous: r})
	f.agree(t, r.Tables, r.Verdict)
}

func TestTablesDoNotDependOnProcessors(t *testing.T) {
	f := fatTree(1, 24)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := f.routeSoundly(t, Options{})
	runtime.GOMAXPROCS(3)
	if !sameTables(alone.Tables, f.routeSoundly(t, Options{}).Tables) {
		t.Error("the tables differ")
	}
	last := f.EndPorts[len(f.EndPorts)-1]
	if v := Verify(&f.Graph, with(alone.Tables, f.Switches[last.Switch].GUID, last.LID, NoRoute)); v.BrokenHostRoutes != 288 {
		t.Errorf("got %v, want a broken route from each leaf", v.Err())
	}
}

func TestRouteNamesWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(*fabric, *Options){
		"two switches have the GUID":  func(f *fabric, _ *Options) { f.Switches[1].GUID = f.Switches[0].GUID },
		"the limit is 254":            func(f *fabric, _ *Options) { f.Switches[0].Trunks = make([]Trunk, 256) },
		"switch index 99":             func(f *fabric, _ *Options) { f.Switches[0].Trunks[2].Peer = 99 },
		"does not lead back":          func(f *fabric, _ *Options) { f.Switches[0].Trunks[2].PeerPort = 77 },
		"cannot have a cable":         func(f *fabric, _ *Options) { f.Switches[0].Trunks[0].PeerPort = 1 },
		"has the rate NaN":            func(f *fabric, _ *Options) { f.Switches[0].Trunks[2].Rate = float32(math.NaN()) },
		"switch index -1":             func(f *fabric, _ *Options) { f.EndPorts[0].Switch = -1 },
		"does not have":               func(f *fabric, _ *Options) { f.EndPorts[0].Port = 9 },
		"has another cable":           func(f *fabric, _ *Options) { f.EndPorts[0].Port = 2 },
		"has LMC 8":                   func(f *fabric, _ *Options) { f.EndPorts[0].LMC = 8 },
		"unknown class":               func(f *fabric, _ *Options) { f.EndPorts[0].Class = 3 },
		"LID 0, which is not":         func(f *fabric, _ *Options) { f.Switches[0].LID = 0 },
		"LID 49152, which is not":     func(f *fabric, _ *Options) { f.EndPorts[0].LID, f.EndPorts[0].LMC = MaxUnicastLID, 1 },
		"both have LID 11":            func(f *fabric, _ *Options) { f.EndPorts[0].LMC = 1 },
		"more than the 49151":         func(f *fabric, _ *Options) { f.EndPorts = make([]EndPort, MaxUnicastLID) },
		"unknown routing engine":      func(_ *fabric, o *Options) { o.Engine = "lash" },
		"was given no tables":         func(_ *fabric, o *Options) { o.Engine = File },
		"for a switch of this fabric": func(_ *fabric, o *Options) { o.Engine, o.File = File, Tables{42: nil} },
		"two of the same rank":        func(_ *fabric, o *Options) { o.Engine = FatTree },
	} {
		f, o := grid(1, 3, 1, true), Options{}
		spoil(f, &o)
		if _, err := Route(&f.Graph, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if v := Verify(&f.Graph, nil); o.Engine == "" && (v.Sound() || !strings.Contains(v.Err().Error(), want)) {
			t.Errorf("Verify gives %v, want %q", v.Err(), want)
		}
	}
}

func TestParseEngine(t *testing.T) {
	for name, want := range map[string]Engine{"": Auto, "FatTree": FatTree, "ftree": FatTree, "updn": UpDown, "dor": DOR} {
		if got, err := ParseEngine(" " + name + "\r"); got != want || err != nil {
			t.Errorf("%q gives %q, %v", name, got, err)
		}
	}
}
