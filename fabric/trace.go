package fabric

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing"
)

// A Path is the way that a packet takes, as far as it gets.
type Path struct {
	// Hops has one entry for each node, the source first. If the path is broken,
	// the last is where.
	Hops []Hop
	// Break is nil only if the packet reaches the port that owns its LID.
	Break *Break
	// The least over the links crossed; zero if there are none.
	MTU  uint16
	Rate float64
}

// A Hop is a packet's passage through one node. It enters the source and leaves
// the destination by port 0.
type Hop struct {
	Node        *Node
	Entry, Exit uint8
}

// A Break is why a packet does not arrive.
type Break struct {
	Cause   BreakCause
	Message string // names the hop
}

func (b *Break) Error() string { return b.Message }

// A BreakCause is a stable name that programs can match on.
type BreakCause string

// The causes of a broken path.
const (
	NoLID            BreakCause = "no_lid"
	NoRoute          BreakCause = "no_route"
	NoCable          BreakCause = "no_cable"
	PortNotActive    BreakCause = "port_not_active"
	ForwardingLoop   BreakCause = "forwarding_loop"
	WrongDestination BreakCause = "wrong_destination"
)

// Trace follows the acknowledged LFTs from one port to another's LID.
func (s *Snapshot) Trace(from, to Endpoint) Path {
	const usualHops = 8
	w := walk{Snapshot: s, to: to, path: Path{Hops: make([]Hop, 1, usualHops)}}
	w.path.Hops[0].Node = from.Node
	w.path.Break = w.run(from)
	return w.path
}

type walk struct {
	*Snapshot
	to   Endpoint
	path Path
}

func (w *walk) here() *Hop { return &w.path.Hops[len(w.path.Hops)-1] }

func (w *walk) fail(cause BreakCause, format string, args ...any) *Break {
	where := fmt.Sprintf("hop %d, %s: ", len(w.path.Hops)-1, w.here().Node.Name())
	return &Break{cause, where + fmt.Sprintf(format, args...)}
}

func (w *walk) run(from Endpoint) *Break {
	for _, end := range []Endpoint{from, w.to} {
		if end.LID == 0 {
			return w.fail(NoLID, "%v has no LID", end)
		}
	}
	if from.ID() == w.to.ID() {
		return nil
	}
	if from.Node.Type != Switch {
		b := w.cross(from.Number)
		if b != nil {
			return b
		}
	}
	for w.here().Node.Type == Switch {
		exit, b := w.lookUp()
		switch {
		case b != nil:
			return b
		case exit == 0:
			return w.arrive(0)
		}
		b = w.cross(exit)
		if b != nil {
			return b
		}
	}
	return w.arrive(w.here().Entry)
}

// lookUp returns the port by which the current switch forwards the packet.
func (w *walk) lookUp() (uint8, *Break) {
	hop, lid := w.here(), w.to.LID
	table := w.Tables[hop.Node.GUID]
	exit := table.Port(lid)
	switch {
	case slices.ContainsFunc(w.path.Hops[:len(w.path.Hops)-1], func(h Hop) bool { return h.Node == hop.Node }):
		return 0, w.fail(ForwardingLoop, "the route to LID %d comes back to this switch", lid)
	case lid > table.Top():
		return 0, w.fail(NoRoute, "LID %d is above the top of the table, %d", lid, table.Top())
	case exit == routing.NoRoute:
		return 0, w.fail(NoRoute, "the table has no entry for LID %d", lid)
	case int(exit) >= len(hop.Node.Ports):
		return 0, w.fail(NoCable, "LID %d is routed to port %d, which does not exist", lid, exit)
	case exit != 0 && exit == hop.Entry:
		return 0, w.fail(ForwardingLoop, "LID %d is routed back out of port %d, where it came in", lid, exit)
	}
	return exit, nil
}

// cross takes the packet over the link at one port of the current node.
func (w *walk) cross(exit uint8) *Break {
	w.here().Exit = exit
	near := &w.here().Node.Ports[exit]
	if near.Peer.IsZero() {
		return w.fail(NoCable, "nothing is cabled to port %d", exit)
	}
	next := w.Topology.Node(near.Peer.Node)
	far := &next.Ports[near.Peer.Number]
	if state := min(near.State, far.State); state != Active {
		return w.fail(PortNotActive, "the cable from port %d to %s is %v, not active", exit, next.PortName(near.Peer.Number), state)
	}
	w.path.MTU = leastKnown(w.path.MTU, leastKnown(near.MTU, far.MTU))
	w.path.Rate = leastKnown(w.path.Rate, leastKnown(near.Rate(), far.Rate()))
	w.path.Hops = append(w.path.Hops, Hop{Node: next, Entry: near.Peer.Number})
	return nil
}

func (w *walk) arrive(port uint8) *Break {
	if w.here().Node.PortID(port) != w.to.ID() {
		return w.fail(WrongDestination, "the route ends at port %d, but LID %d belongs to %v", port, w.to.LID, w.to)
	}
	return nil
}

// A TraceRecord is one hop in the form of the SA's attribute.
type TraceRecord struct {
	GIDPrefix    uint64
	IDGeneration uint16 // the same throughout one trace
	NodeType     NodeType
	NodeID       GUID
	ChassisID    GUID
	EntryPortID  GUID  // of an HCA at either end of the path, or of a router
	ExitPortID   GUID  // of a router that the path leaves
	EntryPort    uint8 // switches only
	ExitPort     uint8
}

// TraceRecord describes one hop of a path that s traced from source.
func (s *Snapshot) TraceRecord(source Endpoint, h Hop) TraceRecord {
	r := TraceRecord{
		GIDPrefix: s.SubnetPrefix, IDGeneration: uint16(s.Generation),
		NodeType: h.Node.Type, NodeID: h.Node.GUID, ChassisID: h.Node.System,
	}
	switch {
	case h.Node.Type == Switch:
		r.EntryPort, r.ExitPort = h.Entry, h.Exit
	case h.Entry != 0:
		r.EntryPortID = h.Node.Ports[h.Entry].GUID
	case h.Node.Type == Router:
		r.ExitPortID = source.Port().GUID
	default:
		r.EntryPortID = source.Port().GUID
	}
	return r
}
