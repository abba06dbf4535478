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
		added.Port, err = nearEnd(t, drain)
		if err != nil {
			return err
		}
		added.Peer, added.Name, added.Since = t.Port(added.Port).Peer, drainName(t, added.Port), time.Now()
		if !added.Peer.IsZero() {
			added.PeerName = t.PortName(added.Peer)
		}
		if err := checkDrain(t, others, added); err != nil && !d.trial {
			return err
		} else if err != nil {
			d.refusal, added.Force = err, true
		}
		d.Drains = slices.Concat(others, []fabric.Drain{added})
		slices.SortFunc(d.Drains, func(a, b fabric.Drain) int { return a.Port.Compare(b.Port) })
		d.note(added.Port, added.Name, "%s was %s (%s)", added.Name, map[bool]string{false: "drained", true: "disabled"}[added.Disable], cmp.Or(added.Reason, "no reason given"))
		return nil
	}
}

// RemoveDrain ends the drain of a link, named by either end, or of a switch.
func RemoveDrain(port fabric.PortID) Change {
	return func(d *draft) error {
		at := slices.IndexFunc(d.Drains, covering(port))
		if at < 0 {
			return fmt.Errorf("%w: %s is not drained", ErrNotFound, d.name(port))
		}
		d.note(d.Drains[at].Port, d.Drains[at].Name, "%s was returned to service", d.Drains[at].Name)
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
		d.note(port, d.name(port), "%s was enabled", d.name(port))
		return nil
	}
}

func (d *draft) name(port fabric.PortID) string {
	if d.snapshot == nil {
		return port.String()
	}
	return drainName(d.snapshot.Topology, port)
}

// covering matches the drains of the link at port, whichever end they name.
func covering(port fabric.PortID) func(fabric.Drain) bool {
	return func(drain fabric.Drain) bool { return drain.Port == port || drain.Peer == port && !port.IsZero() }
}
