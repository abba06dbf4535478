package mad

import (
	"fmt"
	"strconv"
	"strings"
)

// The attributes of subnet management.
const (
	AttrNotice           Attribute = 0x0002
	AttrNodeDescription  Attribute = 0x0010
	AttrNodeInfo         Attribute = 0x0011
	AttrSwitchInfo       Attribute = 0x0012
	AttrGUIDInfo         Attribute = 0x0014
	AttrPortInfo         Attribute = 0x0015
	AttrPKeyTable        Attribute = 0x0016
	AttrSLToVLTable      Attribute = 0x0017
	AttrVLArbitration    Attribute = 0x0018
	AttrLinearTable      Attribute = 0x0019
	AttrMulticastTable   Attribute = 0x001B
	AttrSMInfo           Attribute = 0x0020
	AttrAdaptiveRouting  Attribute = 0xFF20
	AttrMellanoxPortInfo Attribute = 0xFF90
)

// AttributeName names m's attribute for a message.
func (m *MAD) AttributeName() string {
	name, known := map[Attribute]string{
		AttrNotice: "Notice", AttrNodeDescription: "NodeDescription", AttrNodeInfo: "NodeInfo",
		AttrSwitchInfo: "SwitchInfo", AttrGUIDInfo: "GUIDInfo", AttrPortInfo: "PortInfo",
		AttrPKeyTable: "P_KeyTable", AttrSLToVLTable: "SLtoVLMappingTable", AttrVLArbitration: "VLArbitrationTable",
		AttrLinearTable: "LinearForwardingTable", AttrMulticastTable: "MulticastForwardingTable", AttrSMInfo: "SMInfo",
		AttrPortInfoExtended: "PortInfoExtended",
	}[m.Attribute()]
	if m.Class() == ClassMellanox && m.Attribute() == AttrGeneralInfo {
		return "GeneralInfo"
	}
	if !known || !m.Class().IsSMP() {
		return fmt.Sprintf("attribute 0x%04x", uint16(m.Attribute()))
	}
	return name
}

// Data is the attribute in a subnet management packet (SMP). Convert it to the
// view that the packet's Attribute calls for.
type Data [64]byte

func (m *MAD) Data() *Data           { return (*Data)(m[64:]) }
func (m *MAD) MKey() uint64          { return get64(m[24:]) }
func (m *MAD) SetMKey(v uint64)      { put64(m[24:], v) }
func (m *MAD) HopPointer() uint8     { return m[6] }
func (m *MAD) SetHopPointer(v uint8) { m[6] = v }
func (m *MAD) HopCount() uint8       { return m[7] }
func (m *MAD) DrSLID() uint16        { return get16(m[32:]) }
func (m *MAD) DrDLID() uint16        { return get16(m[34:]) }

func (m *MAD) SetDrLIDs(source, destination uint16) {
	put16(m[32:], source)
	put16(m[34:], destination)
}

// Returning reports whether a directed-route packet is on its way back.
func (m *MAD) Returning() bool { return get16(m[4:])&directionBit != 0 }

// InitialPath holds the port by which each hop leaves, from index 1.
func (m *MAD) InitialPath() *[MaxHops + 1]uint8 { return (*[MaxHops + 1]uint8)(m[128:]) }

// ReturnPath holds the port by which each hop arrived, from index 1.
func (m *MAD) ReturnPath() *[MaxHops + 1]uint8 { return (*[MaxHops + 1]uint8)(m[192:]) }

// SetPath directs the packet all the way, with no LID-routed part.
func (m *MAD) SetPath(p Path) {
	m[6], m[7] = 0, uint8(len(p))
	put32(m[32:], 0xFFFF_FFFF)
	copy(m.InitialPath()[1:], p)
}

// MaxHops is the length of the longest directed route.
const MaxHops = 63

// A Path is a directed route: each byte is the port that one hop leaves by. The
// empty path leads to the local node.
type Path string

// Extend returns the path that goes on through port.
func (p Path) Extend(port uint8) Path { return p + Path([]byte{port}) }

// String spells the path as the InfiniBand tools do: 0,1,17.
func (p Path) String() string {
	hops := []string{"0"}
	for _, port := range []byte(p) {
		hops = append(hops, strconv.Itoa(int(port)))
	}
	return strings.Join(hops, ",")
}
