// Package graph holds a fabric in the indexed form that the rest of routing works on.
package graph

const (
	// None stands for a missing switch, channel or end port.
	None int32 = -1
	// DeadEnd is None in Network.Far. No switch has so high an index: each has a LID.
	DeadEnd uint16 = 0xFFFF
)

// A Network is a fabric that has been checked, and put in an order that depends
// on GUIDs alone. It is immutable.
//
// A channel is one port of one switch, seen as a way out. A switch's channels
// are numbered consecutively, from its port 0.
type Network struct {
	Switches []Switch  // by GUID
	Channels []Channel // by switch, then port
	Far      []uint16  // Channel.To again, or DeadEnd: small enough for the inner loops' cache
	First    []int32   // by switch: the channel of its port 0; then len(Channels)
	EndPorts []EndPort // by switch, then port
	Targets  []Target  // by LID, up to the highest in use
	Index    map[GUID]int32
	Radix    int // the most channels of any switch
}

// A Switch is a vertex of a Network.
type Switch struct {
	GUID, System GUID
	LID          LID
	ISLs         []int32   // the channels that lead to other switches
	EndPorts     []EndPort // by port
}

// A Channel is one direction of a link.
type Channel struct {
	From, To int32 // switches; To is None unless the link is an ISL
	Back     int32 // the same link, the other way
	Rate     float32
}

// A Target is where a LID is delivered.
type Target struct {
	Switch int32 // the last one; None if nobody holds the LID
	End    int32 // an index into Network.EndPorts; None for the switch itself
	Port   uint8
	// Busy marks the LIDs whose load is balanced: the first of each end port
	// that is not of class Other.
	Busy bool
}

// largeWork is about 2,000 hosts on a tree of three levels.
const largeWork = 25_000_000

// Work is the size of a routing: it looks at every channel for each end port.
func (n *Network) Work() int { return len(n.EndPorts) * len(n.Channels) }

// IsLarge reports whether routing n more than once would hold up its bring-up.
func (n *Network) IsLarge() bool { return n.Work() > largeWork }

// Top returns the highest LID in use.
func (n *Network) Top() LID { return LID(len(n.Targets) - 1) }

// Port returns the number of the port that channel c leaves by.
func (n *Network) Port(c int32) uint8 { return uint8(c - n.First[n.Channels[c].From]) }

// ISL returns the channel of a port that leads to a switch, or None.
func (n *Network) ISL(s int32, port uint8) int32 {
	if c := n.First[s] + int32(port); c < n.First[s+1] && n.Far[c] != DeadEnd {
		return c
	}
	return None
}

// Link names channel c.
func (n *Network) Link(c int32) Link {
	return Link{Switch: n.Switches[n.Channels[c].From].GUID, Port: n.Port(c)}
}

// Target returns where lid is delivered, for any lid.
func (n *Network) Target(lid LID) Target {
	if int(lid) < len(n.Targets) {
		return n.Targets[lid]
	}
	return Target{Switch: None, End: None}
}

// Distances returns the hops from the nearest of sources to each switch, or
// None, and the switches that were reached, nearest first.
func (n *Network) Distances(sources ...int32) (hops, order []int32) {
	hops = Filled(len(n.Switches), None)
	order = append(make([]int32, 0, len(n.Switches)), sources...)
	for _, s := range sources {
		hops[s] = 0
	}
	for i := 0; i < len(order); i++ {
		for _, c := range n.Switches[order[i]].ISLs {
			if far := n.Channels[c].To; hops[far] == None {
				hops[far], order = hops[order[i]]+1, append(order, far)
			}
		}
	}
	return hops, order
}

// Components labels each switch with the first one that it is connected to.
func (n *Network) Components() []int32 {
	sets := NewDisjointSets(len(n.Switches))
	for c, ch := range n.Channels {
		if ch.Back > int32(c) {
			sets.Join(ch.From, ch.To)
		}
	}
	for s := range sets {
		sets[s] = sets.Find(int32(s))
	}
	return sets
}

// LIDs lists the LIDs in use, in order.
func (n *Network) LIDs() []LID {
	lids := make([]LID, 0, len(n.Targets))
	for lid, t := range n.Targets {
		if t.Switch != None {
			lids = append(lids, LID(lid))
		}
	}
	return lids
}

// LIDsByWeight splits the LIDs in use into those whose load counts, and the rest.
func (n *Network) LIDsByWeight() (busy, light []LID) {
	for _, lid := range n.LIDs() {
		if n.Targets[lid].Busy {
			busy = append(busy, lid)
		} else {
			light = append(light, lid)
		}
	}
	return busy, light
}
