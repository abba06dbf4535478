package routing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// newNetwork checks g, and names the first fault in it.
func newNetwork(g *Graph) (*network, error) {
	if g == nil || len(g.Switches) == 0 { // adapters cabled back to back need no tables
		g = new(Graph)
	}
	n := new(network)
	for _, step := range []func(*Graph) error{n.addSwitches, n.addTrunks, n.addEndPorts, n.addTargets} {
		if err := step(g); err != nil {
			return nil, fmt.Errorf("malformed graph: %w", err)
		}
	}
	return n, nil
}

func (n *network) addSwitches(g *Graph) error {
	if len(g.Switches)+len(g.EndPorts) > int(MaxUnicastLID) {
		return fmt.Errorf("%d switches and %d end ports need more than the %d unicast LIDs",
			len(g.Switches), len(g.EndPorts), MaxUnicastLID)
	}
	sorted := slices.SortedFunc(slices.Values(g.Switches), func(a, b Switch) int { return cmp.Compare(a.GUID, b.GUID) })
	n.nodes, n.first = make([]node, len(sorted)), make([]int32, len(sorted)+1)
	n.index = make(map[GUID]int32, len(sorted))
	for s, sw := range sorted {
		if s > 0 && sorted[s-1].GUID == sw.GUID {
			return fmt.Errorf("two switches have the GUID %v", sw.GUID)
		}
		if len(sw.Trunks) > maxPort+1 {
			return fmt.Errorf("switch %v has %d ports, and the limit is %d", sw.GUID, len(sw.Trunks)-1, maxPort)
		}
		width := max(1, len(sw.Trunks))
		n.nodes[s] = node{guid: sw.GUID, system: cmp.Or(sw.System, sw.GUID), lid: sw.LID}
		n.index[sw.GUID], n.first[s+1], n.radix = int32(s), n.first[s]+int32(width), max(n.radix, width)
	}
	return nil
}

func (n *network) addTrunks(g *Graph) error {
	place := make([]int32, len(g.Switches))
	for i, sw := range g.Switches {
		place[i] = n.index[sw.GUID]
	}
	n.channels = make([]channel, n.first[len(n.nodes)])
	n.far = filled(len(n.channels), deadEnd)
	trunks := make([]int32, 0, len(n.channels))
	for i, sw := range g.Switches {
		s, start := place[i], len(trunks)
		for c := n.first[s]; c < n.first[s+1]; c++ {
			n.channels[c] = channel{from: s, to: none, back: none}
		}
		for port, t := range sw.Trunks {
			if !t.Cabled() {
				continue
			}
			if err := checkTrunk(g, int32(i), uint8(port)); err != nil {
				return fmt.Errorf("switch %v port %d %w", sw.GUID, port, err)
			}
			c, far := n.first[s]+int32(port), place[t.Peer]
			n.channels[c] = channel{from: s, to: far, back: n.first[far] + int32(t.PeerPort), rate: t.Rate}
			if n.far[c] = uint16(far); far != s {
				trunks = append(trunks, c)
			}
		}
		n.nodes[s].trunks = trunks[start:len(trunks):len(trunks)]
	}
	return nil
}

func checkTrunk(g *Graph, s int32, port uint8) error {
	t := g.Switches[s].Trunks[port]
	switch {
	case port == 0, t.Peer == s && t.PeerPort == port:
		return fmt.Errorf("cannot have a cable to port %d", t.PeerPort)
	case t.Peer < 0 || int(t.Peer) >= len(g.Switches):
		return fmt.Errorf("leads to switch index %d, and there are %d switches", t.Peer, len(g.Switches))
	case !(t.Rate >= 0) || math.IsInf(float64(t.Rate), 0):
		return fmt.Errorf("has the rate %v", t.Rate)
	}
	far := &g.Switches[t.Peer]
	if int(t.PeerPort) >= len(far.Trunks) || far.Trunks[t.PeerPort].Peer != s || far.Trunks[t.PeerPort].PeerPort != port {
		return fmt.Errorf("leads to switch %v port %d, which does not lead back", far.GUID, t.PeerPort)
	}
	return nil
}

func (n *network) addEndPorts(g *Graph) error {
	plugged := filled(len(n.channels), none)
	for i, e := range g.EndPorts {
		if e.Switch < 0 || int(e.Switch) >= len(g.Switches) {
			return fmt.Errorf("end port %v is on switch index %d, and there are %d switches", e.GUID, e.Switch, len(g.Switches))
		}
		sw := &g.Switches[e.Switch]
		c := n.first[n.index[sw.GUID]] + int32(e.Port)
		switch {
		case e.Port == 0 || int(e.Port) >= len(sw.Trunks):
			return fmt.Errorf("end port %v is on port %d, which switch %v does not have", e.GUID, e.Port, sw.GUID)
		case sw.Trunks[e.Port].Cabled() || plugged[c] != none:
			return fmt.Errorf("end port %v is on switch %v port %d, which has another cable", e.GUID, sw.GUID, e.Port)
		case e.LMC > maxLMC:
			return fmt.Errorf("end port %v has LMC %d, and the limit is %d", e.GUID, e.LMC, maxLMC)
		case e.Class > Other:
			return fmt.Errorf("end port %v has the unknown class %d", e.GUID, e.Class)
		}
		plugged[c] = int32(i)
	}
	n.ends = make([]EndPort, 0, len(g.EndPorts))
	for s := range n.nodes {
		start := len(n.ends)
		for _, i := range plugged[n.first[s]:n.first[s+1]] {
			if i != none {
				n.ends = append(n.ends, g.EndPorts[i])
				n.ends[len(n.ends)-1].Switch = int32(s)
			}
		}
		n.nodes[s].ends = n.ends[start:]
	}
	return nil
}

func (n *network) addTargets(*Graph) error {
	vacant := target{at: none, end: none}
	n.targets = append(make([]target, 0, 1+len(n.nodes)+len(n.ends)), vacant)
	claim := func(base LID, lmc uint8, t target) error {
		for lid := int(base); lid < int(base)+1<<lmc; lid++ {
			if !LID(lid).IsUnicast() {
				return fmt.Errorf("%s has LID %d, which is not a unicast LID (1 to %d)", n.holder(t), lid, MaxUnicastLID)
			}
			for lid >= len(n.targets) {
				n.targets = append(n.targets, vacant)
			}
			if other := n.targets[lid]; other != vacant {
				return fmt.Errorf("%s and %s both have LID %d", n.holder(other), n.holder(t), lid)
			}
			n.targets[lid], t.busy = t, false
		}
		return nil
	}
	for s := range n.nodes {
		if err := claim(n.nodes[s].lid, 0, target{at: int32(s), end: none}); err != nil {
			return err
		}
	}
	for i, e := range n.ends {
		if err := claim(e.LID, e.LMC, target{at: e.Switch, end: int32(i), port: e.Port, busy: e.Class != Other}); err != nil {
			return err
		}
	}
	return nil
}

func (n *network) holder(t target) string {
	if t.end == none {
		return "switch " + n.nodes[t.at].guid.String()
	}
	return "end port " + n.ends[t.end].GUID.String()
}
