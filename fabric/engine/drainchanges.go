package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// AddDrain takes the routes off the link at either end of drain.Port, or with
// port 0 off a switch. It fills in Name and Since, and replaces an earlier drain of the same.
func AddDrain(drain fabric.Drain) Change { return AddDrains(drain, drain.Port) }

// AddDrains is AddDrain for the same drain at each of some ports. They are judged together.
func AddDrains(drain fabric.Drain, ports ...fabric.PortID) Change {
	return func(d *draft) error {
		switch {
		case d.snapshot == nil:
			return fmt.Errorf("%w: the fabric has not been swept yet", ErrUnavailable)
		case len(drain.Reason) > maxTextLength:
			return fmt.Errorf("%w: the reason has %d bytes: the limit is %d", ErrInvalid, len(drain.Reason), maxTextLength)
		case expired(drain):
			return fmt.Errorf("%w: the drain would end at %v, which is past", ErrInvalid, drain.Until.Format(time.RFC3339))
		case len(d.Drains)+len(ports) > maxDrains:
			return fmt.Errorf("%w: that would make %d drains: the limit is %d", ErrRefused, len(d.Drains)+len(ports), maxDrains)
		}
		var added []fabric.Drain
		for _, port := range ports {
			if slices.ContainsFunc(added, covering(port)) {
				continue
			}
			placed, err := d.place(drain, port)
			if err != nil {
				return err
			}
			added, d.Drains = append(added, placed), slices.DeleteFunc(d.Drains, covering(port))
		}
		refusal := checkDrains(d.snapshot.Topology, d.Drains, added, drain.Force)
		if err := d.refuse(refusal); err != nil {
			return err
		}
		action, done := fabric.ActionDrain, "drained"
		if drain.Disable {
			action, done = fabric.ActionDisable, "disabled"
		}
		for _, a := range added {
			a.Force = a.Force || refusal != nil
			d.Drains, d.links = append(d.Drains, a), append(d.links, linkScope{a.Port, a.Peer, a.Name})
			d.note(action, a.Port, a.Name, "%s was %s (%s)", a.Name, done, cmp.Or(a.Reason, "no reason given"))
		}
		slices.SortFunc(d.Drains, func(a, b fabric.Drain) int { return a.Port.Compare(b.Port) })
		return nil
	}
}

// place returns the drain of one port, with its ends and their names.
func (d *draft) place(drain fabric.Drain, port fabric.PortID) (_ fabric.Drain, err error) {
	drain.Port = port
	drain.Port, drain.Peer, err = drainEnds(d.snapshot, drain)
	drain.Name, drain.Since = d.name(drain.Port), time.Now()
	if !drain.Peer.IsZero() {
		drain.PeerName = d.snapshot.PortName(drain.Peer)
	}
	return drain, err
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

// RemoveDrains ends those of the ports that have one. It fails only if none has.
func RemoveDrains(ports ...fabric.PortID) Change {
	return func(d *draft) error {
		removed := 0
		var refusal error
		for _, port := range ports {
			err := RemoveDrain(port)(d)
			switch {
			case err == nil:
				removed++
			case errors.Is(err, ErrNotFound):
				refusal = cmp.Or(refusal, err)
			default:
				return err
			}
		}
		if removed == 0 {
			return refusal
		}
		return nil
	}
}

// EnablePorts is EnablePort for each.
func EnablePorts(ports ...fabric.PortID) Change {
	return func(d *draft) error {
		for _, port := range ports {
			if err := EnablePort(port)(d); err != nil {
				return err
			}
		}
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
