package fabric

import (
	"slices"
	"time"
)

// A Counter is one of a port's performance counters. Its value is its bit in the
// specification's CounterSelect.
type Counter uint8

// The counters. Data is counted in words of four bytes.
const (
	SymbolErrors Counter = iota
	LinkErrorRecoveries
	LinkDowned
	RcvErrors
	RcvRemotePhysicalErrors
	RcvSwitchRelayErrors
	XmitDiscards
	XmitConstraintErrors
	RcvConstraintErrors
	LocalLinkIntegrityErrors
	ExcessiveBufferOverruns
	VL15Dropped
	XmitData
	RcvData
	XmitPackets
	RcvPackets
	XmitWait
)

// String returns the name that the specification and perfquery use.
func (c Counter) String() string {
	return nameOf(c, "SymbolErrorCounter", "LinkErrorRecoveryCounter", "LinkDownedCounter", "PortRcvErrors",
		"PortRcvRemotePhysicalErrors", "PortRcvSwitchRelayErrors", "PortXmitDiscards", "PortXmitConstraintErrors",
		"PortRcvConstraintErrors", "LocalLinkIntegrityErrors", "ExcessiveBufferOverrunErrors", "VL15Dropped",
		"PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts", "PortXmitWait")
}

// IsError reports whether c counts something that went wrong, and not traffic.
func (c Counter) IsError() bool { return c <= VL15Dropped }

// BlamesCable reports whether a rise in c shows a fault in the cable that the port
// receives from. Remote physical errors do not: they were caused further upstream.
func (c Counter) BlamesCable() bool {
	return c <= RcvErrors || c == LocalLinkIntegrityErrors || c == ExcessiveBufferOverruns
}

// WordBytes is the unit of XmitData and RcvData.
const WordBytes = 4

// Counts holds a value for each Counter.
type Counts [XmitWait + 1]uint64

// A CounterSet holds a bit for each Counter.
type CounterSet uint32

// Has reports whether c is in the set.
func (s CounterSet) Has(c Counter) bool { return s>>c&1 != 0 }

// PortCounters is the series of one port.
type PortCounters struct {
	Port PortID
	// Totals start from what the port showed when it was first read, and never
	// fall, whoever resets the port's own counters.
	Totals Counts
	// Recent is the part of Totals that was added in Interval, which ended at Read.
	Recent   Counts
	Interval time.Duration
	Read     time.Time // zero until the port has answered
	// Shown is what the port itself showed then.
	Shown Counts
	// Cleared is the errors that this manager's resets have taken off Shown since anybody else's, or nil. It is never changed.
	Cleared *Counts
	// WaitShare is the share of Interval in which the port was congested.
	WaitShare float64
	// These parts of the totals of XmitDiscards and RcvSwitchRelayErrors were counted during loop tests. Recent is without them.
	LoopDiscards, LoopRelayErrors uint64
	// Stuck are the counters that were left at their maximum, and so count no more.
	Stuck CounterSet
	// Resets is how often a counter was found lower than before: another program
	// cleared it, or the node restarted.
	Resets int
	// Health is what the port said of its link at the latest reading. Only Omni-Path's ports say anything.
	Health *LinkHealth
	// Failure is why the latest attempt to read the port failed, if it did.
	Failure string
}

// LinkHealth is how a port rates its link, and what it has counted besides its Counts.
type LinkHealth struct {
	Quality uint8 // from 1 to BestLinkQuality, or zero with no link
	// Replays mend damaged data. A sound link has some.
	Replays, Uncorrectable, ConfigErrors uint64
}

// Marks on the scale of LinkHealth.Quality.
const (
	BestLinkQuality  = 5 // a link that works as intended
	LeastLinkQuality = 4 // the least that the vendor's thresholds accept
)

// IsPoor is false of a port that does not rate its link.
func (h *LinkHealth) IsPoor() bool { return h != nil && h.Quality != 0 && h.Quality < LeastLinkQuality }

// Errors returns the totals of the error counters, without a loop test's own discards.
func (p *PortCounters) Errors() Counts {
	counts := p.Totals.Errors()
	counts[XmitDiscards] -= p.LoopDiscards
	counts[RcvSwitchRelayErrors] -= p.LoopRelayErrors
	return counts
}

// Uncleared returns what the port would show if this manager reset no error counter.
func (p *PortCounters) Uncleared() Counts {
	counts := p.Shown
	for c := 0; p.Cleared != nil && c < len(counts); c++ {
		counts[c] += p.Cleared[c]
	}
	return counts
}

// Rate returns how much c rose per second between the last two readings.
func (p *PortCounters) Rate(c Counter) float64 {
	if p.Interval <= 0 {
		return 0
	}
	return float64(p.Recent[c]) / p.Interval.Seconds()
}

// CabledPorts returns both ends of every link, in order.
func (t *Topology) CabledPorts() (ports []PortID) {
	ports = slices.Grow(ports, 2*t.Summary().Cables)
	for _, n := range t.nodes {
		for number := range n.Ports {
			if !n.Ports[number].Peer.IsZero() {
				ports = append(ports, n.PortID(uint8(number)))
			}
		}
	}
	return ports
}

// DefaultErrorThresholds returns the rise in an hour at which each counter makes its link a problem. They
// are those in infiniband-diags' error_thresholds file, for the counters that blame the link. Zero sets none.
func DefaultErrorThresholds() Counts {
	return Counts{SymbolErrors: 10, LinkErrorRecoveries: 10, LinkDowned: 10, RcvErrors: 10, LocalLinkIntegrityErrors: 10, ExcessiveBufferOverruns: 10}
}
