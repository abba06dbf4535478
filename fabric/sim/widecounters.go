package sim

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// hasWideErrors reports whether the node has the additional extended counters, as those from HDR on do here.
func (n *node) hasWideErrors() bool {
	return !n.narrowOnly && slices.ContainsFunc(n.spec.Ports, func(p fabric.Port) bool { return p.Speed >= fabric.HDR })
}

// showAllWide shows the errors that the narrow counters do, without their limits. Clearing either clears both.
func (pc *portCounters) showAllWide(data *mad.WideCounters, reset bool) {
	for c := range fabric.XmitWait + 1 {
		value := &pc.narrow[c]
		if c >= fabric.XmitData && c <= fabric.RcvPackets {
			value = &pc.wide[c-fabric.XmitData]
		}
		if reset && data.Selects(uint8(c)) {
			*value = 0
		}
		data.SetCounter(uint8(c), *value)
	}
}

// serveWide answers for PortCountersExtended in full, and for PortSamplesControl. It takes no samples.
func serveWide(at *port, m *mad.MAD) mad.Status {
	p, set := at.node.port(uint32((*mad.PortCounters)(m.Data()).PortSelect())), m.Method() == mad.Set
	switch {
	case p == nil || p.agent != at.agent:
		return mad.StatusInvalidValue
	case m.Attribute() == mad.AttrPortCountersExtended:
		p.settle()
		p.counters.showAllWide(m.WideCounters(), set)
	case set:
		return mad.StatusUnsupportedAttribute
	default:
		(*mad.PortSamplesControl)(m.Data()).SetTick(p.node.habits.Tick)
	}
	return 0
}
