package mad

import mathbits "math/bits"

// Omni-Path's records. One that InfiniBand has too keeps InfiniBand's names for
// its components, wherever it puts them, so that the same code fills in both.

// A slot is a stretch of an Omni-Path record.
type slot struct {
	component Mask // zero if it has no name here
	width     int
	numbered  bool // it takes the next bit of a request's mask
}

func keyed(component Mask, width int) slot   { return slot{component, width, true} }
func unkeyed(component Mask, width int) slot { return slot{component, width, false} }

// rearranged lays l's components out anew. Those that it leaves out have no width.
func (l *Layout) rearranged(slots ...slot) *Layout {
	r, offset := &Layout{fields: make([]field, len(l.fields))}, 0
	for _, s := range slots {
		if s.component != 0 {
			r.fields[mathbits.TrailingZeros64(uint64(s.component))] = field{offset, s.width, l.field(s.component).rule}
		}
		if s.numbered {
			r.numbering = append(r.numbering, s.component)
		}
		offset += s.width
	}
	r.size = (offset + 63) / 64 * 8
	return r
}

// Components returns those that a request's mask stands for. It fails if records cannot be matched by one of them.
func (l *Layout) Components(mask Mask) (components Mask, ok bool) {
	if l.numbering == nil {
		return mask, true
	}
	for bit, component := range l.numbering {
		if component != 0 && mask.Has(1<<bit) {
			components |= component
			mask &^= 1 << bit
		}
	}
	return components, mask == 0
}

// The attributes of subnet administration that InfiniBand lacks, or has another use for.
const (
	AttrSCToSCRecord        Attribute = 0x0013
	AttrSLToSCRecord        Attribute = 0x0080
	AttrSCToSLRecord        Attribute = 0x0081
	AttrSCToVLntRecord      Attribute = 0x0082
	AttrSCToVLtRecord       Attribute = 0x0083
	AttrSCToVLrRecord       Attribute = 0x0084
	AttrCableInfoRecord     Attribute = 0x0088
	AttrVirtualFabricRecord Attribute = 0x0089
	AttrBufferControlRecord Attribute = 0x008C
	AttrFabricInfoRecord    Attribute = 0x008D
	AttrCongestionRecord    Attribute = 0x0091
)

// MaxRecordSize is the length of the longest record in either form.
const MaxRecordSize = 408

// NodeRecordAllInfo is the components of a NodeRecord that are its NodeInfo.
const NodeRecordAllInfo = NodeRecordDescription - NodeRecordInfo

// OmniPortInfoOffset is where the PortInfo begins in an OmniPortInfoRecord.
const OmniPortInfoOffset = 8

