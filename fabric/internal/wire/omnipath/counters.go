package omnipath

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// counterOf has those that mean what InfiniBand's do. LocalLinkIntegrityErrors does
// not: here it counts replays, which blame no link. It is part of the link's health.
var counterOf = map[fabric.Counter]opa.Counter{
	fabric.LinkErrorRecoveries: opa.LinkErrorRecoveries, fabric.LinkDowned: opa.LinkDowned, fabric.RcvErrors: opa.RcvErrors,
	fabric.RcvRemotePhysicalErrors: opa.RcvRemotePhysicalErrors, fabric.RcvSwitchRelayErrors: opa.RcvSwitchRelayErrors,
	fabric.XmitDiscards: opa.XmitDiscards, fabric.XmitConstraintErrors: opa.XmitConstraintErrors, fabric.RcvConstraintErrors: opa.RcvConstraintErrors,
	fabric.ExcessiveBufferOverruns: opa.ExcessiveBufferOverruns, fabric.XmitData: opa.XmitData, fabric.RcvData: opa.RcvData,
	fabric.XmitPackets: opa.XmitPackets, fabric.RcvPackets: opa.RcvPackets, fabric.XmitWait: opa.XmitWait,
}

func (b *batch) ReadCounters(p wire.CounterPort, reply func(wire.CounterReading, error)) {
	r := get(opa.AttrPortStatus, opa.PortsModifier(0, 1), opa.PortStatusSize)
	r.data = make([]byte, opa.PortStatusRequestSize)
	opa.StatusPort.Put(r.data, p.Number)
	b.askPMA(p, r, func(status []byte, err error) {
		if err == nil && opa.StatusPort.Of(status) != p.Number {
			err = wire.ErrMismatch
		}
		reply(decodeCounters(status), err)
	})
}

func decodeCounters(status []byte) wire.CounterReading {
	const lanes = 4
	reading := wire.CounterReading{WaitTick: opa.FlitBytes / lanes, Health: &fabric.LinkHealth{
		Quality: opa.StatusQuality.Of(status), Replays: opa.LocalLinkIntegrityErrors.Field().Of(status),
		Uncorrectable: opa.UncorrectableErrors.Field().Of(status), ConfigErrors: opa.FMConfigErrors.Field().Of(status),
	}}
	for c, own := range counterOf {
		reading.Counts[c] = own.Field().Of(status)
	}
	for _, c := range [...]fabric.Counter{fabric.XmitData, fabric.RcvData} {
		reading.Counts[c] *= opa.FlitBytes / fabric.WordBytes
	}
	for _, c := range [...]fabric.Counter{fabric.LinkErrorRecoveries, fabric.LinkDowned} {
		reading.Limits[c] = counterOf[c].Limit()
	}
	return reading
}

// ClearCounters reads them afterwards, since the reply to the Set does not show them.
func (b *batch) ClearCounters(p wire.CounterPort, which fabric.CounterSet, reply func(fabric.Counts, error)) {
	var selected uint32
	for c, own := range counterOf {
		if which.Has(c) {
			selected |= own.SelectBit()
		}
	}
	r := request{method: mad.Set, attribute: opa.AttrClearPortStatus, modifier: opa.PortsModifier(0, 1), data: make([]byte, opa.SelectionSize)}
	opa.Selected(p.Number).Put(r.data, true)
	opa.ClearCounters.Put(r.data, selected)
	b.askPMA(p, r, func(_ []byte, err error) {
		if err != nil {
			reply(fabric.Counts{}, err)
			return
		}
		b.ReadCounters(p, func(after wire.CounterReading, err error) { reply(after.Counts, err) })
	})
}

func (b *batch) askPMA(p wire.CounterPort, r request, reply func([]byte, error)) {
	b.jobs.Add(&smp.Job{To: smp.Target{GSI: p.Agent, Switch: p.Switch}, Count: 1, Long: &smp.Long{
		Ask: func(_ int, header *mad.MAD, data []byte) int {
			p.Sent()
			return r.ask(header, data)
		},
		Reply: func(_ int, data []byte, err error) { reply(r.take(data, err)) },
	}})
}

// ReadFEC has nothing to read: a link replays what is damaged.
func (b *batch) ReadFEC(_ wire.CounterPort, reply func(wire.FECReading, error)) {
	reply(wire.FECReading{}, errors.ErrUnsupported)
}

func (b *batch) ClearFEC(p wire.CounterPort, reply func(wire.FECReading, error)) { b.ReadFEC(p, reply) }
