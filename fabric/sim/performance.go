package sim

import (
	"math"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// packetWords is the size of a MAD on the wire, with its headers and its ICRC.
const packetWords = 72

// A meter is what a port has counted, and the state of its receiver.
type meter struct {
	narrow fabric.Counts // shown up to each one's limit
	wide   [4]uint64     // the four counters from XmitData on
	// corruption is the chance that a packet is destroyed on its way in.
	corruption float64
	circuits   []*circuit // that leave by the port
}

func (m *meter) add(c fabric.Counter, n uint64) {
	if m.narrow[c] += n; c >= fabric.XmitData && c <= fabric.RcvPackets {
		m.wide[c-fabric.XmitData] += n
	}
}

// pass counts n packets that leave by p and arrive whole.
func (p *port) pass(n uint64) {
	p.emit(n)
	p.peer.meter.add(fabric.RcvPackets, n)
	p.peer.meter.add(fabric.RcvData, n*packetWords)
}

func (p *port) emit(n uint64) {
	p.meter.add(fabric.XmitPackets, n)
	p.meter.add(fabric.XmitData, n*packetWords)
}

// destroy counts a packet that leaves by p and arrives damaged.
func (p *port) destroy() {
	p.emit(1)
	p.peer.meter.add(fabric.SymbolErrors, 1)
	p.peer.meter.add(fabric.RcvErrors, 1)
}

// cross sends one packet out of p, and reports whether it arrives whole.
func (f *Fabric) cross(p *port) bool {
	if f.chance(p.peer.meter.corruption) {
		p.destroy()
		return false
	}
	p.pass(1)
	return true
}

// Corrupt damages the bits that a port receives, at this rate from 0 to 1. The
// other direction of its cable stays sound. Zero mends it.
func (f *Fabric) Corrupt(id fabric.PortID, bitErrorRate float64) {
	f.locked(func() {
		p := f.socket(id)
		p.settle()
		p.meter.corruption = -math.Expm1(packetWords * fabric.WordBytes * 8 * math.Log1p(-bitErrorRate))
	})
}

// Count adds to one of a port's counters, as traffic or a fault would.
func (f *Fabric) Count(id fabric.PortID, c fabric.Counter, n uint64) {
	f.locked(func() { f.port(id).meter.add(c, n) })
}

// WithholdExtendedCounters leaves a node with the narrow counters alone, like early hardware.
func (f *Fabric) WithholdExtendedCounters(guid fabric.GUID) {
	f.locked(func() { f.node(guid).narrowOnly = true })
}

// servePerformance is a node's performance management agent.
func (f *Fabric) servePerformance(at *port, m *message) {
	set := m.Method() == mad.Set
	var status mad.Status
	switch {
	case !set && m.Method() != mad.Get:
		return
	case m.BaseVersion() != 1 || m.ClassVersion() != 1:
		status = mad.StatusBadVersion
	case set && at.node.refusing:
		status = mad.StatusInvalidValue
	case at.node.garbled:
		for i := range m.Data() {
			m.Data()[i] = uint8(f.random.Uint32())
		}
	default:
		status = performance(request{at: at, set: set, data: m.Data()}, m.Attribute())
	}
	if set {
		f.counts.CounterResets++
	} else {
		f.counts.CounterReads++
	}
	f.answer(at.agent, m, status)
}

func performance(r request, attribute mad.Attribute) mad.Status {
	n := r.at.node
	if attribute == mad.AttrPerformanceInfo && !r.set {
		mask := uint16(mad.CapXmitWait)
		if !n.narrowOnly {
			mask |= mad.CapExtendedCountersNoIETF
		}
		*r.data = mad.Data{1, 1}
		(*mad.PerformanceInfo)(r.data).SetCapabilityMask(mask)
		return 0
	}
	if attribute != mad.AttrPortCounters && (attribute != mad.AttrPortCountersExtended || n.narrowOnly) {
		return mad.StatusUnsupportedAttribute
	}
	p := n.port(uint32((*mad.PortCounters)(r.data).PortSelect()))
	if p == nil || p.agent != r.at.agent {
		return mad.StatusInvalidValue
	}
	if p.settle(); attribute == mad.AttrPortCounters {
		p.meter.showNarrow((*mad.PortCounters)(r.data), r.set)
	} else {
		p.meter.showWide((*mad.PortCountersExtended)(r.data), r.set)
	}
	return 0
}

func (m *meter) showNarrow(data *mad.PortCounters, reset bool) {
	for c := range m.narrow {
		if reset && data.CounterSelect()>>c&1 != 0 {
			m.narrow[c] = 0
		}
		data.SetCounter(uint8(c), m.narrow[c])
	}
}

func (m *meter) showWide(data *mad.PortCountersExtended, reset bool) {
	for c := range m.wide {
		if reset && data.CounterSelect()>>c&1 != 0 {
			m.wide[c] = 0
		}
	}
	data.SetTraffic(m.wide)
}
