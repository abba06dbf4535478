package job

import "github.com/heddle-sm/heddle/fabric"

// A Crossing is the routes between hosts that leave by one port.
type Crossing struct {
	Routes                int
	Sources, Destinations []fabric.Endpoint // in order; not every source has a route here to every destination
}

// Crossings returns the routes that leave by a port. With LMC, it counts those to each host's first LID.
func Crossings(s *fabric.Snapshot, port fabric.PortID) (c Crossing) {
	t := newTracer(s)
	var hosts []fabric.Endpoint
	attached := map[*tracedSwitch]int{}
	for e := range s.Topology.Endpoints() {
		if e.Node.IsHost() {
			hosts = append(hosts, e)
			attached[t.switchAt(e.Port().Peer)]++
		}
	}
	crossed := t.switchAt(port)
	if crossed == nil {
		return fromHost(s, hosts, port)
	}
	sends := map[*tracedSwitch]bool{}
	for _, to := range hosts {
		if exit, _ := t.step(crossed, to.LID); exit != port.Number {
			continue
		}
		routes := 0
		for leaf, count := range attached {
			if leaf != nil && leaf.node.GUID == to.Port().Peer.Node {
				count-- // it has no route to itself
			}
			if count > 0 && t.passes(leaf, crossed, to.LID) {
				routes, sends[leaf] = routes+count, true
			}
		}
		if routes > 0 {
			c.Routes, c.Destinations = c.Routes+routes, append(c.Destinations, to)
		}
	}
	for _, e := range hosts {
		if sends[t.switchAt(e.Port().Peer)] && e.Port().Peer != port {
			c.Sources = append(c.Sources, e)
		}
	}
	return c
}

// passes reports whether the route from one switch to a LID comes to another.
func (t *tracer) passes(from, through *tracedSwitch, lid fabric.LID) bool {
	for hop := 0; from != nil && from != through && hop < maxHops; hop++ {
		_, from = t.step(from, lid)
	}
	return from == through
}

// fromHost returns the routes that start at a host's port.
func fromHost(s *fabric.Snapshot, hosts []fabric.Endpoint, port fabric.PortID) (c Crossing) {
	from := fabric.Endpoint{Node: s.Topology.Node(port.Node), Number: port.Number, LID: s.Topology.Port(port).LID}
	for _, to := range hosts {
		if to.ID() != port && s.Trace(from, to).Break == nil {
			c.Routes, c.Sources, c.Destinations = c.Routes+1, []fabric.Endpoint{from}, append(c.Destinations, to)
		}
	}
	return c
}
