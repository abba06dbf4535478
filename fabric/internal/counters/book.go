// Package counters reads the ports' performance agents, and keeps totals that
// outlast the hardware's narrow counters and whoever resets them.
package counters

import (
	"maps"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// memory is how long the series of a node that has gone is kept for its return.
const memory = 24 * time.Hour

// A Book holds a series for each port. It is safe for concurrent use.
type Book struct {
	// turn is held across a burst of reads. Two readers' replies could cross, and
	// the older would look like a reset.
	turn chan struct{}
	// Thresholds are the rises in an hour that count, and zero for none. Set them before the first reading.
	Thresholds fabric.Counts
	// Record, if not nil, gets the samples of each burst of readings. It must not block.
	Record func([]fabric.CounterSample)

	mu          sync.Mutex
	ports       map[fabric.PortID]*packedSeries
	inHand      series                           // the one that is unpacked
	agents      map[fabric.PortID]wire.Abilities // one answers for an end port, or for all the ports of a switch
	rises       map[fabric.PortID][]rise         // of the ports that have had errors lately
	poor        map[fabric.PortID]bool           // the ports whose links were of poor quality when last read
	journaling  bool
	journal     []Entry
	journalEnd  time.Time
	inherited   map[fabric.PortID]*fabric.Counts // of the ports that only an earlier run has read
	inheritedAt time.Time
}

type series struct {
	fabric.PortCounters
	asked time.Time
	// waitTick is what the port said of PortXmitWait, when its link ran at tickSpeed.
	waitTick  uint16
	tickSpeed fabric.Speed
	// In the latest interval, somebody else reset a counter, or this manager did.
	reset, wasCleared bool
}

// NewBook returns an empty book.
func NewBook() *Book {
	return &Book{
		turn: make(chan struct{}, 1), ports: map[fabric.PortID]*packedSeries{},
		agents: map[fabric.PortID]wire.Abilities{}, rises: map[fabric.PortID][]rise{}, poor: map[fabric.PortID]bool{},
	}
}

// Series returns one for each of the ports, whether or not it has ever answered.
func (b *Book) Series(ports []fabric.PortID) []fabric.PortCounters {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.series(ports)
}

func (b *Book) series(ports []fabric.PortID) []fabric.PortCounters {
	all := make([]fabric.PortCounters, len(ports))
	for i, id := range ports {
		var s series
		b.ports[id].unpack(id, &s)
		all[i] = s.PortCounters
	}
	return all
}

// NotAskedSince returns those of the ports that nobody has tried to read since then.
func (b *Book) NotAskedSince(then time.Time, ports []fabric.PortID) (stale []fabric.PortID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ports {
		if s := b.ports[id]; s == nil || !s.asked.After(then) {
			stale = append(stale, id)
		}
	}
	return stale
}

// Forget drops the nodes that have long been missing from the topology.
func (b *Book) Forget(t *fabric.Topology) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.ports, func(id fabric.PortID, s *packedSeries) bool {
		gone := t.Node(id.Node) == nil && time.Since(s.asked) > memory
		if gone {
			delete(b.poor, id)
			delete(b.agents, id)
			delete(b.agents, fabric.PortID{Node: id.Node})
		}
		return gone
	})
}

// edit changes a port's series under the lock.
func (b *Book) edit(port fabric.PortID, change func(*series)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	packed := b.ports[port]
	if packed == nil {
		packed = new(packedSeries)
		b.ports[port] = packed
	}
	packed.unpack(port, &b.inHand)
	change(&b.inHand)
	b.inHand.pack(packed)
}

// add takes in a reading, and returns those of its narrow counters that are past
// half their range. They are due for a reset, before they stop.
func (s *series) add(shown, limits fabric.Counts) (filling fabric.CounterSet) {
	now, fell := time.Now(), false
	s.Stuck, s.Failure = 0, ""
	for c, value := range shown {
		s.Recent[c] = value - s.Shown[c]
		if value < s.Shown[c] {
			s.Recent[c], fell = value, true
		}
		s.Totals[c] += s.Recent[c]
		if limits[c] != 0 && value > limits[c]/2 {
			filling |= 1 << c
		}
		if limits[c] != 0 && value == limits[c] {
			s.Stuck |= 1 << c
		}
	}
	if fell {
		s.Resets++
		s.Cleared = nil
	}
	if s.Read.IsZero() {
		s.Recent = fabric.Counts{}
	} else {
		s.Interval = now.Sub(s.Read)
	}
	s.Read, s.Shown, s.reset = now, shown, fell
	return filling
}

func (s *series) cleared(counters fabric.CounterSet) {
	s.Stuck &^= counters
	s.wasCleared = true
	all := s.Uncleared()
	for c := range s.Shown {
		if counters.Has(fabric.Counter(c)) {
			s.Shown[c] = 0
		}
		all[c] -= s.Shown[c]
	}
	if taken := all.Errors(); taken != (fabric.Counts{}) {
		s.Cleared = &taken
	}
}
