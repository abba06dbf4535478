package routing

import (
	"maps"
	"slices"
	"testing"
)

func changedBlocks(before, after Tables) (count int) {
	for guid, table := range after {
		for range table.ChangedBlocks(before[guid]) {
			count++
		}
	}
	return count
}

// needlessMoves counts the entries that differ although their route still arrives.
func (f *fabric) needlessMoves(before, after Tables) (count int) {
	for lid, goal := range f.destinations() {
		for s, sw := range f.Switches {
			if before[sw.GUID].Port(lid) != after[sw.GUID].Port(lid) {
				if _, arrives := f.walk(before, int32(s), lid, goal); arrives {
					count++
				}
			}
		}
	}
	return count
}

func TestRepairAndMendOfAFatTree(t *testing.T) {
	t.Parallel()
	const leaves = 72
	whole := fatTree(1, 12)
	first := whole.routeSoundly(t, Options{})
	ideal := whole.measure(first).MaxLinkLoad
	lowest := slices.MinFunc(whole.Switches[:leaves], func(a, b Switch) int { return int(a.GUID>>32) - int(b.GUID>>32) })
	pivot := whole.outlet(Link{Switch: lowest.GUID}).s // where routes between cores turn
	for name, f := range map[string]*fabric{
		"uplink":       whole.withCut(outlet{5, 7}),
		"pivot uplink": whole.withCut(outlet{pivot, 7}),
		"core cable":   whole.withCut(outlet{leaves + 3, 9}),
		"spine":        whole.withoutSwitch(leaves + 8),
		"pivot spine":  whole.withoutSwitch(leaves + pivot),
		"core":         whole.withoutSwitch(2*leaves + 1),
		"pivot":        whole.withoutSwitch(pivot),
	} {
		t.Run(name, func(t *testing.T) {
			r := f.routeSoundly(t, Options{Previous: first})
			if load, needless := f.measure(r).MaxLinkLoad, f.needlessMoves(first.Tables, r.Tables); 2*load > 3*ideal || needless > 0 {
				t.Errorf("load rose from %d to %d, and %d entries moved without need", ideal, load, needless)
			}
			for guid, table := range r.Tables {
				if table.Equal(first.Tables[guid]) && table != first.Tables[guid] {
					t.Fatal("an untouched table was copied")
				}
			}
			restarted := f.routeSoundly(t, Options{Found: r.Tables})
			if !maps.Equal(restarted.Tables, r.Tables) || !restarted.MulticastSound {
				t.Errorf("a restart moved %d entries; multicast sound: %v", moved(r.Tables, restarted.Tables), restarted.MulticastSound)
			}
			if mended := whole.routeSoundly(t, Options{Previous: r}); !sameTables(mended.Tables, first.Tables) {
				t.Errorf("the mend left %d entries moved", moved(first.Tables, mended.Tables))
			}
			if m := whole.measure(whole.routeSoundly(t, Options{Previous: restarted})); name != "pivot" && (m.MaxLinkLoad != ideal || m.ShiftCongestion != 1) {
				t.Errorf("the mend after a restart gives %+v", m)
			}
		})
	}
}

func TestACutChangesFewBlocks(t *testing.T) {
	t.Parallel()
	whole := fatTree(1, 24)
	first := whole.routeSoundly(t, Options{})
	r := whole.withCut(outlet{7, 13}).routeSoundly(t, Options{Previous: first})
	if blocks := changedBlocks(first.Tables, r.Tables); blocks > 800 {
		t.Errorf("%d blocks changed", blocks)
	}
}

func TestOneOfTwoCablesReturns(t *testing.T) {
	whole := fatTree(1, 8)
	one, two := whole.withCut(outlet{1, 5}), whole.withCut(outlet{1, 5}, outlet{9, 6})
	first := whole.routeSoundly(t, Options{})
	r := two.routeSoundly(t, Options{Previous: whole.withCut(outlet{9, 6}).routeSoundly(t, Options{Previous: first})})
	r = one.routeSoundly(t, Options{Previous: r})
	if one.needlessMoves(first.Tables, r.Tables) > 0 {
		t.Error("routes that the returning cable had were not given back")
	}
}

// routesOn counts the end ports that a switch reaches by one port.
func (f *fabric) routesOn(t *testing.T, r *Result, o outlet) int {
	t.Helper()
	report, err := Inspect(&f.Graph, r.Tables, f.Switches[o.s].GUID)
	if err != nil {
		t.Fatal(err)
	}
	return report.Paths[o.port]
}

func TestANewCableGetsItsShare(t *testing.T) {
	for name, whole := range map[string]*fabric{"tree": fatTree(1, 8).withCut(outlet{20, 6}), "torus": grid(1, 4, 4, true)} {
		cable := outlet{2, 5}
		before := whole.withCut(cable).routeSoundly(t, Options{})
		r := whole.routeSoundly(t, Options{Previous: before})
		got, fair := whole.routesOn(t, r, cable), len(whole.EndPorts)/4
		if was, now := whole.withCut(cable).measure(before), whole.measure(r); 3*got < fair || now.RandomBandwidth <= was.RandomBandwidth {
			t.Errorf("%s: the cable carries %d destinations of a fair %d; %+v became %+v", name, got, fair, was, now)
		}
		if count := moved(before.Tables, r.Tables); 10*count > len(whole.Switches)*len(whole.EndPorts) {
			t.Errorf("%s: %d entries moved", name, count)
		}
	}
}

