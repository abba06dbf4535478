package opa

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// The attributes of performance management.
const (
	AttrPortStatus      mad.Attribute = 0x0040
	AttrClearPortStatus mad.Attribute = 0x0041
	AttrDataCounters    mad.Attribute = 0x0042
	AttrErrorCounters   mad.Attribute = 0x0043
	AttrErrorInfo       mad.Attribute = 0x0044
)

// The statuses of performance management.
const (
	StatusTooLarge      mad.Status = 0x0100
	StatusPortsDisagree mad.Status = 0x0200 // the modifier's count and the mask
)

// A Counter is one of a port's, in the order of PortStatus.
type Counter uint8

// The counters. Data and waiting are counted in flits.
const (
	XmitData Counter = iota
	RcvData
	XmitPackets
	RcvPackets
	MulticastXmitPackets
	MulticastRcvPackets
	XmitWait
	SwitchCongestion
	RcvFECN
	RcvBECN
	XmitTimeCongested
	XmitWastedBandwidth
	XmitWaitData
	RcvBubble
	MarkFECN
	RcvConstraintErrors
	RcvSwitchRelayErrors
	XmitDiscards
	XmitConstraintErrors
	RcvRemotePhysicalErrors
	LocalLinkIntegrityErrors // replays, which lose nothing, and which a sound link has too
	RcvErrors
	ExcessiveBufferOverruns
	FMConfigErrors
	LinkErrorRecoveries
	LinkDowned
	UncorrectableErrors
	Counters // their number
)

// FlitBytes is the unit of data.
const FlitBytes = 8

// The lengths of a PortStatus request, of its reply with no VL, and of what each VL adds.
const (
	PortStatusRequestSize = 8
	PortStatusSize        = 216
	PortStatusVLSize      = 112
)

// PortStatus.
var (
	StatusPort    = whole[uint8](0)
	StatusVLs     = whole[uint32](4)
	StatusQuality = part[uint8](209, 5, 3) // 5 is the best, and 0 no link
)

// Field returns its place in PortStatus.
func (c Counter) Field() Field[uint64] {
	const first, narrow = 8, 200
	switch c {
	case LinkErrorRecoveries, LinkDowned:
		return part[uint64](narrow+4*int(c-LinkErrorRecoveries), 0, 32)
	case UncorrectableErrors:
		return part[uint64](narrow+8, 0, 8)
	}
	return whole[uint64](first + 8*int(c))
}

// Limit returns the value at which it stops.
func (c Counter) Limit() uint64 { return 1<<c.Field().width - 1 }

// SelectBit returns its bit in ClearCounters.
func (c Counter) SelectBit() uint32 { return 1 << (31 - c) }

// SelectionSize is the length of a request that selects ports by a mask.
const SelectionSize = 40

// What follows the mask: in ClearPortStatus, and in the requests for data and error counters.
var ClearCounters, SelectedVLs = whole[uint32](32), whole[uint32](32)

// Selected is a port's bit in the mask.
func Selected(port uint8) Flag { return flag(0, 255-int(port)) }
