package router

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// Load is the model of traffic: every busy port sends to every other.
type Load struct {
	Senders []int32 // by switch
	Routes  []int32 // by channel
}

// NewLoad counts n's senders, and no routes.
func NewLoad(n *graph.Network) Load {
	l := Load{Senders: make([]int32, len(n.Switches)), Routes: make([]int32, len(n.Channels))}
	for _, e := range n.EndPorts {
		if e.Class != graph.Other {
			l.Senders[e.Switch]++
		}
	}
	return l
}

// A Destination is the LID in hand. It reads and writes that LID's entries in a
// draft, and puts their routes on the load or takes them off.
type Destination struct {
	net   *graph.Network
	draft *lft.Draft
	load  Load
	// offset, unless zero, has the load count the LID so far above each busy one, in its place.
	offset graph.LID

	lid      graph.LID
	to       graph.Target
	siblings []graph.LID // other LIDs of the same port, whose routes it should avoid
	exit     []int32     // by switch: its channel, None, or unread
	flow     []int32     // by switch: the routes to it that are known to pass through
	unread   []int32     // exit, as it starts
	trace    *lft.Trace
}

// unread marks an exit that has not been fetched from the draft.
const unread int32 = -2

// siblingWindow is how many of a port's LIDs are kept apart from each other.
const siblingWindow = 16

// NewDestination returns one with no LID in hand.
func NewDestination(n *graph.Network, draft *lft.Draft, load Load) *Destination {
	count := len(n.Switches)
	return &Destination{
		net: n, draft: draft, load: load, trace: lft.NewTrace(n),
		exit: make([]int32, count), flow: make([]int32, count), unread: graph.Filled(count, unread),
	}
}

// Select takes lid in hand. Its entries are read only as they are needed.
func (d *Destination) Select(lid graph.LID) {
	d.lid, d.to, d.siblings = lid, d.net.Targets[lid], d.siblings[:0]
	copy(d.exit, d.unread)
	clear(d.flow)
	d.exit[d.to.Switch] = graph.None
	// A port's first LID carries most of its traffic, so it goes by load, and the others make way.
	if d.to.End != graph.None && lid != d.net.EndPorts[d.to.End].LID {
		e := &d.net.EndPorts[d.to.End]
		d.to.Busy = lid == e.LID+d.offset && e.Class != graph.Other
		for i := graph.LID(1); i < min(graph.LID(1)<<e.LMC, siblingWindow); i++ {
			d.siblings = append(d.siblings, e.LID+((lid-e.LID)^i))
		}
	}
}

// exitOf returns the channel by which s forwards the LID, or None.
func (d *Destination) exitOf(s int32) int32 {
	if d.exit[s] == unread {
		d.read(s)
	}
	return d.exit[s]
}

func (d *Destination) read(s int32) { d.exit[s] = d.net.ISL(s, d.draft.Port(s, d.lid)) }

func (d *Destination) routed(s int32) bool { return s == d.to.Switch || d.exitOf(s) != graph.None }

func (d *Destination) setExit(s, c int32) {
	d.exit[s] = c
	d.draft.Set(s, d.lid, uint8(c-d.net.First[s]))
}

// passes reports whether the route that starts with channel c reaches switch s.
func (d *Destination) passes(c, s int32) bool {
	for c != graph.None && d.net.Channels[c].To != s {
		c = d.exitOf(d.net.Channels[c].To)
	}
	return c != graph.None
}

// hops returns the length of the route that starts with channel c.
func (d *Destination) hops(c int32) (hops int) {
	for ; c != graph.None; hops++ {
		c = d.exitOf(d.net.Channels[c].To)
	}
	return hops
}

// Upstream appends to switches all those whose route passes through one of them.
func (d *Destination) Upstream(switches []int32) []int32 {
	n, fate := d.net, d.trace.Fate
	clear(fate)
	for _, s := range switches {
		fate[s] = lft.Lost
	}
	for i := 0; i < len(switches); i++ {
		for _, c := range n.Switches[switches[i]].ISLs {
			if ch := &n.Channels[c]; fate[ch.To] != lft.Lost && d.exitOf(ch.To) == ch.Back {
				fate[ch.To], switches = lft.Lost, append(switches, ch.To)
			}
		}
	}
	return switches
}

// Carry adds routes to the load of every link from s to the destination.
func (d *Destination) Carry(s, routes int32) {
	for c := d.exitOf(s); routes != 0 && c != graph.None; c = d.exitOf(s) {
		d.load.Routes[c] += routes
		d.flow[s] += routes
		s = d.net.Channels[c].To
	}
}

// Unload takes lid in hand, and all its routes off the load. It returns its entries.
func (d *Destination) Unload(lid graph.LID) lft.Exits {
	ports := d.survey(lid)
	d.weigh(-1)
	return ports
}

// survey takes lid in hand with all its exits, and leaves its trace in d.trace.
func (d *Destination) survey(lid graph.LID) lft.Exits {
	d.Select(lid)
	ports := d.draft.Exits(lid)
	ports[d.to.Switch] = d.to.Port
	d.trace.Follow(ports, d.to)
	copy(d.exit, d.trace.Exit)
	return ports
}

// weigh finds the flow through each switch of the survey, and adds it to the
// load sign times.
func (d *Destination) weigh(sign int32) {
	if !d.to.Busy {
		return
	}
	flow, load, exit, next := d.flow, d.load.Routes, d.exit, d.trace.Next
	copy(flow, d.load.Senders)
	for _, s := range slices.Backward(d.trace.Senders()) {
		flow[next[s]] += flow[s]
		load[exit[s]] += sign * flow[s]
	}
}

// largeNetwork is the number of channels from which spreading the routes to
// ports of class Other costs more than it is worth.
const largeNetwork = 10_000

// negligible reports whether the routes to the LID need not be spread.
func (d *Destination) negligible() bool {
	return d.to.End == graph.None || d.net.EndPorts[d.to.End].Class == graph.Other && len(d.net.Channels) > largeNetwork
}
