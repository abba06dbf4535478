package routing

import "slices"

const (
	// maxPort is the highest port number: the next one is NoRoute.
	maxPort = 254
	// maxLMC is the most that PortInfo's three bits can say.
	maxLMC = 7
	// none stands for a missing switch, channel or end port.
	none int32 = -1
	// deadEnd is none in network.far. No switch has so high an index: each has a LID.
	deadEnd uint16 = 0xFFFF
)

// A network is a Graph that has been checked, and put in an order that depends
// on GUIDs alone. It is immutable, and shares no memory with the Graph.
//
// A channel is one port of one switch, seen as a way out. A switch's channels
// are numbered consecutively, from its port 0.
type network struct {
	nodes    []node    // by GUID
	channels []channel // by switch, then port
	far      []uint16  // channel.to again, or deadEnd: small enough for the inner loops' cache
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
	// busy marks the LIDs whose load is balanced: the first of each end port
	// that is not of class Other.
	busy bool
}

func (n *network) top() LID { return LID(len(n.targets) - 1) }

func (n *network) port(c int32) uint8 { return uint8(c - n.first[n.channels[c].from]) }

// trunk returns the channel of a port that leads to a switch, or none.
func (n *network) trunk(s int32, port uint8) int32 {
	if c := n.first[s] + int32(port); c < n.first[s+1] && n.far[c] != deadEnd {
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

// parts labels each switch with the first one that it is connected to.
func (n *network) parts() []int32 {
	sets := newPartition(len(n.nodes))
	for c, ch := range n.channels {
		if ch.back > int32(c) {
			sets.join(ch.from, ch.to)
		}
	}
	for s := range sets {
		sets[s] = sets.find(int32(s))
	}
	return sets
}

// A partition is a union-find forest. Each set is named by its least member.
type partition []int32

func newPartition(size int) partition {
	p := make(partition, size)
	for i := range p {
		p[i] = int32(i)
	}
	return p
}

func (p partition) find(i int32) int32 {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

func (p partition) join(a, b int32) {
	a, b = p.find(a), p.find(b)
	p[max(a, b)] = min(a, b)
}

func filled[T any](length int, value T) []T { return slices.Repeat([]T{value}, length) }
