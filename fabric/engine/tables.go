package engine

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// A plan is the routing of one topology.
type plan struct {
	topology  *fabric.Topology
	drains    []fabric.Drain
	suspended []fabric.Drain
	graph     *routing.Graph
	desired   *routing.Result // verified; nil if routing failed
	problems  []fabric.Problem
	written   *routing.Result // the last that reached every switch
	madeRoom  bool            // desired was routed again for the sake of multicast
}

// route repairs the tables if the topology has changed. It is the gate: only a
// result that passed the verifier becomes the desired one.
func (s *sweep) route() (outcome, error) {
	topology, err := s.subnet.Topology()
	if err != nil {
		return halt, err
	}
	if p := &s.plan; topology != p.topology || !slices.Equal(s.intent.Drains, p.drains) {
		inService, suspended := topology.InService(s.intent.Drains)
		*p = plan{topology: topology, drains: s.intent.Drains, suspended: suspended, graph: inService.Graph(s.config.Classes), written: p.written}
		options := s.config.RoutingOptions()
		if options.Previous = p.written; p.written == nil {
			options.Found = s.subnet.Tables()
		}
		if s.forecast.cameTrue(p.graph, options) {
			s.judge(s.forecast.result, s.forecast.err)
		} else {
			s.judge(s.routeSafely(p.graph, options))
		}
	}
	if s.plan.desired == nil {
		return halt, nil
	}
	return proceed, nil
}

// makeRoomForMulticast moves the adopted routes that close a credit loop with the
// trees. That waits until they do, so that a takeover otherwise moves nothing.
// It reports whether there are new tables to write.
func (s *sweep) makeRoomForMulticast() bool {
	if s.plan.madeRoom {
		return false
	}
	s.plan.madeRoom = true
	before, options := s.plan, s.config.RoutingOptions()
	options.Found, options.RoomForMulticast = before.desired.Tables, true
	if s.judge(s.routeSafely(s.plan.graph, options)); s.plan.desired == nil || !s.plan.desired.MulticastSound {
		s.plan = before
		return false
	}
	s.callInLoan(errRoutesMoved)
	return true
}

// judge makes a result the desired one, unless its verdict forbids.
func (s *sweep) judge(result *routing.Result, err error) {
	switch {
	case err != nil:
	case !result.Verdict.Delivers():
		err = result.Verdict.Err()
	case !result.Verdict.Sound() && !s.config.AllowCreditLoops:
		err = fmt.Errorf("%w (--allow-credit-loops would write them)", result.Verdict.Err())
	}
	p := &s.plan
	p.desired, p.problems = result, nil
	if err != nil {
		p.desired = nil
		p.problems = []fabric.Problem{{Kind: fabric.RoutingFailed, Message: fmt.Sprintf("no tables were written: %v", err)}}
	} else if !result.Verdict.Sound() {
		p.problems = []fabric.Problem{{Kind: fabric.CreditLoop, Message: result.Verdict.Err().Error()}}
	}
}

// routeSafely keeps a fault in a routing engine from taking the manager with it.
func (s *sweep) routeSafely(g *routing.Graph, options routing.Options) (_ *routing.Result, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			s.config.Log.Error("the routing engine crashed", "fault", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("the routing engine crashed: %v", fault)
		}
	}()
	return s.config.route(g, options)
}

// writeTables writes what differs, in stages between which no loop can form.
func (s *sweep) writeTables() (outcome, error) {
	desired := s.plan.desired
	final := s.withLoan(desired)
	var stages []routing.Tables
	if behind := func(n *subnet.Node) bool { return final[n.GUID] != nil && !program.Holds(n.Switch, final[n.GUID]) }; slices.ContainsFunc(s.subnet.Switches(), behind) {
		// The last stage adds what routing does not know of: a loan, a top, a block whose reply was lost.
		stages = append(routing.Transition(s.plan.graph, s.subnet.Tables(), desired.Tables), final)
	}
	for _, stage := range append(stages, s.emptyDrained(desired.Tables)) {
		if result, err := s.wrote(s.writer.WriteTables(s.term, stage)); result != proceed || err != nil {
			return result, err
		}
	}
	s.plan.written = desired
	return proceed, nil
}

// emptyDrained returns, for each switch that is out of service and still holds routes, a table with none.
func (s *sweep) emptyDrained(routed routing.Tables) routing.Tables {
	empty := routing.Tables{}
	for _, n := range s.subnet.Switches() {
		if routed[n.GUID] != nil {
			continue
		}
		e := empty[n.GUID].Edit()
		if e.Set(n.Ports[0].LID, 0); !e.Table().Equal(n.Switch.Table) || len(n.Switch.Unknown) > 0 {
			empty[n.GUID] = e.Table()
		}
	}
	return empty
}
