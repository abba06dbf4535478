package routing

import (
	"errors"
	"slices"
)

// Options steer Route. The zero value routes from nothing with Auto.
type Options struct {
	Engine Engine
	// Roots are the top switches, for FatTree and UpDown. Without them ranks are
	// found from the hosts. GUIDs that are not in the graph are ignored.
	Roots []GUID
	// File holds the tables of the File engine.
	File Tables
	// Previous is the result for an earlier graph, to be repaired. It is not changed.
	Previous *Result
	// Found holds the tables read from the switches, whose legal routes are to be
	// kept. They may be partial, or garbage. Previous takes precedence.
	Found Tables
	// RoomForMulticast also moves the routes in Found that leave multicast no tree.
	RoomForMulticast bool
}

// A Result holds tables with their verdict. It is immutable.
type Result struct {
	// Tables has a table for every switch. Those that a repair did not touch are
	// the same pointers as before.
	Tables  Tables
	Engine  Engine // never Auto
	Reason  string // why that engine, in one sentence
	Verdict Verdict
	// HostOrder lists the compute ports in the order in which to place MPI ranks.
	// A zero HostSlot is room kept for an absent host.
	HostOrder []HostSlot
	// MulticastSound reports that MulticastTree's trees, all together, add no
	// credit loop to Tables.
	MulticastSound bool

	request
	traffic
	net      *network
	tables   []*Table
	turns    *turnGraph // holds those of tables; nil if they have a credit loop
	verified turnSet    // the verifier's own record of them
	backbone backbone
	// home is the last result before the present damage, or nil if there is none.
	// When a cable returns, its routes are taken from there.
	home *Result
	// planned is the number of end ports when the engine was chosen.
	planned int
}

// A request is the part of Options that a repair cannot change.
type request struct {
	engine Engine
	roots  []GUID // sorted
}

// A HostSlot is a place in the host order.
type HostSlot struct {
	GUID GUID
	LID  LID
	Name string
}

// Route computes tables for g, and verifies them. Tables that are not sound are
// no error: see the Verdict.
func Route(g *Graph, o Options) (*Result, error) {
	engine, err := ParseEngine(string(o.Engine))
	if err != nil {
		return nil, err
	}
	n, err := newNetwork(g)
	if err != nil {
		return nil, err
	}
	q := request{engine: engine, roots: slices.Compact(slices.Sorted(slices.Values(o.Roots)))}
	previous, found := o.Previous, o.Found
	if previous != nil {
		found = previous.Tables
	}
	var result *Result
	switch {
	case engine == File:
		result, err = fromFile(n, q, o.File)
	case previous != nil && previous.net != nil:
		result, err = follow(previous, n, q)
	default:
		result, err = takeOver(n, q, n.bySwitch(found), o.RoomForMulticast)
	}
	if err != nil {
		return nil, err
	}
	result.publish(found)
	return result, nil
}

func takeOver(n *network, q request, found []*Table, roomForMulticast bool) (*Result, error) {
	p, err := newPlan(n, q)
	if err != nil {
		return nil, err
	}
	if p.worthAdopting(found) {
		return p.result(p.adopt(found, roomForMulticast)), nil
	}
	return p.result(p.fromNothing(found)), nil
}

// worthAdopting reports whether any route in found crosses a cable and arrives.
func (p *plan) worthAdopting(found []*Table) bool {
	n := p.net
	return slices.ContainsFunc(n.lids(), func(lid LID) bool {
		to := n.targets[lid]
		return found[to.at].Port(lid) == to.port && slices.ContainsFunc(n.nodes[to.at].trunks, func(c int32) bool {
			return found[n.channels[c].to].Port(lid) == n.port(n.channels[c].back)
		})
	})
}

func fromFile(n *network, q request, file Tables) (*Result, error) {
	if len(file) == 0 && len(n.nodes) > 0 {
		return nil, errors.New("the file engine was given no tables")
	}
	p, err := newPlan(n, q)
	if err != nil {
		return nil, err
	}
	r := newRouter(n, n.bySwitch(file), traffic{})
	r.sheet.vacateAll()
	return p.result(r), nil
}
