package mad

// SwitchInfo holds a switch's limits, and the top of its forwarding tables.
type SwitchInfo Data

func (s *SwitchInfo) LinearFDBCap() uint16            { return get16(s[0:]) }
func (s *SwitchInfo) MulticastFDBCap() uint16         { return get16(s[4:]) }
func (s *SwitchInfo) LinearFDBTop() uint16            { return get16(s[6:]) }
func (s *SwitchInfo) LifeTimeValue() uint8            { return bits(s[:], 88, 5) }
func (s *SwitchInfo) PartitionEnforcementCap() uint16 { return get16(s[14:]) }
func (s *SwitchInfo) InboundEnforcementCap() bool     { return flag(s[:], 128) }
func (s *SwitchInfo) OutboundEnforcementCap() bool    { return flag(s[:], 129) }
func (s *SwitchInfo) EnhancedPort0() bool             { return flag(s[:], 132) }
func (s *SwitchInfo) MulticastFDBTop() uint16         { return get16(s[18:]) }

func (s *SwitchInfo) SetLinearFDBCap(v uint16)            { put16(s[0:], v) }
func (s *SwitchInfo) SetMulticastFDBCap(v uint16)         { put16(s[4:], v) }
func (s *SwitchInfo) SetLinearFDBTop(v uint16)            { put16(s[6:], v) }
func (s *SwitchInfo) SetLifeTimeValue(v uint8)            { setBits(s[:], 88, 5, v) }
func (s *SwitchInfo) SetPartitionEnforcementCap(v uint16) { put16(s[14:], v) }
func (s *SwitchInfo) SetInboundEnforcementCap(v bool)     { setFlag(s[:], 128, v) }
func (s *SwitchInfo) SetOutboundEnforcementCap(v bool)    { setFlag(s[:], 129, v) }
func (s *SwitchInfo) SetEnhancedPort0(v bool)             { setFlag(s[:], 132, v) }
func (s *SwitchInfo) SetMulticastFDBTop(v uint16)         { put16(s[18:], v) }

// PortStateChange reports that a link went down or came up since the bit was cleared.
func (s *SwitchInfo) PortStateChange() bool { return flag(s[:], 93) }

// SetPortStateChange sets the bit. In a Set, true clears it on the switch and
// false leaves it alone.
func (s *SwitchInfo) SetPortStateChange(v bool) { setFlag(s[:], 93, v) }
