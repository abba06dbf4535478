// Package takeover decides whether a new master may enforce its own Intent, or must keep
// the access that it finds. It is pure.
package takeover

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A Case is what a manager knows when it becomes master.
type Case struct {
	Observed *subnet.Observed
	// Plan is what its own Intent would make of the fabric. Only Doubt, Witness and CountDiffering need it.
	Plan *plan.Plan
	// Defaults says that the Plan's partitions are just those that the fabric has unless it is given others.
	Defaults bool
	// OwnLID is the one that it last had as master, if its port has since lost it.
	OwnLID fabric.LID
	// Unwritten has the keys of its partitions that have changed since it last saw them all in the ports.
	Unwritten map[fabric.PKey]bool
	// Shared says that the Intent comes from a store that every manager writes, and that answers.
	// That is not enough if it has no partitions: the last master may have had them from a file.
	Shared bool
	// Predecessor is what it remembers of the last master. A power failure wipes that from the ports.
	Predecessor Predecessor
}

// A Predecessor is what a standby has seen of the master's partitions. The values are stored.
type Predecessor string

// The zero Predecessor means that no other master has been seen.
const (
	Agreed   Predecessor = "agreed" // with the standby's own
	Differed Predecessor = "differed"
)

// Witness returns what a standby is to remember. While no host shows its keys, a difference stands.
func (c *Case) Witness() Predecessor {
	switch {
	case c.CountDiffering() > 0 || c.Predecessor == Differed && !c.hasOrdinaryHosts():
		return Differed
	case c.AnotherWasMaster():
		return Agreed
	}
	return ""
}

// Doubt returns why the Intent cannot be shown to be current, or nothing if it can.
func (c *Case) Doubt() string {
	differing, stated := c.CountDiffering(), c.Plan.Enforces() && !c.Defaults
	another := c.AnotherWasMaster()
	switch {
	case differing == 0 && c.Predecessor == Differed && !c.hasOrdinaryHosts():
		return "another manager has been master with other partitions than this one's, and the hosts have restarted since"
	case c.Shared && differing == 0:
		return ""
	case another && differing > 0:
		return fmt.Sprintf("another manager has been master, and %d ports hold other P_Keys than this one would give them", differing)
	case another && stated:
		return "another manager has been master, and may have changed the partitions"
	case another && c.wouldEnable():
		return "another manager has been master, and a port that this one would enable is disabled"
	}
	if unexplained := c.countDiffering(c.Unwritten); unexplained > 0 {
		return fmt.Sprintf("%d ports hold P_Keys that this manager did not give them", unexplained)
	}
	return ""
}

// AnotherWasMaster reports whether one is remembered, or a running port sends its queries to one.
func (c *Case) AnotherWasMaster() bool {
	return c.Predecessor != "" || c.anyRunning(c.followsAnother)
}

func (c *Case) followsAnother(e fabric.Endpoint) bool {
	o := c.Observed
	own, sm := cmp.Or(o.Topology.Port(o.Topology.Origin()).LID, c.OwnLID), o.Port(e.ID()).Info.Settings.SMLID
	return sm != 0 && sm != own
}

// HasRunningHosts reports whether there is any access to keep.
func (c *Case) HasRunningHosts() bool {
	return c.anyRunning(func(e fabric.Endpoint) bool { return e.Node.Type != fabric.Switch })
}

// hasOrdinaryHosts reports whether a running host shows what the default partition is like, which no SM's does.
func (c *Case) hasOrdinaryHosts() bool {
	return c.anyRunning(func(e fabric.Endpoint) bool { return e.Node.Type != fabric.Switch && !c.isManager(e) })
}

func (c *Case) isManager(e fabric.Endpoint) bool {
	info := c.Observed.Port(e.ID()).Info
	return info.IsSM || info.Settings.SMLID == e.LID || e.ID() == c.Observed.Topology.Origin()
}

func (c *Case) anyRunning(fits func(fabric.Endpoint) bool) bool {
	for e := range c.Observed.Topology.Endpoints() {
		if isRunning(e) && fits(e) {
			return true
		}
	}
	return false
}

func isRunning(e fabric.Endpoint) bool {
	return e.LID != 0 && (e.Node.Type == fabric.Switch || e.Port().State == fabric.Active)
}

