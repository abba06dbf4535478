package fabric

const (
	// FullMember is the top bit of a PKey. Two limited members cannot talk to each other.
	FullMember PKey = 0x8000
	// DefaultPartition has every port as a member, so that each can reach the manager.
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
	Members []Member // a port that several match is full if any of them is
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
