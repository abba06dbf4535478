package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// AddDrain takes the routes off the link at either end of drain.Port, or with
// port 0 off a switch. It fills in Name and Since, and replaces an earlier drain of the same.
func AddDrain(drain fabric.Drain) Change {
	return func(d *draft) (err error) {
		switch {
		case d.snapshot == nil:
			return fmt.Errorf("%w: the fabric has not been swept yet", ErrUnavailable)
		case len(drain.Reason) > maxTextLength:
			return fmt.Errorf("%w: the reason has %d bytes: the limit is %d", ErrInvalid, len(drain.Reason), maxTextLength)
		case expired(drain):
			return fmt.Errorf("%w: the drain would end at %v, which is past", ErrInvalid, drain.Until.Format(time.RFC3339))
		case len(d.Drains) >= maxDrains:
			return fmt.Errorf("%w: there are %d drains already, which is the limit", ErrRefused, maxDrains)
		}
		t, added := d.snapshot.Topology, drain
		others := slices.DeleteFunc(slices.Clone(d.Drains), covering(drain.Port))
		added.Port, added.Peer, err = drainEnds(d.snapshot, drain)
		if err != nil {
			return err
		}
		added.Name, added.Since = d.name(added.Port), time.Now()
		if !added.Peer.IsZero() {
			added.PeerName = d.snapshot.PortName(added.Peer)
		}
		refusal := checkDrain(t, others, added)
		if err := d.refuse(refusal); err != nil {
			return err
		}
		added.Force = added.Force || refusal != nil
		d.Drains = slices.Concat(others, []fabric.Drain{added})
		slices.SortFunc(d.Drains, func(a, b fabric.Drain) int { return a.Port.Compare(b.Port) })
		action, done := fabric.ActionDrain, "drained"
		if added.Disable {
			action, done = fabric.ActionDisable, "disabled"
		}
		d.links = append(d.links, linkScope{added.Port, added.Peer, added.Name})
		d.note(action, added.Port, added.Name, "%s was %s (%s)", added.Name, done, cmp.Or(added.Reason, "no reason given"))
		return nil
	}
}

// RemoveDrain ends the drain of a link, named by either end, or of a switch.
func RemoveDrain(port fabric.PortID) Change {
	return func(d *draft) error {
		at := slices.IndexFunc(d.Drains, covering(port))
		if at < 0 && slices.Contains(d.avoided, port) {
			return fmt.Errorf("%w: %s is in the avoid-ports file: take it out, and reload", ErrRefused, d.name(port))
		}
		if at < 0 {
			return fmt.Errorf("%w: %s is not drained", ErrNotFound, d.name(port))
		}
		removed := d.Drains[at]
		d.links = append(d.links, linkScope{removed.Port, removed.Peer, removed.Name})
		d.note(fabric.ActionUndrain, removed.Port, removed.Name, "%s was returned to service", removed.Name)
		d.Drains = slices.Delete(d.Drains, at, at+1)
		return nil
	}
}

// EnablePort turns a switch's port on, whoever disabled it, and ends any drain of it.
func EnablePort(port fabric.PortID) Change {
	return func(d *draft) error {
		if slices.ContainsFunc(d.Drains, covering(port)) {
			return RemoveDrain(port)(d)
		}
		if d.snapshot == nil || d.snapshot.Topology.Port(port) == nil || port.Number == 0 || d.snapshot.Topology.Node(port.Node).Type != fabric.Switch {
			return fmt.Errorf("%w: %s is not a port of a switch", ErrInvalid, d.name(port))
		}
		d.Enable = append(d.Enable, port)
		d.links = append(d.links, linkScope{port: port, name: d.name(port)})
		d.note(fabric.ActionEnable, port, d.name(port), "%s was enabled", d.name(port))
		return nil
	}
}

func (d *draft) name(port fabric.PortID) string {
	if d.snapshot == nil {
		return port.String()
	}
	return targetName(d.snapshot, port)
}

// covering matches the drains of the link at port, whichever end they name.
func covering(port fabric.PortID) func(fabric.Drain) bool {
	return func(drain fabric.Drain) bool { return drain.Port == port || drain.Peer == port && !port.IsZero() }
}
