package infiniband

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// What a PMA's ClassPortInfo says.
const (
	abilitiesKnown wire.Abilities = 1 << iota
	hasWideCounters
	hasXmitWait
)

func (b *batch) ReadCounters(p wire.CounterPort, reply func(wire.CounterReading, error)) {
	if p.Abilities&abilitiesKnown == 0 {
		b.askAbilities(p, reply)
		return
	}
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
		switch info := (*mad.PerformanceInfo)(data); {
		case errors.Is(err, mad.StatusUnsupportedAttribute): // then it has no options
		case err != nil:
			reply(wire.CounterReading{}, err)
			return
		case !info.IsValid():
			reply(wire.CounterReading{}, wire.ErrMismatch)
			return
		default:
			mask = info.CapabilityMask()
		}
		p.Abilities = abilitiesKnown
		if mask&mad.CapXmitWait != 0 {
			p.Abilities |= hasXmitWait
		}
		if mask&(mad.CapExtendedCounters|mad.CapExtendedCountersNoIETF) != 0 {
			p.Abilities |= hasWideCounters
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

func (b *batch) askPMA(p wire.CounterPort, method mad.Method, attribute mad.Attribute, selected fabric.CounterSet, reply func(*mad.Data, error)) {
	aboutPort := attribute != mad.AttrPerformanceInfo
	b.jobs.Add(&smp.Job{
		To: smp.Target{Performance: p.Agent, Switch: p.Switch}, Count: 1,
		Ask: func(_ int, m *mad.MAD) {
			m.Ask(method, attribute, 0)
			if aboutPort {
				(*mad.PortCounters)(m.Data()).SetPortSelect(p.Number)
				(*mad.PortCounters)(m.Data()).SetCounterSelect(uint32(selected))
			}
			p.Sent()
		},
		Reply: func(_ int, data *mad.Data, err error) {
			if err == nil && aboutPort && (*mad.PortCounters)(data).PortSelect() != p.Number {
				err = wire.ErrMismatch
			}
			reply(data, err)
		},
	})
}
