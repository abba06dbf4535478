package mad

// PortInfo holds a port's addresses, state and link parameters. A Set writes all
// of it: start from Unchanged.
type PortInfo Data

// ExtendedSpeeds, in a PortInfo modifier, says that the SM knows speeds
// above QDR. Without it a faster port may report QDR.
const ExtendedSpeeds = 1 << 31

// Bits of CapabilityMask. A switch's are on port 0, and hold for all its ports.
const (
	CapIsSM             = 0x0000_0002
	CapExtendedSpeeds   = 0x0000_4000
	CapCapabilityMask2  = 0x0000_8000
	CapClientReregister = 0x0200_0000
)

// Bits of CapabilityMask2.
const (
	Cap2Width2x         = 0x0010
	Cap2HDR             = 0x0020
	Cap2NDR             = 0x0400
	Cap2ExtendedSpeeds2 = 0x0800
	Cap2XDR             = 0x1000
)

// Values of PortPhysicalState.
const (
	PhysSleep    = 1
	PhysPolling  = 2
	PhysDisabled = 3
	PhysLinkUp   = 5
)

// Written to the field of enabled values, each of these enables all that the port supports.
const (
	AllWidths         = 255
	AllSpeeds         = 15
	AllExtendedSpeeds = 31
)

// NoExtendedSpeeds disables them all, since zero would leave them as they are.
const NoExtendedSpeeds = 30

// Unchanged returns the PortInfo whose Set changes nothing. It is not p itself:
// some fields read as a state but are written as a request.
func (p *PortInfo) Unchanged() PortInfo {
	q := *p
	q.SetPortState(0)
	q.SetPortPhysicalState(0)
	q.SetLinkDownDefaultState(0)
	q.SetLinkWidthEnabled(0)
	q.SetLinkSpeedEnabled(0)
	q.SetLinkSpeedExtEnabled(0)
	q.SetLinkSpeedExtEnabled2(0)
	q.SetClientReregister(false)
	return q
}

// SameSettings reports whether two replies differ only in what changes by
// itself: the violation counters, and the port that the request came in by.
func (p *PortInfo) SameSettings(q *PortInfo) bool {
	const localPortNum, violations, afterViolations = 28, 44, 50
	masked := *q
	masked[localPortNum] = p[localPortNum]
	copy(masked[violations:afterViolations], p[violations:])
	return masked == *p
}

// MTUBytes returns the size that an MTU code stands for, or zero.
func MTUBytes(code uint8) uint16 {
	if code < 1 || code > 5 {
		return 0
	}
	return 128 << code
}

// DataVLs returns the number of data VLs that a VLCap or OperationalVLs code
// stands for, or zero.
func DataVLs(code uint8) uint8 {
	if code < 1 || code > 5 {
		return 0
	}
	return min(uint8(1)<<(code-1), 15)
}

