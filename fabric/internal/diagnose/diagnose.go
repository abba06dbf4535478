// Package diagnose says what is wrong with the fabric. Problems are a function of what was
// expected, observed, planned and achieved: none is collected from events, so each clears when its cause does.
package diagnose

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/expected"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
)

// A State is the values that one sweep left.
type State struct {
	Observed *subnet.Observed
	Expected *expected.Fabric
	Drains   []fabric.Drain
	Rising   []counters.Rising
	Poor     []fabric.PortID // by their own rating of their links

	// The rest are a master's, as far as it got.
	Shortage      *plan.LIDShortage
	PlanRejection error // of the LIDs, P_Keys or port states
	Plan          *plan.Plan
	Rejection     error // of the tables
	Tables        *verify.Tables
	Outcome       fabric.Outcome
}

// WhyNoPlan returns what kept a master from having one, or nil.
func (s *State) WhyNoPlan() error {
	if s.Shortage != nil {
		return s.Shortage
	}
	return s.PlanRejection
}

// A Diagnoser remembers its verdicts, so that a sweep costs what changed. The zero value is ready.
type Diagnoser struct {
	links  linkChecker
	judged State
	lost   []fabric.Problem
}

// Problems lists what is wrong.
func (d *Diagnoser) Problems(s *State) []fabric.Problem {
	return slices.Concat(
		planProblems(s), d.losses(s), outcomeProblems(s.Outcome), faultProblems(s.Observed),
		loopTestProblems(s), errorProblems(s), adaptiveRouting(s.Observed), d.links.degraded(s.Observed),
	)
}

func (d *Diagnoser) losses(s *State) []fabric.Problem {
	if last := d.judged; last.Observed != s.Observed || last.Expected != s.Expected || !slices.Equal(last.Drains, s.Drains) {
		d.judged, d.lost = State{Observed: s.Observed, Expected: s.Expected, Drains: s.Drains}, lossProblems(s)
	}
	return d.lost
}

func problem(kind fabric.ProblemKind, port fabric.PortID, format string, args ...any) fabric.Problem {
	return fabric.Problem{Kind: kind, Port: port, Message: fabric.Printable(fmt.Sprintf(format, args...))}
}

func planProblems(s *State) (problems []fabric.Problem) {
	var whole fabric.PortID
	if s.Shortage != nil {
		problems = append(problems, problem(fabric.OutOfLIDs, whole, "%v", s.Shortage))
	}
	if s.PlanRejection != nil {
		problems = append(problems, problem(fabric.RoutingFailed, whole,
			"nothing was written, since the planned LIDs, P_Keys or port states are unsound, which is a fault in Heddle: %v", s.PlanRejection))
	}
	if s.Rejection != nil {
		problems = append(problems, problem(fabric.RoutingFailed, whole, "no tables were written: %v", s.Rejection))
	}
	if s.Tables != nil && s.Tables.CreditLoop != nil {
		problems = append(problems, problem(fabric.CreditLoop, whole, "%v", s.Tables.CreditLoop))
	}
	if s.Tables != nil && s.Tables.Forwarding.Multicast.Withheld != nil {
		problems = append(problems, problem(fabric.RoutingFailed, whole, "no multicast is forwarded: %v", s.Tables.Forwarding.Multicast.Withheld))
	}
	if s.Plan != nil {
		for _, d := range s.Plan.Drains.Suspended {
			problems = append(problems, problem(fabric.DrainSuspended, d.Port, "%s is in use despite its drain, because hosts have no other way", d.Name))
		}
	}
	return problems
}

// outcomeProblems leaves out the essential items that were refused: those nodes have faults.
func outcomeProblems(outcome fabric.Outcome) (problems []fabric.Problem) {
	for _, o := range outcome {
		switch {
		case o.State == fabric.DoesNotFit && o.Item.Kind == fabric.ItemPKeys:
			problems = append(problems, problem(fabric.PartitionFailed, o.Item.Port, "%s", o.Reason))
		case (o.State == fabric.Refused || o.State == fabric.DoesNotFit) && o.Item.Kind.IsOptional():
			problems = append(problems, problem(fabric.SettingRefused, o.Item.Port, "%s", o.Reason))
		}
	}
	return problems
}

func faultProblems(o *subnet.Observed) (problems []fabric.Problem) {
	for _, f := range o.Faults {
		problems = append(problems, fabric.Problem{Kind: f.Kind, Port: f.Port, Message: f.Message})
	}
	local := o.Topology.Origin()
	if local.Number != 0 && o.Topology.Port(local).State == fabric.Down {
		problems = append(problems, problem(fabric.LocalPortDown, local, "the manager's own port, %s, has no link", o.Topology.PortName(local)))
	}
	return problems
}

// adaptiveRouting is one problem for all the switches, since a manager turns it on everywhere.
func adaptiveRouting(o *subnet.Observed) []fabric.Problem {
	var adaptive []*fabric.Node
	for _, n := range o.Nodes {
		if n.Adaptive {
			adaptive = append(adaptive, n.View)
		}
	}
	if len(adaptive) == 0 {
		return nil
	}
	return []fabric.Problem{problem(fabric.AdaptiveRouting, adaptive[0].PortID(0),
		"another manager left adaptive routing on in %d of the switches, such as %s, so packets may not follow the tables, and traces and proofs may not hold",
		len(adaptive), adaptive[0].Name())}
}
