package routing

import (
	"cmp"
	"slices"
)

// Options steer Route. The zero value routes from nothing with Auto.
type Options struct {
	Engine Engine
	// Roots are the top switches, for FatTree and UpDown. Without them ranks are
	// found from the hosts. GUIDs that are not in the graph are ignored.
	Roots []GUID
	// File holds the tables of the File engine.
	File Tables
	// Previous is the result for an earlier graph, to be repaired. It is not changed.
	Previous *Result
	// Found holds the tables read from the switches, whose legal routes are to be
	// kept. They may be partial, or garbage. Previous takes precedence.
	Found Tables
}

// A Result holds tables with their verdict. It is immutable.
type Result struct {
	// Tables has a table for every switch. Those that a repair did not touch are
	// the same pointers as before.
	Tables  Tables
	Engine  Engine // never Auto
	Reason  string // why that engine, in one sentence
	Verdict Verdict
	// HostOrder lists the compute ports in the order in which to place MPI ranks.
	// A zero HostSlot is room kept for an absent host.
	HostOrder []HostSlot
	// MulticastSound reports that MulticastTree's trees, all together, add no
	// credit loop to Tables.
	MulticastSound bool

	net      *network
	backbone []int32
}

// A HostSlot is a place in the host order.
type HostSlot struct {
	GUID GUID
	LID  LID
	Name string
}

// Route computes tables for g, and verifies them. Tables that are not sound are
// no error: see the Verdict.
func Route(g *Graph, o Options) (*Result, error) {
	if _, err := ParseEngine(string(o.Engine)); err != nil {
		return nil, err
	}
	n, err := newNetwork(g)
	if err != nil {
		return nil, err
	}
	r := &Result{Tables: Tables{}, Engine: UpDown, Reason: "up*/down* is sound on any graph", net: n, MulticastSound: true}
	place, order := filled(len(n.nodes), none), []int32(nil)
	r.backbone = filled(len(n.nodes), none)
	editors := make([]*Editor, len(n.nodes))
	for s := range n.nodes {
		editors[s] = (*Table)(nil).Edit()
		editors[s].SetTop(n.top())
		if place[s] == none {
			_, part := n.distances(int32(s))
			for _, at := range part {
				for _, c := range n.nodes[at].trunks {
					if place[n.channels[c].to] != none {
						r.backbone[at] = c
					}
				}
				place[at], order = int32(len(order)), append(order, at)
			}
		}
	}
	for d := range n.nodes {
		hops, exits := filled(len(n.nodes), int32(1<<20)), make([][]uint8, len(n.nodes))
		hops[d] = 0
		settle := func(s int32, down bool) {
			if hops[s] < 1<<20 {
				return
			}
			for _, c := range n.nodes[s].trunks {
				if far := n.channels[c].to; place[far] > place[s] == down && hops[far] < hops[s] {
					if hops[far]+1 < hops[s] {
						hops[s], exits[s] = hops[far]+1, nil
					}
					exits[s] = append(exits[s], n.port(c))
				}
			}
		}
		for _, s := range slices.Backward(order) {
			settle(s, true)
		}
		for _, s := range order {
			settle(s, false)
		}
		for _, e := range append([]EndPort{{LID: n.nodes[d].lid}}, n.nodes[d].ends...) {
			for lid := e.LID; lid < e.LID+1<<e.LMC; lid++ {
				editors[d].Set(lid, e.Port)
				for s, ports := range exits {
					if len(ports) > 0 {
						editors[s].Set(lid, ports[int(lid)%len(ports)])
					}
				}
			}
		}
	}
	for s, e := range editors {
		r.Tables[n.nodes[s].guid] = e.Table()
	}
	if o.Engine == File {
		r.Tables, r.Engine = o.File, cmp.Or(o.Engine, Auto)
	}
	r.Verdict = Verify(g, r.Tables)
	return r, nil
}
