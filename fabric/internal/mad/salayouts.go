package mad

import "slices"

// The components of a PathRecord.
const (
	PathServiceIDHigh Mask = 1 << iota
	PathServiceIDLow
	PathDGID
	PathSGID
	PathDLID
	PathSLID
	PathRawTraffic
	pathReserved
	PathFlowLabel
	PathHopLimit
	PathTClass
	PathReversible
	PathNumbPath
	PathPKey
	PathQoSClass
	PathSL
	PathMTUSelector
	PathMTU
	PathRateSelector
	PathRate
	PathLifetimeSelector
	PathLifetime
	PathPreference
)

// PathRecord says how to send from one port to another.
var PathRecord = newLayout(map[Mask]rule{
	pathReserved | PathNumbPath | PathMTUSelector | PathRateSelector | PathLifetimeSelector | PathPreference: ignored,
	PathReversible: superset, PathPKey: partition, PathMTU: mtu, PathRate: rate, PathLifetime: lifetime,
}, []int{8, 56, 128, 128, 16, 16, 1, 3, 20, 8, 8, 1, 7, 16, 12, 4, 2, 6, 2, 6, 2, 6, 8})

// The components of an MCMemberRecord.
const (
	MemberMGID Mask = 1 << iota
	MemberPortGID
	MemberQKey
	MemberMLID
	MemberMTUSelector
	MemberMTU
	MemberTClass
	MemberPKey
	MemberRateSelector
	MemberRate
	MemberLifetimeSelector
	MemberLifetime
	MemberSL
	MemberFlowLabel
	MemberHopLimit
	MemberScope
	MemberJoinState
	MemberProxyJoin
)

// MCMemberRecord is a multicast group, and one port's part in it.
var MCMemberRecord = newLayout(map[Mask]rule{
	MemberMTUSelector | MemberRateSelector | MemberLifetimeSelector: ignored,
	MemberJoinState: superset, MemberPKey: partition, MemberMTU: mtu, MemberRate: rate, MemberLifetime: lifetime,
}, []int{128, 128, 32, 16, 2, 6, 8, 16, 2, 6, 2, 6, 4, 20, 8, 4, 4, 1})

// The components of a ServiceRecord. Thirty of data follow.
const (
	ServiceID Mask = 1 << iota
	ServiceGID
	ServicePKey
	serviceReserved
	ServiceLease
	ServiceKey
	ServiceName
)

// ServiceRecord is something that a port offers.
var ServiceRecord = newLayout(map[Mask]rule{serviceReserved | ServiceKey: ignored, ServicePKey: partition, ServiceName: text},
	[]int{64, 128, 16, 16, 32, 128, 512}, repeat(16, 8), repeat(8, 16), repeat(4, 32), repeat(2, 64))

// The components of an InformInfo.
const (
	InformGID Mask = 1 << iota
	InformLIDBegin
	InformLIDEnd
	_
	InformIsGeneric
	InformSubscribe
	InformType
	InformTrapNumber
	InformQPN
	_
	InformRespTime
	_
	InformProducer
)

// The components of an InformInfoRecord. Its InformInfo starts at the last.
const (
	SubscriberGID Mask = 1 << iota
	SubscriberEnum
	subscriberReserved
	SubscriberInformInfo
)

var informWidths = []int{128, 16, 16, 16, 8, 8, 16, 16, 24, 3, 5, 8, 24}

// InformInfo subscribes to notices, and InformInfoRecord is such a subscription.
var (
	InformInfo       = newLayout(nil, informWidths)
	InformInfoRecord = newLayout(map[Mask]rule{subscriberReserved: ignored}, []int{128, 16, 48}, informWidths)
)

// RecordLID is the first component of each record that describes a port or a switch.
const RecordLID Mask = 1

// The components of a NodeRecord that are not passed on as they were read.
const (
	NodeRecordInfo        Mask = 1 << 2
	NodeRecordPortGUID    Mask = 1 << 8
	NodeRecordPortNumber  Mask = 1 << 12
	NodeRecordDescription Mask = 1 << 14
)

// NodeInfoSize is how much of its datagram a NodeInfo fills.
const NodeInfoSize = 40

// NodeRecord is a NodeInfo and a NodeDescription, as seen through one port.
var NodeRecord = newLayout(map[Mask]rule{1 << 1: ignored, NodeRecordDescription: text},
	[]int{16, 16}, []int{8, 8, 8, 8, 64, 64, 64, 16, 16, 32, 8, 24}, []int{512})

// The components of a PortInfoRecord. Its PortInfo starts at the M_Key.
const (
	PortRecordNumber          Mask = 1 << 1
	PortRecordOptions         Mask = 1 << 2
	PortRecordMKey            Mask = 1 << 3
	PortRecordCapabilityMask  Mask = 1 << 7
	PortRecordCapabilityMask2 Mask = 1 << 53
)

