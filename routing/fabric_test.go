package routing

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

// A fabric is a Graph under construction, or being damaged. GUIDs are random.
type fabric struct {
	Graph
	random *rand.Rand
}

func newFabric(seed int) *fabric { return &fabric{random: seeded(seed)} }

func (f *fabric) addSwitches(count, hosts int) (added []int32) {
	for range count {
		s := int32(len(f.Switches))
		f.Switches, added = append(f.Switches, Switch{GUID: GUID(f.random.Uint64()), Trunks: make([]Trunk, 1)}), append(added, s)
		for range hosts {
			f.addHost(s, Compute)
		}
	}
	return added
}

func (f *fabric) addPort(s int32) uint8 {
	f.Switches[s].Trunks = append(f.Switches[s].Trunks, Trunk{})
	return uint8(len(f.Switches[s].Trunks) - 1)
}

func (f *fabric) addHost(s int32, class Class) {
	f.EndPorts = append(f.EndPorts, EndPort{
		GUID: GUID(f.random.Uint64()), Name: fmt.Sprintf("n%05d", len(f.EndPorts)), Class: class, Switch: s, Port: f.addPort(s),
	})
}

func (f *fabric) cable(a, b int32) {
	pa, pb := f.addPort(a), f.addPort(b)
	f.Switches[a].Trunks[pa], f.Switches[b].Trunks[pb] = Trunk{b, pb, 100}, Trunk{a, pa, 100}
}

func (f *fabric) cableAll(lower, upper []int32, parallel int) {
	for _, a := range lower {
		for _, b := range upper {
			for range parallel {
				f.cable(a, b)
			}
		}
	}
}

// number gives out LIDs: switches first.
func (f *fabric) number(lmc uint8) *fabric {
	next := LID(1)
	for s := range f.Switches {
		f.Switches[s].LID, next = next, next+1
	}
	for i := range f.EndPorts {
		next = (next + 1<<lmc - 1) >> lmc << lmc
		f.EndPorts[i].LID, f.EndPorts[i].LMC, next = next, lmc, next+1<<lmc
	}
	return f
}

func leafSpine(seed, leaves, spines, hosts, parallel int) *fabric {
	f := newFabric(seed)
	f.cableAll(f.addSwitches(leaves, hosts), f.addSwitches(spines, 0), parallel)
	return f.number(0)
}

// fatTree has three full levels: leaves, then as many spines, then cores.
func fatTree(seed, radix int) *fabric { return pods(seed, radix, radix/2, radix/2, 1) }

func pods(seed, count, width, hosts, parallel int) *fabric {
	f := newFabric(seed)
	leaves, spines, cores := f.addSwitches(count*width, hosts), f.addSwitches(count*width, 0), f.addSwitches(width*width, 0)
	for pod := 0; pod < len(leaves); pod += width {
		f.cableAll(leaves[pod:pod+width], spines[pod:pod+width], parallel)
		for i := range width {
			f.cableAll(spines[pod+i:pod+i+1], cores[i*width:(i+1)*width], parallel)
		}
	}
	return f.number(0)
}

// directors has every spine cabled to every core, as inside a large chassis.
func directors(seed, count, width int) *fabric {
	f := newFabric(seed)
	leaves, spines := f.addSwitches(count*width, width), f.addSwitches(count*width, 0)
	for pod := 0; pod < len(leaves); pod += width {
		f.cableAll(leaves[pod:pod+width], spines[pod:pod+width], 1)
	}
	f.cableAll(spines, f.addSwitches(width, 0), 1)
	return f.number(0)
}

// grid is a mesh, or a torus, with the ports of one dimension before the other's.
func grid(seed, side, hosts int, wrap bool) *fabric {
	f := newFabric(seed)
	all := f.addSwitches(side*side, hosts)
	for _, stride := range []int{1, side} {
		for i, s := range all {
			if at := i / stride % side; wrap || at+1 < side {
				f.cable(s, all[i+((at+1)%side-at)*stride])
			}
		}
	}
	return f.number(0)
}

// tangle is connected, with parallel and looped cables and hosts anywhere.
func tangle(seed, switches, extra int) *fabric {
	f := newFabric(seed)
	for s := range int32(switches) {
		f.addSwitches(1, f.random.IntN(3))
		if s > 0 {
			f.cable(s, f.random.Int32N(s))
		}
	}
	for range extra {
		f.cable(f.anySwitch(), f.anySwitch())
	}
	return f.number(0)
}

// anyFabric is a small connected fabric of some kind, with quirks and damage.
func anyFabric(seed int) *fabric {
	random := seeded(-seed)
	var f *fabric
	switch seed % 6 {
	case 0:
		f = fatTree(seed, 4+2*random.IntN(2))
	case 1:
		f = leafSpine(seed, 2+random.IntN(6), 1+random.IntN(4), 1+random.IntN(5), 1+random.IntN(2))
	case 2:
		f = grid(seed, 2+random.IntN(3), 1, true)
	case 3:
		f = directors(seed, 2+random.IntN(2), 2+random.IntN(2))
	default:
		f = tangle(seed, 1+random.IntN(16), random.IntN(24))
	}
	for range random.IntN(4) {
		f.addHost(f.anySwitch(), Class(random.IntN(3)))
	}
	for range random.IntN(1 + len(f.links())/4) {
		f = f.withAnyCut()
	}
	if links := f.links(); len(links) > 0 && random.IntN(3) == 0 {
		f.setRate(links[random.IntN(len(links))], 25)
	}
	return f.number(uint8(max(0, random.IntN(6)-3)))
}

func (f *fabric) anySwitch() int32 { return f.random.Int32N(int32(len(f.Switches))) }

func (f *fabric) route(t testing.TB, o Options) *Result {
	t.Helper()
	r, err := Route(&f.Graph, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (f *fabric) routeSoundly(t testing.TB, o Options) *Result {
	t.Helper()
	r := f.route(t, o)
	if err := r.Verdict.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (f *fabric) measure(r *Result) Report { return Measure(&f.Graph, r.Tables) }

// moved counts the entries that both sets of tables have, with different ports.
func moved(before, after Tables) (count int) {
	for guid, table := range after {
		for lid, port := range table.Entries() {
			if was := before[guid].Port(lid); was != NoRoute && was != port {
				count++
			}
		}
	}
	return count
}

func sameTables(a, b Tables) bool { return maps.EqualFunc(a, b, (*Table).Equal) }

// with returns tables with one entry changed.
func with(tables Tables, guid GUID, lid LID, port uint8) Tables {
	e, changed := tables[guid].Edit(), maps.Clone(tables)
	e.Set(lid, port)
	changed[guid] = e.Table()
	return changed
}

// spoiled returns tables with random entries set to random ports.
func (f *fabric) spoiled(tables Tables, entries int) Tables {
	for range entries {
		sw := f.Switches[f.anySwitch()]
		lid := LID(f.random.IntN(int(tables[sw.GUID].Top()) + 3))
		tables = with(tables, sw.GUID, lid, uint8(f.random.IntN(len(sw.Trunks)+2)-1))
	}
	return tables
}
