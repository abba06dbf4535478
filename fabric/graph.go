package fabric

import (
	"slices"

	"github.com/heddle-sm/heddle/routing"
)

// Classes says which end ports are compute and which I/O, by port or node GUID.
// With no Compute list, every HCA that is not I/O is compute.
type Classes struct {
	Compute, IO map[GUID]bool
	// The groups add to those lists, and to that of the root switches.
	ComputeGroup, IOGroup, RootGroup *NodeGroup
}

// Roots returns those listed, and the switches of t that are in the root group.
func (c Classes) Roots(t *Topology, listed []GUID) []GUID {
	roots := slices.Clip(listed)
	for n := range t.Switches() {
		if c.RootGroup.Has(n) {
			roots = append(roots, n.GUID)
		}
	}
	return roots
}

func (c Classes) of(e Endpoint) routing.Class {
	listed := func(set map[GUID]bool) bool { return set[e.Port().GUID] || set[e.Node.GUID] }
	switch {
	case listed(c.Compute), c.ComputeGroup.Has(e.Node):
		return routing.Compute
	case listed(c.IO), c.IOGroup.Has(e.Node), e.Node.Type == Router:
		return routing.IO
	case len(c.Compute) > 0, c.ComputeGroup != nil, e.Node.IsAggregationNode():
		return routing.Other
	}
	return routing.Compute
}

// Graph returns what there is to route: the switches and end ports that hold a
// LID, and the switch-to-switch links that are active at both ends.
func (t *Topology) Graph(classes Classes) *routing.Graph {
	return t.graph(classes, func(p *Port) bool { return p.LID != 0 }, func(p *Port) bool { return p.State == Active })
}

// Tiers gives each switch its level in routing's ranking: 1 for a leaf. It goes by
// the cables, and so needs no LIDs and no active links. It is nil for a topology
// with more ports than one subnet can address.
func (t *Topology) Tiers(classes Classes, roots []GUID) map[GUID]int {
	always := func(*Port) bool { return true }
	g := t.graph(classes, always, always)
	for i := range g.Switches {
		g.Switches[i].LID = LID(1 + i)
	}
	for i := range g.EndPorts {
		g.EndPorts[i].LID, g.EndPorts[i].LMC = LID(1+len(g.Switches)+i), 0
	}
	tiers, err := routing.Tiers(g, classes.Roots(t, roots))
	if err != nil {
		return nil
	}
	return tiers
}

func (t *Topology) graph(classes Classes, addressed, carries func(*Port) bool) *routing.Graph {
	g := &routing.Graph{EndPorts: make([]routing.EndPort, 0, len(t.nodes))}
	var switches []*Node
	position := map[GUID]int32{}
	for n := range t.Switches() {
		if addressed(&n.Ports[0]) {
			position[n.GUID] = int32(len(switches))
			switches = append(switches, n)
		}
	}
	for i, n := range switches {
		s := routing.Switch{GUID: n.GUID, System: n.System, LID: n.Ports[0].LID, Trunks: make([]routing.Trunk, len(n.Ports))}
		for number := range n.Ports {
			near := &n.Ports[number]
			if peer, ok := position[near.Peer.Node]; ok {
				if far := &switches[peer].Ports[near.Peer.Number]; carries(near) && carries(far) {
					rate := leastKnown(near.Rate(), far.Rate())
					s.Trunks[number] = routing.Trunk{Peer: peer, PeerPort: near.Peer.Number, Rate: float32(rate)}
				}
			} else if far := t.Node(near.Peer.Node); far != nil && far.Type != Switch && addressed(&far.Ports[near.Peer.Number]) {
				e := Endpoint{Node: far, Number: near.Peer.Number}
				g.EndPorts = append(g.EndPorts, routing.EndPort{
					GUID: e.Port().GUID, Name: far.Description, LID: e.Port().LID, LMC: e.Port().LMC,
					Class: classes.of(e), Switch: int32(i), Port: uint8(number),
				})
			}
		}
		g.Switches = append(g.Switches, s)
	}
	return g
}
