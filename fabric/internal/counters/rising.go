package counters

import (
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	// window is the time over which errors are held against the thresholds.
	window = time.Hour
	// grain bounds how many rises a port keeps, however often it is read.
	grain = time.Minute
)

// A rise is what a port's error counters gained in about a grain.
type rise struct {
	at time.Time
	by fabric.Counts
}

// A Rising is a port with a counter that has reached its threshold.
type Rising struct {
	Port      fabric.PortID
	Counter   fabric.Counter
	Threshold uint64
}

// noteRise needs the lock. It leaves out a reading in which the link went down or the node restarted,
// since training makes errors on the best of links, and scales one that is longer than the window.
func (b *Book) noteRise(s *series) {
	if s.reset {
		return
	}
	var by fabric.Counts
	for c, n := range s.Recent {
		if b.Thresholds[c] != 0 {
			by[c] = uint64(float64(n) * min(1, float64(window)/float64(max(s.Interval, 1))))
		}
	}
	if s.Recent[fabric.LinkDowned] > 0 {
		by = fabric.Counts{fabric.LinkDowned: by[fabric.LinkDowned]}
	}
	if by == (fabric.Counts{}) {
		return
	}
	rises := b.rises[s.Port]
	if len(rises) == 0 || s.Read.Sub(rises[len(rises)-1].at) >= grain {
		rises = append(rises, rise{at: s.Read})
	}
	for c, n := range by {
		rises[len(rises)-1].by[c] += n
	}
	b.rises[s.Port] = rises
}

// Rising returns, in order, the counters that rose by their thresholds within the last hour.
func (b *Book) Rising() (rising []Rising) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range slices.SortedFunc(maps.Keys(b.rises), fabric.PortID.Compare) {
		b.rises[id] = slices.DeleteFunc(b.rises[id], func(r rise) bool { return time.Since(r.at) > window })
		if len(b.rises[id]) == 0 {
			delete(b.rises, id)
		}
		for c, threshold := range b.Thresholds {
			if threshold != 0 && sum(b.rises[id], fabric.Counter(c)) >= threshold {
				rising = append(rising, Rising{id, fabric.Counter(c), threshold})
			}
		}
	}
	return rising
}

func sum(rises []rise, c fabric.Counter) (total uint64) {
	for i := range rises {
		total += rises[i].by[c]
	}
	return total
}

// ForgetRises starts the ports' hour again, drops the errors that resets took off them, and returns how many had either.
func (b *Book) ForgetRises(ports []fabric.PortID) (had int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ports {
		s := b.ports[id]
		cleared := s != nil && s.rare != nil && s.rare.cleared != nil
		if b.rises[id] != nil || cleared {
			had++
		}
		if cleared {
			s.rare.cleared = nil
		}
		delete(b.rises, id)
	}
	return had
}

func (b *Book) noteQuality(s *series) {
	delete(b.poor, s.Port)
	if s.Health.IsPoor() {
		b.poor[s.Port] = true
	}
}

// Poor returns, in order, the ports that rated their links as poor when they were last read.
func (b *Book) Poor() []fabric.PortID {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Keys(b.poor), fabric.PortID.Compare)
}
