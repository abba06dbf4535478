package mad

// The methods of subnet administration.
const (
	GetTable      Method = 0x12
	GetTraceTable Method = 0x13
	GetMulti      Method = 0x14
	Delete        Method = 0x15
	GetTableResp  Method = 0x92 // answers GetTraceTable too
)

// Response returns the method that answers m.
func (m Method) Response() Method {
	switch m {
	case Set:
		return GetResp
	case GetTraceTable:
		return GetTableResp
	default:
		return m | 0x80
	}
}

// WantsTable reports whether the answer to m has any number of records.
func (m Method) WantsTable() bool { return m == GetTable || m == GetTraceTable || m == GetMulti }

// The attributes of subnet administration.
const (
	AttrClassPortInfo       Attribute = 0x0001
	AttrInformInfo          Attribute = 0x0003
	AttrNodeRecord          Attribute = 0x0011
	AttrPortInfoRecord      Attribute = 0x0012
	AttrSLToVLRecord        Attribute = 0x0013
	AttrSwitchInfoRecord    Attribute = 0x0014
	AttrLFTRecord           Attribute = 0x0015
	AttrMFTRecord           Attribute = 0x0017
	AttrSMInfoRecord        Attribute = 0x0018
	AttrLinkRecord          Attribute = 0x0020
	AttrGUIDInfoRecord      Attribute = 0x0030
	AttrServiceRecord       Attribute = 0x0031
	AttrPKeyTableRecord     Attribute = 0x0033
	AttrPathRecord          Attribute = 0x0035
	AttrVLArbitrationRecord Attribute = 0x0036
	AttrMCMemberRecord      Attribute = 0x0038
	AttrTraceRecord         Attribute = 0x0039
	AttrMultiPathRecord     Attribute = 0x003A
	AttrInformInfoRecord    Attribute = 0x00F3
)

// The statuses of subnet administration.
const (
	StatusNoResources Status = (1 + iota) << 8
	StatusRequestInvalid
	StatusNoRecords
	StatusTooManyRecords
	StatusInvalidGID
	StatusInsufficientComponents
	StatusDenied
)

// Bits of the SA's CapabilityMask.
const (
	SACapMulticast           = 1 << 9
	SACapMultiPath           = 1 << 10 // and TraceRecord
	SACapCapabilityMaskMatch = 1 << 13
)

// Bits of the SA's CapabilityMask2.
const (
	SACap2QoS                  = 1 << 1
	SACap2MulticastTop         = 1 << 3
	SACap2AliasGUIDs           = 1 << 5
	SACap2FullPortInfo         = 1 << 6
	SACap2ExtendedSpeeds       = 1 << 7
	SACap2CapabilityMask2Match = 1 << 10
	SACap2SendOnlyFullMember   = 1 << 12
	SACap2Width2x              = 1 << 13
	SACap2HDR                  = 1 << 15
	SACap2NDR                  = 1 << 17
)

func (m *MAD) SAKey() uint64           { return get64(m[36:]) }
func (m *MAD) SetSAKey(v uint64)       { put64(m[36:], v) }
func (m *MAD) ComponentMask() Mask     { return Mask(get64(m[48:])) }
func (m *MAD) SetComponentMask(v Mask) { put64(m[48:], uint64(v)) }

// RecordSize is the distance between the records of a reply.
func (m *MAD) RecordSize() int     { return 8 * int(get16(m[44:])) }
func (m *MAD) SetRecordSize(v int) { put16(m[44:], uint16(v/8)) }

// Record returns the message's first record.
func (m *MAD) Record(l *Layout) Record { return l.View(m[SAHeaderSize:]) }

// SetSegmented has the transport send the message by RMPP.
func (m *MAD) SetSegmented() { setFlag(m[:], 215, true) }

// IsRMPPControl reports whether m acknowledges, stops or aborts a transfer.
func (m *MAD) IsRMPPControl() bool { return m.IsSegmented() && m[25] > 1 }

// SAResponse returns the header that answers a request. It has no key, and no RMPP state.
func (m *MAD) SAResponse(status Status) (r MAD) {
	r.Reset(ClassSubnAdm)
	attribute := m.Attribute()
	if attribute == AttrMultiPathRecord {
		attribute = AttrPathRecord
	}
	r.Ask(m.Method().Response(), attribute, m.Modifier())
	r.SetTID(m.TID())
	r.SetStatus(status)
	r.SetComponentMask(m.ComponentMask())
	return r
}

// SARefusal returns the reply that refuses a request. It gives the request's record back, less any key.
func (m *MAD) SARefusal(status Status) MAD {
	r := m.SAResponse(status)
	if m.Method() != GetTable {
		r.SetRecordSize(m.RecordSize())
	}
	copy(r[SAHeaderSize:], m[SAHeaderSize:])
	if a := m.Attribute(); a == AttrPortInfoRecord || a == AttrSMInfoRecord || a == AttrServiceRecord {
		r.BlankKeys()
	}
	return r
}

// The traps that the SA itself raises.
const (
	TrapGIDInService    = 64
	TrapGIDOutOfService = 65
	TrapGroupCreated    = 66
	TrapGroupDeleted    = 67
)

// NewGIDNotice returns one of traps 64 to 67, from the SM that holds lid.
func NewGIDNotice(trap, lid uint16, gid [16]byte) Notice {
	const classManager = 4
	n := NewNotice(trap, NoticeSubnet, classManager, 0)
	put16(n[6:], lid)
	copy(n[16:], gid[:])
	return n
}

func (n *Notice) Type() uint8      { return bits(n[:], 1, 7) }
func (n *Notice) Producer() uint32 { return get32(n[0:]) & 0xFF_FFFF }

// IsSecurity reports whether the notice tells of a bad key: traps 256 to 259.
func (n *Notice) IsSecurity() bool {
	return n.Type() == NoticeSecurity || n.IsGeneric() && n.TrapNumber()&^3 == TrapBadMKey
}

// WithoutKey returns the notice with the key that caused it blanked.
func (n *Notice) WithoutKey() Notice {
	blanked := *n
	switch trap := n.TrapNumber(); {
	case !n.IsGeneric():
	case trap == TrapBadMKey:
		clear(blanked[24:32])
	case trap&^3 == TrapBadMKey:
		clear(blanked[16:20])
	}
	return blanked
}

// NewReport returns the request that passes a notice on to a subscriber.
func NewReport(n *Notice, issuer [16]byte) (m MAD) {
	m.Reset(ClassSubnAdm)
	m.Ask(Report, AttrNotice, 0)
	m.SetRecordSize(len(n) + len(issuer))
	copy(m[SAHeaderSize:], n[:])
	copy(m[SAHeaderSize+len(n):], issuer[:])
	return m
}
