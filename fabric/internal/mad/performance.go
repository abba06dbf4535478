package mad

// The attributes of the performance class. What Heddle reads of each, but for FECCounters,
// lies within the bytes that hold an SMP's Data.
const (
	AttrPerformanceInfo      Attribute = 0x0001 // ClassPortInfo
	AttrPortCounters         Attribute = 0x0012
	AttrPortCountersExtended Attribute = 0x001D
	AttrFECCounters          Attribute = 0x001F // PortExtendedSpeedsCounters
)

// PerformanceInfo is a performance agent's ClassPortInfo.
type PerformanceInfo Data

// The bits of its CapabilityMask.
const (
	CapExtendedCounters       = 1 << 9
	CapExtendedCountersNoIETF = 1 << 10 // without the unicast and multicast ones
	CapXmitWait               = 1 << 12
)

func (p *PerformanceInfo) CapabilityMask() uint16     { return get16(p[2:]) }
func (p *PerformanceInfo) SetCapabilityMask(v uint16) { put16(p[2:], v) }

// A Redirection is where an agent wants to be asked. A zero LID leaves it to a GID to say.
type Redirection struct {
	LID, PKey uint16
	SL        uint8
	QP, QKey  uint32
}

// GeneralQKey is the Q_Key of every QP1.
const GeneralQKey = 0x8001_0000

// Redirection counts only in a reply with StatusRedirect.
func (p *PerformanceInfo) Redirection() Redirection {
	return Redirection{SL: bits(p[:], 200, 4), LID: get16(p[28:]), PKey: get16(p[30:]), QP: get32(p[32:]) & 0xFF_FFFF, QKey: get32(p[36:])}
}

func (p *PerformanceInfo) SetRedirection(r Redirection) {
	setBits(p[:], 200, 4, r.SL)
	put16(p[28:], r.LID)
	put16(p[30:], r.PKey)
	put32(p[32:], r.QP)
	put32(p[36:], r.QKey)
}

// PortCounters holds a port's narrow counters, which stop at their maximum. A
// counter is named by its bit in CounterSelect, and PortXmitWait by 16.
type PortCounters Data

func (p *PortCounters) PortSelect() uint8     { return p[1] }
func (p *PortCounters) SetPortSelect(v uint8) { p[1] = v }

// CounterSelect returns the counters that a Set clears, with CounterSelect2 above the first 16.
func (p *PortCounters) CounterSelect() uint32 { return uint32(get16(p[2:])) | uint32(p[18])<<16 }

func (p *PortCounters) SetCounterSelect(v uint32) {
	put16(p[2:], uint16(v))
	p[18] = uint8(v >> 16)
}

// counterField returns a counter's place in bits. An unknown one has no width.
func counterField(counter uint8) (offset, width int) {
	offsets := [...]int{32, 48, 56, 64, 80, 96, 112, 128, 136, 152, 156, 176, 192, 224, 256, 288, 320}
	widths := [...]int{16, 8, 8, 16, 16, 16, 16, 8, 8, 4, 4, 16, 32, 32, 32, 32, 32}
	if int(counter) >= len(offsets) {
		return 0, 0
	}
	return offsets[counter], widths[counter]
}

// CounterLimit returns the value at which one of PortCounters stops.
func CounterLimit(counter uint8) uint64 {
	_, width := counterField(counter)
	return 1<<width - 1
}

// Counter returns one counter.
func (p *PortCounters) Counter(counter uint8) uint64 {
	switch offset, width := counterField(counter); width {
	case 32:
		return uint64(get32(p[offset/8:]))
	case 16:
		return uint64(get16(p[offset/8:]))
	default:
		return uint64(bits(p[:], offset, width))
	}
}

// SetCounter stores v, or the counter's limit if that is less.
func (p *PortCounters) SetCounter(counter uint8, v uint64) {
	v = min(v, CounterLimit(counter))
	switch offset, width := counterField(counter); width {
	case 32:
		put32(p[offset/8:], uint32(v))
	case 16:
		put16(p[offset/8:], uint16(v))
	default:
		setBits(p[:], offset, width, uint8(v))
	}
}

// PortCountersExtended holds a port's traffic counters in 64 bits.
type PortCountersExtended Data

func (p *PortCountersExtended) PortSelect() uint8     { return p[1] }
func (p *PortCountersExtended) SetPortSelect(v uint8) { p[1] = v }
func (p *PortCountersExtended) CounterSelect() uint16 { return get16(p[2:]) }

// Traffic returns PortXmitData, PortRcvData, PortXmitPkts and PortRcvPkts.
func (p *PortCountersExtended) Traffic() (v [4]uint64) {
	for i := range v {
		v[i] = get64(p[8+8*i:])
	}
	return v
}

func (p *PortCountersExtended) SetTraffic(v [4]uint64) {
	for i := range v {
		put64(p[8+8*i:], v[i])
	}
}

// IsValid reports whether it has the only base and class versions that exist.
func (p *PerformanceInfo) IsValid() bool { return p[0] == 1 && p[1] == 1 }
