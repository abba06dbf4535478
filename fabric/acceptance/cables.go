package acceptance

import (
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
)

var cablingCauses = map[cabling.Kind]cause{
	cabling.Missing: {"cable_missing", fabric.Warning, "cable", "planned and not there", "Plug it in, or replace it if it does not train."},
	cabling.Extra:   {"cable_extra", fabric.Warning, "cable", "not in the plan", "Take it out, or add it to the plan."},
	cabling.Swapped: {"cable_swapped", fabric.Warning, "set", "of cables with each other's ends", "Put each end where the plan has it."},
	cabling.Slow:    {"cable_slow", fabric.Warning, "cable", "below the planned rate", reseat},
	cabling.Invalid: {"plan_invalid", fabric.Warning, "line", "of the plan that cannot be checked", "Correct the plan."},
}

func checkCabling(e *examination) {
	if e.Plan == nil {
		e.skip("No plan was given. `--cabling PLAN` gives one.")
		return
	}
	e.scope("The %s of %s.", count(len(e.Plan.Cables), "cable"), e.PlanName)
	for _, f := range cabling.Check(*e.Plan, e.topology) {
		item := Item{Message: f.Message}
		if links := slices.Concat(f.Found, f.Planned); len(links) > 0 {
			item.Port, item.Peer, item.PortName, item.PeerName = links[0].A, links[0].B, links[0].AName, links[0].BName
		}
		e.addItem(cablingCauses[f.Kind], item)
	}
}

func checkLoopTest(e *examination) {
	test := e.LoopTest
	switch {
	case test == nil || test.State == fabric.LoopsIdle || test.State != fabric.LoopsRunning && len(test.Cables) == 0:
		e.skip("This process has no results of one. A master runs one with `heddle looptest run`.")
		return
	case test.State == fabric.LoopsRunning:
		e.gap("The test is still running.")
	case test.State != fabric.LoopsCompleted:
		e.gap("The test did not run to its end: %s.", test.EndReason)
	}
	failed, _ := causeOf(fabric.LoopTestFailed)
	named, results := e.named(), map[[2]fabric.PortID]*fabric.CableResult{}
	for i := range test.Cables {
		d := &test.Cables[i].Directions[0]
		results[[2]fabric.PortID{d.From, d.To}], results[[2]fabric.PortID{d.To, d.From}] = &test.Cables[i], &test.Cables[i]
	}
	total, untested := 0, unknowns{}
	for a, b := range e.topology.Cables() {
		if e.topology.Node(a.Node).Type != fabric.Switch || e.topology.Node(b.Node).Type != fabric.Switch {
			continue
		}
		total++
		switch result := results[[2]fabric.PortID{a, b}]; {
		case result == nil:
			untested[e.name(a)] = "it was not in the test"
		case result.Verdict == fabric.Untested:
			untested[e.name(a)] = result.Reason
		case result.Verdict == fabric.Failed && !named[a]:
			e.add(failed, a, "%s: %s", e.link(a), result.Reason)
		}
	}
	e.scope("%s between switches, in the test of %v that began at %s.", count(total, "link"), test.Settings.Duration, test.Start.UTC().Format(time.DateTime+" MST"))
	e.reportUnknowns(untested, total, "link", "had no verdict")
}
