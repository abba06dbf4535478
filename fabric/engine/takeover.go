package engine

import (
	"context"
	"reflect"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/takeover"
)

// judgeTakeover decides whether the manager goes on hold, before it plans for switches that are new to its term.
// Status says if the verdict is not stored.
func (w *sweeper) judgeTakeover() error {
	holds := w.intents.holds
	if w.isTakingOver() {
		w.intents.refresh(w.term)
	}
	if w.term.Err() != nil {
		return context.Cause(w.term)
	}
	if w.intents.isVouchedFor() {
		holds.release()
		return nil
	}
	if h := holds.current(); h != nil && !h.binds(w.intents.own()) {
		holds.release()
	}
	if !w.isTakingOver() {
		return nil
	}
	observed, err := w.observer.subnet.Observe()
	if err != nil {
		return err
	}
	c := w.takeoverCase(observed)
	mayBeStale := w.planner.last == nil && holds.current() == nil && c.HasRunningHosts()
	if !mayBeStale && !c.AnotherWasMaster() {
		return nil
	}
	reason, judged := w.doubtOf(c)
	if reason != "" { // only then is it worth reading what the switches let the hosts use
		if err := w.observer.explorer.ReadEnforcedPKeys(w.term); err != nil {
			return err
		}
		c.Observed, err = w.observer.subnet.Observe()
		if err != nil {
			return err
		}
		reason, judged = w.doubtOf(c)
	}
	switch {
	case !judged: // nothing is written without a plan, and the next pass judges again
	case reason == "":
		holds.set(nil, "")
	default:
		holds.set(newHold(reason, takeover.Found(c.Observed, c.Plan.Intent.Partitions)), "")
	}
	return nil
}

// isTakingOver reports whether the next plan is the term's first, or its first for some switch.
func (w *sweeper) isTakingOver() bool {
	return w.planner.last == nil || slices.ContainsFunc(w.observer.subnet.Switches(), func(n *subnet.Node) bool { return !n.Switch.Adopted })
}

// watchMaster has a standby remember what it sees of the master's partitions, in place of any hold
// of its own. It returns how many ports' keys would change if it took over.
func (w *sweeper) watchMaster(observed *subnet.Observed) (strayPorts int) {
	c := w.takeoverCase(observed)
	if _, judged := w.doubtOf(c); !judged {
		return 0
	}
	w.intents.holds.set(nil, c.Witness())
	return c.CountDiffering()
}

func (w *sweeper) takeoverCase(observed *subnet.Observed) *takeover.Case {
	t := observed.Topology
	return &takeover.Case{
		Observed: observed, OwnLID: w.planner.stored.lids[t.Port(t.Origin()).GUID],
		Shared: w.intents.isShared(), Predecessor: w.intents.holds.predecessor(),
	}
}

// doubtOf completes a case, and judges it unless there can be no plan.
func (w *sweeper) doubtOf(c *takeover.Case) (reason string, judged bool) {
	own, holds := w.intents.own(), w.intents.holds
	made, err := plan.Make(plan.Inputs{Observed: c.Observed, Intent: own, Settings: w.planner.settings})
	if err != nil {
		return "", false
	}
	c.Plan, c.Unwritten = made, holds.unwritten(own.Partitions)
	c.Defaults = reflect.DeepEqual(own.Partitions, w.intents.defaultPartitions())
	if holds.over(own) != nil {
		c.Predecessor = takeover.Differed // only running hosts can show that the hold is needless
	}
	return c.Doubt(), true
}

// noteKeysWritten records that the partitions have reached every port that may be running.
func (w *sweeper) noteKeysWritten(s *fabric.Snapshot) {
	lacking := slices.ContainsFunc(s.Outcome, func(o fabric.ItemOutcome) bool {
		return o.Item.Kind == fabric.ItemPKeys && o.State != fabric.DoesNotFit
	})
	hidden := slices.ContainsFunc(s.Losses, func(n *fabric.ExpectedNode) bool { return n.OutOfReach })
	if !lacking && !hidden {
		w.intents.holds.noteWritten(s.Intent)
	}
}
