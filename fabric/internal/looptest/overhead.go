package looptest

import (
	"cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// An overhead counts the SM's own requests and their replies on one link, so
// that they are not taken for test packets.
type overhead struct {
	sent            uint64
	atFirst, atLast uint64 // sent, when the receiver was read
}

// counted returns how many can have arrived between the first reading and the last,
// with those that were still on their way at the first.
func (o overhead) counted() uint64 {
	return o.atLast - o.atFirst + min(o.atFirst, wire.CounterWindow)
}

func (t *Test) chargeOverhead(journal []counters.Entry) {
	origin := t.snapshot.Topology.Origin()
	for _, e := range journal {
		if e.Reading {
			if out := t.links[e.Port]; out != nil {
				in := t.links[out.To]
				in.own.atLast = in.own.sent
			}
			continue
		}
		trip, known := t.trips[e.Port]
		if !known {
			trip = append(t.route(origin, e.Port), t.route(e.Port, origin)...)
			t.trips[e.Port] = trip
		}
		for _, l := range trip {
			l.own.sent++
		}
	}
}

// route returns the links that the LFTs take from one port with a LID to another.
func (t *Test) route(from, to fabric.PortID) (links []*link) {
	source, destination := t.snapshot.Topology.Port(from), t.snapshot.Topology.Port(to)
	if source == nil || destination == nil {
		return nil
	}
	for sw := cmp.Or(source.Peer.Node, from.Node); len(links) < len(t.graph.Switches); {
		l := t.links[fabric.PortID{Node: sw, Number: t.snapshot.Tables[sw].Port(destination.LID)}]
		if l == nil {
			break
		}
		links, sw = append(links, l), l.To.Node
	}
	return links
}
