package mad

// AttrPortSamplesControl is of the performance class.
const AttrPortSamplesControl Attribute = 0x0010

// More bits of a performance agent's capabilities.
const (
	CapReedSolomonCounters = 1 << 14 // of CapabilityMask
	Cap2AdditionalCounters = 1 << 1  // of CapabilityMask2: PortCountersExtended has errors and PortXmitWait too
)

// CapabilityMask2 shares its word with the five bits of RespTimeValue.
func (p *PerformanceInfo) CapabilityMask2() uint32     { return get32(p[4:]) >> 5 }
func (p *PerformanceInfo) SetCapabilityMask2(v uint32) { put32(p[4:], v<<5|get32(p[4:])&0x1F) }

// PortSamplesControl is read only for its Tick.
type PortSamplesControl Data

// Tick is one less than the bytes that a lane could send in one tick of PortXmitWait.
func (p *PortSamplesControl) Tick() uint8     { return p[2] }
func (p *PortSamplesControl) SetTick(v uint8) { p[2] = v }

// WideCounters is all of PortCountersExtended, from an agent with Cap2AdditionalCounters.
// Its counters are named as those of PortCounters are.
type WideCounters [Size - 64]byte

func (m *MAD) WideCounters() *WideCounters { return (*WideCounters)(m[64:]) }

// The errors come first in PortCounters, and here after the traffic and four counters of unicast and multicast.
const (
	firstTraffic, lastCounter = 12, 16
	wideTraffic, wideErrors   = 8, 72
)

// additional returns a counter's bit in CounterSelect2, which is also its place among the additional ones.
func additional(counter uint8) (bit int, is bool) {
	return int(min(counter, firstTraffic)), counter < firstTraffic || counter >= lastCounter
}

func (w *WideCounters) field(counter uint8) []byte {
	if bit, is := additional(counter); is {
		return w[wideErrors+8*bit:]
	}
	return w[wideTraffic+8*int(counter-firstTraffic):]
}

func (w *WideCounters) Counter(counter uint8) uint64       { return get64(w.field(counter)) }
func (w *WideCounters) SetCounter(counter uint8, v uint64) { put64(w.field(counter), v) }

// Selects reports whether a Set clears a counter.
func (w *WideCounters) Selects(counter uint8) bool {
	if bit, is := additional(counter); is {
		return get32(w[4:])>>bit&1 != 0
	}
	return get16(w[2:])>>(counter-firstTraffic)&1 != 0
}
