package opa

import "slices"

// The length of a PortInfo, and of the PortStateInfo that repeats its states.
const (
	PortInfoSize      = 242
	PortStateInfoSize = 8
	portStates        = 16 // where they lie in PortInfo
)

// Bits of the modifier of an attribute that is about ports.
const (
	// AllPorts has a Set's one value go to every port from the first that it names.
	AllPorts = 0x100
	// ConfigurationStarted marks a port in Init. It cannot be armed without the mark, and loses it with its link.
	ConfigurationStarted = 0x200
)

// PortsModifier selects count ports, from first. A host takes a count of one, and ignores the number.
func PortsModifier(first uint8, count int) uint32 { return uint32(count)<<24 | uint32(first) }

// Count returns how many ports or blocks a modifier asks for.
func Count(modifier uint32) int { return int(modifier >> 24) }

// The states, as PortStates returns them and as a PortStateInfo begins.
var (
	StateLED                  = flag(1, 1)
	StateConfigurationStarted = flag(1, 2)
	StateNeighborNormal       = flag(1, 3)
	StatePhysical             = part[uint8](3, 0, 4)
	StateLogical              = part[uint8](3, 4, 4)
	// These two are in PortStateInfo alone.
	StateTxWidth = whole[uint16](4)
	StateRxWidth = whole[uint16](6)
)

// PortStates returns the part of a PortInfo that holds its states.
func PortStates(info []byte) []byte { return info[portStates : portStates+4] }

// PortInfo. On a switch's external port, the LID and LMC are those that its host may send from.
var (
	PortLID              = whole[uint32](0)
	PortFlowControlMask  = whole[uint32](4)
	PortVLCap            = part[uint8](9, 3, 5)
	PortVLHighLimit      = whole[uint16](10)
	PortHighArbitration  = whole[uint8](14)
	PortLowArbitration   = whole[uint8](15)
	PortType             = part[uint8](20, 4, 4)
	PortAddressMasks     = whole[uint8](21)
	PortMKeyProtection   = part[uint8](22, 0, 2)
	PortLMC              = part[uint8](22, 4, 4)
	PortSMSL             = part[uint8](23, 3, 5)
	PortLinkInitReason   = part[uint8](24, 0, 4)
	PortEnforcesInbound  = flag(24, 4)
	PortEnforcesOutbound = flag(24, 5)
	PortOperationalVLs   = part[uint8](25, 3, 5)
	PortMKeyViolations   = whole[uint16](30)
	PortPKeyViolations   = whole[uint16](32)
	PortQKeyViolations   = whole[uint16](34)
	PortTrapQP           = whole[uint32](36)
	PortSAQP             = whole[uint32](40)
	PortNeighborPort     = whole[uint8](44)
	PortClientReregister = flag(47, 0)
	PortSubnetTimeout    = part[uint8](47, 3, 5)

	PortSpeedSupported     = whole[uint16](48)
	PortSpeedEnabled       = whole[uint16](50)
	PortSpeedActive        = whole[uint16](52)
	PortWidthSupported     = whole[uint16](54)
	PortWidthEnabled       = whole[uint16](56)
	PortWidthActive        = whole[uint16](58) // as it trained, before it lost any lane
	PortDowngradeSupported = whole[uint16](60)
	PortDowngradeEnabled   = whole[uint16](62) // zero is no request to leave it alone, as it is for the others
	PortTxWidth            = whole[uint16](64)
	PortRxWidth            = whole[uint16](66)

	PortLinkModes        = whole[uint16](68)
	PortCRCModes         = whole[uint16](70)
	PortActiveOptimize   = flag(73, 1) // an armed port follows its neighbour to Active
	PortFormatsSupported = whole[uint16](74)
	PortFormatsEnabled   = whole[uint16](76)
	PortFlitInterleave   = whole[uint16](78)
	PortFlitPreemption   = whole[uint64](80)
	PortErrorAction      = whole[uint32](92)
	PortMKeyLease        = whole[uint16](98)
	PortVL15Credits      = part[uint16](101, 1, 12)
	PortVL15CreditRate   = part[uint8](102, 5, 5)
	PortBufferUnit       = part[uint8](103, 5, 3) // 8 bytes × 2^n
	PortSMLID            = whole[uint32](108)
	PortMKey             = whole[uint64](112)
	PortSubnetPrefix     = whole[uint64](120)

	PortNeighborGUID      = whole[uint64](208)
	PortCapabilities      = whole[uint32](216)
	PortSharesBuffers     = flag(223, 4)
	PortBufferSpace       = whole[uint16](228)
	portWireDepthHigh     = whole[uint8](231)
	PortReplayDepth       = whole[uint8](234)
	portWireDepth         = whole[uint8](235)
	PortManagementAllowed = flag(236, 4) // for the host at either end of the link, or for a switch's port 0
	PortNeighborIsSwitch  = flag(236, 7)
	PortMTUCap            = part[uint8](237, 4, 4)
	PortResponseTime      = part[uint8](238, 3, 5)
	PortLocalPort         = whole[uint8](239)
)

// PortMTU is the MTU code of one VL. A VL with none is not in use.
func PortMTU(vl uint8) Field[uint8] { return part[uint8](128, 4*int(vl), 4) }

func PortVLStallCount(vl uint8) Field[uint8] { return part[uint8](144+int(vl), 0, 3) }
func PortHOQLife(vl uint8) Field[uint8]      { return part[uint8](144+int(vl), 3, 5) }

const (
	// VLs is how many the tables have room for. Management has one to itself, and the SC with that number.
	VLs, ManagementVL = 32, 15
	// PhysOffline is the physical state of a port with no cable.
	PhysOffline = 9
	// The bits of the speed fields, in Gb/s a lane.
	Speed12, Speed25 = 1, 2
)

// WidthBit returns the bit of the width fields for 1 to 4 lanes.
func WidthBit(lanes uint8) uint16 { return 1 << (lanes - 1) }

var mtus = []uint16{0, 256, 512, 1024, 2048, 4096, 8192, 10240}

// MTUBytes returns the size that an MTU code stands for, or zero.
func MTUBytes(code uint8) uint16 {
	if int(code) >= len(mtus) {
		return 0
	}
	return mtus[code]
}

// MTUCode returns the code of the largest MTU that is no more than size.
func MTUCode(size uint16) uint8 {
	code, exact := slices.BinarySearch(mtus, size)
	if !exact {
		code--
	}
	return uint8(code)
}

// VLsInUse counts the data VLs from VL 0 that are operational and have an MTU.
func VLsInUse(info []byte) (count uint8) {
	for count < min(PortOperationalVLs.Of(info), ManagementVL) && PortMTU(count).Of(info) != 0 {
		count++
	}
	return count
}

// SameSettings reports whether two PortInfos differ only in what changes by itself.
func SameSettings(a, b []byte) bool {
	if len(a) != PortInfoSize || len(b) != PortInfoSize {
		return false
	}
	masked := [PortInfoSize]byte(b)
	for _, f := range [...]Field[uint16]{PortMKeyViolations, PortPKeyViolations, PortQKeyViolations} {
		f.Copy(masked[:], a)
	}
	for _, f := range [...]Field[uint8]{PortLocalPort, portWireDepth, portWireDepthHigh} {
		f.Copy(masked[:], a)
	}
	return masked == [PortInfoSize]byte(a)
}
