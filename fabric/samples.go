package fabric

import "time"

// A CounterSample is what one port counted between two readings, or the sum of several such.
type CounterSample struct {
	Port PortID
	// Span is from the first reading to the last. Its From is zero for a port's first reading ever, in which nothing rose.
	Span
	// Watched is the part of the span that the traffic is for: not the time in which Heddle was stopped.
	Watched        time.Duration
	Sent, Received uint64 // bytes
	// WaitTicks is the rise in PortXmitWait, and Waited as a time: the port had data, and no credit to send it.
	WaitTicks uint64
	Waited    time.Duration
	// PeakWait is the highest WaitShare of any one interval, to a hundredth.
	PeakWait float64
	Errors   *ErrorRise // nil if none rose
	// Shown, if not nil, has the error counters as the port now shows them. It is given when
	// they change, so that a later run can tell what rose while none was watching.
	Shown *Counts
}

// An ErrorRise is how far the error counters rose, and the span that the first and the last of them fell in.
type ErrorRise struct {
	Counts Counts
	Span
}

// WaitShare returns the share of the watched time in which the port was congested, from 0 to 1.
func (s *CounterSample) WaitShare() float64 {
	if s.Watched <= 0 {
		return 0
	}
	return min(float64(s.Waited)/float64(s.Watched), 1)
}

// Gbps returns the mean rate at which that many bytes went by.
func (s *CounterSample) Gbps(bytes uint64) float64 {
	if s.Watched <= 0 {
		return 0
	}
	return float64(bytes) * 8 / float64(s.Watched.Nanoseconds())
}

// Overlaps reports whether two spans have any time in common.
func (s Span) Overlaps(other Span) bool { return s.To.After(other.From) && other.To.After(s.From) }

// Errors returns the counts without those of traffic.
func (c Counts) Errors() Counts {
	clear(c[XmitData:])
	return c
}

// ByteTime returns how long one lane takes to send a byte, in nanoseconds, or zero if the speed is unknown.
func (s Speed) ByteTime() float64 {
	switch {
	case s.LaneRate() == 0:
		return 0
	case s <= QDR: // 8b/10b
		return 10 / s.LaneRate()
	}
	return 8 / s.LaneRate()
}
