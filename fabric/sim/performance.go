package sim

import (
	"math"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// packetWords is the size of a MAD on the wire, with its headers and its ICRC.
const packetWords = 72

// portCounters are what a port has counted, and the state of its receiver.
type portCounters struct {
	narrow fabric.Counts // shown up to each one's limit
	wide   [4]uint64     // the four counters from XmitData on
	// corruption is the chance that a packet is destroyed on its way in.
	corruption float64
	circuits   []*circuit // that leave by the port
	fec        fecCounters
}

func (pc *portCounters) add(c fabric.Counter, n uint64) {
	pc.narrow[c] += n
	if c >= fabric.XmitData && c <= fabric.RcvPackets {
		pc.wide[c-fabric.XmitData] += n
	}
}

// pass counts n packets that leave by p and arrive whole.
func (p *port) pass(n uint64) {
	p.emit(n)
	p.peer.counters.add(fabric.RcvPackets, n)
	p.peer.counters.add(fabric.RcvData, n*packetWords)
}

func (p *port) emit(n uint64) {
	p.counters.add(fabric.XmitPackets, n)
	p.counters.add(fabric.XmitData, n*packetWords)
}

// destroy counts a packet that leaves by p and arrives damaged.
func (p *port) destroy() {
	p.emit(1)
	p.peer.counters.add(fabric.SymbolErrors, 1)
	p.peer.counters.add(fabric.RcvErrors, 1)
}

// cross sends one packet out of p, and returns the port at which it arrives whole, or nil.
func (f *Fabric) cross(p *port) *port {
	damaged := f.chance(p.peer.counters.corruption)
	if damaged {
		p.destroy()
		return nil
	}
	p.pass(1)
	return p.peer
}

// Corrupt damages the bits that a port receives, at this rate from 0 to 1. The
// other direction of its cable stays sound. Zero mends it.
func (f *Fabric) Corrupt(id fabric.PortID, bitErrorRate float64) {
	f.locked(func() {
		p := f.externalPort(id)
		p.settle()
		if p.omni != nil {
			p.settleReplays()
			p.omni.bitErrorRate, bitErrorRate = bitErrorRate, max(bitErrorRate-mostThatIsReplayed, 0)
		}
		p.counters.corruption = -math.Expm1(packetWords * fabric.WordBytes * 8 * math.Log1p(-bitErrorRate))
	})
}

// Count adds to one of a port's counters, as traffic or a fault would.
func (f *Fabric) Count(id fabric.PortID, c fabric.Counter, n uint64) {
	f.locked(func() { f.port(id).counters.add(c, n) })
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
	case at.node.habits.CounterQP > 1, at.node.habits.CounterSL != 0 && m.from.SL != at.node.habits.CounterSL:
		status = redirect(at.agent.port, &m.MAD)
	case set && at.node.refusing:
		status = mad.StatusInvalidValue
	case at.node.garbled:
		f.garble(m.Data()[:])
	case m.Attribute() == mad.AttrFECCounters:
		status = serveFEC(at, &m.MAD)
	case m.Attribute() == mad.AttrPortSamplesControl, m.Attribute() == mad.AttrPortCountersExtended && at.node.hasWideErrors():
		status = serveWide(at, &m.MAD)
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

// redirect turns a request into the ClassPortInfo that says where to send it.
func redirect(own *port, m *mad.MAD) mad.Status {
	habits := &own.node.habits
	m.Ask(m.Method(), mad.AttrPerformanceInfo, 0)
	*m.Data() = mad.Data{1, 1}
	(*mad.PerformanceInfo)(m.Data()).SetRedirection(mad.Redirection{
		LID: own.info.LID(), PKey: defaultPKeyFull, SL: habits.CounterSL, QP: max(habits.CounterQP, 1), QKey: mad.GeneralQKey,
	})
	return mad.StatusRedirect
}

func performance(r request, attribute mad.Attribute) mad.Status {
	n := r.at.node
	if attribute == mad.AttrPerformanceInfo && !r.set {
		mask := uint16(mad.CapXmitWait | mad.CapReedSolomonCounters)
		if !n.narrowOnly {
			mask |= mad.CapExtendedCountersNoIETF
		}
		*r.data = mad.Data{1, 1}
		(*mad.PerformanceInfo)(r.data).SetCapabilityMask(mask)
		if n.hasWideErrors() {
			(*mad.PerformanceInfo)(r.data).SetCapabilityMask2(mad.Cap2AdditionalCounters)
		}
		return 0
	}
	if attribute != mad.AttrPortCounters && (attribute != mad.AttrPortCountersExtended || n.narrowOnly) {
		return mad.StatusUnsupportedAttribute
	}
	p := n.port(uint32((*mad.PortCounters)(r.data).PortSelect()))
	if p == nil || p.agent != r.at.agent {
		return mad.StatusInvalidValue
	}
	p.settle()
	if attribute == mad.AttrPortCounters {
		p.counters.showNarrow((*mad.PortCounters)(r.data), r.set)
	} else {
		p.counters.showWide((*mad.PortCountersExtended)(r.data), r.set)
	}
	return 0
}

func (pc *portCounters) showNarrow(data *mad.PortCounters, reset bool) {
	for c := range pc.narrow {
		if reset && data.CounterSelect()>>c&1 != 0 {
			pc.narrow[c] = 0
		}
		data.SetCounter(uint8(c), pc.narrow[c])
	}
}

func (pc *portCounters) showWide(data *mad.PortCountersExtended, reset bool) {
	for c := range pc.wide {
		if reset && data.CounterSelect()>>c&1 != 0 {
			pc.wide[c] = 0
		}
	}
	data.SetTraffic(pc.wide)
}
