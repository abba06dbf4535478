package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
)

// review tries a draft on what the latest sweep observed. It refuses partitions that
// cannot fit, and fills in the draft's receipt if it has one.
func (e *Engine) review(stored *fabric.Intent, d *draft) error {
	was, is := d.hold.apply(d.inForce(stored)), d.inForce(&d.Intent)
	latest := e.publisher.latest.Load()
	if r := d.receipt; r != nil {
		*r = Receipt{Named: r.Named, publisher: e.publisher, before: d.snapshot, links: d.links}
		for _, key := range d.keys {
			scope := newPartitionScope(partitionOf(was, key), partitionOf(is, key), r.Named)
			r.partitions = append(r.partitions, scope)
			if latest != nil {
				r.Warnings = append(r.Warnings, warnings(latest.observed.Topology, partitionOf(is, key), scope)...)
			}
		}
	}
	if latest == nil || len(d.keys) == 0 {
		return nil
	}
	return d.refuse(e.checkRoom(latest, was, is))
}

// partitionOf returns one with no members if there is none.
func partitionOf(intent *fabric.Intent, key fabric.PKey) fabric.Partition {
	if at := slices.IndexFunc(intent.Partitions, func(p fabric.Partition) bool { return p.Key == key }); at >= 0 {
		return intent.Partitions[at]
	}
	return fabric.Partition{Key: key}
}

// checkRoom refuses to leave a port out of a partition that it is not left out of already.
// It plans no routes.
func (e *Engine) checkRoom(latest *sweepResult, was, is *fabric.Intent) error {
	in := plan.Inputs{Observed: latest.observed, Intent: was, Settings: e.files.current().planning, Last: latest.plan}
	before, err := plan.Make(in)
	if err != nil {
		return nil //nolint:nilerr // a shortage of LIDs is not this change's doing, and keeps it from being confirmed
	}
	in.Intent, in.Last = is, before
	after, err := plan.Make(in)
	if err != nil {
		return nil //nolint:nilerr // as above
	}
	var full []string
	for i, n := range after.Nodes {
		for number := range n.Ports {
			already := before.Nodes[i].Ports[number].NoRoomFor
			keys := n.Ports[number].NoRoomFor
			if at := slices.IndexFunc(keys, func(key fabric.PKey) bool { return entryFor(already, key.Partition()) == 0 }); at >= 0 {
				full = append(full, noRoom(after, n.Observed.View.PortID(uint8(number)), keys[at].Partition()))
			}
		}
	}
	switch len(full) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%w: %s", ErrRefused, full[0])
	}
	return fmt.Errorf("%w: %s; %d ports are full in all", ErrRefused, full[0], len(full))
}

func noRoom(p *plan.Plan, id fabric.PortID, key fabric.PKey) string {
	t, n := p.Observed.Topology, p.Observed.Node(id.Node)
	name := t.PortName(id)
	if !n.IsAddressable(id.Number) {
		name += ", which enforces the partitions of " + t.PortName(t.Port(id).Peer) + ","
	}
	return fmt.Sprintf("%s has room for %d P_Keys, and none left for %v", name, n.PKeyCapacity(id.Number), key)
}

// warnings names the scope's members of p that match no port, and those that cannot join its multicast groups.
func warnings(t *fabric.Topology, p fabric.Partition, scope partitionScope) (warnings []string) {
	var absent []string
	leaving := fabric.WithoutMembers(scope.members, p.Members)
	for _, m := range slices.DeleteFunc(fabric.WithoutMembers(scope.members, leaving), t.HasMember) {
		absent = append(absent, m.String())
	}
	slices.Sort(absent)
	absent = slices.Compact(absent)
	switch len(absent) {
	case 0:
	case 1:
		warnings = append(warnings, absent[0]+" matches no port now")
	default:
		warnings = append(warnings, fabric.List(absent, shownNames)+" match no port now")
	}

	var members []fabric.Endpoint
	whole := newPartitionScope(fabric.Partition{}, p, nil)
	for e := range t.Endpoints() {
		if port := partition.PortOf(t, e.ID()); scope.covers(port) && whole.covers(port) {
			members = append(members, e)
		}
	}
	return append(warnings, sa.CannotJoin(p.StaticGroups(), members)...)
}
