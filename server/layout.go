package server

import (
	"crypto/sha256"
	"encoding/hex"

	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// A layout is the part of a map that a loss does not change. It is immutable.
type layout struct {
	tag   string
	guids []fabric.GUID // of nodes
	nodes []*pb.MapNode
	ends  []uint32 // as FabricMap.links
}

func newLayout(whole *fabric.Topology, tiers map[fabric.GUID]int) *layout {
	l, index, chassis := new(layout), map[fabric.GUID]uint32{}, chassisOf(whole, tiers)
	for i, n := range whole.Nodes() {
		node := &pb.MapNode{Guid: guid(n.GUID), Name: n.Name()}
		if n.Type == fabric.Switch {
			node.Tier = uint32(max(tiers[n.GUID], 1))
		}
		if system, inOne := chassis[n.GUID]; inOne {
			node.Chassis = new(guid(system))
		}
		if n.IsAggregationNode() {
			node.AggregationNode = new(true)
		}
		index[n.GUID] = uint32(i)
		l.guids, l.nodes = append(l.guids, n.GUID), append(l.nodes, node)
	}
	for a, b := range whole.Cables() {
		if whole.Node(a.Node).Type != fabric.Switch {
			a, b = b, a
		}
		l.ends = append(l.ends, index[a.Node], uint32(a.Number), index[b.Node], uint32(b.Number))
	}
	// It cannot fail: names are printable.
	wire, _ := proto.MarshalOptions{Deterministic: true}.Marshal(&pb.FabricMap{Nodes: l.nodes, Links: l.ends})
	sum := sha256.Sum256(wire)
	l.tag = hex.EncodeToString(sum[:8])
	return l
}

// chassisOf gives the system image of each switch that shares one. That of a lost
// switch is not kept, so above the leaves it takes the one that its neighbours there agree on.
func chassisOf(whole *fabric.Topology, tiers map[fabric.GUID]int) map[fabric.GUID]fabric.GUID {
	members := map[fabric.GUID][]fabric.GUID{}
	for n := range whole.Switches() {
		system := n.System
		if system == 0 && tiers[n.GUID] > 1 {
			system = systemAround(whole, n, tiers)
		}
		members[system] = append(members[system], n.GUID)
	}
	chassis := map[fabric.GUID]fabric.GUID{}
	for system, chips := range members {
		if system == 0 || len(chips) == 1 {
			continue
		}
		for _, chip := range chips {
			chassis[chip] = system
		}
	}
	return chassis
}

// systemAround is zero unless two or more of a switch's neighbours above the leaves have one system image, and none has another.
func systemAround(whole *fabric.Topology, n *fabric.Node, tiers map[fabric.GUID]int) (system fabric.GUID) {
	witnesses := map[fabric.GUID]bool{}
	for i := range n.Ports {
		peer := whole.Node(n.Ports[i].Peer.Node)
		if peer == nil || peer.System == 0 || tiers[peer.GUID] <= 1 {
			continue
		}
		if system != 0 && system != peer.System {
			return 0
		}
		system, witnesses[peer.GUID] = peer.System, true
	}
	if len(witnesses) < 2 {
		return 0
	}
	return system
}

func (l *layout) linkCount() int { return len(l.ends) / 4 }

func (l *layout) link(i int) (a, b fabric.PortID) {
	e := l.ends[4*i:]
	return fabric.PortID{Node: l.guids[e[0]], Number: uint8(e[1])}, fabric.PortID{Node: l.guids[e[2]], Number: uint8(e[3])}
}

// countLosses fills in what a topology lacks of the layout, and the tallies.
func (l *layout) countLosses(t *fabric.Topology, m *pb.FabricMap) {
	m.SwitchTally, m.AdapterTally, m.LinkTally = new(pb.Tally), new(pb.Tally), new(pb.Tally)
	for i, n := range l.nodes {
		present := t.Node(l.guids[i]) != nil
		if !present {
			m.LostNodes = append(m.LostNodes, uint32(i))
		}
		if n.GetTier() > 0 {
			tally(m.GetSwitchTally(), present)
		} else if !n.GetAggregationNode() {
			tally(m.GetAdapterTally(), present)
		}
	}
	for i := range l.linkCount() {
		a, b := l.link(i)
		present := t.Port(a) != nil && t.Port(a).Peer == b
		if !present {
			m.LostLinks = append(m.LostLinks, uint32(i))
		}
		if far := l.nodes[l.ends[4*i+2]]; !far.GetAggregationNode() {
			tally(m.GetLinkTally(), present)
		}
	}
}

func tally(t *pb.Tally, present bool) {
	t.Expected++
	if present {
		t.Present++
	}
}
