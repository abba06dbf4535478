package engine

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A publisher turns sweeps into generations. Only the sweep's goroutine calls it.
type publisher struct {
	status  *statusKeeper
	stored  *storedState
	history History
	onSweep func(fabric.SweepReport)
	log     *slog.Logger

	latest atomic.Pointer[sweepResult] // for dry runs; nil before the first generation
}

// A sweepResult is what one sweep left behind.
type sweepResult struct {
	snapshot *fabric.Snapshot
	report   fabric.SweepReport
	observed *subnet.Observed

	// A master's; any of them may be nil.
	plan      *plan.Plan
	installed *plan.Forwarding
	groups    *plan.Groups

	up        bool
	requested bool // it makes a generation even if nothing has changed
	undecided bool // it makes none: the election is not over, and no table has been read
}

// publish makes the result the next generation, if it is any different.
func (p *publisher) publish(r *sweepResult) fabric.SweepReport {
	last, next := p.status.snapshot.Load(), r.snapshot
	if r.undecided || !r.requested && r.report.BlocksWritten == 0 && last != nil && sameContents(last, next) {
		if last != nil {
			r.report.Generation = last.Generation
		}
		if !r.undecided {
			r.snapshot = last
			p.latest.Store(r)
		}
		p.status.update(func(status *fabric.Status) { status.Up = r.up })
		return r.report
	}

	next.Generation = p.stored.nextGeneration()
	r.report.Generation = next.Generation
	report := r.report
	p.latest.Store(r)
	p.history.Record(next)
	p.status.publish(next, report, r.up, sweepEvents(last, next, report))
	if p.onSweep != nil {
		p.onSweep(report)
	}
	p.log.Info("swept", "generation", report.Generation, "cause", report.Cause, "duration", report.Duration.Round(10*time.Microsecond),
		"packets", report.Packets.Sent, "timeouts", report.Packets.Timeouts, "blocks", report.BlocksWritten, "problems", len(next.Problems))
	p.log.Debug("phases", "generation", report.Generation, "phases", report.Phases)
	return report
}

func sameContents(a, b *fabric.Snapshot) bool {
	return a.Topology == b.Topology && maps.Equal(a.Tables, b.Tables) && a.Routing == b.Routing && a.Intent == b.Intent && a.Policy == b.Policy &&
		a.SubnetPrefix == b.SubnetPrefix && slices.Equal(a.Problems, b.Problems) && slices.Equal(a.Outcome, b.Outcome) && slices.Equal(a.Losses, b.Losses)
}

func sweepEvents(last, next *fabric.Snapshot, report fabric.SweepReport) (events []fabric.Event) {
	if last == nil {
		sum := next.Topology.Summary()
		events = append(events, fabric.Event{
			Kind:    fabric.FabricDiscovered,
			Message: fmt.Sprintf("found %d switches, %d end ports and %d cables", sum.Switches, sum.EndPorts, sum.Cables),
		})
	} else {
		events = fabric.Changes(last.Topology, next.Topology)
		alone := len(last.Topology.Nodes()) == 1 || len(next.Topology.Nodes()) == 1
		events = condense(condense(events, fabric.NodeVanished, "are gone", alone), fabric.NodeAppeared, "have appeared", alone)
	}
	if report.BlocksWritten > 0 {
		events = append(events, fabric.Event{
			Kind:    fabric.RoutesChanged,
			Message: fmt.Sprintf("wrote %d table blocks (%s)", report.BlocksWritten, report.Cause),
		})
	}
	return events
}

// condense makes one event of all those of a kind, if there are very many, or if all
// that happened is that the manager's own link went down or came up.
func condense(events []fabric.Event, kind fabric.EventKind, what string, alone bool) []fabric.Event {
	const mostNodes, shown = 256, 8
	var names []string
	for _, e := range events {
		if e.Kind == kind {
			names = append(names, e.PortName)
		}
	}
	if len(names) <= 1 || len(names) <= mostNodes && !alone {
		return events
	}
	events = slices.DeleteFunc(events, func(e fabric.Event) bool { return e.Kind == kind })
	return append(events, fabric.Event{Kind: kind, Message: fmt.Sprintf("%d nodes %s: %s", len(names), what, fabric.List(names, shown))})
}

// snapshot returns what was observed as a snapshot, with no generation, outcome or problems yet.
func (w *sweeper) snapshot(s *sweep, observed *subnet.Observed) *fabric.Snapshot {
	next := &fabric.Snapshot{Time: time.Now(), Cause: s.cause, SubnetPrefix: w.settings.SubnetPrefix, Topology: observed.Topology, Tables: observed.LFTs, Policy: w.loaded.policy}
	if installed := w.reconciler.Installed(); installed != nil {
		next.Routing = routingOf(installed)
	}
	switch prefix := observed.Port(observed.Topology.Origin()).Info.Settings.GIDPrefix; {
	case w.observer.master:
		next.Intent = w.intent
	case prefix != 0: // it is the master's choice
		next.SubnetPrefix = prefix
	}
	return next
}
