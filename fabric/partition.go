package fabric

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// FullMember is the top bit of a PKey. Two limited members cannot talk to each other.
	FullMember PKey = 0x8000
	// DefaultPartition has every port as a member, so that each can reach the SM.
	DefaultPartition PKey = 0x7FFF
)

// Partition returns the key without its membership bit. Zero is no partition.
func (k PKey) Partition() PKey { return k &^ FullMember }

// IsFull reports whether the key makes a full member.
func (k PKey) IsFull() bool { return k&FullMember != 0 }

// A Partition is a set of ports that may talk to each other.
type Partition struct {
	Key     PKey // without the membership bit
	Name    string
	Members []Member
	// Ordered has the last member that matches a port decide whether it is full, as in partitions.conf, and the
	// members' ranks decide about index 0. Otherwise a port that several match is full if any of them is.
	Ordered bool
	// Index0 puts the key first in its members' tables, where a host's main IPoIB
	// interface and many libraries look for it.
	Index0 bool
	// IPoIB has the partition's broadcast group made in advance, with Multicast's values.
	IPoIB     bool
	Multicast GroupParameters
	Groups    []StaticGroup // more groups to make in advance
	// FromFile marks a partition that the partitions file defines, and the API cannot change.
	FromFile bool
}

// A Member is the ports that one entry of a partition lets in. Exactly one of
// GUID, Host and Set says which.
type Member struct {
	GUID GUID   // of a port, or of a node for all its ports
	Host string // the host name in a node's description
	Set  PortSet
	Full bool
	// Index0Rank, in an Ordered partition, is zero unless the member asks for index 0. A port's
	// highest rank gets it, unless a later member of that partition matches and does not ask.
	Index0Rank uint32
}

func (m Member) String() string {
	if m.GUID != 0 {
		return m.GUID.String()
	}
	return Printable(m.Host + string(m.Set))
}

// Selector returns what tells one entry from another: whom it names, and not how.
func (m Member) Selector() Member { return Member{GUID: m.GUID, Host: fold(m.Host), Set: m.Set} }

// WithoutMembers returns the members that none of the others has the selector of.
func WithoutMembers(members, others []Member) []Member {
	gone := make(map[Member]bool, len(others))
	for _, m := range others {
		gone[m.Selector()] = true
	}
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return gone[m.Selector()] })
}

// HasMember reports whether the entry is a set, or names something in the topology.
func (t *Topology) HasMember(m Member) bool {
	_, isPort := t.ByPortGUID(m.GUID)
	isCalled := func(n *Node) bool { return strings.EqualFold(HostName(n.OwnDescription()), m.Host) }
	return m.Set != "" || isPort || t.Node(m.GUID) != nil || m.Host != "" && slices.ContainsFunc(t.names().byHostName[fold(m.Host)], isCalled)
}

// A PortSet is a class of ports that a partition can name all at once.
type PortSet string

// The sets of ports.
const (
	AllPorts    PortSet = "all"
	AllAdapters PortSet = "all_adapters"
	AllSwitches PortSet = "all_switches"
	AllRouters  PortSet = "all_routers"
	ManagerPort PortSet = "self"
	// ManagementPorts are those that their switches allow to manage the fabric. InfiniBand has none.
	ManagementPorts PortSet = "management_allowed"
)

// GroupParameters are what a multicast group's members must all use. Zero values take the defaults.
type GroupParameters struct {
	MTU          uint16  // bytes
	Rate         float64 // Gb/s
	SL           uint8
	Scope        uint8
	QKey         uint32
	TrafficClass uint8
	FlowLabel    uint32
}

// A StaticGroup is a multicast group that exists with or without members.
type StaticGroup struct {
	MGID GID
	GroupParameters
}

// Validate names what is wrong with a partition.
func (p *Partition) Validate() error {
	const maxName, maxGroups = 256, 1024
	fail := func(format string, args ...any) error {
		return fmt.Errorf("partition %v: %s", p.Key, fmt.Sprintf(format, args...))
	}
	switch {
	case p.Key == 0 || p.Key.IsFull():
		return fail("a key is 0x0001 to 0x7fff")
	case len(p.Name) > maxName:
		return fail("its name has %d bytes: the limit is %d", len(p.Name), maxName)
	case len(p.Groups) > maxGroups:
		return fail("it has %d groups: the limit is %d", len(p.Groups), maxGroups)
	}
	for i, m := range p.Members {
		selectors := slices.DeleteFunc([]bool{m.GUID != 0, m.Host != "", m.Set != ""}, func(given bool) bool { return !given })
		switch {
		case len(selectors) != 1:
			return fail("member %d must have exactly one of a GUID, a host name and a set", i+1)
		case len(m.Host) > maxName || strings.ContainsFunc(m.Host, unicode.IsSpace):
			return fail("member %d, %.64q, is not a host name", i+1, m.Host)
		case m.Set != "" && !slices.Contains([]PortSet{AllPorts, AllAdapters, AllSwitches, AllRouters, ManagerPort, ManagementPorts}, m.Set):
			return fail("member %d, %.64q, is not a set of ports", i+1, m.Set)
		}
	}
	for _, g := range append([]StaticGroup{{BroadcastGID(p.Key, 0), p.Multicast}}, p.Groups...) {
		switch {
		case !g.MGID.IsMulticast():
			return fail("%v is not a multicast GID", g.MGID)
		case !slices.Contains([]uint16{0, 256, 512, 1024, 2048, 4096}, g.MTU):
			return fail("the MTU is %d: want 256, 512, 1024, 2048 or 4096 bytes", g.MTU)
		case g.Rate != 0 && !(g.Rate >= SDR.LaneRate() && g.Rate <= 12*XDR.LaneRate()):
			return fail("the rate is %g: want Gb/s, from 2.5", g.Rate)
		case g.SL > 15 || g.Scope > 15 || g.FlowLabel >= 1<<20:
			return fail("a service level and a scope are at most 15, and a flow label has 20 bits")
		}
	}
	return nil
}
