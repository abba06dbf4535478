package infiniband

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// What a PMA's ClassPortInfo says.
const (
	abilitiesKnown wire.Abilities = 1 << iota
	hasWideCounters
	hasXmitWait
	hasWideErrors // and a wide PortXmitWait
)

func (b *batch) ReadCounters(p wire.CounterPort, reply func(wire.CounterReading, error)) {
	withTick := func(reading wire.CounterReading, err error) {
		reading.WaitTick = p.WaitTick
		if err == nil && p.WaitTick == 0 && reading.Counts[fabric.XmitWait] != 0 {
			b.askTick(p, reading, reply)
		} else {
			reply(reading, err)
		}
	}
	switch {
	case p.Abilities&abilitiesKnown == 0:
		b.askAbilities(p, reply)
	case p.Abilities&hasWideErrors != 0:
		b.readAllWide(p, withTick)
	default:
		b.readNarrowCounters(p, withTick)
	}
}

// askTick settles for the least tick if the port does not say, so that it is not asked again.
func (b *batch) askTick(p wire.CounterPort, reading wire.CounterReading, reply func(wire.CounterReading, error)) {
	b.askPMA(p, mad.Get, mad.AttrPortSamplesControl, 0, func(data *mad.Data, err error) {
		reading.WaitTick = 1
		if err == nil {
			reading.WaitTick += uint16((*mad.PortSamplesControl)(data).Tick())
		}
		reply(reading, nil)
	})
}

// readAllWide takes every counter from one attribute. None of them stops, so none needs a reset.
func (b *batch) readAllWide(p wire.CounterPort, reply func(wire.CounterReading, error)) {
	var request mad.MAD
	request.Reset(mad.ClassPerformance)
	request.Ask(mad.Get, mad.AttrPortCountersExtended, 0)
	b.exchange(p, &request, true, func(m *mad.MAD, err error) {
		if errors.Is(err, mad.StatusUnsupportedAttribute) { // though it said that it had them
			p.Abilities &^= hasWideErrors | hasWideCounters
			b.readNarrowCounters(p, reply)
			return
		}
		reading := wire.CounterReading{Abilities: p.Abilities}
		for c := range reading.Counts {
			reading.Counts[c] = m.WideCounters().Counter(uint8(c))
		}
		reply(reading, err)
	})
}

func (b *batch) readNarrowCounters(p wire.CounterPort, reply func(wire.CounterReading, error)) {
	b.askPMA(p, mad.Get, mad.AttrPortCounters, 0, func(data *mad.Data, err error) {
		reading := wire.CounterReading{Counts: decodeCounters(data), Abilities: p.Abilities}
		for c := range reading.Limits {
			reading.Limits[c] = mad.CounterLimit(uint8(c))
		}
		if p.Abilities&hasXmitWait == 0 {
			reading.Counts[fabric.XmitWait] = 0
		}
		if err == nil && p.Abilities&hasWideCounters != 0 {
			b.readWideCounters(p, reading, reply)
		} else {
			reply(reading, err)
		}
	})
}

func (b *batch) askAbilities(p wire.CounterPort, reply func(wire.CounterReading, error)) {
	b.askPMA(p, mad.Get, mad.AttrPerformanceInfo, 0, func(data *mad.Data, err error) {
		var mask uint16
		var mask2 uint32
		switch info := (*mad.PerformanceInfo)(data); {
		case errors.Is(err, mad.StatusUnsupportedAttribute): // then it has no options
		case err != nil:
			reply(wire.CounterReading{}, err)
			return
		case !info.IsValid():
			reply(wire.CounterReading{}, wire.ErrMismatch)
			return
		default:
			mask, mask2 = info.CapabilityMask(), info.CapabilityMask2()
		}
		p.Abilities = abilitiesKnown
		if mask&mad.CapXmitWait != 0 {
			p.Abilities |= hasXmitWait
		}
		if mask&(mad.CapExtendedCounters|mad.CapExtendedCountersNoIETF) != 0 {
			p.Abilities |= hasWideCounters
		}
		if p.Abilities&hasWideCounters != 0 && mask2&mad.Cap2AdditionalCounters != 0 {
			p.Abilities |= hasWideErrors
		}
		b.ReadCounters(p, reply)
	})
}

func (b *batch) readWideCounters(p wire.CounterPort, reading wire.CounterReading, reply func(wire.CounterReading, error)) {
	b.askPMA(p, mad.Get, mad.AttrPortCountersExtended, 0, func(data *mad.Data, err error) {
		if errors.Is(err, mad.StatusUnsupportedAttribute) { // though it said that it had them
			reading.Abilities &^= hasWideCounters
			reply(reading, nil)
			return
		}
		traffic := (*mad.PortCountersExtended)(data).Traffic()
		copy(reading.Counts[fabric.XmitData:], traffic[:])
		clear(reading.Limits[fabric.XmitData:][:len(traffic)])
		reply(reading, err)
	})
}

