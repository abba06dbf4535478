package opa

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// BlankKeys clears every key in the first bytes of a datagram. It keeps only what is known to hold none.
func BlankKeys(m *mad.MAD) {
	switch class := m.Class(); {
	case class.IsSMP():
		m.SetMKey(0)
		blankSMPData(m.Attribute(), m[DataOffset(class):])
	case class == mad.ClassSubnAdm:
		m.SetSAKey(0)
		clear(m[mad.SAHeaderSize:])
	case class != mad.ClassPerformance:
		clear(m[mad.HeaderSize:])
	}
}

func blankSMPData(attribute mad.Attribute, data []byte) {
	switch attribute {
	case mad.AttrPortInfo:
		clear(data[min(PortMKey.first/8, len(data)):])
	case mad.AttrSMInfo:
		SMKey.Put(data, 0)
	case mad.AttrNotice:
		clear(data[noticeDetails:])
	case mad.AttrNodeDescription, mad.AttrNodeInfo, mad.AttrSwitchInfo, mad.AttrPKeyTable, mad.AttrVLArbitration, mad.AttrLinearTable,
		mad.AttrMulticastTable, AttrSLToSC, AttrSCToSC, AttrSCToSL, AttrSCToVLt, AttrSCToVLnt, AttrPortStateInfo, AttrBufferControl:
	default:
		clear(data)
	}
}
