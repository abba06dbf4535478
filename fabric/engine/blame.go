package engine

import (
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/reconcile"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// maxStrikes is how many passes of one sweep a port may spoil.
const maxStrikes = 3

// strikes counts the passes that each port has spoilt.
type strikes map[*subnet.Port]int

// blame puts the ports that failed in doubt, or at last leaves them out, so that they hold nobody else up.
func (o *observer) blame(failures []subnet.Failure, strikes strikes) error {
	blamed := map[*subnet.Port]bool{}
	for _, f := range failures {
		culprit := f.Port
		if errors.Is(f.Err, wire.ErrTimeout) {
			culprit = f.Port.Management()
		}
		first := !blamed[culprit]
		if first {
			blamed[culprit] = true
			strikes[culprit]++
		}
		if errors.Is(f.Err, reconcile.ErrRecabled) {
			o.explorer.Probe(culprit)
		}
		switch {
		case strikes[culprit] < maxStrikes: // silence, a lost link or one odd reply may well be another node's doing
			o.explorer.Doubt(culprit)
		case f.Item.IsOptional(): // it answers whatever else it is asked
			f.Port.Refuse(f.Item, f.Err)
		case !first:
		case culprit == o.subnet.Local:
			return fmt.Errorf("%w: %w", discovery.ErrLocalPort, f.Err)
		default:
			o.exclude(culprit, f)
		}
	}
	return nil
}

func (o *observer) exclude(p *subnet.Port, f subnet.Failure) {
	name := p.Name()
	if p.Number == 0 {
		name = p.Node.Name()
	}
	kind, complaint := discovery.Complaint(f.Err)
	t := subnet.Troublef(kind, "%s %s", name, complaint)
	t.Item = fabric.ItemOutcome{Item: fabric.Item{Port: f.Port.ID(), Kind: f.Item}, State: fabric.Refused, Status: wire.Status(f.Err), Reason: t.Message}
	if kind == fabric.SilentNode {
		t.Item.State = fabric.Pending
	}
	if p.Number == 0 {
		o.subnet.Exclude(p, t)
	} else {
		o.subnet.ExcludeLink(p, t)
	}
}

// leaveOut excludes the ports for which there are no LIDs.
func (o *observer) leaveOut(ports []plan.Exclusion) {
	for _, e := range ports {
		t := subnet.Troublef(fabric.OutOfLIDs, "%s", e.Reason)
		t.Item = fabric.ItemOutcome{Item: fabric.Item{Port: e.Port, Kind: fabric.ItemLID}, State: fabric.DoesNotFit, Reason: e.Reason}
		o.subnet.Exclude(o.subnet.Port(e.Port), t)
	}
}

func (o *observer) routeRound(obstacle *verify.Obstacle) {
	o.explorer.RouteRound(o.subnet.Node(obstacle.Switch), obstacle.Why)
}
