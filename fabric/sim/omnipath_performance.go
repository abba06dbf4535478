package sim

import (
	"math"
	"math/bits"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
)

// An Omni-Path link sends damaged data again, so bit errors show as replays and as a lower link
// quality. The rates at which the quality falls, and at which packets are lost, are the simulator's own.
const (
	mostForBestQuality = 1e-10 // each tenfold above it costs one step
	mostThatIsReplayed = 1e-5
	bestQuality        = 5
)

// sharedCounters are those that both kinds of fabric count alike.
var sharedCounters = map[opa.Counter]fabric.Counter{
	opa.XmitData: fabric.XmitData, opa.RcvData: fabric.RcvData, opa.XmitPackets: fabric.XmitPackets, opa.RcvPackets: fabric.RcvPackets,
	opa.XmitWait: fabric.XmitWait, opa.RcvConstraintErrors: fabric.RcvConstraintErrors, opa.RcvSwitchRelayErrors: fabric.RcvSwitchRelayErrors,
	opa.XmitDiscards: fabric.XmitDiscards, opa.XmitConstraintErrors: fabric.XmitConstraintErrors,
	opa.RcvRemotePhysicalErrors: fabric.RcvRemotePhysicalErrors, opa.LocalLinkIntegrityErrors: fabric.LocalLinkIntegrityErrors,
	opa.RcvErrors: fabric.RcvErrors, opa.ExcessiveBufferOverruns: fabric.ExcessiveBufferOverruns,
	opa.LinkErrorRecoveries: fabric.LinkErrorRecoveries, opa.LinkDowned: fabric.LinkDowned,
}

// settleReplays counts those since it was last called. Idle lanes have them too.
func (p *port) settleReplays() {
	o, now := p.omni, time.Now()
	if p.isUp() {
		o.replays += o.bitErrorRate * p.active.speed.LaneRate() * float64(p.active.width) * 1e9 * now.Sub(o.replaysUntil).Seconds()
	}
	whole, part := math.Modf(o.replays)
	p.counters.add(fabric.LocalLinkIntegrityErrors, uint64(whole))
	o.replays, o.replaysUntil = part, now
}

func (p *port) linkQuality() (quality uint8) {
	if p.number != 0 && !p.isUp() {
		return 0
	}
	quality = bestQuality
	for most := mostForBestQuality; p.omni.bitErrorRate > most && quality > 1; most *= 10 {
		quality--
	}
	return quality
}

// portStatus returns the port's PortStatus, with no VL.
func (p *port) portStatus() []byte {
	p.settle()
	p.settleReplays()
	status := make([]byte, opa.PortStatusSize)
	opa.StatusPort.Put(status, p.number)
	opa.StatusQuality.Put(status, p.linkQuality())
	for c, shared := range sharedCounters {
		value := p.counters.narrow[shared]
		if c == opa.XmitData || c == opa.RcvData {
			value /= opa.FlitBytes / fabric.WordBytes
		}
		c.Field().Put(status, min(value, c.Limit()))
	}
	return status
}

// serveOmniPerformance is an Omni-Path node's performance management agent. It counts nothing by VL.
func (f *Fabric) serveOmniPerformance(at *port, m *message) {
	set, own := m.Method() == mad.Set, at.agent.port
	if own.pkey(int(m.from.PKeyIndex)) != opa.FullKey && own.holds(opa.FullKey) || !set && m.Method() != mad.Get {
		return
	}
	r := omniRequest{at: at, set: set, modifier: m.Modifier(), room: m.room()}
	length, status := 0, mad.StatusUnsupportedAttribute
	switch attribute := m.Attribute(); {
	case m.ClassVersion() != opa.Version:
		status = mad.StatusBadVersion
	case set && at.node.refusing:
		status = mad.StatusInvalidValue
	case set && attribute == opa.AttrClearPortStatus:
		length, status = clearPortStatus(r)
	case attribute == opa.AttrErrorInfo:
		length, status = showSelected(r, errorInfo)
	case set:
	case attribute == mad.AttrPerformanceInfo:
		length, status = omniPerformanceInfo(r)
	case attribute == opa.AttrPortStatus:
		length, status = showPortStatus(r)
	case attribute == opa.AttrDataCounters:
		length, status = showSelected(r, dataCounters)
	case attribute == opa.AttrErrorCounters:
		length, status = showSelected(r, errorCounters)
	}
	if set {
		f.counts.CounterResets++
	} else {
		f.counts.CounterReads++
	}
	if at.node.garbled {
		f.garble(r.room)
	}
	m.fit(length)
	f.answer(at.agent, m, status)
}