// The records that both kinds of fabric have. With no keyed slot, a request's mask is InfiniBand's.
var (
	OmniClassPortInfo = ClassPortInfo.rearranged(unkeyed(ClassBaseVersion, 8), unkeyed(ClassVersion, 8),
		unkeyed(ClassCapabilityMask, 16), unkeyed(ClassCapabilityMask2, 27), unkeyed(ClassRespTime, 5), unkeyed(0, 72*8))
	OmniNodeRecord = NodeRecord.rearranged(keyed(RecordLID, 32), keyed(0, 32),
		keyed(NodeRecordInfo, 8), keyed(1<<3, 8), keyed(1<<4, 8), keyed(1<<5, 8), keyed(0, 32), keyed(1<<6, 64), keyed(1<<7, 64),
		keyed(NodeRecordPortGUID, 64), keyed(1<<9, 16), keyed(1<<10, 16), keyed(1<<11, 32), keyed(NodeRecordPortNumber, 8), keyed(1<<13, 24),
		keyed(NodeRecordDescription, 512))
	OmniPortInfoRecord = PortInfoRecordByCapability.rearranged(keyed(RecordLID, 32), keyed(PortRecordNumber, 8), keyed(PortRecordOptions, 8),
		unkeyed(0, 16+112*8), unkeyed(PortRecordMKey, 64), unkeyed(0, 96*8), keyed(PortRecordCapabilityMask, 32), unkeyed(0, 150*8))
	OmniSwitchInfoRecord = SwitchInfoRecord.rearranged(keyed(RecordLID, 32), keyed(0, 32), unkeyed(SwitchRecordInfo, 84*8))
	OmniLinkRecord       = LinkRecord.rearranged(keyed(RecordLID, 32), keyed(LinkFromPort, 8), keyed(LinkToPort, 8), keyed(0, 16), keyed(LinkToLID, 32))
	OmniLFTRecord        = LFTRecord.rearranged(keyed(RecordLID, 32), keyed(0, 14), keyed(LFTBlock, 18), unkeyed(LFTData, 512))
	OmniMFTRecord        = MFTRecord.rearranged(keyed(RecordLID, 32), keyed(MFTPosition, 2), keyed(0, 9), keyed(MFTBlock, 21), unkeyed(MFTData, 512))
	OmniPKeyTableRecord  = PKeyTableRecord.rearranged(keyed(RecordLID, 32), keyed(PKeyBlock, 16), keyed(PKeyPort, 8), keyed(0, 8), unkeyed(PKeyData, 512))
	OmniSMInfoRecord     = SMInfoRecord.rearranged(keyed(RecordLID, 32), keyed(0, 32), keyed(SMRecordGUID, 64), keyed(0, 64),
		keyed(SMRecordActCount, 32), keyed(0, 32), keyed(SMRecordPriority, 4), keyed(0, 4), keyed(0, 4), keyed(SMRecordState, 4))
	OmniTraceRecord = TraceRecord.rearranged(unkeyed(TraceIDGeneration, 16), unkeyed(0, 8), unkeyed(TraceNodeType, 8),
		unkeyed(TraceEntryPort, 8), unkeyed(TraceExitPort, 8), unkeyed(0, 16),
		unkeyed(TraceNodeID, 64), unkeyed(TraceChassisID, 64), unkeyed(TraceEntryPortID, 64), unkeyed(TraceExitPortID, 64))
	// OmniPathRecord is Linux's. The vendor's manager and tools have only InfiniBand's.
	OmniPathRecord = PathRecord.rearranged(unkeyed(PathServiceIDHigh, 8), unkeyed(PathServiceIDLow, 56), unkeyed(PathDGID, 128), unkeyed(PathSGID, 128),
		unkeyed(PathDLID, 32), unkeyed(PathSLID, 32), unkeyed(PathRawTraffic, 1), unkeyed(pathReserved, 3), unkeyed(PathFlowLabel, 20), unkeyed(PathHopLimit, 8),
		unkeyed(PathTClass, 8), unkeyed(PathReversible, 1), unkeyed(PathNumbPath, 7), unkeyed(PathPKey, 16),
		unkeyed(0, 8), unkeyed(PathQoSClass, 8), unkeyed(0, 3), unkeyed(PathSL, 5), unkeyed(0, 8),
		unkeyed(PathMTUSelector, 2), unkeyed(PathMTU, 6), unkeyed(PathRateSelector, 2), unkeyed(PathRate, 6),
		unkeyed(PathLifetimeSelector, 2), unkeyed(PathLifetime, 6), unkeyed(PathPreference, 8))
)

// The components of a record that holds one table of one port.
const (
	TablePort, TableIndex, TableData Mask = 1 << 1, 1 << 2, 1 << 4
)

// PortTableRecord returns the layout of the record for a table of that many bytes.
func PortTableRecord(size int) *Layout {
	return newLayout(map[Mask]rule{1<<3 | TableData: ignored}, []int{32, 8, 8, 16, 8 * size})
}

// The components of a VirtualFabricRecord.
const (
	VirtualIndex Mask = 1 << iota
	VirtualPKey
	_
	VirtualName
	VirtualServiceID
	VirtualMGID
	_
	VirtualSL
	_
	VirtualIsSecure
	_
	VirtualRoutingSLs
)

// VirtualFabricRecord is a partition, as Omni-Path's tools know it.
var VirtualFabricRecord = newLayout(map[Mask]rule{VirtualPKey: partition, VirtualName: text},
	[]int{16, 16, 32, 512, 64, 128, 3, 5, 31, 1, 16, 8, 24 * 8})

// The components of a FabricInfoRecord. A link is internal if both its ends are in one chassis.
const (
	FabricHosts Mask = 1 << iota
	FabricSwitches
	FabricInternalHostLinks
	FabricExternalHostLinks
	FabricInternalSwitchLinks
	FabricExternalSwitchLinks
	FabricDegradedHostLinks
	FabricDegradedSwitchLinks
	FabricOmittedHostLinks
	FabricOmittedSwitchLinks
)

// FabricInfoRecord counts nodes and links.
var FabricInfoRecord = newLayout(nil, repeat(10, 32), []int{92 * 32})
