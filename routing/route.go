package routing

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/solve"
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
	// Filled counts the entries that were missing from Options.File, and were added.
	Filled int

	solution *solve.Solution // nil unless Route made the Result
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
	n, err := g.network()
	if err != nil {
		return nil, err
	}
	q := solve.Request{
		Net: n, Settings: solve.Settings{Engine: string(engine), Roots: sortedRoots(o.Roots)},
		RoomForMulticast: o.RoomForMulticast,
	}
	found := o.Found
	if o.Previous != nil {
		q.Previous, found = o.Previous.solution, o.Previous.Tables
	}
	q.Found = found.bySwitch(n)
	if len(o.File) > 0 {
		q.Given = o.File.bySwitch(n)
	}
	s, err := solve.Solve(q)
	if err != nil {
		return nil, err
	}
	return newResult(s, o.Previous), nil
}

func sortedRoots(guids []GUID) []graph.GUID {
	roots := convert(guids, func(guid GUID) graph.GUID { return graph.GUID(guid) })
	slices.Sort(roots)
	return slices.Compact(roots)
}

func newResult(s *solve.Solution, previous *Result) *Result {
	r := &Result{
		Tables: make(Tables, len(s.State.Tables)), Engine: Engine(s.Choice.Entry.Name), Reason: s.Reason(),
		Verdict: newVerdict(s.Verdict), MulticastSound: s.State.SpanFits, Filled: s.Filled, solution: s,
	}
	for i, t := range s.State.Tables {
		r.Tables[GUID(s.State.Net.Switches[i].GUID)] = (*Table)(t)
	}
	if previous != nil && previous.solution != nil && slices.Equal(previous.solution.HostOrder, s.HostOrder) {
		r.HostOrder = previous.HostOrder
	} else {
		r.HostOrder = convert(s.HostOrder, func(h rank.HostSlot) HostSlot { return HostSlot{GUID(h.GUID), LID(h.LID), h.Name} })
	}
	return r
}
