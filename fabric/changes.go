package fabric

import (
	"fmt"
	"slices"
)

// Changes tells how one topology became another, as events without a time.
func Changes(old, now *Topology) []Event {
	if old == now {
		return nil
	}
	c := changes{old: old, now: now}
	for _, was := range old.nodes {
		if is := now.Node(was.GUID); is != was {
			c.lost(was, is)
		}
	}
	for _, is := range now.nodes {
		if was := old.Node(is.GUID); is != was {
			c.gained(was, is)
		}
	}
	return c.events
}

type changes struct {
	old, now *Topology
	events   []Event
}

func (c *changes) node(kind EventKind, n *Node, format string, args ...any) {
	c.events = append(c.events, Event{Kind: kind, Port: n.PortID(0), PortName: n.Name(), Message: fmt.Sprintf(format, args...)})
}

func (c *changes) link(kind EventKind, t *Topology, end PortID, what string) {
	e := Event{Kind: kind, Port: end, Peer: t.Port(end).Peer}
	e.PortName, e.PeerName = t.PortName(e.Port), t.PortName(e.Peer)
	e.Message = fmt.Sprintf("the cable from %s to %s %s", e.PortName, e.PeerName, what)
	c.events = append(c.events, e)
}

// speaksFor reports whether the end of a link in t is the one to name first: the
// end that both topologies have, else a switch's, else the lesser. A link with
// neither end in both came or went with its nodes, and is no news of its own.
func speaksFor(t, other *Topology, end PortID) bool {
	peer := t.Port(end).Peer
	switch {
	case peer.IsZero(), other.Node(end.Node) == nil:
		return false
	case other.Node(peer.Node) == nil:
		return true
	}
	if near, far := t.Node(end.Node).Type == Switch, t.Node(peer.Node).Type == Switch; near != far {
		return near
	}
	return end.Less(peer)
}

func (c *changes) lost(was, is *Node) {
	if is == nil {
		c.node(NodeVanished, was, "%v %s (%v) is gone", was.Type, was.Name(), was.GUID)
		return
	}
	for number := range was.Ports {
		id := was.PortID(uint8(number))
		if p := c.now.Port(id); (p == nil || p.Peer != was.Ports[number].Peer) && speaksFor(c.old, c.now, id) {
			c.link(LinkDown, c.old, id, "is down")
		}
	}
}

func (c *changes) gained(was, is *Node) {
	if was == nil {
		c.node(NodeAppeared, is, "%v %s (%v) has appeared", is.Type, is.Name(), is.GUID)
		return
	}
	if was.Description != is.Description {
		c.node(DescriptionChanged, is, "%s is now called %s", was.Name(), is.Name())
	}
	for number := range is.Ports {
		id, p := is.PortID(uint8(number)), &is.Ports[number]
		before := c.old.Port(id)
		if before == nil {
			before = new(Port)
		}
		if before.LID != 0 && p.LID != 0 && before.LID != p.LID {
			c.events = append(c.events, Event{
				Kind: LIDChanged, Port: id, PortName: is.PortName(id.Number),
				Message: fmt.Sprintf("%s has LID %d, and had %d", is.PortName(id.Number), p.LID, before.LID),
			})
		}
		switch {
		case !speaksFor(c.now, c.old, id):
		case before.Peer != p.Peer:
			c.link(LinkUp, c.now, id, fmt.Sprintf("is up at %g Gb/s", p.Rate()))
		case before.Rate() != p.Rate():
			c.link(RateChanged, c.now, id, fmt.Sprintf("runs at %g Gb/s, and ran at %g", p.Rate(), before.Rate()))
		}
	}
}

// SameCabling reports whether two topologies have the same nodes, cables, rates and LIDs.
func SameCabling(a, b *Topology) bool {
	samePort := func(p, q Port) bool {
		return p.Peer == q.Peer && p.LID == q.LID && p.LMC == q.LMC && p.Rate() == q.Rate() && (p.Peer.IsZero() || p.State == q.State)
	}
	return slices.EqualFunc(a.nodes, b.nodes, func(m, n *Node) bool {
		return m == n || m.GUID == n.GUID && slices.EqualFunc(m.Ports, n.Ports, samePort)
	})
}
