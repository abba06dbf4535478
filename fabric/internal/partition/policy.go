// Package partition works out which P_Keys each port gets, and at which index. It is pure.
package partition

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// Effective returns the partitions in force. The file's win over the API's, and
// there is always a default one: open to all if nobody says otherwise, and closed
// with no broadcast group, as OpenSM has it, if a file leaves it out.
// A fabric with defaults of its own has those instead, of which a file leaves only the default partition.
func Effective(file, api []fabric.Partition, defaults ...fabric.Partition) []fabric.Partition {
	if len(file) > 0 {
		defaults = slices.DeleteFunc(slices.Clone(defaults), func(p fabric.Partition) bool { return p.Key != fabric.DefaultPartition })
	}
	fallback := fabric.Partition{
		Key: fabric.DefaultPartition, Name: "Default", IPoIB: len(file) == 0,
		Members: []fabric.Member{{Set: fabric.AllPorts, Full: len(file) == 0}},
	}
	all := slices.Concat(file, api, defaults, []fabric.Partition{fallback})
	slices.SortStableFunc(all, func(a, b fabric.Partition) int { return cmp.Compare(a.Key, b.Key) })
	return slices.CompactFunc(all, func(a, b fabric.Partition) bool { return a.Key == b.Key })
}

// A Policy finds a port's memberships without reading every partition.
type Policy struct {
	grants map[fabric.Member][]grant // by selector
	index0 map[fabric.PKey]bool      // for all of a partition's members
	open   bool
}

// A grant is one member of one partition.
type grant struct {
	key        fabric.PKey
	precedence int // of a port's grants in a partition, the highest counts
	index0Rank uint32
	ordered    bool
}

// NewPolicy indexes the partitions that Effective returned.
func NewPolicy(partitions []fabric.Partition) *Policy {
	p := &Policy{grants: map[fabric.Member][]grant{}, index0: map[fabric.PKey]bool{}}
	for _, partition := range partitions {
		p.index0[partition.Key] = partition.Index0 && !partition.Ordered
		for position, m := range partition.Members {
			g := grant{key: partition.Key, ordered: partition.Ordered}
			if m.Full {
				g.key, g.precedence = g.key|fabric.FullMember, 1
			}
			if partition.Ordered {
				g.precedence, g.index0Rank = position, m.Index0Rank
			}
			p.grants[m.Selector()] = append(p.grants[m.Selector()], g)
			if len(partitions) == 1 && partition.Key == fabric.DefaultPartition {
				p.open = (p.open || m.Set == fabric.AllPorts && m.Full) && (m.Full || !partition.Ordered)
			}
		}
	}
	return p
}

// IsOpen reports whether everyone may talk to everyone, so that there is nothing to enforce.
func (p *Policy) IsOpen() bool { return p.open }

// A Port is what membership depends on.
type Port struct {
	GUID, Node        fabric.GUID
	Type              fabric.NodeType
	HostName          string
	Manager           bool
	ManagementAllowed bool
	// NodeIsPort reports whether a port has the node's GUID. An ordered partition means that port alone by it.
	// It is asked only then, because the answer needs an index of the whole topology.
	NodeIsPort func() bool
}

// PortOf describes an addressable port of the topology.
func PortOf(t *fabric.Topology, id fabric.PortID) Port {
	n := t.Node(id.Node)
	nodeIsPort := func() bool {
		_, found := t.ByPortGUID(n.GUID)
		return found
	}
	return Port{
		GUID: n.Ports[id.Number].GUID, Node: n.GUID, Type: n.Type, HostName: fabric.HostName(n.OwnDescription()),
		Manager: id == t.Origin(), ManagementAllowed: n.Ports[id.Number].ManagementAllowed, NodeIsPort: nodeIsPort,
	}
}

// Keys returns the port's keys, in order of partition. Every port is at least a
// limited member of the default partition and the manager a full one, or hosts
// could not ask it for anything.
func (p *Policy) Keys(port Port) []fabric.PKey {
	var keys []fabric.PKey
	for _, g := range decisive(p.grantsOf(port)) {
		keys = append(keys, g.key)
	}
	if port.Manager {
		keys[len(keys)-1] |= fabric.FullMember // the default partition is the last
	}
	return keys
}

// grantsOf returns all that match the port.
func (p *Policy) grantsOf(port Port) []grant {
	kind := [...]fabric.PortSet{fabric.Adapter: fabric.AllAdapters, fabric.Switch: fabric.AllSwitches, fabric.Router: fabric.AllRouters}[port.Type]
	const mostSelectors = 6 // a known size keeps them off the heap
	selectors := append(make([]fabric.Member, 0, mostSelectors), fabric.Member{GUID: port.GUID}, fabric.Member{Set: fabric.AllPorts}, fabric.Member{Set: kind})
	if port.HostName != "" {
		selectors = append(selectors, fabric.Member{Host: port.HostName}.Selector())
	}
	if port.Manager {
		selectors = append(selectors, fabric.Member{Set: fabric.ManagerPort})
	}
	if port.ManagementAllowed {
		selectors = append(selectors, fabric.Member{Set: fabric.ManagementPorts})
	}
	grants := []grant{{key: fabric.DefaultPartition, precedence: -1}}
	for _, selector := range selectors {
		grants = append(grants, p.grants[selector]...)
	}
	for _, g := range p.grants[fabric.Member{GUID: port.Node}] {
		if !g.ordered || !port.NodeIsPort() {
			grants = append(grants, g)
		}
	}
	return grants
}

// decisive keeps the grant that counts in each partition, in order of partition.
func decisive(grants []grant) []grant {
	slices.SortFunc(grants, func(a, b grant) int {
		return cmp.Or(cmp.Compare(a.key.Partition(), b.key.Partition()), cmp.Compare(b.precedence, a.precedence))
	})
	return slices.CompactFunc(grants, func(a, b grant) bool { return a.key.Partition() == b.key.Partition() })
}

// rankedFirst returns the ordered partition that gets the port's index 0, or zero.
func (p *Policy) rankedFirst(port Port) fabric.PKey {
	grants := p.grantsOf(port)
	claimant := slices.MaxFunc(grants, func(a, b grant) int { return cmp.Compare(a.index0Rank, b.index0Rank) }).key.Partition()
	if slices.ContainsFunc(decisive(grants), func(g grant) bool { return g.key.Partition() == claimant && g.index0Rank != 0 }) {
		return claimant
	}
	return 0
}
