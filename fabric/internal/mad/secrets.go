package mad

// The offset of the key, and the size, of each record that holds one.
const (
	portRecordKey, portRecordSize       = 4, 68
	smRecordKey, smRecordSize           = 12, 25
	serviceRecordKey, serviceRecordSize = 32, 176
)

// BlankKeys clears every M_Key, SM_Key and service key in m. It keeps only what
// is known to hold none, so an attribute that Heddle does not know loses its data.
func (m *MAD) BlankKeys() {
	switch class := m.Class(); {
	case m.BaseVersion() > 1 || m.ClassVersion() > class.Version():
		clear(m[HeaderSize:]) // its keys lie elsewhere
	case class.IsSMP():
		m.SetMKey(0)
		blankSMPData(m.Attribute(), m.Data())
	case class == ClassSubnAdm:
		m.SetSAKey(0)
		blankRecords(m.Attribute(), m[SAHeaderSize:])
	case class == ClassPerformance:
		clear(m[HeaderSize:64]) // reserved, or a key on newer devices
	default:
		clear(m[HeaderSize:])
	}
}

func blankSMPData(attribute Attribute, data *Data) {
	switch attribute {
	case AttrPortInfo:
		(*PortInfo)(data).SetMKey(0)
	case AttrSMInfo:
		(*SMInfo)(data).SetSMKey(0)
	case AttrNotice:
		blankNotice((*Notice)(data))
	case AttrNodeDescription, AttrNodeInfo, AttrSwitchInfo, AttrGUIDInfo, AttrPKeyTable, AttrSLToVLTable,
		AttrVLArbitration, AttrLinearTable, AttrMulticastTable, AttrMellanoxPortInfo, AttrPortInfoExtended:
	default:
		clear(data[:])
	}
}

func blankNotice(n *Notice) {
	const details = 10
	*n = n.WithoutKey()
	if !n.IsGeneric() {
		clear(n[details:])
	}
}

// blankRecords keeps only the first of records with keys, since the sender chooses where the next begins.
func blankRecords(attribute Attribute, records []byte) {
	keepFirst := func(size, key, keySize int) {
		clear(records[key : key+keySize])
		clear(records[size:])
	}
	switch attribute {
	case AttrPortInfoRecord:
		keepFirst(portRecordSize, portRecordKey, 8)
	case AttrSMInfoRecord:
		keepFirst(smRecordSize, smRecordKey, 8)
	case AttrServiceRecord:
		keepFirst(serviceRecordSize, serviceRecordKey, 16)
	case AttrNotice:
		blankNotice((*Notice)(records))
	case AttrClassPortInfo, AttrInformInfo, AttrNodeRecord, AttrSLToVLRecord, AttrSwitchInfoRecord, AttrLFTRecord,
		AttrMFTRecord, AttrLinkRecord, AttrGUIDInfoRecord, AttrPKeyTableRecord, AttrPathRecord, AttrVLArbitrationRecord,
		AttrMCMemberRecord, AttrTraceRecord, AttrMultiPathRecord, AttrInformInfoRecord:
	default:
		clear(records)
	}
}