// CountDiffering counts the running hosts whose keys the plan would change. If the hosts have
// restarted, it counts the switches too, whose own ports keep what another master gave them.
func (c *Case) CountDiffering() int { return c.countDiffering(nil) }

func (c *Case) countDiffering(ignored map[fabric.PKey]bool) (count int) {
	o, hostsTell := c.Observed, c.hasOrdinaryHosts()
	for e := range o.Topology.Endpoints() {
		if !isRunning(e) || e.Port().PKeys == nil || e.Node.Type == fabric.Switch && (hostsTell || !c.followsAnother(e)) {
			continue
		}
		// Which SM is a full member of the default partition depends on which is master.
		isIgnored := func(key fabric.PKey) bool { return ignored[key.Partition()] || isDefault(key) && c.isManager(e) }
		held, planned := slices.DeleteFunc(heldKeys(o, e), isIgnored), slices.DeleteFunc(sorted(c.Plan.Port(e.ID()).PKeys), isIgnored)
		if !slices.Equal(held, planned) {
			count++
		}
	}
	return count
}

func isDefault(key fabric.PKey) bool { return key.Partition() == fabric.DefaultPartition }

func sorted(table []fabric.PKey) []fabric.PKey {
	keys := slices.DeleteFunc(slices.Clone(table), func(key fabric.PKey) bool { return key.Partition() == 0 })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// heldKeys returns those that a port can use. A host can write its own table, so where
// its switch's is known, and is enforced, that has the last word.
func heldKeys(o *subnet.Observed, e fabric.Endpoint) []fabric.PKey {
	keys := sorted(e.Port().PKeys)
	if e.Node.Type == fabric.Switch {
		return keys
	}
	facing := o.Port(e.Port().Peer)
	if !facing.Info.Settings.EnforceInbound || facing.PKeys == nil {
		return keys
	}
	for i, key := range keys {
		switch {
		case slices.Contains(facing.PKeys, key), slices.Contains(facing.PKeys, key|fabric.FullMember):
		case slices.Contains(facing.PKeys, key.Partition()):
			keys[i] = key.Partition()
		default:
			keys[i] = 0
		}
	}
	return sorted(keys)
}

// MayEnable returns the ports that an Intent turns on, now or when their drains expire.
func MayEnable(intent *fabric.Intent) []fabric.PortID {
	ports := slices.Clone(intent.Enable)
	for _, d := range intent.Drains {
		if d.Disable && !d.Until.IsZero() {
			ports = append(ports, d.Port)
		}
	}
	return ports
}

func (c *Case) wouldEnable() bool {
	return slices.ContainsFunc(MayEnable(c.Plan.Intent), func(id fabric.PortID) bool {
		return c.Observed.Topology.Port(id) != nil && c.Observed.Port(id).Info.Disabled
	})
}

// Found returns the partitions that give each running port what it holds, and any other
// the least access. Ports do not show names or multicast groups: those come from the
// partition with the same key among known, or else it has the default IPoIB group.
func Found(o *subnet.Observed, known []fabric.Partition) []fabric.Partition {
	found := map[fabric.PKey]*fabric.Partition{}
	partition := func(key fabric.PKey) *fabric.Partition {
		if found[key] == nil {
			p := fabric.Partition{Key: key, IPoIB: true}
			if at := slices.IndexFunc(known, func(p fabric.Partition) bool { return p.Key == key }); at >= 0 {
				p = known[at]
			}
			p.Members, p.Ordered, p.Index0, p.FromFile = nil, false, false, false
			found[key] = &p
		}
		return found[key]
	}
	fallback := partition(fabric.DefaultPartition)
	fallback.Members = []fabric.Member{{Set: fabric.AllPorts}}
	for e := range o.Topology.Endpoints() {
		if !isRunning(e) {
			continue
		}
		for _, key := range heldKeys(o, e) {
			p := partition(key.Partition())
			if key != fabric.DefaultPartition {
				p.Members = append(p.Members, fabric.Member{GUID: e.Port().GUID, Full: key.IsFull()})
			}
			// Each port keeps its own first key only if all those that are first somewhere ask to be.
			if first := e.Port().PKeys[0]; first == key && !isDefault(key) {
				p.Index0, fallback.Index0 = true, true
			}
		}
	}
	var partitions []fabric.Partition
	for _, key := range slices.Sorted(maps.Keys(found)) {
		partitions = append(partitions, *found[key])
	}
	return partitions
}