func omniPerformanceInfo(r omniRequest) (int, mad.Status) {
	const size, responseTime = 80, 18
	clear(r.room)
	copy(r.room, []byte{opa.Version, opa.Version, 7: responseTime})
	return size, 0
}

// ownPort returns a port that the agent answers for, or nil. On a host, 0 is the one that the request came in by.
func (r omniRequest) ownPort(number uint8) *port {
	if number == 0 && !r.at.node.isSwitch() {
		return r.at
	}
	if p := r.at.node.port(uint32(number)); p != nil && p.agent == r.at.agent {
		return p
	}
	return nil
}

func showPortStatus(r omniRequest) (int, mad.Status) {
	p, vls := r.ownPort(opa.StatusPort.Of(r.room)), opa.StatusVLs.Of(r.room)
	length := opa.PortStatusSize + bits.OnesCount32(vls)*opa.PortStatusVLSize
	switch {
	case length > len(r.room):
		return 0, opa.StatusTooLarge
	case p == nil || opa.Count(r.modifier) != 1:
		return 0, mad.StatusInvalidValue
	}
	clear(r.room[copy(r.room, p.portStatus()):])
	opa.StatusVLs.Put(r.room, vls)
	return length, 0
}

func (r omniRequest) selectedPorts() (ports []*port, _ mad.Status) {
	for number := range math.MaxUint8 + 1 {
		if !opa.Selected(uint8(number)).Of(r.room) {
			continue
		}
		p := r.ownPort(uint8(number))
		if p == nil {
			return nil, mad.StatusInvalidValue
		}
		ports = append(ports, p)
	}
	return ports, 0
}

func clearPortStatus(r omniRequest) (int, mad.Status) {
	ports, status := r.selectedPorts()
	if opa.Count(r.modifier) != 1 {
		return 0, mad.StatusInvalidValue
	}
	for _, p := range ports {
		p.settle()
		p.settleReplays()
		for c, shared := range sharedCounters {
			if opa.ClearCounters.Of(r.room)&c.SelectBit() != 0 {
				p.counters.narrow[shared] = 0
			}
		}
	}
	return opa.SelectionSize, status
}

// showSelected serves an attribute that has a record for each port of a mask.
func showSelected(r omniRequest, record func(status []byte, vls int) []byte) (int, mad.Status) {
	ports, status := r.selectedPorts()
	if status == 0 && len(ports) != opa.Count(r.modifier) {
		status = opa.StatusPortsDisagree
	}
	if status != 0 {
		return 0, status
	}
	var records []byte
	for _, p := range ports {
		records = append(records, record(p.portStatus(), bits.OnesCount32(opa.SelectedVLs.Of(r.room)))...)
	}
	if opa.SelectionSize+len(records) > len(r.room) {
		return 0, opa.StatusTooLarge
	}
	return opa.SelectionSize + copy(r.room[opa.SelectionSize:], records), 0
}

// errorsBegin is where PortStatus goes on from its counters of data to those of errors.
const errorsBegin = 8 + 8*int(opa.RcvConstraintErrors)

// dataCounters is the first part of PortStatus, with the quality before it and the sum of the errors after.
func dataCounters(status []byte, vls int) []byte {
	const vlSize = 104
	record := make([]byte, errorsBegin+8+vls*vlSize)
	copy(record, status[:errorsBegin])
	record[7] = opa.StatusQuality.Of(status)
	var errors uint64
	for c := opa.RcvConstraintErrors; c < opa.Counters; c++ {
		errors += c.Field().Of(status)
	}
	opa.RcvConstraintErrors.Field().Put(record, errors)
	return record
}

// errorCounters is the second part, without the quality.
func errorCounters(status []byte, vls int) []byte {
	opa.StatusQuality.Put(status, 0)
	return append(append(status[:8], status[errorsBegin:]...), make([]byte, 8*vls)...)
}

// errorInfo would describe the first packet that had each kind of error. The simulator keeps none.
func errorInfo(status []byte, _ int) []byte {
	const size = 72
	return append(status[:1], make([]byte, size-1)...)
}
