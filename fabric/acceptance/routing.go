package acceptance

import (
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

var (
	noLID        = cause{"no_lid", fabric.Critical, "port", "without a LID", "No master has configured it. See the master's log."}
	brokenRoutes = cause{"broken_routes", fabric.Critical, "", "Routes between hosts do not arrive", "Have the master sweep and route again. `heddle routing` and `heddle trace` show where they stop."}
	hostLoop     = cause{
		"host_credit_loop", fabric.Warning, "", "Routes between hosts make a credit loop, which can deadlock the fabric",
		"Route with an engine that has none, such as up/down. An engine that breaks its loops with several VLs is sound all the same, which Heddle cannot see.",
	}
	switchRoutes = cause{
		"switch_routes", fabric.Info, "", "Routes to or from switches are not all sound",
		"Only management packets and in-switch reduction take them, and several of OpenSM's engines leave them so. `heddle routing` has the details.",
	}
)

func checkRouting(e *examination) {
	t := e.snapshot.InService()
	for end := range t.Endpoints() {
		if end.LID == 0 {
			e.add(noLID, end.ID(), "%s has no LID", end)
		}
	}
	graph := t.Graph(e.Classes)
	if len(graph.Switches) == 0 {
		e.skip("No switch has a LID, so there is no table.")
		return
	}
	e.scope("Every route from %s to %s, as the LFTs give them: arrival, and credit loops on one VL.", count(len(graph.Switches), "switch"), count(len(graph.EndPorts), "end port"))
	if e.lacksTables(graph) {
		return
	}
	all := routing.Verify(graph, e.snapshot.Tables)
	if all.Malformed != nil {
		e.add(brokenRoutes, fabric.PortID{}, "the addresses cannot be routed: %v", all.Malformed)
		return
	}
	if !all.Sound() {
		e.judgeRoutes(graph, all)
	}
	hops := map[int]uint64{}
	for length, routes := range routing.Measure(graph, e.snapshot.Tables).HopCounts {
		if routes > 0 {
			hops[length+1] = uint64(routes)
		}
	}
	plot(e, "Routes between hosts by length", "routes", hops, func(n int) string { return count(n, "switch") })
}

// lacksTables reports whether a switch's could not be read. Routes through it would seem broken.
func (e *examination) lacksTables(graph *routing.Graph) bool {
	var names []string
	for _, s := range graph.Switches {
		if e.snapshot.Tables[s.GUID] == nil {
			names = append(names, e.topology.Node(s.GUID).Name())
		}
	}
	if len(names) > 0 {
		e.subject.Outcome = Unknown
		e.gap("No LFT is known for %s.", fabric.List(names, shownNames))
	}
	return len(names) > 0
}

// judgeRoutes holds only the routes between hosts against the fabric. An aggregation node is an end port, and no host.
func (e *examination) judgeRoutes(graph *routing.Graph, all routing.Verdict) {
	ofHosts := &routing.Graph{Switches: graph.Switches, EndPorts: slices.DeleteFunc(slices.Clone(graph.EndPorts), func(p routing.EndPort) bool {
		end, _ := e.topology.ByLID(p.LID)
		return end.Node != nil && end.Node.IsAggregationNode()
	})}
	v := all
	if len(ofHosts.EndPorts) < len(graph.EndPorts) {
		v = routing.Verify(ofHosts, e.snapshot.Tables)
	}
	if v.BrokenHostRoutes > 0 {
		e.add(brokenRoutes, fabric.PortID{}, "%s from a leaf to a host, such as these", count(v.BrokenHostRoutes, "broken route"))
	}
	for _, b := range v.Broken[:min(len(v.Broken), v.BrokenHostRoutes)] {
		to, _ := e.topology.ByLID(b.LID)
		at := fabric.PortID{Node: b.At.Switch, Number: b.At.Port}
		if b.Cause == routing.NoEntry {
			at.Number = 0
		}
		e.add(brokenRoutes, at, "from %s to %v: %s at %s", e.topology.Node(b.Switch).Name(), to, b.Cause, e.name(at))
	}
	switch {
	case v.HostCreditLoop:
		e.addLoop(hostLoop, v.CreditLoop)
	case len(all.CreditLoop) > 0:
		e.addLoop(switchRoutes, all.CreditLoop)
	}
	if broken := all.BrokenHostRoutes + all.BrokenSwitchRoutes; broken > 0 && v.BrokenHostRoutes == 0 {
		e.add(switchRoutes, fabric.PortID{}, "%s to or from a switch", count(broken, "broken route"))
	}
}

func (e *examination) addLoop(c cause, loop []routing.Link) {
	const shown = 12
	var names []string
	for _, l := range loop[:min(len(loop), shown)] {
		names = append(names, e.name(fabric.PortID{Node: l.Switch, Number: l.Port}))
	}
	e.add(c, fabric.PortID{Node: loop[0].Switch, Number: loop[0].Port}, "a credit loop of %d links passes through %s", len(loop), strings.Join(names, ", "))
}
