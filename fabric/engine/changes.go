package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// The limits of an Intent.
const (
	maxPartitions = 4096
	maxMembers    = 200_000 // of all partitions together
	maxDrains     = 4096
	maxTextLength = 256 // of a name or a reason
)

// A Change is one edit of the Intent, for Apply to make or Preview to try.
type Change func(*draft) error

// A draft is the next revision of the stored Intent.
type draft struct {
	fabric.Intent
	file     []fabric.Partition
	avoided  []fabric.PortID
	snapshot *fabric.Snapshot // nil before the first sweep
	hold     *hold            // nil unless the manager is on hold
	events   []fabric.Event

	// What the changes concern.
	keys    []fabric.PKey
	links   []linkScope
	receipt *Receipt // nil unless one was asked for

	defaults []fabric.Partition // the wire format's

	trial   bool // a refusal is noted, and the change made all the same
	refusal error
}

func (e *Engine) draft(stored *fabric.Intent, changes []Change) (*draft, error) {
	d := &draft{snapshot: e.Snapshot(), defaults: e.intents.defaultPartitions(), Intent: fabric.Intent{
		Revision: stored.Revision + 1, Confirmed: stored.Confirmed, Partitions: slices.Clone(stored.Partitions),
		Drains: slices.DeleteFunc(slices.Clone(stored.Drains), expired), Enable: portsToEnable(stored, nil), Audit: stored.Audit,
	}}
	d.file, _ = e.intents.filePartitions()
	d.avoided = e.files.current().AvoidPorts
	if !e.intents.isVouchedFor() { // else the next sweep ends the hold, and what it found must not replace what etcd has
		d.hold = e.intents.holds.over(stored)
	}
	for _, drain := range stored.Drains {
		if expired(drain) && !slices.Contains(d.Drains, drain) {
			d.note(fabric.ActionExpireDrain, drain.Port, drain.Name, "the drain of %s expired at %s, and was removed", drain.Name, drain.Until.UTC().Format(time.RFC3339))
		}
	}
	d.moveDrains(e.intents.unstoredSuccessors())
	for _, change := range changes {
		if err := change(d); err != nil {
			return nil, err
		}
	}
	d.Enable = withoutDisabled(d.Enable, d.Drains)
	if len(d.Enable) > maxDrains && d.snapshot != nil { // those of switches that never return would gather for ever
		d.Enable = slices.DeleteFunc(d.Enable, func(id fabric.PortID) bool { return d.snapshot.Topology.Port(id) == nil })
	}
	if err := checkPartitions(d.Partitions, e.config.QoS); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return d, cmp.Or(d.refuse(d.checkHold(stored)), e.review(stored, d))
}

// refuse returns err, which may be nil. A trial only notes it.
func (d *draft) refuse(err error) error {
	if !d.trial {
		return err
	}
	d.refusal = cmp.Or(d.refusal, err)
	return nil
}

// IfRevision changes nothing, and fails with ErrStale unless the stored Intent has that revision.
func IfRevision(revision uint64) Change {
	return func(d *draft) error {
		if stored := d.Revision - 1; stored != revision {
			return fmt.Errorf("%w: the partitions and drains are at revision %d, not %d: read them again", ErrStale, stored, revision)
		}
		return nil
	}
}

func (d *draft) inForce(stored *fabric.Intent) *fabric.Intent {
	return inForce(stored, d.file, d.avoided, d.defaults...)
}

func (d *draft) isInFile(key fabric.PKey) bool {
	return slices.ContainsFunc(d.file, func(p fabric.Partition) bool { return p.Key == key })
}

// findPartition returns where a partition that the API may change is, or would go.
func (d *draft) findPartition(key fabric.PKey) (at int, exists bool, err error) {
	byKey := func(p fabric.Partition, key fabric.PKey) int { return cmp.Compare(p.Key, key) }
	key = key.Partition()
	if key == 0 {
		return 0, false, fmt.Errorf("%w: a partition's key is 0x0001 to 0x7fff", ErrInvalid)
	}
	if d.isInFile(key) {
		return 0, false, fmt.Errorf("%w: the partitions file defines %v: change it there, and send SIGHUP", ErrRefused, key)
	}
	at, exists = slices.BinarySearchFunc(d.Partitions, key, byKey)
	return at, exists, nil
}

// EditPartition changes a partition, or with exists false fills in a new one.
// Edit may change what it is given, and may be called more than once.
func EditPartition(key fabric.PKey, edit func(p *fabric.Partition, exists bool) error) Change {
	return func(d *draft) error {
		at, stored, err := d.findPartition(key)
		if err != nil {
			return err
		}
		p, exists := fabric.Partition{}, false
		for _, current := range d.inForce(&d.Intent).Partitions {
			if current.Key == key.Partition() {
				p, exists = current, true
				p.Members, p.Groups = slices.Clone(p.Members), slices.Clone(p.Groups)
			}
		}
		if err := edit(&p, exists); err != nil {
			return err
		}
		p.Key, p.FromFile = key.Partition(), false
		if stored {
			d.Partitions[at] = p
		} else {
			d.Partitions = slices.Insert(d.Partitions, at, p)
		}
		d.keys = append(d.keys, p.Key)
		d.note(fabric.ActionSetPartition, fabric.PortID{}, p.Key.String(), "partition %v %q, with %d members, was set", p.Key, p.Name, len(p.Members))
		return nil
	}
}

// DeletePartition removes a partition. The default one goes back to how it started.
func DeletePartition(key fabric.PKey) Change {
	return func(d *draft) error {
		at, exists, err := d.findPartition(key)
		if err == nil && !exists {
			err = fmt.Errorf("%w: no partition %v has been set", ErrNotFound, key.Partition())
		}
		if err == nil {
			d.keys = append(d.keys, key.Partition())
			d.note(fabric.ActionDeletePartition, fabric.PortID{}, key.Partition().String(), "partition %v %q was deleted", key.Partition(), d.Partitions[at].Name)
			d.Partitions = slices.Delete(d.Partitions, at, at+1)
		}
		return err
	}
}

func checkPartitions(partitions []fabric.Partition, qos fabric.QoS) error {
	members, levels := 0, []uint8(nil)
	for _, p := range partitions {
		if err := p.Validate(); err != nil {
			return err
		}
		members += len(p.Members)
		for _, g := range p.StaticGroups() {
			levels = append(levels, g.SL)
		}
	}
	if len(partitions) > maxPartitions || members > maxMembers {
		return fmt.Errorf("%d partitions with %d members in all: the limits are %d and %d", len(partitions), members, maxPartitions, maxMembers)
	}
	return qos.Validate(levels...)
}
