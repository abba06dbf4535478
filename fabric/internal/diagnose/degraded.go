package diagnose

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A linkChecker keeps its verdict on a node's links until the node or a neighbour changes.
type linkChecker struct {
	observed   *subnet.Observed
	usualRates map[fabric.GUID]usualRates
	found      map[fabric.GUID][]fabric.Problem
}

// usualRates are those of a switch's ISLs. Split ports are compared only with their like.
type usualRates struct{ whole, split float64 }

// degraded returns a problem for each link that runs below what its ends allow,
// or below the other ISLs at both its ends.
func (c *linkChecker) degraded(o *subnet.Observed) (problems []fabric.Problem) {
	if o != c.observed {
		c.check(o)
	}
	for _, guid := range slices.Sorted(maps.Keys(c.found)) {
		problems = append(problems, c.found[guid]...)
	}
	return problems
}

func (c *linkChecker) check(o *subnet.Observed) {
	if c.observed == nil {
		c.usualRates, c.found = map[fabric.GUID]usualRates{}, map[fabric.GUID][]fabric.Problem{}
	}
	var due []*fabric.Node
	for i, affected := range o.Affected(c.observed) {
		if n := o.Nodes[i].View; affected && (n.Type == fabric.Switch || n.GUID == o.Topology.Origin().Node) {
			due = append(due, n)
			c.usualRates[n.GUID] = usualRates{whole: usualISLRate(o, n, false), split: usualISLRate(o, n, true)}
		}
	}
	c.observed = o
	maps.DeleteFunc(c.found, func(guid fabric.GUID, _ []fabric.Problem) bool { return o.Node(guid) == nil })
	maps.DeleteFunc(c.usualRates, func(guid fabric.GUID, _ usualRates) bool { return o.Node(guid) == nil })
	for _, n := range due {
		delete(c.found, n.GUID)
		for number := range n.Ports {
			if p, degraded := c.checkLink(n.PortID(uint8(number))); degraded {
				c.found[n.GUID] = append(c.found[n.GUID], p)
			}
		}
	}
}

// checkLink judges each link at one of its ends: a switch's or the manager's, and of two such the lesser.
func (c *linkChecker) checkLink(id fabric.PortID) (_ fabric.Problem, degraded bool) {
	t := c.observed.Topology
	port := t.Port(id)
	judges := func(end fabric.PortID) bool { return end == t.Origin() || t.Node(end.Node).Type == fabric.Switch }
	if port.Peer.IsZero() || port.Rate() == 0 || !judges(id) || port.Peer.Less(id) && judges(port.Peer) {
		return fabric.Problem{}, false
	}
	near, far := c.observed.Port(id).Info, c.observed.Port(port.Peer).Info
	// Wider than 4x takes a special cable, so a port that could is no evidence.
	// Nor is a width that was disabled at both ends, as an SM does for a whole fabric.
	width := min((near.Widths & far.Widths & (near.EnabledWidths | far.EnabledWidths)).Widest(), 4)
	speed := (near.EnabledSpeeds & far.EnabledSpeeds).Fastest()
	here, there := c.usualRates[id.Node], c.usualRates[port.Peer.Node]
	usual := min(here.whole, there.whole)
	if isSplit(c.observed, id) {
		width, usual = splitWidth, min(here.split, there.split)
	}
	var expected string
	switch {
	case port.Width < width || port.Speed < speed:
		expected = fmt.Sprintf("both ends allow %dx %v", max(width, port.Width), max(speed, port.Speed))
	case port.Rate() < usual:
		expected = fmt.Sprintf("its neighbours carry %g Gb/s", usual)
	default:
		return fabric.Problem{}, false
	}
	return problem(fabric.DegradedCable, id, "the cable from %s to %s runs at %dx %v (%g Gb/s), though %s",
		t.PortName(id), t.PortName(port.Peer), port.Width, port.Speed, port.Rate(), expected), true
}

// splitWidth is the lanes in each half of a split port, such as HDR100.
const splitWidth = 2

// isSplit reports whether a link is narrow by design: an end enables no more, or, at the
// speeds that ports are split at, it has its like on the same switch. One that has lost lanes seldom has.
func isSplit(o *subnet.Observed, id fabric.PortID) bool {
	t := o.Topology
	port := t.Port(id)
	if (o.Port(id).Info.EnabledWidths & o.Port(port.Peer).Info.EnabledWidths).Widest() == splitWidth {
		return true
	}
	looksSplit := func(p *fabric.Port) bool { return p.Width == splitWidth && p.Speed >= fabric.HDR }
	if !looksSplit(port) {
		return false
	}
	for _, end := range [...]fabric.PortID{id, port.Peer} {
		n := t.Node(end.Node)
		for i := range n.Ports {
			if n.Type == fabric.Switch && i != int(end.Number) && looksSplit(&n.Ports[i]) {
				return true
			}
		}
	}
	return false
}

// usualISLRate returns the highest rate that at least half of a switch's split ISLs share, or of its whole ones.
func usualISLRate(o *subnet.Observed, n *fabric.Node, split bool) (usual float64) {
	t := o.Topology
	counts, links := map[float64]int{}, 0
	for i := range n.Ports {
		if p := &n.Ports[i]; n.Type == fabric.Switch && !p.Peer.IsZero() && t.Node(p.Peer.Node).Type == fabric.Switch && isSplit(o, n.PortID(uint8(i))) == split {
			counts[p.Rate()]++
			links++
		}
	}
	for rate, count := range counts {
		if 2*count >= links {
			usual = max(usual, rate)
		}
	}
	return usual
}
