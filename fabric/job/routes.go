package job

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// maxHops is longer than any route that has no loop.
const maxHops = 64

// A tracer follows all the routes to one LID at once, since they join and never part again.
type tracer struct {
	snapshot *fabric.Snapshot
	switches map[fabric.GUID]*tracedSwitch
}

type tracedSwitch struct {
	node  *fabric.Node
	table *routing.Table
	next  []*tracedSwitch // by port; nil until a route has left by it
	load  []int           // the routes that leave by each port

	arriving int // routes, in the hop that is being followed
}

// A flow is some routes that have come to a switch.
type flow struct {
	at     *tracedSwitch
	routes int
}

func newTracer(s *fabric.Snapshot) *tracer {
	return &tracer{snapshot: s, switches: map[fabric.GUID]*tracedSwitch{}}
}

// switchAt returns nil unless the port is a switch's.
func (t *tracer) switchAt(id fabric.PortID) *tracedSwitch {
	if sw := t.switches[id.Node]; sw != nil {
		return sw
	}
	n := t.snapshot.Topology.Node(id.Node)
	if n == nil || n.Type != fabric.Switch {
		return nil
	}
	sw := &tracedSwitch{node: n, table: t.snapshot.Tables[n.GUID], next: make([]*tracedSwitch, len(n.Ports)), load: make([]int, len(n.Ports))}
	t.switches[id.Node] = sw
	return sw
}

// step returns the port by which a switch sends to a LID, or zero, and the switch behind that port if there is one.
func (t *tracer) step(sw *tracedSwitch, lid fabric.LID) (exit uint8, next *tracedSwitch) {
	exit = sw.table.Port(lid)
	if int(exit) >= len(sw.next) || sw.node.Ports[exit].Peer.IsZero() {
		return 0, nil
	}
	if sw.next[exit] == nil {
		sw.next[exit] = t.switchAt(sw.node.Ports[exit].Peer)
	}
	return exit, sw.next[exit]
}

// A delivery says how the routes to one port fared.
type delivery struct {
	arrived, links int    // routes, and all the links that those crossed
	digest         uint64 // differs if they take another way
}

// follow adds the routes from the sources' switches to the load of every port that they leave by.
func (t *tracer) follow(sources []flow, to fabric.Endpoint) (d delivery) {
	wave := sources
	for hop := 1; len(wave) > 0 && hop < maxHops; hop++ {
		var onward []flow
		for _, f := range wave {
			exit, next := t.step(f.at, to.LID)
			if exit == 0 || f.routes == 0 {
				continue
			}
			f.at.load[exit] += f.routes
			d.digest += uint64(f.at.node.GUID|1) * uint64(exit)
			switch {
			case next != nil:
				if next.arriving == 0 {
					onward = append(onward, flow{at: next})
				}
				next.arriving += f.routes
			case f.at.node.Ports[exit].Peer == to.ID():
				d.arrived += f.routes
				d.links += f.routes * (hop + 1)
			}
		}
		for i := range onward {
			onward[i].routes, onward[i].at.arriving = onward[i].at.arriving, 0
		}
		wave = onward
	}
	return d
}

// routes are those among some end ports, in one generation.
type routes struct {
	ends       []fabric.Endpoint
	deliveries []delivery            // to each end
	load       map[fabric.PortID]int // the routes that leave by each port that any does
}

func traceRoutes(s *fabric.Snapshot, ends []fabric.Endpoint) *routes {
	t, r := newTracer(s), &routes{ends: ends, load: map[fabric.PortID]int{}}
	var sources []flow
	sourceAt := map[*tracedSwitch]int{}
	for _, e := range ends {
		r.load[e.ID()] = len(ends) - 1
		leaf := t.switchAt(e.Port().Peer)
		if _, met := sourceAt[leaf]; !met && leaf != nil {
			sourceAt[leaf], sources = len(sources), append(sources, flow{at: leaf})
		}
		if leaf != nil {
			sources[sourceAt[leaf]].routes++
		}
	}
	for _, e := range ends {
		leaf := t.switchAt(e.Port().Peer)
		if leaf == nil { // two hosts, back to back
			r.deliveries = append(r.deliveries, delivery{arrived: len(ends) - 1, links: len(ends) - 1})
			continue
		}
		own := &sources[sourceAt[leaf]]
		own.routes-- // it has none to itself
		r.deliveries = append(r.deliveries, t.follow(sources, e))
		own.routes++
	}
	for _, sw := range t.switches {
		for exit, load := range sw.load {
			if load > 0 {
				r.load[sw.node.PortID(uint8(exit))] = load
			}
		}
	}
	return r
}