func (p *PortInfo) MKey() uint64                       { return get64(p[0:]) }
func (p *PortInfo) GIDPrefix() uint64                  { return get64(p[8:]) }
func (p *PortInfo) LID() uint16                        { return get16(p[16:]) }
func (p *PortInfo) MasterSMLID() uint16                { return get16(p[18:]) }
func (p *PortInfo) CapabilityMask() uint32             { return get32(p[20:]) }
func (p *PortInfo) MKeyLeasePeriod() uint16            { return get16(p[26:]) }
func (p *PortInfo) LocalPortNum() uint8                { return p[28] }
func (p *PortInfo) LinkWidthEnabled() uint8            { return p[29] }
func (p *PortInfo) LinkDownDefaultState() uint8        { return bits(p[:], 268, 4) }
func (p *PortInfo) LinkWidthSupported() uint8          { return p[30] }
func (p *PortInfo) LinkWidthActive() uint8             { return p[31] }
func (p *PortInfo) LinkSpeedSupported() uint8          { return bits(p[:], 256, 4) }
func (p *PortInfo) PortState() uint8                   { return bits(p[:], 260, 4) }
func (p *PortInfo) PortPhysicalState() uint8           { return bits(p[:], 264, 4) }
func (p *PortInfo) MKeyProtectBits() uint8             { return bits(p[:], 272, 2) }
func (p *PortInfo) LMC() uint8                         { return bits(p[:], 277, 3) }
func (p *PortInfo) LinkSpeedActive() uint8             { return bits(p[:], 280, 4) }
func (p *PortInfo) LinkSpeedEnabled() uint8            { return bits(p[:], 284, 4) }
func (p *PortInfo) NeighborMTU() uint8                 { return bits(p[:], 288, 4) }
func (p *PortInfo) MasterSMSL() uint8                  { return bits(p[:], 292, 4) }
func (p *PortInfo) VLCap() uint8                       { return bits(p[:], 296, 4) }
func (p *PortInfo) VLHighLimit() uint8                 { return p[38] }
func (p *PortInfo) VLArbitrationHighCap() uint8        { return p[39] }
func (p *PortInfo) VLArbitrationLowCap() uint8         { return p[40] }
func (p *PortInfo) MTUCap() uint8                      { return bits(p[:], 332, 4) }
func (p *PortInfo) VLStallCount() uint8                { return bits(p[:], 336, 3) }
func (p *PortInfo) HOQLife() uint8                     { return bits(p[:], 339, 5) }
func (p *PortInfo) OperationalVLs() uint8              { return bits(p[:], 344, 4) }
func (p *PortInfo) PartitionEnforcementInbound() bool  { return flag(p[:], 348) }
func (p *PortInfo) PartitionEnforcementOutbound() bool { return flag(p[:], 349) }
func (p *PortInfo) MKeyViolations() uint16             { return get16(p[44:]) }
func (p *PortInfo) PKeyViolations() uint16             { return get16(p[46:]) }
func (p *PortInfo) GUIDCap() uint8                     { return p[50] }
func (p *PortInfo) ClientReregister() bool             { return flag(p[:], 408) }
func (p *PortInfo) SubnetTimeOut() uint8               { return bits(p[:], 411, 5) }
func (p *PortInfo) LocalPhyErrors() uint8              { return bits(p[:], 424, 4) }
func (p *PortInfo) OverrunErrors() uint8               { return bits(p[:], 428, 4) }
func (p *PortInfo) LinkSpeedExtActive2() uint8         { return bits(p[:], 449, 2) }
func (p *PortInfo) LinkSpeedExtSupported2() uint8      { return bits(p[:], 451, 2) }
func (p *PortInfo) LinkSpeedExtEnabled2() uint8        { return bits(p[:], 453, 3) }
func (p *PortInfo) CapabilityMask2() uint16            { return get16(p[60:]) }
func (p *PortInfo) LinkSpeedExtActive() uint8          { return bits(p[:], 496, 4) }
func (p *PortInfo) LinkSpeedExtSupported() uint8       { return bits(p[:], 500, 4) }
func (p *PortInfo) LinkSpeedExtEnabled() uint8         { return bits(p[:], 507, 5) }

