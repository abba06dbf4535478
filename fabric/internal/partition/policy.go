// Package partition works out which P_Keys each port gets, and at which index. It is pure.
package partition

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// Effective returns the partitions in force. The file's win over the API's, and
// there is always a default one: open to all if nobody says otherwise, and closed,
// as OpenSM has it, if a file leaves it out.
func Effective(file, api []fabric.Partition) []fabric.Partition {
	fallback := fabric.Partition{
		Key: fabric.DefaultPartition, Name: "Default", IPoIB: true,
		Members: []fabric.Member{{Set: fabric.AllPorts, Full: len(file) == 0}},
	}
	all := slices.Concat(file, api, []fabric.Partition{fallback})
	slices.SortStableFunc(all, func(a, b fabric.Partition) int { return cmp.Compare(a.Key, b.Key) })
	return slices.CompactFunc(all, func(a, b fabric.Partition) bool { return a.Key == b.Key })
}

// A Policy finds a port's memberships without reading every partition.
type Policy struct {
	grants map[fabric.Member][]fabric.PKey // by selector, with Full false
	index0 map[fabric.PKey]bool
	open   bool
}

// NewPolicy indexes the partitions that Effective returned.
func NewPolicy(partitions []fabric.Partition) *Policy {
	p := &Policy{grants: map[fabric.Member][]fabric.PKey{}, index0: map[fabric.PKey]bool{}}
	for _, partition := range partitions {
		p.index0[partition.Key] = partition.Index0
		for _, m := range partition.Members {
			key := partition.Key
			if m.Full {
				key |= fabric.FullMember
			}
			p.grants[m.Selector()] = append(p.grants[m.Selector()], key)
		}
	}
	p.open = len(partitions) == 1 && slices.Contains(p.grants[fabric.Member{Set: fabric.AllPorts}], fabric.DefaultPartition|fabric.FullMember)
	return p
}

// IsOpen reports whether everyone may talk to everyone, so that there is nothing to enforce.
func (p *Policy) IsOpen() bool { return p.open }

// A Port is what membership depends on.
type Port struct {
	GUID, Node fabric.GUID
	Type       fabric.NodeType
	HostName   string
	Manager    bool
}

// PortOf describes an addressable port of the topology.
func PortOf(t *fabric.Topology, id fabric.PortID) Port {
	n := t.Node(id.Node)
	return Port{GUID: n.Ports[id.Number].GUID, Node: n.GUID, Type: n.Type, HostName: fabric.HostName(n.OwnDescription()), Manager: id == t.Origin()}
}

// Keys returns the port's keys, in order of partition. Every port is at least a
// limited member of the default partition and the manager a full one, or hosts
// could not ask it for anything.
func (p *Policy) Keys(port Port) []fabric.PKey {
	kind := [...]fabric.PortSet{fabric.Adapter: fabric.AllAdapters, fabric.Switch: fabric.AllSwitches, fabric.Router: fabric.AllRouters}[port.Type]
	keys := []fabric.PKey{fabric.DefaultPartition}
	selectors := []fabric.Member{{GUID: port.GUID}, {GUID: port.Node}, {Set: fabric.AllPorts}, {Set: kind}}
	if port.HostName != "" {
		selectors = append(selectors, fabric.Member{Host: port.HostName}.Selector())
	}
	if port.Manager {
		keys[0] |= fabric.FullMember
		selectors = append(selectors, fabric.Member{Set: fabric.ManagerPort})
	}
	for _, selector := range selectors {
		keys = append(keys, p.grants[selector]...)
	}
	// Full sorts first, and so is the one that stays.
	slices.SortFunc(keys, func(a, b fabric.PKey) int {
		return cmp.Or(cmp.Compare(a.Partition(), b.Partition()), cmp.Compare(b, a))
	})
	return slices.CompactFunc(keys, func(a, b fabric.PKey) bool { return a.Partition() == b.Partition() })
}
