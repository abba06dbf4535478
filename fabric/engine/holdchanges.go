package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// AdoptPartitions ends a hold by storing the partitions that were found, in place of the
// manager's own. It enables no port that was left disabled.
func AdoptPartitions() Change {
	return func(d *draft) error {
		if err := d.endHold(); err != nil {
			return err
		}
		d.Partitions, d.Enable = slices.Clone(d.hold.Found), nil
		d.note(fabric.ActionAdoptPartitions, fabric.PortID{}, "the partitions", "the %d partitions that were found in the ports were adopted", len(d.Partitions))
		return nil
	}
}

// ReplacePartitions ends a hold by putting the manager's own Intent in force.
func ReplacePartitions() Change {
	return func(d *draft) error {
		if err := d.endHold(); err != nil {
			return err
		}
		d.note(fabric.ActionReplacePartitions, fabric.PortID{}, "the partitions", "the partitions that were found in the ports were replaced")
		return nil
	}
}

func (d *draft) endHold() error {
	if d.hold == nil {
		return fmt.Errorf("%w: the manager's own partitions are in force already", ErrRefused)
	}
	d.Confirmed = d.Revision
	for _, p := range slices.Concat(d.hold.Found, d.Partitions) {
		d.keys = append(d.keys, p.Key)
	}
	slices.Sort(d.keys)
	d.keys = slices.Compact(d.keys)
	return nil
}

// checkHold refuses the changes that a hold would keep from the fabric.
func (d *draft) checkHold(stored *fabric.Intent) error {
	enables := len(d.Enable) > len(d.inForce(stored).Enable)
	disables := slices.ContainsFunc(d.events, func(e fabric.Event) bool { return e.Action == fabric.ActionDisable || e.Action == fabric.ActionEnable })
	if !d.hold.binds(&d.Intent) || len(d.keys) == 0 && !enables && !disables {
		return nil
	}
	return fmt.Errorf("%w: %s, so this one keeps the P_Keys and disabled ports that it found: first run `heddle partitions adopt` or `heddle partitions replace`",
		ErrRefused, d.hold.Reason)
}
