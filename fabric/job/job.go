// Package job says what the fabric did to a set of hosts over a span of time. It follows the routes
// among them in each generation, and looks for faults only on the links that those routes used.
package job

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A Job gathers the evidence. Give it generations with Add, oldest first, then the counters of its Ports to Report.
type Job struct {
	names []string
	span  fabric.Span

	unknown     map[string]error // the names that no generation has had so far
	adapters    map[fabric.PortID]bool
	links       map[fabric.PortID]*link // by each end
	first, last *fabric.Snapshot
	routes      *routes // of last
	generations int
	findings    map[findingKey]*Finding
	reroutes    []time.Time
}

// A link is one that some of the job's routes used.
type link struct {
	a, b         fabric.PortID // a is a switch's end, and that of the switch with hosts if only one has
	aName, bName string
	used         fabric.Span
}

// New returns a job with no evidence. Each name is a host's, which means all its adapters, or an adapter's.
func New(names []string, span fabric.Span) *Job {
	j := &Job{
		names: names, span: span, unknown: map[string]error{},
		adapters: map[fabric.PortID]bool{}, links: map[fabric.PortID]*link{}, findings: map[findingKey]*Finding{},
	}
	for _, name := range names {
		j.unknown[name] = fmt.Errorf("%w: nothing is known of the fabric at that time", fabric.ErrUnknownName)
	}
	return j
}

// Spread picks as many generations as can be followed quickly on a fabric of that many nodes, evenly from the first to the last.
func Spread(generations []uint64, nodes int) (picked []uint64) {
	const nodeBudget, fewest, most = 150_000, 4, 1000
	n := min(max(nodeBudget/nodes, fewest), most)
	if len(generations) <= n {
		return generations
	}
	for i := range n {
		picked = append(picked, generations[i*(len(generations)-1)/(n-1)])
	}
	return picked
}

// Add takes in a generation that was in force during the span.
func (j *Job) Add(s *fabric.Snapshot) {
	since := s.Time
	if since.Before(j.span.From) {
		since = j.span.From
	}
	now := traceRoutes(s, j.findEnds(s))
	if j.last == nil {
		j.first = s
	} else {
		j.compare(s, now)
	}
	for port := range now.load {
		if j.links[port] == nil || j.links[port].peerOf(port) != s.Topology.Port(port).Peer {
			j.addLink(s.Topology, port, since)
		}
		j.links[port].used.To = j.span.To
	}
	j.last, j.routes = s, now
	j.generations++
	j.findProblems(since)
	j.findBrokenRoutes(since)
	j.findSlowHosts(since)
	j.findSharedLinks(since)
	j.findDistantHosts(since)
}

// findEnds returns the hosts' linked ports, and notes the hosts that are lost.
func (j *Job) findEnds(s *fabric.Snapshot) (ends []fabric.Endpoint) {
	lost, met := s.Losses.LostNodes(), map[fabric.GUID]bool{}
	for _, name := range j.names {
		if missing, err := lost.FindHost(name); err == nil {
			delete(j.unknown, name)
			j.noteLostHost(s, missing)
		}
		nodes, err := s.Topology.FindHost(name)
		if err == nil {
			delete(j.unknown, name)
		} else if j.unknown[name] != nil {
			j.unknown[name] = err
		}
		for _, n := range nodes {
			if !met[n.GUID] {
				met[n.GUID], ends = true, slices.AppendSeq(ends, n.Endpoints())
			}
		}
	}
	for _, e := range ends {
		j.adapters[e.ID()] = true
	}
	return ends
}

func (j *Job) addLink(t *fabric.Topology, port fabric.PortID, since time.Time) {
	a, b := port, t.Port(port).Peer
	if rank, other := nameRank(t, a), nameRank(t, b); other < rank || other == rank && b.Less(a) {
		a, b = b, a
	}
	l := &link{a: a, b: b, aName: t.PortName(a), bName: t.PortName(b), used: fabric.Span{From: since}}
	j.links[a], j.links[b] = l, l
}

// nameRank is least for the end that people name a link by.
func nameRank(t *fabric.Topology, end fabric.PortID) int {
	n := t.Node(end.Node)
	hasHost := func(p fabric.Port) bool {
		far := t.Node(p.Peer.Node)
		return far != nil && far.IsHost()
	}
	switch {
	case n.Type != fabric.Switch:
		return 2
	case slices.ContainsFunc(n.Ports, hasHost):
		return 0
	}
	return 1
}

func (l *link) peerOf(end fabric.PortID) fabric.PortID {
	if end == l.a {
		return l.b
	}
	return l.a
}

func (l *link) nameOf(end fabric.PortID) string {
	if end == l.a {
		return l.aName
	}
	return l.bName
}

func (l *link) String() string { return "the link from " + l.aName + " to " + l.bName }

// compare finds what changed for the job since the last generation.
func (j *Job) compare(s *fabric.Snapshot, now *routes) {
	for port := range j.routes.load {
		l := j.links[port]
		l.used.To = s.Time
		if p := s.Topology.Port(port); p == nil || p.Peer != l.peerOf(port) {
			j.noteLostLink(s, l)
		}
	}
	sameEnds := slices.EqualFunc(now.ends, j.routes.ends, func(a, b fabric.Endpoint) bool { return a.ID() == b.ID() })
	if sameEnds && !slices.Equal(now.deliveries, j.routes.deliveries) {
		j.reroutes = append(j.reroutes, s.Time)
	}
}

// Err names the hosts that no generation had.
func (j *Job) Err() error {
	const shown = 3
	var errs []error
	for _, name := range j.names {
		if err := j.unknown[name]; err != nil && len(errs) < shown {
			errs = append(errs, err)
		}
	}
	if more := len(j.unknown) - shown; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}

// Ports returns, in order, both ends of every link that the routes used.
func (j *Job) Ports() []fabric.PortID {
	return slices.SortedFunc(maps.Keys(j.links), fabric.PortID.Compare)
}