var portRecordWidths = []int{
	16, 8, 8, 64, 64, 16, 16, 32, 16, 16, 8, 8, 8, 8, 4, 4, 4, 4, 2, 3, 3, 4, 4, 4, 4, 4, 4, 8, 8, 8,
	4, 4, 3, 5, 4, 1, 1, 1, 1, 16, 16, 16, 8, 1, 2, 5, 3, 5, 4, 4, 16, 8, 24, 16, 4, 4, 3, 5,
}

// PortInfoRecord is one port's PortInfo. PortInfoRecordByCapability is the same,
// matched by ports that have at least the capabilities given.
var (
	PortInfoRecord             = newLayout(map[Mask]rule{PortRecordOptions | PortRecordMKey: ignored}, portRecordWidths)
	PortInfoRecordByCapability = newLayout(map[Mask]rule{
		PortRecordOptions | PortRecordMKey: ignored, PortRecordCapabilityMask | PortRecordCapabilityMask2: superset,
	}, portRecordWidths)
)

// The components of the records that are an index and a block of data.
const (
	LinkFromPort, LinkToPort, LinkToLID                Mask = 1 << 1, 1 << 2, 1 << 3
	SwitchRecordInfo                                   Mask = 1 << 2
	LFTBlock, LFTData                                  Mask = 1 << 1, 1 << 3
	MFTPosition, MFTBlock, MFTData                     Mask = 1 << 1, 1 << 3, 1 << 5
	PKeyBlock, PKeyPort, PKeyData                      Mask = 1 << 1, 1 << 2, 1 << 4
	SLToVLIn, SLToVLOut, SLToVLData                    Mask = 1 << 1, 1 << 2, 1 << 4
	ArbitrationPort, ArbitrationBlock, ArbitrationData Mask = 1 << 1, 1 << 2, 1 << 4
	GUIDBlock, GUIDFirst                               Mask = 1 << 1, 1 << 4
	SMRecordActCount                                   Mask = 1 << 4
	SMRecordGUID, SMRecordPriority, SMRecordState      Mask = 1 << 2, 1 << 5, 1 << 6
)

// The records that are an index and a block of data.
var (
	LinkRecord       = newLayout(nil, []int{16, 8, 8, 16})
	SwitchInfoRecord = newLayout(map[Mask]rule{1 << 1: ignored},
		[]int{16, 16}, []int{16, 16, 16, 16, 8, 8, 8, 5, 1, 2, 16, 16, 1, 1, 1, 1, 1, 11, 16})
	LFTRecord           = newLayout(map[Mask]rule{1 << 2: ignored}, []int{16, 16, 32, 512})
	MFTRecord           = newLayout(map[Mask]rule{1<<2 | 1<<4: ignored}, []int{16, 4, 3, 9, 32, 512})
	PKeyTableRecord     = newLayout(map[Mask]rule{1 << 3: ignored}, []int{16, 16, 8, 24, 512})
	SLToVLRecord        = newLayout(map[Mask]rule{1 << 3: ignored}, []int{16, 8, 8, 32, 64})
	VLArbitrationRecord = newLayout(map[Mask]rule{1 << 3: ignored}, []int{16, 8, 8, 32, 512})
	GUIDInfoRecord      = newLayout(map[Mask]rule{1<<2 | 1<<3: ignored}, []int{16, 8, 8, 32}, repeat(8, 64))
	SMInfoRecord        = newLayout(map[Mask]rule{1<<1 | 1<<3: ignored}, []int{16, 16, 64, 64, 32, 4, 4})
)

// GUIDAt returns the component of a GUIDInfoRecord that holds the ith GUID of its block.
func GUIDAt(i int) Mask { return GUIDFirst << i }

// The components of a TraceRecord.
const (
	TraceGIDPrefix Mask = 1 << iota
	TraceIDGeneration
	_
	TraceNodeType
	TraceNodeID
	TraceChassisID
	TraceEntryPortID
	TraceExitPortID
	TraceEntryPort
	TraceExitPort
)

// TraceIDMask is XORed into the prefix and the four IDs of a TraceRecord. It
// hides nothing, but the one known client expects it.
const TraceIDMask = 0x5555_5555

// TraceRecord is one node of a path.
var TraceRecord = newLayout(nil, []int{64, 16, 8, 8, 64, 64, 64, 64, 8, 8})

// The components of a ClassPortInfo. Redirection and trap addresses follow.
const (
	ClassBaseVersion Mask = 1 << iota
	ClassVersion
	ClassCapabilityMask
	ClassCapabilityMask2
	ClassRespTime
)

// ClassPortInfo says what an agent can do.
var ClassPortInfo = newLayout(nil, []int{8, 8, 16, 27, 5, 512})

func repeat(count, width int) []int { return slices.Repeat([]int{width}, count) }
