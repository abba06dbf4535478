package counters

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A packedSeries is a series at rest. Most of a port's numbers are zero, and in full
// they would be a third of the manager's memory. The zero value is an empty series.
type packedSeries struct {
	numbers     []byte // varints
	read, asked time.Time
	rare        *rareFields // nil if they are all zero
}

type rareFields struct {
	cleared *fabric.Counts
	health  *fabric.LinkHealth
	failure string
}

// A plainSeries has every number of a series, in one form.
type plainSeries [3*len(fabric.Counts{}) + 10]uint64

func (s *series) pack(into *packedSeries) {
	var all plainSeries
	rest := all[:]
	for _, counts := range []*fabric.Counts{&s.Totals, &s.Recent, &s.Shown} {
		rest = rest[copy(rest, counts[:]):]
	}
	copy(rest, []uint64{
		uint64(s.Interval), math.Float64bits(s.WaitShare), s.LoopDiscards, s.LoopRelayErrors, uint64(s.Stuck), uint64(s.Resets),
		uint64(s.waitTick), uint64(s.tickSpeed), bit(s.reset), bit(s.wasCleared),
	})
	var room [len(all) * binary.MaxVarintLen64]byte
	numbers := room[:0]
	for _, n := range all {
		numbers = binary.AppendUvarint(numbers, n)
	}
	*into = packedSeries{numbers: append(into.numbers[:0], numbers...), read: s.Read, asked: s.asked}
	if rare := (rareFields{s.Cleared, s.Health, s.Failure}); rare != (rareFields{}) {
		into.rare = new(rare)
	}
}

// unpack takes nil for an empty series.
func (p *packedSeries) unpack(port fabric.PortID, s *series) {
	*s = series{PortCounters: fabric.PortCounters{Port: port}}
	if p == nil {
		return
	}
	var all plainSeries
	for i, numbers := 0, p.numbers; len(numbers) > 0; i++ {
		n, size := binary.Uvarint(numbers)
		all[i], numbers = n, numbers[size:]
	}
	rest := all[:]
	for _, counts := range []*fabric.Counts{&s.Totals, &s.Recent, &s.Shown} {
		rest = rest[copy(counts[:], rest):]
	}
	s.Interval, s.WaitShare, s.LoopDiscards, s.LoopRelayErrors = time.Duration(rest[0]), math.Float64frombits(rest[1]), rest[2], rest[3]
	s.Stuck, s.Resets, s.waitTick, s.tickSpeed = fabric.CounterSet(rest[4]), int(rest[5]), uint16(rest[6]), fabric.Speed(rest[7])
	s.reset, s.wasCleared, s.Read, s.asked = rest[8] != 0, rest[9] != 0, p.read, p.asked
	if p.rare != nil {
		s.Cleared, s.Health, s.Failure = p.rare.cleared, p.rare.health, p.rare.failure
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
