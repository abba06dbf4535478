package counters

import (
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// loopsDrain is how long after a loop test its packets may still be discarded.
const loopsDrain = 5 * time.Second

// Resume tells the book what the ports' error counters showed when an earlier run last read them. Call it before the first reading.
func (b *Book) Resume(shown map[fabric.PortID]*fabric.Counts, at time.Time) {
	b.inherited, b.inheritedAt = shown, at
}

// setLoopDiscardsAside needs the lock. A loop test ends by having the switches drop its packets,
// and those cannot be told from any others that a switch dropped in the same interval.
func (b *Book) setLoopDiscardsAside(s *series) {
	if !b.journaling && s.Read.Add(-s.Interval).After(b.journalEnd.Add(loopsDrain)) {
		return
	}
	s.LoopDiscards += s.Recent[fabric.XmitDiscards]
	s.LoopRelayErrors += s.Recent[fabric.RcvSwitchRelayErrors]
	s.Recent[fabric.XmitDiscards], s.Recent[fabric.RcvSwitchRelayErrors] = 0, 0
}

// sample needs the lock. It returns what the latest reading added to a series. A tick of PortXmitWait is that many nanoseconds.
func (b *Book) sample(s *series, tick float64) fabric.CounterSample {
	shown := s.Shown.Errors()
	sample := fabric.CounterSample{Port: s.Port, Span: fabric.Span{To: s.Read}}
	rise, changed := s.Recent.Errors(), s.reset || s.wasCleared
	if s.Interval > 0 {
		sample.From, sample.Watched = s.Read.Add(-s.Interval), s.Interval
		sample.Sent, sample.Received = s.Recent[fabric.XmitData]*fabric.WordBytes, s.Recent[fabric.RcvData]*fabric.WordBytes
		sample.WaitTicks = s.Recent[fabric.XmitWait]
		sample.Waited = time.Duration(min(float64(sample.WaitTicks)*tick, float64(s.Interval)))
		sample.PeakWait = sample.WaitShare()
	} else if before := b.inherited[s.Port]; before != nil {
		sample.From, changed = b.inheritedAt, shown != *before
		for c := range rise {
			rise[c] = growth(before[c], shown[c])
		}
		delete(b.inherited, s.Port)
	} else {
		changed = true
	}
	if rise != (fabric.Counts{}) {
		sample.Errors = &fabric.ErrorRise{Counts: rise, Span: sample.Span}
	}
	if changed || sample.Errors != nil || s.LoopDiscards+s.LoopRelayErrors > 0 {
		sample.Shown = new(shown)
	}
	s.wasCleared, s.WaitShare = false, sample.WaitShare()
	return sample
}