func (b *batch) ClearCounters(p wire.CounterPort, which fabric.CounterSet, reply func(fabric.Counts, error)) {
	b.askPMA(p, mad.Set, mad.AttrPortCounters, which, func(data *mad.Data, err error) { reply(decodeCounters(data), err) })
}

func decodeCounters(data *mad.Data) (counts fabric.Counts) {
	for c := range counts {
		counts[c] = (*mad.PortCounters)(data).Counter(uint8(c))
	}
	return counts
}

func (b *batch) ReadFEC(p wire.CounterPort, reply func(wire.FECReading, error)) {
	b.askFEC(p, mad.Get, reply)
}

func (b *batch) ClearFEC(p wire.CounterPort, reply func(wire.FECReading, error)) {
	b.askFEC(p, mad.Set, reply)
}

func (b *batch) askFEC(p wire.CounterPort, method mad.Method, reply func(wire.FECReading, error)) {
	var request mad.MAD
	request.Reset(mad.ClassPerformance)
	request.Ask(method, mad.AttrFECCounters, 0)
	if method == mad.Set {
		request.FECCounters().SelectAll()
	}
	b.exchange(p, &request, true, func(m *mad.MAD, err error) {
		corrected, highestCorrected := m.FECCounters().Corrected()
		uncorrectable, highestUncorrectable := m.FECCounters().Uncorrectable()
		highest := max(highestCorrected, highestUncorrectable)
		reply(wire.FECReading{Corrected: corrected, Uncorrectable: uncorrectable, Filling: highest > math.MaxUint32/2, Stuck: highest == math.MaxUint32}, err)
	})
}

func (b *batch) askPMA(p wire.CounterPort, method mad.Method, attribute mad.Attribute, selected fabric.CounterSet, reply func(*mad.Data, error)) {
	var request mad.MAD
	request.Reset(mad.ClassPerformance)
	request.Ask(method, attribute, 0)
	(*mad.PortCounters)(request.Data()).SetCounterSelect(uint32(selected))
	b.exchange(p, &request, true, func(m *mad.MAD, err error) { reply(m.Data(), err) })
}

// exchange sends a request about p, and follows at most one redirection.
func (b *batch) exchange(p wire.CounterPort, request *mad.MAD, mayRedirect bool, reply func(*mad.MAD, error)) {
	aboutPort := request.Attribute() != mad.AttrPerformanceInfo
	if aboutPort {
		(*mad.PortCounters)(request.Data()).SetPortSelect(p.Number)
	}
	b.jobs.Add(&smp.Job{
		To: smp.Target{GSI: p.Agent, Switch: p.Switch}, Count: 1,
		Ask: func(_ int, m *mad.MAD) {
			*m = *request
			p.Sent()
		},
		WholeReply: func(m *mad.MAD, err error) {
			switch {
			case mayRedirect && errors.Is(err, mad.StatusRedirect):
				p.Agent, err = redirected(&p, (*mad.PerformanceInfo)(m.Data()).Redirection())
				if err == nil {
					b.exchange(p, request, false, reply)
					return
				}
			case err == nil && aboutPort && (*mad.PortCounters)(m.Data()).PortSelect() != p.Number:
				err = wire.ErrMismatch
			}
			reply(m, err)
		},
	})
}

// redirected returns the address that an agent asks for, if the local port can send there.
func redirected(p *wire.CounterPort, r mad.Redirection) (transport.Address, error) {
	index := int(p.Agent.PKeyIndex)
	if partition := fabric.PKey(r.PKey).Partition(); partition != 0 {
		index = slices.IndexFunc(p.LocalPKeys, func(own fabric.PKey) bool { return own.Partition() == partition })
	}
	switch {
	case !fabric.LID(r.LID).IsUnicast():
		return p.Agent, fmt.Errorf("its agent redirects to LID %d, which no port has", r.LID)
	case r.QP != 1 || r.QKey != mad.GeneralQKey && r.QKey != 0:
		return p.Agent, fmt.Errorf("its agent redirects to QP %d with Q_Key %#x, and Heddle asks only QP 1", r.QP, r.QKey)
	case index < 0:
		return p.Agent, fmt.Errorf("its agent redirects to P_Key %#04x, which the manager does not hold", r.PKey)
	}
	return transport.Address{LID: r.LID, QP: 1, SL: r.SL, PKeyIndex: uint16(index)}, nil
}
