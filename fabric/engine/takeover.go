package engine

import (
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/takeover"
)

// judgeTakeover decides whether the manager goes on hold, before it plans for switches that are new to its term.
func (w *sweeper) judgeTakeover() error {
	holds, vouched := w.intents.holds, w.intents.isVouchedFor()
	if vouched || !holds.current().binds(w.intents.own()) {
		_ = holds.release() // status says if that is not stored
	}
	if vouched {
		return nil
	}
	first := w.planner.last == nil
	if !first && !slices.ContainsFunc(w.observer.subnet.Switches(), func(n *subnet.Node) bool { return !n.Switch.Adopted }) {
		return nil
	}
	c, err := w.takeoverCase()
	if err != nil || !c.HasRunningHosts() || !c.AnotherWasMaster() && (!first || holds.current() != nil) {
		return err
	}
	if w.doubtOf(c) != "" { // only then is it worth reading what the switches let the hosts use
		if err := w.observer.explorer.ReadEnforcedPKeys(w.term); err != nil {
			return err
		}
		c, err = w.takeoverCase()
		if err != nil {
			return err
		}
	}
	var next *hold
	if reason := w.doubtOf(c); reason != "" {
		own := c.Plan.Intent
		next = &hold{Reason: reason, Since: time.Now().Round(0), Revision: own.Revision, Found: takeover.Found(c.Observed, own.Partitions)}
	}
	_ = holds.set(next) // as above
	return nil
}

func (w *sweeper) takeoverCase() (*takeover.Case, error) {
	observed, err := w.observer.subnet.Observe()
	if err != nil {
		return nil, err
	}
	t := observed.Topology
	return &takeover.Case{Observed: observed, OwnLID: w.planner.stored.lids[t.Port(t.Origin()).GUID], Shared: w.intents.isShared()}, nil
}

// doubtOf completes a case, and judges it. If there can be no plan nothing is written, and it is judged again.
func (w *sweeper) doubtOf(c *takeover.Case) (reason string) {
	own := w.intents.own()
	made, err := plan.Make(plan.Inputs{Observed: c.Observed, Intent: own, Settings: w.planner.settings})
	if err != nil {
		return ""
	}
	c.Plan, c.Unwritten = made, w.intents.holds.isUnwritten(own.Partitions)
	return c.Doubt()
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

// isShared reports whether the Intent is known to be the one that all the managers have.
func (i *intents) isShared() bool { return i.store.Shared() && i.store.Err() == nil }

// isVouchedFor reports whether the partitions are an operator's word, whatever the ports hold.
func (i *intents) isVouchedFor() bool {
	file, _ := i.filePartitions()
	return len(file) > 0 || i.isShared() && len(i.store.Intent().Partitions) > 0
}
