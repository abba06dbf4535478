package fabric

import (
	"slices"
	"time"
)

// An Intent is what the operator wants of the fabric, beyond the settings. It is
// immutable: a change makes a new one, with the next revision.
type Intent struct {
	Revision   uint64
	Partitions []Partition // in order of key
	Drains     []Drain     // in order of port
	// Enable lists the switch ports that are to be turned on again, until the master has seen each of them on.
	Enable []PortID
	// Confirmed identifies the hold that an operator last ended, by adopting or replacing the P_Keys that a new master found.
	Confirmed uint64
	// Audit has the events of the latest revisions, oldest first, so that no change is stored without its own.
	// They reach the history from here. An Intent in force has none.
	Audit []Event
}

// IsEmpty reports whether the intent is nil, or asks for nothing.
func (i *Intent) IsEmpty() bool { return i == nil || len(i.Partitions)+len(i.Drains) == 0 }

// IntentCaveats say why a shared Intent may not be what the fabric should hold. The field names are stored.
type IntentCaveats struct {
	// Unconfirmed says that it was written back from one manager's copy, or had no partitions while a master was on hold, and none has enforced it since.
	Unconfirmed bool
	// BesideFile says that the last master also had partitions from a file.
	BesideFile bool
}

// A Drain keeps every route off a cable or a switch.
type Drain struct {
	Port PortID // a switch's end of the cable, or port 0 for the whole switch
	Peer PortID // the other end when it was drained, by which it can still be named once it is down
	// The names of both when it was drained, since they may be gone by now.
	Name, PeerName string
	Reason         string
	Since          time.Time
	Until          time.Time // zero for no expiry
	// Force lets it cut hosts off. Without it, the drain is suspended whenever it would.
	Force bool
	// Disable also takes the link down, once no route uses it.
	Disable bool
}

// Drained returns what can still be reached from the origin without the drained
// cables and switches, and the hosts that cannot.
func (t *Topology) Drained(drains []Drain) (_ *Topology, cutOff []Endpoint) {
	if len(drains) == 0 || t.origin.IsZero() {
		return t, nil
	}
	closed := make(map[PortID]bool, len(drains))
	for _, d := range drains {
		closed[d.Port] = true
	}
	open := func(id PortID) bool { return !closed[id] && !closed[PortID{Node: id.Node}] }
	kept := t.flood(func(a, b PortID) bool { return open(a) && open(b) })

	var nodes []*Node
	for _, n := range t.nodes {
		rest, present := withCables(n, kept)
		if present || n.GUID == t.origin.Node {
			nodes = append(nodes, rest)
		}
		for e := range n.Endpoints() {
			if n.Type != Switch && !kept[e.ID()] && !n.IsAggregationNode() {
				cutOff = append(cutOff, e)
			}
		}
	}
	rest, _ := NewTopology(t.origin, nodes) // both ends of each cable went together
	return rest, cutOff
}

// flood returns both ends of each usable cable that traffic from the origin can reach.
func (t *Topology) flood(usable func(a, b PortID) bool) map[PortID]bool {
	reached, seen := map[PortID]bool{}, map[GUID]bool{t.origin.Node: true}
	for queue := []*Node{t.Node(t.origin.Node)}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		for number := range n.Ports {
			id, peer := n.PortID(uint8(number)), n.Ports[number].Peer
			if peer.IsZero() || n.Type != Switch && id != t.origin || !usable(id, peer) {
				continue
			}
			reached[id], reached[peer] = true, true
			if far := t.Node(peer.Node); far.Type == Switch && !seen[far.GUID] {
				seen[far.GUID], queue = true, append(queue, far)
			}
		}
	}
	return reached
}

// withCables returns the node with only the kept cables, and whether it has any.
func withCables(n *Node, kept map[PortID]bool) (rest *Node, cabled bool) {
	rest = n
	for number := range n.Ports {
		switch {
		case n.Ports[number].Peer.IsZero():
		case kept[n.PortID(uint8(number))]:
			cabled = true
		default:
			if rest == n {
				clone := *n
				clone.Ports = slices.Clone(n.Ports)
				rest = &clone
			}
			rest.Ports[number].Peer = PortID{}
		}
	}
	return rest, cabled
}

// InService returns the part of the topology that is to be routed, and the drains
// that are suspended because, as the fabric now stands, they would cut hosts off.
func (t *Topology) InService(drains []Drain) (_ *Topology, suspended []Drain) {
	rest, cutOff := t.Drained(drains)
	if len(cutOff) == 0 {
		return rest, nil
	}
	if _, meant := t.Drained(slices.DeleteFunc(slices.Clone(drains), func(d Drain) bool { return !d.Force })); len(meant) == len(cutOff) {
		return rest, nil
	}
	// Oldest first, as they were judged when they were made.
	var applied []Drain
	rest, cutOff = t, nil
	for _, d := range slices.SortedStableFunc(slices.Values(drains), func(a, b Drain) int { return a.Since.Compare(b.Since) }) {
		if less, lost := t.Drained(append(applied, d)); d.Force || len(lost) == len(cutOff) {
			rest, cutOff, applied = less, lost, append(applied, d)
		} else {
			suspended = append(suspended, d)
		}
	}
	return rest, suspended
}
