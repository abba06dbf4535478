package fabric_test

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// The fixture is a triangle of switches, with two hosts and a two-port HCA:
//
//	alpha - 1 left 2 - 2 right 1 - beta
//	 dual/1 - 4  3     3  4 - dual/2
//	              \   /
//	             1 top 2
const (
	left, right, top  fabric.GUID = 0x10, 0x20, 0x30
	alpha, beta, dual fabric.GUID = 0x0002c90300000100, 0x0002c90300000200, 0x0002c90300000300
)

type sketch map[fabric.GUID]*fabric.Node

func newSketch() sketch {
	s := sketch{}
	s.add(left, fabric.Switch, "MF0;left:MQM9701/U1", 5, 1)
	s.add(right, fabric.Switch, "right", 5, 2)
	s.add(top, fabric.Switch, "top", 5, 3)
	s.add(alpha, fabric.Adapter, "alpha mlx5_0", 1, 0, 4)
	s.add(beta, fabric.Adapter, "twin mlx5_0", 1, 0, 6)
	s.add(dual, fabric.Adapter, "twin mlx5_1", 2, 0, 8, 9)
	s[beta].Ports[1].LMC = 1
	for _, c := range [][4]fabric.GUID{
		{alpha, 1, left, 1}, {beta, 1, right, 1}, {left, 2, right, 2}, {left, 3, top, 1}, {right, 3, top, 2}, {dual, 1, left, 4}, {dual, 2, right, 4},
	} {
		s.link(fabric.PortID{Node: c[0], Number: uint8(c[1])}, fabric.PortID{Node: c[2], Number: uint8(c[3])})
	}
	return s
}

func (s sketch) add(guid fabric.GUID, kind fabric.NodeType, description string, ports int, lids ...fabric.LID) {
	n := &fabric.Node{GUID: guid, System: guid + 0xF, Type: kind, Description: description, Ports: make([]fabric.Port, ports+1)}
	for number, lid := range lids {
		if lid != 0 {
			n.Ports[number].LID, n.Ports[number].GUID = lid, guid+fabric.GUID(number)
		}
	}
	s[guid] = n
}

func (s sketch) link(a, b fabric.PortID) {
	for near, far := range map[fabric.PortID]fabric.PortID{a: b, b: a} {
		p := &s[near.Node].Ports[near.Number]
		p.Peer, p.State, p.Speed, p.Width, p.MTU, p.MTUCap, p.VLCap = far, fabric.Active, fabric.EDR, 4, 4096, 4096, 8
	}
}

func (s sketch) unplug(node fabric.GUID, number uint8) {
	p := &s[node].Ports[number]
	s[p.Peer.Node].Ports[p.Peer.Number], *p = fabric.Port{}, fabric.Port{}
}

func (s sketch) build() (*fabric.Topology, error) {
	var nodes []*fabric.Node
	for _, n := range s {
		nodes = append(nodes, n)
	}
	return fabric.NewTopology(fabric.PortID{}, slices.Clip(nodes))
}

func (s sketch) topology(t *testing.T) *fabric.Topology {
	t.Helper()
	topology, err := s.build()
	if err != nil {
		t.Fatal(err)
	}
	return topology
}

// tables returns shortest routes to LIDs 1 to 9.
func tables() routing.Tables {
	result := routing.Tables{}
	for guid, exits := range map[fabric.GUID][]uint8{
		left: {0, 2, 3, 1, 255, 2, 2, 4, 2}, right: {2, 0, 3, 2, 255, 1, 1, 2, 4}, top: {1, 2, 0, 1, 255, 2, 2, 1, 2},
	} {
		e := result[guid].Edit()
		for i, exit := range exits {
			e.Set(fabric.LID(i+1), exit)
		}
		result[guid] = e.Table()
	}
	return result
}
