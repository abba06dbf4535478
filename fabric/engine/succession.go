package engine

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A drain is of a place. When a switch is replaced, the sweep that finds the new one gives it the old one's
// drains before it plans, so that no route is ever put there. They are stored under its GUID just afterwards.

// successors gives, for each replaced node that a drain names, the node that has its place.
type successors map[fabric.GUID]*fabric.Node

func (s successors) concern(d fabric.Drain) bool {
	return s[d.Port.Node] != nil || s[d.Peer.Node] != nil
}

// move returns the drains in their new places, and in order.
func (s successors) move(drains []fabric.Drain) []fabric.Drain {
	if !slices.ContainsFunc(drains, s.concern) {
		return drains
	}
	moved := slices.Clone(drains)
	for i := range moved {
		d := &moved[i]
		d.Port, d.Name = s.follow(d.Port, d.Name)
		d.Peer, d.PeerName = s.follow(d.Peer, d.PeerName)
	}
	slices.SortStableFunc(moved, func(a, b fabric.Drain) int { return a.Port.Compare(b.Port) })
	return slices.CompactFunc(moved, func(a, b fabric.Drain) bool { return a.Port == b.Port })
}

func (s successors) follow(port fabric.PortID, name string) (fabric.PortID, string) {
	switch n := s[port.Node]; {
	case n == nil:
		return port, name
	case port.Number == 0:
		return n.PortID(0), n.Name()
	default:
		return n.PortID(port.Number), n.PortName(port.Number)
	}
}

// followReplacements brings the Intent in force into line with the nodes that have been replaced since the last sweep.
func (w *sweeper) followReplacements(t *fabric.Topology) {
	isMissing := func(d fabric.Drain) bool {
		return t.Node(d.Port.Node) == nil || !d.Peer.IsZero() && t.Node(d.Peer.Node) == nil
	}
	if !slices.ContainsFunc(w.intent.Drains, isMissing) {
		return
	}
	if found := successors(w.reporter.expected.current().Successors(t)); slices.ContainsFunc(w.intent.Drains, found.concern) {
		w.intents.succeed(found)
		w.intent = w.intents.current()
	}
}

func (i *intents) succeed(found successors) {
	i.mu.Lock()
	defer i.mu.Unlock()
	maps.Copy(found, i.successors)
	i.successors, i.stored = found, nil
}

// unstoredSuccessors returns those that a stored drain has yet to follow. It forgets the
// rest, because a node that was replaced may come back elsewhere and be drained there.
func (i *intents) unstoredSuccessors() successors {
	stored := i.store.Intent()
	i.mu.Lock()
	defer i.mu.Unlock()
	if !slices.ContainsFunc(stored.Drains, i.successors.concern) {
		i.successors = nil
	}
	return i.successors
}

func (d *draft) moveDrains(s successors) {
	for _, drain := range d.Drains {
		if s.concern(drain) {
			port, name := s.follow(drain.Port, drain.Name)
			d.note(fabric.ActionMoveDrain, port, name, "the drain of %s stays in its place, where a node was replaced, as that of %s", drain.Name, name)
		}
	}
	d.Drains = s.move(d.Drains)
}
