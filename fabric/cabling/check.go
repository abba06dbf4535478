package cabling

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// A Kind is a stable name that programs can match on.
type Kind string

// The kinds of finding.
const (
	Missing Kind = "missing" // planned, and not there
	Extra   Kind = "extra"   // there, and not planned
	Swapped Kind = "swapped" // two cables, or more, have each other's ends
	Slow    Kind = "slow"    // in its place, below its planned rate
	// Invalid is an error in the plan that only the fabric shows: an ambiguous name,
	// a port that does not exist, or one port under two names. Its line is not checked.
	Invalid Kind = "invalid"
)

// A Finding is one way in which the fabric departs from the plan.
type Finding struct {
	Kind    Kind
	Line    int      // of the plan's file, or zero
	Planned []Link   // empty for an extra cable
	Found   []Link   // empty for a missing one
	Message string   // printable, and whole by itself
	Details []Detail // of the planned cables
}

// A Link is a cable in a finding. An end that is not in the fabric has only its name.
type Link struct {
	A, B         fabric.PortID
	AName, BName string
	Rate         float64 // Gb/s, or zero
}

func (l Link) String() string { return l.AName + " to " + l.BName }

// Check returns the findings in the order of the plan, and then the extra cables.
func Check(plan Plan, t *fabric.Topology) []Finding {
	c := checker{plan: plan, t: t, planned: map[fabric.PortID]*planned{}, explained: map[fabric.PortID]bool{}}
	r := newResolver(plan, t)
	all := make([]*planned, len(plan.Cables))
	for i, cable := range plan.Cables {
		all[i] = c.locate(r, cable)
	}
	for _, p := range all {
		c.judge(p)
	}
	for a, b := range cables(t) {
		if !c.explained[a] && !c.explained[b] {
			found := c.found(a)
			c.findings = append(c.findings, Finding{Kind: Extra, Found: []Link{found}, Message: fmt.Sprintf("the cable from %v is not in the plan", found)})
		}
	}
	return c.findings
}

type checker struct {
	plan      Plan
	t         *fabric.Topology
	planned   map[fabric.PortID]*planned
	explained map[fabric.PortID]bool // the cable in this port is not extra
	findings  []Finding
}

// planned is a cable of the plan, located in the fabric as far as it can be.
type planned struct {
	Link
	line            int
	absent, invalid error
	reported        bool
}

func (p *planned) other(end fabric.PortID) fabric.PortID {
	if end == p.A {
		return p.B
	}
	return p.A
}

func (c *checker) locate(r *resolver, cable Cable) *planned {
	p := &planned{Link: Link{Rate: cable.Rate}, line: cable.Line}
	end := func(e End) (fabric.PortID, string) {
		id, err := r.port(e)
		switch {
		case errors.Is(err, errAbsent):
			p.absent = cmp.Or(p.absent, err)
		case err != nil:
			p.invalid = cmp.Or(p.invalid, err)
		default:
			return id, c.t.PortName(id)
		}
		return id, e.String()
	}
	p.A, p.AName = end(cable.A)
	p.B, p.BName = end(cable.B)
	for _, id := range []fabric.PortID{p.A, p.B} {
		switch earlier := c.planned[id]; {
		case id.IsZero():
		case earlier == nil:
			c.planned[id] = p
		default:
			p.invalid = cmp.Or(p.invalid, fmt.Errorf("%s already has a cable, at %s", c.t.PortName(id), c.plan.place(earlier.line)))
		}
	}
	return p
}

// found returns the cable that is in a port.
func (c *checker) found(a fabric.PortID) Link {
	port := c.t.Port(a)
	return Link{A: a, B: port.Peer, AName: c.t.PortName(a), BName: c.t.PortName(port.Peer), Rate: port.Rate()}
}

func (c *checker) judge(p *planned) {
	f := Finding{Line: p.line, Planned: []Link{p.Link}}
	switch {
	case p.reported:
		return
	case p.invalid != nil:
		c.explained[p.A], c.explained[p.B] = true, true
		f.Kind, f.Message = Invalid, c.plan.errorAt(p.line, p.invalid).Error()
	case p.absent != nil:
		f.Kind, f.Message = Missing, fmt.Sprintf("the cable from %v is missing: %v", p.Link, p.absent)
	case c.t.Port(p.A).Peer == p.B:
		c.explained[p.A] = true
		found := c.found(p.A)
		if found.Rate == 0 || found.Rate >= p.Rate {
			return
		}
		f.Kind, f.Found = Slow, []Link{found}
		f.Message = fmt.Sprintf("the cable from %v is slow: it runs at %g Gb/s, and the plan has %g", found, found.Rate, p.Rate)
	case !c.findSwap(p, &f):
		f.Kind, f.Message = Missing, fmt.Sprintf("the cable from %v is missing", p.Link)
		for _, id := range []fabric.PortID{p.A, p.B} {
			if peer := c.t.Port(id).Peer; !peer.IsZero() {
				f.Message += fmt.Sprintf("; %s leads to %s", c.t.PortName(id), c.t.PortName(peer))
			}
		}
	}
	if f.Kind != Swapped {
		f.describe(&c.plan, p.line)
	}
	c.findings = append(c.findings, f)
}

// A longer ring of exchanged ends is reported cable by cable.
const maxSwapped = 256

// findSwap follows real and planned cables in turn. If that leads back to the
// start, the ports are the right ones and only their pairing is wrong.
func (c *checker) findSwap(first *planned, f *Finding) bool {
	var (
		ring []*planned
		ends []fabric.PortID
	)
	for at := first.A; len(ring) == 0 || at != first.A; {
		peer := c.t.Port(at).Peer
		next := c.planned[peer]
		if next == nil || next.absent != nil || next.invalid != nil || len(ring) == maxSwapped {
			return false
		}
		ring, ends, at = append(ring, c.planned[at]), append(ends, at), next.other(peer)
	}
	f.Kind, f.Planned = Swapped, nil
	var wrongs []string
	for i, p := range ring {
		p.reported, c.explained[ends[i]] = true, true
		found := c.found(ends[i])
		f.Planned, f.Found = append(f.Planned, p.Link), append(f.Found, found)
		wrongs = append(wrongs, fmt.Sprintf("%s leads to %s and should lead to %s", found.AName, found.BName, c.t.PortName(p.other(ends[i]))))
	}
	f.Message = fmt.Sprintf("%d cables are swapped: %s", len(ring), strings.Join(wrongs, "; "))
	for _, p := range ring {
		f.describe(&c.plan, p.line)
	}
	return true
}