func TestASlowCableGetsLess(t *testing.T) {
	whole, cable := leafSpine(1, 8, 4, 8, 1), outlet{0, 9}
	slow := whole.clone()
	slow.setRate(cable, 25)
	first := whole.routeSoundly(t, Options{})
	usual := whole.routesOn(t, first, cable)
	for _, o := range []Options{{}, {Previous: first}, {Engine: General}, {Engine: MinHop}} {
		if got := slow.routesOn(t, slow.route(t, o), cable); 2*got > usual {
			t.Errorf("engine %q, repair %v: it carries %d destinations, and at full rate %d", o.Engine, o.Previous != nil, got, usual)
		}
	}
	if r := whole.route(t, Options{Previous: slow.route(t, Options{Previous: first})}); !sameTables(r.Tables, first.Tables) {
		t.Error("the cable's routes did not return with its rate")
	}
}

func TestHostsComeAndGoWithoutMovingOthers(t *testing.T) {
	for name, whole := range map[string]*fabric{"tree": fatTree(1, 8), "torus": grid(1, 4, 4, true)} {
		fewer := whole.withoutHosts(func(e EndPort) bool { return e.LID%7 == 0 })
		first := whole.routeSoundly(t, Options{})
		gone := fewer.routeSoundly(t, Options{Previous: first})
		back := whole.routeSoundly(t, Options{Previous: gone})
		if count := moved(first.Tables, gone.Tables) + moved(gone.Tables, back.Tables); count > 0 {
			t.Errorf("%s: %d entries moved", name, count)
		}
		if name == "tree" && whole.measure(back).ShiftCongestion != 1 {
			t.Errorf("with the hosts back, shift congestion is %d", whole.measure(back).ShiftCongestion)
		}
	}
}

func TestHostsThatBootAfterTheManagerGetFullBalance(t *testing.T) {
	whole := fatTree(1, 8)
	var r *Result
	for up := 1; up < len(whole.EndPorts)+9; up += 9 {
		r = whole.withoutHosts(func(e EndPort) bool { return int(e.LID)*37%len(whole.EndPorts) >= up }).routeSoundly(t, Options{Previous: r})
	}
	if m := whole.measure(r); r.Engine != FatTree || m.ShiftCongestion != 1 {
		t.Errorf("engine %s, %+v", r.Engine, m)
	}
}

func TestALeafThatFilledLateIsRepairedAsAFullOne(t *testing.T) {
	whole := leafSpine(1, 12, 6, 6, 1)
	r := whole.withoutHosts(func(e EndPort) bool { return e.Switch == 11 }).routeSoundly(t, Options{})
	r = whole.routeSoundly(t, Options{Previous: r})
	f := whole.withCut(outlet{11, 8})
	if was, now := whole.measure(r).MaxLinkLoad, f.measure(f.routeSoundly(t, Options{Previous: r})).MaxLinkLoad; 2*now > 3*was {
		t.Errorf("load rose from %d to %d", was, now)
	}
}

func TestANewLIDKeepsItsRoutes(t *testing.T) {
	f := grid(1, 4, 2, true)
	first, old := f.routeSoundly(t, Options{}), f.EndPorts[3].LID
	f.EndPorts[3].LID = 2000
	for guid, table := range f.routeSoundly(t, Options{Previous: first}).Tables {
		if table.Port(2000) != first.Tables[guid].Port(old) || table.Port(old) != NoRoute {
			t.Fatalf("switch %v: LID 2000 leaves by %d, and LID %d by %d", guid, table.Port(2000), old, table.Port(old))
		}
	}
}

// Other managers route a tree only up and then down, which leaves out some
// routes to and from switches.
func TestTakeoverFillsInSwitchRoutes(t *testing.T) {
	f := fatTree(1, 6)
	cores := make([]GUID, 9)
	for i := range cores {
		cores[i] = f.Switches[36+i].GUID
	}
	found := f.routeSoundly(t, Options{Engine: UpDown, Roots: cores}).Tables
	complete := maps.Clone(found)
	for lid, goal := range f.destinations() {
		for s, sw := range f.Switches {
			path, _ := f.walk(complete, int32(s), lid, goal)
			for i := 1; i < len(path); i++ {
				if path[i].s/18 < path[i-1].s/18 && f.trunk(path[i]).Peer/18 > path[i].s/18 {
					found = with(found, sw.GUID, lid, NoRoute)
				}
			}
		}
	}
	if v := Verify(&f.Graph, found); v.BrokenSwitchRoutes == 0 || v.BrokenHostRoutes > 0 {
		t.Fatalf("the tables to take over: %v", v.Err())
	}
	if r := f.routeSoundly(t, Options{Found: found}); moved(found, r.Tables) > 0 || !r.MulticastSound {
		t.Errorf("%d entries moved; multicast sound: %v", moved(found, r.Tables), r.MulticastSound)
	}
}

func TestChangingTheEngineRoutesAfresh(t *testing.T) {
	f := fatTree(1, 6)
	r := f.routeSoundly(t, Options{Previous: f.route(t, Options{Engine: DOR})})
	if !sameTables(r.Tables, f.routeSoundly(t, Options{}).Tables) {
		t.Error("the old engine's routes were kept")
	}
}
