package expected

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// maxNodes is twice what the LIDs allow. Past it, the hosts that have been absent longest are forgotten.
const maxNodes = 100_000

// Update takes in a topology. Whatever it lacks, and was there before, was lost within the span.
func (f *Fabric) Update(t *fabric.Topology, within fabric.Span) *Fabric {
	return f.UpdateAfter(nil, t, within)
}

// UpdateAfter is Update at the cost of what has changed since the last topology that was taken in, which may be nil.
func (f *Fabric) UpdateAfter(last, t *fabric.Topology, within fabric.Span) *Fabric {
	changed, gone := t.ChangedSince(last)
	d := f.draft()
	d.retireReplaced(t, changed)
	for _, n := range changed {
		d.see(t, n, within)
	}
	// A lost link may have been made up for at its far end, and a lost node have come within reach.
	var missing []fabric.GUID
	for _, known := range f.losses {
		if n := t.Node(known.GUID); n == nil {
			missing = append(missing, known.GUID)
		} else if last != nil {
			d.see(t, n, within)
		}
	}
	for _, n := range gone {
		missing = append(missing, n.GUID)
	}
	if last == nil {
		missing = slices.Collect(maps.Keys(d.nodes))
	}
	d.miss(t, missing, within)
	d.trim()
	return d.done()
}

// Successors returns the nodes of a topology that Update would find in the places of others, by the others' GUIDs.
func (f *Fabric) Successors(t *fabric.Topology) map[fabric.GUID]*fabric.Node {
	d := f.draft()
	d.successors = map[fabric.GUID]*fabric.Node{}
	d.retireReplaced(t, t.Nodes())
	return d.successors
}

// retireReplaced drops each missing node in whose place a stranger of its type has appeared.
// The links that it had are expected of its successor.
func (d *draft) retireReplaced(t *fabric.Topology, among []*fabric.Node) {
	for _, n := range among {
		d.retireBefore(t, n)
	}
}

// retireBefore goes on to a successor's neighbours, whose places are known only once its own is.
func (d *draft) retireBefore(t *fabric.Topology, n *fabric.Node) {
	if n == nil || d.nodes[n.GUID] != nil {
		return
	}
	old := d.predecessor(t, n)
	if old == nil {
		return
	}
	d.succeed(old, n)
	for _, p := range n.Ports {
		d.retireBefore(t, t.Node(p.Peer.Node))
	}
}

// predecessor returns the missing node whose place a stranger has, or nil.
func (d *draft) predecessor(t *fabric.Topology, n *fabric.Node) *fabric.ExpectedNode {
	for _, p := range n.Ports {
		place := d.Port(p.Peer)
		if place == nil || t.Node(place.Peer.Node) != nil {
			continue
		}
		if old := d.nodes[place.Peer.Node]; old != nil && (old.Type == fabric.Switch) == (n.Type == fabric.Switch) {
			return old
		}
	}
	return nil
}

func (d *draft) succeed(old *fabric.ExpectedNode, successor *fabric.Node) {
	if d.successors != nil {
		d.successors[old.GUID] = successor
	}
	d.remove(old.GUID)
	next := &fabric.ExpectedNode{GUID: successor.GUID, Type: successor.Type, Ports: make([]fabric.ExpectedPort, len(successor.Ports))}
	for number, p := range old.Ports {
		switch far := d.Port(p.Peer); {
		case far == nil || far.Peer.Node != old.GUID:
		case number < len(next.Ports):
			d.editPort(p.Peer).Peer = successor.PortID(uint8(number))
			next.Ports[number].Peer = p.Peer
		default:
			d.unlink(p.Peer)
		}
	}
	d.put(next)
}

// see records a node that is there, and the links that it lacks.
func (d *draft) see(t *fabric.Topology, n *fabric.Node, within fabric.Span) {
	known := d.nodes[n.GUID]
	if known == nil || known.Type != n.Type || len(known.Ports) != len(n.Ports) {
		known = &fabric.ExpectedNode{GUID: n.GUID, Type: n.Type, Ports: make([]fabric.ExpectedPort, len(n.Ports))}
		d.put(known)
	}
	if !known.Lost.IsZero() {
		within.From = known.Lost.From // its ports have not been seen since
	}
	if !known.Lost.IsZero() || known.Description != n.Description || known.Namesake != n.Namesake {
		known = d.edit(n.GUID)
		known.Description, known.Namesake, known.Lost, known.OutOfReach = n.Description, n.Namesake, fabric.Span{}, false
	}
	for number := range n.Ports {
		id, is, was := n.PortID(uint8(number)), &n.Ports[number], &known.Ports[number]
		switch {
		case is.Peer == was.Peer && was.Lost.IsZero() && (is.GUID == was.GUID || is.GUID == 0):
		case is.Peer == was.Peer:
			p := d.editPort(id)
			p.GUID, p.Lost = is.GUID, fabric.Span{}
		case !is.Peer.IsZero():
			*d.editPort(id) = fabric.ExpectedPort{GUID: is.GUID, Peer: is.Peer}
		case hasMoved(t, id, was.Peer):
			d.unlink(id)
		case was.Lost.IsZero():
			d.editPort(id).Lost = within
		}
	}
}

// hasMoved reports whether the far end of a port's old link has another that makes up for it.
// An ISL must still join the same two switches.
func hasMoved(t *fabric.Topology, near, far fabric.PortID) bool {
	port := t.Port(far)
	if port == nil || port.Peer.IsZero() {
		return t.Node(far.Node) != nil && port == nil
	}
	return port.Peer.Node == near.Node || t.Node(far.Node).Type != fabric.Switch
}

// miss records those of some nodes that are expected, and are not there.
func (d *draft) miss(t *fabric.Topology, among []fabric.GUID, within fabric.Span) {
	for _, guid := range among {
		n := d.nodes[guid]
		if n == nil || t.Node(guid) != nil {
			continue
		}
		inReach := slices.ContainsFunc(n.Ports, func(p fabric.ExpectedPort) bool { return t.Node(p.Peer.Node) != nil })
		switch {
		case n.Lost.IsZero():
			n = d.edit(guid)
			n.Lost, n.OutOfReach = within, !inReach
		case n.OutOfReach && inReach: // only now is it known to be gone
			n = d.edit(guid)
			n.Lost.To, n.OutOfReach = within.To, false
		}
	}
}

func (d *draft) trim() {
	excess := len(d.nodes) - maxNodes
	if excess <= 0 {
		return
	}
	absent := slices.DeleteFunc(slices.Collect(maps.Values(d.nodes)), func(n *fabric.ExpectedNode) bool { return n.Lost.IsZero() || n.Type == fabric.Switch })
	slices.SortFunc(absent, func(a, b *fabric.ExpectedNode) int { return a.Lost.To.Compare(b.Lost.To) })
	for _, n := range absent[:min(excess, len(absent))] {
		d.forgetNode(n.GUID)
	}
}
