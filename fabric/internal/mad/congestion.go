package mad

// The attributes of congestion control.
const (
	AttrCongestionInfo   Attribute = 0x0011
	AttrCongestionKey    Attribute = 0x0012
	AttrSwitchCongestion Attribute = 0x0014
	AttrCACongestion     Attribute = 0x0016
	AttrCongestionTable  Attribute = 0x0017
)

// CongestionData is the attribute in a MAD of congestion control.
type CongestionData [192]byte

func (m *MAD) CCKey() uint64                   { return get64(m[24:]) }
func (m *MAD) SetCCKey(v uint64)               { put64(m[24:], v) }
func (m *MAD) CongestionData() *CongestionData { return (*CongestionData)(m[64:]) }

// CongestionKeyInfo holds a port's CC_Key, and how it is protected.
type CongestionKeyInfo CongestionData

func (k *CongestionKeyInfo) Key() uint64     { return get64(k[:]) }
func (k *CongestionKeyInfo) SetKey(v uint64) { put64(k[:], v) }
func (k *CongestionKeyInfo) Protected() bool { return flag(k[:], 64) }

// SwitchCongestionSetting says when a switch marks packets.
type SwitchCongestionSetting CongestionData

// SwitchCongestionParts is the number of bits in its Control_Map that mean anything.
const SwitchCongestionParts = 5

func (s *SwitchCongestionSetting) ControlMap() uint32     { return get32(s[:]) }
func (s *SwitchCongestionSetting) SetControlMap(v uint32) { put32(s[:], v) }
func (s *SwitchCongestionSetting) SetVictim(port uint8)   { setFlag(s[4:], 255-int(port), true) }

func (s *SwitchCongestionSetting) SetCredit(port uint8)           { setFlag(s[36:], 255-int(port), true) }
func (s *SwitchCongestionSetting) SetThreshold(v uint8)           { setBits(s[68:], 0, 4, v) }
func (s *SwitchCongestionSetting) SetPacketSize(v uint8)          { s[69] = v }
func (s *SwitchCongestionSetting) SetStarvationThreshold(v uint8) { setBits(s[70:], 0, 4, v) }
func (s *SwitchCongestionSetting) SetStarvationDelay(v uint16)    { put16(s[72:], v) }
func (s *SwitchCongestionSetting) SetMarkingRate(v uint16)        { put16(s[74:], v) }

// Part returns the bytes that one bit of the Control_Map stands for.
func (s *SwitchCongestionSetting) Part(bit int) []byte {
	starts := [SwitchCongestionParts + 1]int{4, 36, 68, 70, 74, 76}
	return s[starts[bit]:starts[bit+1]]
}

// CACongestionSetting says how a port reacts to marks.
type CACongestionSetting CongestionData

func (c *CACongestionSetting) PerSL() bool            { return flag(c[:], 15) }
func (c *CACongestionSetting) SetPerSL(v bool)        { setFlag(c[:], 15, v) }
func (c *CACongestionSetting) ControlMap() uint16     { return get16(c[2:]) }
func (c *CACongestionSetting) SetControlMap(v uint16) { put16(c[2:], v) }

// Entry returns that of one SL, without its reserved bytes.
func (c *CACongestionSetting) Entry(sl int) []byte { return c[4+8*sl:][:5] }

func (c *CACongestionSetting) SetEntry(sl int, timer uint16, increase, trigger, minimum uint8) {
	copy(c.Entry(sl), []byte{byte(timer >> 8), byte(timer), increase, trigger, minimum})
}

// DelaysPerBlock is the number of entries in a CongestionTableBlock.
const DelaysPerBlock = 64

// A CongestionTableBlock is the part of a port's table that the modifier names.
type CongestionTableBlock CongestionData

// Limit is the last valid index of the whole table.
func (b *CongestionTableBlock) Limit() uint16            { return get16(b[:]) }
func (b *CongestionTableBlock) SetLimit(v uint16)        { put16(b[:], v) }
func (b *CongestionTableBlock) Delay(i int) uint16       { return get16(b[4+2*i:]) }
func (b *CongestionTableBlock) SetDelay(i int, v uint16) { put16(b[4+2*i:], v) }
