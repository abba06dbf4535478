package engine

import (
	"errors"
	"log/slog"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/routing"
)

// A planner carries from one plan of a term to the next what package plan, being pure, cannot.
type planner struct {
	settings *plan.Settings
	stored   *storedState
	aliases  *storedAliases
	log      *slog.Logger

	groups   *plan.Groups
	reroute  *plan.Reroute // for one sweep
	last     *plan.Plan
	verified *verify.Verified // the last plan

	// Each is logged once.
	crash      *plan.Crash
	unenforced bool
}

// join takes in the SA's changes of multicast membership.
func (p *planner) join(changes map[fabric.LID][]routing.Member) { p.groups = p.groups.With(changes) }

// next makes a plan and verifies it. It stores the plan's LIDs, P_Key indexes and alias GUIDs before any port is told.
func (p *planner) next(observed *subnet.Observed, intent *fabric.Intent, loops *plan.LoopRequest, installed *plan.Forwarding) (*verify.Verified, error) {
	made, err := plan.Make(plan.Inputs{
		Observed: observed, Intent: intent, Settings: p.settings, Groups: p.groups, Aliases: p.aliases.save(), Loops: loops,
		Memory: p.stored.memory(), Reroute: p.reroute, Last: p.last, Installed: installed,
	})
	if err != nil {
		return nil, err
	}
	verified, err := verify.Check(made, p.verified)
	if err != nil {
		return nil, err
	}
	if made != p.last {
		changed := made.ChangedSince(p.last)
		p.stored.rememberLIDs(made.LIDChanges)
		p.stored.rememberPKeys(pkeyTables(changed))
		p.logUnenforced(made, changed)
	}
	p.last, p.verified = made, verified
	return verified, nil
}

// pkeyTables returns those of the nodes' addressable ports, by port GUID.
func pkeyTables(nodes []*plan.Node) map[fabric.GUID][]fabric.PKey {
	tables := make(map[fabric.GUID][]fabric.PKey, len(nodes))
	for _, n := range nodes {
		for e := range n.Observed.View.Endpoints() {
			tables[e.Port().GUID] = n.Ports[e.Number].PKeys
		}
	}
	return tables
}

// logUnenforced tells of a lack in the hardware. Nothing will ever clear it, so it is no problem of status.
func (p *planner) logUnenforced(made *plan.Plan, changed []*plan.Node) {
	if p.unenforced || !made.Enforces() {
		return
	}
	for _, n := range changed {
		view := n.Observed.View
		hasHosts := slices.ContainsFunc(view.Ports, func(port fabric.Port) bool {
			return !port.Peer.IsZero() && made.Observed.Node(port.Peer.Node).Switch == nil
		})
		if view.Type == fabric.Switch && !n.CanEnforce() && hasHosts {
			p.log.Warn("some switches cannot enforce partitions, so their hosts are held to them only by their own adapters", "first", view.Name())
			p.unenforced = true
			return
		}
	}
}

func (p *planner) logCrash(rejection error) {
	if crash, crashed := errors.AsType[*plan.Crash](rejection); crashed && crash != p.crash {
		p.crash = crash
		p.log.Error("the routing engine crashed", "fault", crash.Value, "stack", string(crash.Stack))
	}
}
