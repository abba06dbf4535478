package routing

import (
	"slices"
	"testing"
)

// This file judges tables in the slowest and plainest way, pair by pair.

// waits says which links each link waits for.
type waits map[outlet]map[outlet]bool

func (w waits) add(from, to outlet) {
	if w[from] == nil {
		w[from] = map[outlet]bool{}
	}
	w[from][to] = true
}

func (w waits) addPath(path []outlet) {
	for i := 1; i < len(path); i++ {
		w.add(path[i-1], path[i])
	}
}

func (w waits) cyclic() bool {
	open, done := map[outlet]bool{}, map[outlet]bool{}
	var visit func(outlet) bool
	visit = func(o outlet) bool {
		if open[o] || done[o] {
			return !done[o]
		}
		open[o] = true
		for next := range w[o] {
			if visit(next) {
				return true
			}
		}
		done[o] = true
		return false
	}
	for o := range w {
		if visit(o) {
			return true
		}
	}
	return false
}

// destinations maps each LID to the outlet that delivers it: port 0 for a switch.
func (f *fabric) destinations() map[LID]outlet {
	all := map[LID]outlet{}
	for s, sw := range f.Switches {
		all[sw.LID] = outlet{int32(s), 0}
	}
	for _, e := range f.EndPorts {
		for offset := range LID(1) << e.LMC {
			all[e.LID+offset] = outlet{e.Switch, e.Port}
		}
	}
	return all
}

// exit returns where s sends lid, and whether that is a cable to a switch.
func (f *fabric) exit(tables Tables, s int32, lid LID) (outlet, bool) {
	o := outlet{s, tables[f.Switches[s].GUID].Port(lid)}
	return o, int(o.port) < len(f.Switches[s].Trunks) && f.trunk(o).Cabled()
}

func (f *fabric) walk(tables Tables, s int32, lid LID, goal outlet) (path []outlet, arrives bool) {
	for range f.Switches {
		o, onward := f.exit(tables, s, lid)
		if !onward {
			return path, o == goal
		}
		path, s = append(path, o), f.trunk(o).Peer
	}
	return nil, false
}

// agree fails unless v is what following every route by itself gives.
func (f *fabric) agree(t *testing.T, tables Tables, v Verdict) {
	t.Helper()
	var brokenHosts, brokenOthers int
	all, hosts := waits{}, waits{}
	destinations := f.destinations()
	for s := range int32(len(f.Switches)) {
		hasHosts := slices.ContainsFunc(f.EndPorts, func(e EndPort) bool { return e.Switch == s })
		for lid, goal := range destinations {
			path, arrives := f.walk(tables, s, lid, goal)
			switch betweenHosts := hasHosts && goal.port != 0; {
			case !arrives && betweenHosts:
				brokenHosts++
			case !arrives:
				brokenOthers++
			case betweenHosts:
				hosts.addPath(path)
				fallthrough
			default:
				all.addPath(path)
			}
		}
	}
	if v.BrokenHostRoutes != brokenHosts || v.BrokenSwitchRoutes != brokenOthers ||
		(len(v.CreditLoop) > 0) != all.cyclic() || v.HostCreditLoop != hosts.cyclic() {
		t.Fatalf("verdict %+v, want %d and %d broken, loop %v, among hosts %v", v, brokenHosts, brokenOthers, all.cyclic(), hosts.cyclic())
	}
	if v.HostCreditLoop {
		all = hosts
	}
	for i, link := range v.CreditLoop {
		if next := v.CreditLoop[(i+1)%len(v.CreditLoop)]; !all[f.outlet(link)][f.outlet(next)] {
			t.Fatalf("no route turns from %v to %v", link, next)
		}
	}
}

func (f *fabric) outlet(l Link) outlet {
	return outlet{int32(slices.IndexFunc(f.Switches, func(sw Switch) bool { return sw.GUID == l.Switch })), l.Port}
}

// mixtures gathers every turn that some mixture of the table sets could take. A
// forwarding loop is a cycle of them too.
func (f *fabric) mixtures(sets ...Tables) waits {
	w := waits{}
	for lid := range f.destinations() {
		for s := range int32(len(f.Switches)) {
			for _, here := range sets {
				in, onward := f.exit(here, s, lid)
				for _, there := range sets {
					if !onward {
						break
					}
					if out, onward := f.exit(there, f.trunk(in).Peer, lid); onward {
						w.add(in, out)
					}
				}
			}
		}
	}
	return w
}

// alwaysArrives reports whether every mixture of the table sets delivers lid from s.
func (f *fabric) alwaysArrives(s int32, lid LID, goal outlet, hops int, sets ...Tables) bool {
	var tried []outlet
	for _, tables := range sets {
		o, onward := f.exit(tables, s, lid)
		if o == goal || slices.Contains(tried, o) {
			continue
		}
		tried = append(tried, o)
		if !onward || hops > len(f.Switches) || !f.alwaysArrives(f.trunk(o).Peer, lid, goal, hops+1, sets...) {
			return false
		}
	}
	return true
}
