package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/inventory"
)

// restPoll is how often a survey looks whether the sweep that it waits for has ended.
const restPoll = 20 * time.Millisecond

// Inventory returns what each of the nodes runs, as read since then. It works in any role, and sends no Set.
func (e *Engine) Inventory(ctx context.Context, nodes []*fabric.Node, since time.Time) ([]*fabric.Device, error) {
	s, err := e.sweptSession()
	if err != nil {
		return nil, err
	}
	surveyor := &inventory.Surveyor{
		Client: s.client, Book: e.counters, Snapshot: e.Snapshot(), Observed: s.observed.Load(), Cables: e.config.CableInfo, AwaitRest: e.awaitRest,
	}
	devices, err := e.devices.Devices(ctx, surveyor, nodes, since)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return devices, err
}

func (e *Engine) awaitRest(ctx context.Context) error {
	for e.progress.read().Phase != "" {
		if err := pause(ctx, restPoll); err != nil {
			return err
		}
	}
	return nil
}

// ErrorThresholds returns the rise in an hour at which each counter makes its link a problem.
func (e *Engine) ErrorThresholds() fabric.Counts { return e.counters.Thresholds }
