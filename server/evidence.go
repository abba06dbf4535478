package server

import (
	"context"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/acceptance"
)

// checkReadTime bounds the reading of the counters. The report names the ports that it did not reach.
const checkReadTime = 2 * time.Minute

// A thresholder has error thresholds of its own. *engine.Engine is one.
type thresholder interface{ ErrorThresholds() fabric.Counts }

// gather has a manager that is not the master read the fabric again, since it hears of no change.
func (s *checkService) gather(ctx context.Context, e *acceptance.Evidence) error {
	if _, err := s.snapshot(ctx, current{}); err != nil {
		return err
	}
	if role := s.manager.Status().Self.Role; role == fabric.Observer || role == fabric.Standby {
		if _, err := s.manager.Sweep(ctx); err != nil {
			return err
		}
	}
	e.Time = time.Now()
	// The first round waits out any sweep under way, and takes a while. The second reads only what changed meanwhile.
	for range 2 {
		e.Status = s.manager.Status()
		if err := s.gatherDevices(ctx, e); err != nil {
			return err
		}
	}
	e.Classes, _ = s.tiers.settings()
	e.Tiers = s.tiers.of(e.Status.Snapshot.Topology)
	if s.tester != nil {
		e.LoopTest = s.tester.LoopTest()
	}
	return s.gatherCounters(ctx, e)
}

func (s *checkService) gatherDevices(ctx context.Context, e *acceptance.Evidence) (err error) {
	if s.devices != nil {
		nodes := slices.DeleteFunc(slices.Clone(e.Status.Snapshot.Topology.Nodes()), (*fabric.Node).IsAggregationNode)
		e.Devices, err = s.devices.Inventory(ctx, nodes, e.Time)
	}
	return err
}

func (s *checkService) gatherCounters(ctx context.Context, e *acceptance.Evidence) (err error) {
	e.Thresholds = fabric.DefaultErrorThresholds()
	if manager, has := s.manager.(thresholder); has {
		e.Thresholds = manager.ErrorThresholds()
	}
	if s.counters == nil {
		return nil
	}
	ports := e.Status.Snapshot.Topology.CabledPorts()
	reading, cancel := context.WithTimeout(ctx, checkReadTime)
	defer cancel()
	_ = s.counters.ReadCounters(reading, ports) // the report says which were not
	e.Counters = s.counters.Counters(ports)
	e.Rises, err = s.history.SumCounters(ctx, ports, fabric.Span{From: e.Since, To: time.Now()})
	return err
}
