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
	return t.GraphAfter(classes, nil, nil)
}

// GraphAfter is Graph, at the cost of what has changed since an old topology, whose graph was made with the same classes. Both may be nil.
func (t *Topology) GraphAfter(classes Classes, old *Topology, was *routing.Graph) *routing.Graph {
	b := t.newGraphBuilder(classes, func(p *Port) bool { return p.LID != 0 }, func(p *Port) bool { return p.State == Active })
	if old != nil {
		b.reuse(old, was)
	}
	return b.build()
}

// Tiers gives each switch its level in routing's ranking: 1 for a leaf. It goes by
// the cables, and so needs no LIDs and no active links. It is nil for a topology
// with more ports than one subnet can address.
func (t *Topology) Tiers(classes Classes, roots []GUID) map[GUID]int {
	always := func(*Port) bool { return true }
	g := t.newGraphBuilder(classes, always, always).build()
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

type graphBuilder struct {
	topology           *Topology
	classes            Classes
	addressed, carries func(*Port) bool

	switches []*Node
	position map[GUID]int32
	// kept has, by position, the switches whose links and neighbours are as they were.
	kept []*keptSwitch
}

type keptSwitch struct {
	routing.Switch
	endPorts []routing.EndPort
}

func (t *Topology) newGraphBuilder(classes Classes, addressed, carries func(*Port) bool) *graphBuilder {
	b := &graphBuilder{topology: t, classes: classes, addressed: addressed, carries: carries, position: map[GUID]int32{}}
	for n := range t.Switches() {
		if addressed(&n.Ports[0]) {
			b.position[n.GUID], b.switches = int32(len(b.switches)), append(b.switches, n)
		}
	}
	b.kept = make([]*keptSwitch, len(b.switches))
	return b
}

// reuse keeps the switches of an old graph that are not next to any change.
func (b *graphBuilder) reuse(old *Topology, was *routing.Graph) {
	changed, _ := b.topology.ChangedSince(old) // the neighbours of a node that has gone are among them
	affected := map[GUID]bool{}
	for _, n := range changed {
		affected[n.GUID] = true
		for i := range n.Ports {
			affected[n.Ports[i].Peer.Node] = true
		}
	}
	moved, shifted := make([]int32, len(was.Switches)), false
	for i, s := range was.Switches {
		moved[i] = b.position[s.GUID]
		shifted = shifted || moved[i] != int32(i)
	}
	ends := was.EndPorts // in the order of their switches
	for i, s := range was.Switches {
		own := 0
		for own < len(ends) && ends[own].Switch == int32(i) {
			own++
		}
		if at, present := b.position[s.GUID]; present && !affected[s.GUID] {
			if shifted {
				s.Trunks = renumbered(s.Trunks, moved)
			}
			b.kept[at] = &keptSwitch{s, ends[:own]}
		}
		ends = ends[own:]
	}
}

func renumbered(trunks []routing.Trunk, moved []int32) []routing.Trunk {
	trunks = slices.Clone(trunks)
	for i, trunk := range trunks {
		if trunk.Cabled() {
			trunks[i].Peer = moved[trunk.Peer]
		}
	}
	return trunks
}

func (b *graphBuilder) build() *routing.Graph {
	g := &routing.Graph{EndPorts: make([]routing.EndPort, 0, len(b.topology.nodes))}
	for i, kept := range b.kept {
		if kept == nil {
			b.addSwitch(g, int32(i))
			continue
		}
		g.Switches = append(g.Switches, kept.Switch)
		for _, e := range kept.endPorts {
			e.Switch = int32(i)
			g.EndPorts = append(g.EndPorts, e)
		}
	}
	return g
}

func (b *graphBuilder) addSwitch(g *routing.Graph, at int32) {
	n := b.switches[at]
	s := routing.Switch{GUID: n.GUID, System: n.System, LID: n.Ports[0].LID, Trunks: make([]routing.Trunk, len(n.Ports))}
	for number := range n.Ports {
		near := &n.Ports[number]
		if peer, ok := b.position[near.Peer.Node]; ok {
			if far := &b.switches[peer].Ports[near.Peer.Number]; b.carries(near) && b.carries(far) {
				rate := leastKnown(near.Rate(), far.Rate())
				s.Trunks[number] = routing.Trunk{Peer: peer, PeerPort: near.Peer.Number, Rate: float32(rate)}
			}
		} else if far := b.topology.Node(near.Peer.Node); far != nil && far.Type != Switch && b.addressed(&far.Ports[near.Peer.Number]) {
			e := Endpoint{Node: far, Number: near.Peer.Number}
			g.EndPorts = append(g.EndPorts, routing.EndPort{
				GUID: e.Port().GUID, Name: far.Description, LID: e.Port().LID, LMC: e.Port().LMC,
				Class: b.classes.of(e), Switch: at, Port: uint8(number),
			})
		}
	}
	g.Switches = append(g.Switches, s)
}
