package wire

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
)

// A Port names a port to a format, with what is known of it and its node.
type Port struct {
	To     Target
	Number uint8
	Node   *NodeInfo
	Switch *SwitchInfo // nil on other nodes
	// Info is its last answer, and Management that of the port whose capabilities hold
	// for it: a switch's port 0, or else itself. Both are zero values until they are read.
	Info, Management *PortInfo
	// Far is the last answer of the other end of its link, or nil.
	Far *PortInfo
}

// PortInfo is a port's answer about itself. Values that make no sense are zero.
type PortInfo struct {
	State    fabric.PortState
	Disabled bool // its physical state

	// What its link trained to, and what this end would allow.
	Speed         fabric.Speed
	Width         uint8
	EnabledSpeeds Speeds
	Widths        Widths // supported
	EnabledWidths Widths

	MTUCap                          uint16
	VLCap                           uint8
	LowArbitration, HighArbitration uint8 // the entries in each table
	GUIDCapacity                    uint8 // its own and its aliases

	// Capabilities. A switch shows its own on port 0.
	IsSM, CanReregister, CanMapSLs, HasMFTTop bool

	// ManagementAllowed says that the switch lets the host on this link manage the fabric. Its own port 0 always may.
	ManagementAllowed bool
	// Who is at the far end of its link, if its hardware says so. A node cannot forge that as it can its NodeInfo.
	NeighbourType fabric.NodeType
	NeighbourPort uint8
	NeighbourGUID fabric.GUID

	Settings PortSettings
	Raw      Raw
}

// Speeds has bit s set for each fabric.Speed s.
type Speeds uint16

// Fastest returns zero if the set is empty.
func (s Speeds) Fastest() fabric.Speed { return fabric.Speed(highestBit(uint16(s))) }

// Widths has bit n set for a link of n lanes.
type Widths uint16

// Widest returns zero if the set is empty.
func (w Widths) Widest() uint8 { return highestBit(uint16(w)) }

func highestBit(set uint16) uint8 { return uint8(max(bits.Len16(set)-1, 0)) }

// PortSettings are the fields of PortInfo that an SM writes, and that stay as written.
type PortSettings struct {
	// Those of an end port, or of a switch's port 0.
	MKey, GIDPrefix                          uint64
	LID, SMLID                               fabric.LID
	MKeyLease                                uint16 // seconds
	LMC, SMSL, SubnetTimeout, MKeyProtection uint8

	// Those of a port with a link.
	MTU                                     uint16 // bytes
	VLs, VLHighLimit, HOQLife, VLStallCount uint8
	PhyErrorThreshold, OverrunThreshold     uint8
	EnforceInbound, EnforceOutbound         bool

	// What it supports and does not enable, which counts from its link's next training.
	DisabledWidths              Widths
	DisabledSpeeds              Speeds
	LimitsFDR10, SleepsWhenDown bool
}

// A PortChange is one Set of a port. Zero values leave things as they are.
type PortChange struct {
	Settings   *PortSettings
	State      fabric.PortState // Down restarts the link
	Physical   Physical
	Reregister bool
}

// Physical is a request to turn a port off or on.
type Physical uint8

// The requests. The zero value makes none.
const (
	Disable Physical = 1 + iota
	Enable
)

// VLTables are what decides a port's use of its virtual lanes.
type VLTables struct {
	// SLToVL is the same for every way in. It counts only if MapsSLs is set.
	MapsSLs bool
	SLToVL  [16]uint8
	// The arbitration tables, as far as the port has room. They count only if Arbitrates is set.
	Arbitrates bool
	Low, High  [64]fabric.LaneWeight
}

// TrimPKeys drops the empty entries at the end of a P_Key table.
func TrimPKeys(table []fabric.PKey) []fabric.PKey {
	for len(table) > 0 && table[len(table)-1].Partition() == 0 {
		table = table[:len(table)-1]
	}
	return table
}
