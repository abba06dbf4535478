package engine

import (
	"context"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A port that a drain disabled is still off when the drain has gone. So the Intent goes on
// asking for it to be enabled, across restarts too, until a master has seen it on.

// portsToEnable returns those that are to be on again, once only these drains are left of the stored ones.
func portsToEnable(stored *fabric.Intent, left []fabric.Drain) []fabric.PortID {
	ports := slices.Clone(stored.Enable)
	for _, d := range stored.Drains {
		if d.Disable {
			ports = append(ports, d.Port)
		}
	}
	return withoutDisabled(ports, left)
}

// withoutDisabled returns each port that no drain disables once, in order.
func withoutDisabled(ports []fabric.PortID, drains []fabric.Drain) []fabric.PortID {
	disabled := map[fabric.PortID]bool{}
	for _, d := range drains {
		disabled[d.Port] = d.Disable
	}
	ports = slices.DeleteFunc(ports, func(id fabric.PortID) bool { return disabled[id] })
	slices.SortFunc(ports, fabric.PortID.Compare)
	return append([]fabric.PortID(nil), slices.Compact(ports)...)
}

// tidyIntent takes what has run its course out of the stored Intent, until ctx ends: expired drains,
// which makes their events, the GUIDs of replaced nodes, and the ports that are on. Else one that somebody later
// disabled with another tool would be turned on again.
func (e *Engine) tidyIntent(ctx context.Context) {
	ctx = WithCaller(ctx, ownCaller)
	for {
		// If one fails, the next change of status tries again.
		changed, status := e.Changed(), e.status.read()
		if stored := e.intents.store.Intent(); status.Self.Role == fabric.Master && (slices.ContainsFunc(stored.Drains, expired) || e.intents.unstoredSuccessors() != nil) {
			_, _ = e.Apply(ctx, IfRevision(stored.Revision))
		}
		if s := status.Snapshot; status.Up && s.Intent != nil && slices.ContainsFunc(s.Intent.Enable, isEnabledIn(s)) {
			_, _ = e.Apply(ctx, IfRevision(s.Intent.Revision), forgetEnabled(s))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func isEnabledIn(s *fabric.Snapshot) func(fabric.PortID) bool {
	return func(id fabric.PortID) bool {
		return s.Topology.Port(id) != nil && slices.Contains(s.Intent.Enable, id) &&
			s.Outcome.Of(fabric.Item{Port: id, Kind: fabric.ItemPhysicalState}).State == fabric.InForce
	}
}

func forgetEnabled(s *fabric.Snapshot) Change {
	return func(d *draft) error {
		d.Enable = slices.DeleteFunc(d.Enable, isEnabledIn(s))
		return nil
	}
}
