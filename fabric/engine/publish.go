package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// publish makes what the sweep left behind the next generation, if it is any different.
func (s *sweep) publish(up bool) (fabric.SweepReport, error) {
	next, err := s.snapshot()
	if err != nil {
		return fabric.SweepReport{}, err
	}
	s.board.report(sweepProblems, s.problems())
	s.board.report(storageProblems, s.ledger.problems(s.intents.store.Err(), s.config.History.Err()))
	next.Problems = s.board.read().Problems

	last := s.Snapshot()
	undecided := s.elector.Role() == fabric.Discovering && s.subnet.Len() > 1
	report := s.meter.report(s.cause, s.writer.Blocks)
	if report.Full = s.full; undecided || !s.requested && s.writer.Blocks == 0 && last != nil && sameContents(last, next) {
		if last != nil {
			report.Generation = last.Generation
		}
		s.board.update(func(status *fabric.Status) { status.Up = up })
		return report, nil
	}

	next.Generation = s.ledger.nextGeneration()
	report.Generation = next.Generation
	s.publishRoutes()
	s.routed.Store(&routed{next, s.plan.written})
	s.config.History.Record(next)
	s.board.publish(next, report, up, s.events(last, next))
	if s.config.OnSweep != nil {
		s.config.OnSweep(report)
	}
	s.config.Log.Info("swept", "generation", report.Generation, "cause", report.Cause, "duration", report.Duration.Round(10*time.Microsecond),
		"packets", report.Packets.Sent, "timeouts", report.Packets.Timeouts, "blocks", report.BlocksWritten, "problems", len(next.Problems))
	s.config.Log.Debug("phases", "generation", report.Generation, "phases", report.Phases)
	return report, nil
}

func sameContents(a, b *fabric.Snapshot) bool {
	return a.Topology == b.Topology && maps.Equal(a.Tables, b.Tables) && a.Routing == b.Routing && a.Intent == b.Intent &&
		a.SubnetPrefix == b.SubnetPrefix && slices.Equal(a.Problems, b.Problems)
}

// subnetPrefix returns the prefix in force, which is the master's choice.
func (s *sweep) subnetPrefix() uint64 {
	if prefix := s.subnet.Local.Info().GIDPrefix(); !s.master && prefix != 0 {
		return prefix
	}
	return s.config.SubnetPrefix
}

func (s *sweep) publishRoutes() {
	routes := make(map[fabric.GUID]mad.Path, len(s.subnet.Switches()))
	for _, n := range s.subnet.Switches() {
		routes[n.GUID] = s.subnet.Target(&n.Ports[0]).Path
	}
	s.routes.Store(&routes)
}

func (s *sweep) events(last, next *fabric.Snapshot) (events []fabric.Event) {
	if last == nil {
		sum := next.Topology.Summary()
		events = append(events, fabric.Event{
			Kind:    fabric.FabricDiscovered,
			Message: fmt.Sprintf("found %d switches, %d end ports and %d cables", sum.Switches, sum.EndPorts, sum.Cables),
		})
	} else {
		events = fabric.Changes(last.Topology, next.Topology)
	}
	if s.writer.Blocks > 0 {
		events = append(events, fabric.Event{
			Kind:    fabric.RoutesChanged,
			Message: fmt.Sprintf("wrote %d table blocks (%s)", s.writer.Blocks, s.cause),
		})
	}
	return events
}
