package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

const (
	// With --once, a fabric that is not whole gets this many more sweeps.
	extraSweeps = 2
	// With --once, an election may stay undecided for this long between sweeps.
	electionPatience = time.Minute
)

// await returns the first status that is final, or the latest when ctx ends.
func await(ctx context.Context, manager *engine.Engine, progress *view.Progress, final func(fabric.Status) bool) fabric.Status {
	defer progress.Clear()
	tick := time.NewTicker(view.ProgressInterval)
	defer tick.Stop()
	for {
		changed := manager.Changed()
		s := manager.Status()
		if final(s) || ctx.Err() != nil {
			return s
		}
		progress.Show(s.Progress.Phase, s.Progress.Done, s.Progress.Total)
		select {
		case <-changed:
		case <-tick.C:
		case <-ctx.Done():
		}
	}
}

func yielded(s fabric.Status) bool {
	return s.Self.Role == fabric.Standby || s.Self.Role == fabric.NotActive
}

// announce prints one line when the fabric is first up, or first read by an observer.
func announce(ctx context.Context, manager *engine.Engine, o Options) {
	ready := func(s fabric.Status) bool { return s.Snapshot != nil && (s.Up || o.ReadOnly) }
	s := await(ctx, manager, o.Progress, func(s fabric.Status) bool { return ready(s) || yielded(s) })
	if yielded(s) && ctx.Err() == nil {
		fmt.Fprintf(o.Out, "Standing by: %s\n", s.RoleReason)
		s = await(ctx, manager, o.Progress, ready)
	}
	switch {
	case !ready(s):
	case o.ReadOnly:
		fmt.Fprintf(o.Out, "Observing the fabric: %s\n", describe(s))
	default:
		fmt.Fprintf(o.Out, "The fabric is up: %s\n", describe(s))
	}
}

func describe(s fabric.Status) string {
	summary := s.Snapshot.Topology.Summary()
	text := fmt.Sprintf("%d switches, %d end ports, %d cables, generation %d", summary.Switches, summary.EndPorts, summary.Cables, s.Snapshot.Generation)
	if len(s.Problems) > 0 {
		text += fmt.Sprintf("; problems: %d", len(s.Problems))
	}
	return text
}

// bringUp is --once. It returns nil only if the fabric is up with no node left out.
func bringUp(ctx context.Context, manager *engine.Engine, o Options) error {
	busy := time.Now()
	s := await(ctx, manager, o.Progress, func(s fabric.Status) bool {
		if s.Progress.Phase != "" {
			busy = time.Now()
		}
		swept := s.Self.Role == fabric.Master && !s.LastSweep.Start.IsZero()
		stuck := slices.ContainsFunc(s.Problems, func(p fabric.Problem) bool { return p.Kind == fabric.LocalPortDown || p.Kind == fabric.DeviceLost })
		return s.Up || swept || stuck || yielded(s) || time.Since(busy) > electionPatience
	})
	for range extraSweeps {
		if s.Self.Role != fabric.Master || shortfall(s) == nil {
			break
		}
		if _, err := manager.Sweep(ctx); err != nil {
			o.Log.Warn("the extra sweep failed", "error", err)
		}
		s = manager.Status()
	}
	if ctx.Err() != nil {
		return errors.New("stopped before the fabric was up")
	}
	if err := shortfall(s); err != nil {
		return err
	}
	fmt.Fprintf(o.Out, "The fabric is up: %s\n", describe(s))
	return nil
}

func shortfall(s fabric.Status) error {
	leftOut := slices.DeleteFunc(slices.Clone(s.Problems), func(p fabric.Problem) bool { return !leavesNodeOut(p.Kind) })
	switch {
	case yielded(s):
		return fmt.Errorf("another manager holds the fabric: %s", s.RoleReason)
	case !s.Up:
		return fmt.Errorf("the fabric is not up: %s", cmp.Or(list(s.Problems), s.RoleReason))
	case len(leftOut) > 0:
		return fmt.Errorf("the fabric is up, but not all of it: %s", list(leftOut))
	}
	return nil
}

func leavesNodeOut(kind fabric.ProblemKind) bool {
	return slices.Contains([]fabric.ProblemKind{fabric.SilentNode, fabric.FaultyNode, fabric.TooFar, fabric.DuplicateGUID, fabric.FalseIdentity, fabric.OutOfLIDs}, kind)
}

func list(problems []fabric.Problem) string {
	const shown = 5
	var messages []string
	for _, p := range problems[:min(len(problems), shown)] {
		messages = append(messages, p.Message)
	}
	if len(problems) > shown {
		messages = append(messages, fmt.Sprintf("and %d more", len(problems)-shown))
	}
	return strings.Join(messages, "; ")
}