func (p *PortInfo) SetMKey(v uint64)                       { put64(p[0:], v) }
func (p *PortInfo) SetGIDPrefix(v uint64)                  { put64(p[8:], v) }
func (p *PortInfo) SetLID(v uint16)                        { put16(p[16:], v) }
func (p *PortInfo) SetMasterSMLID(v uint16)                { put16(p[18:], v) }
func (p *PortInfo) SetCapabilityMask(v uint32)             { put32(p[20:], v) }
func (p *PortInfo) SetMKeyLeasePeriod(v uint16)            { put16(p[26:], v) }
func (p *PortInfo) SetLocalPortNum(v uint8)                { p[28] = v }
func (p *PortInfo) SetLinkWidthEnabled(v uint8)            { p[29] = v }
func (p *PortInfo) SetLinkWidthSupported(v uint8)          { p[30] = v }
func (p *PortInfo) SetLinkWidthActive(v uint8)             { p[31] = v }
func (p *PortInfo) SetLinkSpeedSupported(v uint8)          { setBits(p[:], 256, 4, v) }
func (p *PortInfo) SetPortState(v uint8)                   { setBits(p[:], 260, 4, v) }
func (p *PortInfo) SetPortPhysicalState(v uint8)           { setBits(p[:], 264, 4, v) }
func (p *PortInfo) SetLinkDownDefaultState(v uint8)        { setBits(p[:], 268, 4, v) }
func (p *PortInfo) SetMKeyProtectBits(v uint8)             { setBits(p[:], 272, 2, v) }
func (p *PortInfo) SetLMC(v uint8)                         { setBits(p[:], 277, 3, v) }
func (p *PortInfo) SetLinkSpeedActive(v uint8)             { setBits(p[:], 280, 4, v) }
func (p *PortInfo) SetLinkSpeedEnabled(v uint8)            { setBits(p[:], 284, 4, v) }
func (p *PortInfo) SetNeighborMTU(v uint8)                 { setBits(p[:], 288, 4, v) }
func (p *PortInfo) SetMasterSMSL(v uint8)                  { setBits(p[:], 292, 4, v) }
func (p *PortInfo) SetVLCap(v uint8)                       { setBits(p[:], 296, 4, v) }
func (p *PortInfo) SetVLHighLimit(v uint8)                 { p[38] = v }
func (p *PortInfo) SetVLArbitrationHighCap(v uint8)        { p[39] = v }
func (p *PortInfo) SetVLArbitrationLowCap(v uint8)         { p[40] = v }
func (p *PortInfo) SetMTUCap(v uint8)                      { setBits(p[:], 332, 4, v) }
func (p *PortInfo) SetVLStallCount(v uint8)                { setBits(p[:], 336, 3, v) }
func (p *PortInfo) SetHOQLife(v uint8)                     { setBits(p[:], 339, 5, v) }
func (p *PortInfo) SetOperationalVLs(v uint8)              { setBits(p[:], 344, 4, v) }
func (p *PortInfo) SetPartitionEnforcementInbound(v bool)  { setFlag(p[:], 348, v) }
func (p *PortInfo) SetPartitionEnforcementOutbound(v bool) { setFlag(p[:], 349, v) }
func (p *PortInfo) SetMKeyViolations(v uint16)             { put16(p[44:], v) }
func (p *PortInfo) SetPKeyViolations(v uint16)             { put16(p[46:], v) }
func (p *PortInfo) SetGUIDCap(v uint8)                     { p[50] = v }
func (p *PortInfo) SetClientReregister(v bool)             { setFlag(p[:], 408, v) }
func (p *PortInfo) SetSubnetTimeOut(v uint8)               { setBits(p[:], 411, 5, v) }
func (p *PortInfo) SetLocalPhyErrors(v uint8)              { setBits(p[:], 424, 4, v) }
func (p *PortInfo) SetOverrunErrors(v uint8)               { setBits(p[:], 428, 4, v) }
func (p *PortInfo) SetLinkSpeedExtActive2(v uint8)         { setBits(p[:], 449, 2, v) }
func (p *PortInfo) SetLinkSpeedExtSupported2(v uint8)      { setBits(p[:], 451, 2, v) }
func (p *PortInfo) SetLinkSpeedExtEnabled2(v uint8)        { setBits(p[:], 453, 3, v) }
func (p *PortInfo) SetCapabilityMask2(v uint16)            { put16(p[60:], v) }
func (p *PortInfo) SetLinkSpeedExtActive(v uint8)          { setBits(p[:], 496, 4, v) }
func (p *PortInfo) SetLinkSpeedExtSupported(v uint8)       { setBits(p[:], 500, 4, v) }
func (p *PortInfo) SetLinkSpeedExtEnabled(v uint8)         { setBits(p[:], 507, 5, v) }
