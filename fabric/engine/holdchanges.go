package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// AdoptPartitions ends a hold by storing the partitions that were found, in place of the
// manager's own. It enables no port that was left disabled. The file keeps the partitions that it
// defines: a copy of one would stay in force when it is taken out there.
func AdoptPartitions() Change {
	return func(d *draft) error {
		if err := d.endHold(); err != nil {
			return err
		}
		d.Partitions = slices.DeleteFunc(slices.Clone(d.hold.Found), func(p fabric.Partition) bool { return d.isInFile(p.Key) })
		d.Enable = nil
		d.note(fabric.ActionAdoptPartitions, fabric.PortID{}, "the partitions", "%d of the %d partitions that were found in the ports were adopted", len(d.Partitions), len(d.hold.Found))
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
	d.Confirmed = d.hold.ID
	for _, p := range slices.Concat(d.hold.Found, d.Partitions) {
		d.keys = append(d.keys, p.Key)
	}
	slices.Sort(d.keys)
	d.keys = slices.Compact(d.keys)
	return nil
}

// holdAdvice says how an operator can end a hold.
func (i *intents) holdAdvice() string {
	advice := "run `heddle partitions adopt` to keep that, or `heddle partitions replace` to write this manager's own"
	if i.store.Shared() && i.store.Err() != nil {
		advice = "bring etcd back, and if the hold then remains, " + advice
	}
	if i.hasFile() {
		advice += ". The partitions file is not enforced until then, and after either it decides the partitions that it defines"
	}
	return advice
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
