package routing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// maxPort is the highest port number: the next one is NoRoute.
	maxPort = 254
	// maxLMC is the most that PortInfo's three bits can say.
	maxLMC = 7
	// none stands for a missing switch, channel or end port.
	none int32 = -1
)

// A network is a Graph that has been checked, and put in an order that depends
// on GUIDs alone. It is immutable, and shares no memory with the Graph.
//
// A channel is one port of one switch, seen as a way out. A switch's channels
// are numbered consecutively, from its port 0.
type network struct {
	nodes    []node    // by GUID
	channels []channel // by switch, then port
	first    []int32   // by switch: the channel of its port 0; then len(channels)
	ends     []EndPort // by switch, then port; Switch indexes nodes
	targets  []target  // by LID, up to the highest in use
	index    map[GUID]int32
	radix    int // the most channels of any switch
}

// A node is a switch.
type node struct {
	guid, system GUID
	lid          LID
	trunks       []int32   // the channels that lead to other switches
	ends         []EndPort // by port
}

type channel struct {
	from, to int32 // switches; to is none unless the port is a trunk
	back     int32 // the same cable, the other way
	rate     float32
}

// A target is where a LID is delivered.
type target struct {
	at   int32 // the last switch; none if nobody holds the LID
	end  int32 // an index into network.ends; none for the switch itself
	port uint8
}

func (n *network) top() LID { return LID(len(n.targets) - 1) }

func (n *network) port(c int32) uint8 { return uint8(c - n.first[n.channels[c].from]) }

// trunk returns the channel of a port that leads to a switch, or none.
func (n *network) trunk(s int32, port uint8) int32 {
	if c := n.first[s] + int32(port); c < n.first[s+1] && n.channels[c].to != none {
		return c
	}
	return none
}

func (n *network) link(c int32) Link {
	return Link{Switch: n.nodes[n.channels[c].from].guid, Port: n.port(c)}
}

// target returns where lid is delivered, for any lid.
func (n *network) target(lid LID) target {
	if int(lid) < len(n.targets) {
		return n.targets[lid]
	}
	return target{at: none, end: none}
}

// bySwitch lists tables in the order of nodes.
func (n *network) bySwitch(tables Tables) []*Table {
	list := make([]*Table, len(n.nodes))
	for s := range list {
		list[s] = tables[n.nodes[s].guid]
	}
	return list
}

// distances returns the hops from the nearest of sources to each switch, or
// none, and the switches that were reached, nearest first.
func (n *network) distances(sources ...int32) (hops, order []int32) {
	hops = filled(len(n.nodes), none)
	order = append(make([]int32, 0, len(n.nodes)), sources...)
	for _, s := range sources {
		hops[s] = 0
	}
	for i := 0; i < len(order); i++ {
		for _, c := range n.nodes[order[i]].trunks {
			if far := n.channels[c].to; hops[far] == none {
				hops[far], order = hops[order[i]]+1, append(order, far)
			}
		}
	}
	return hops, order
}

func filled[T any](length int, value T) []T { return slices.Repeat([]T{value}, length) }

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
			if far != s {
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
			n.targets[lid] = t
		}
		return nil
	}
	for s := range n.nodes {
		if err := claim(n.nodes[s].lid, 0, target{at: int32(s), end: none}); err != nil {
			return err
		}
	}
	for i, e := range n.ends {
		if err := claim(e.LID, e.LMC, target{at: e.Switch, end: int32(i), port: e.Port}); err != nil {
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
