package counters

import (
	"context"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// maxFECFailures is how often a port that has never shown FEC counters is asked for them.
const maxFECFailures = 2

// An FECWatch holds what ports' forward error correction has done since each was first
// read. It belongs to one goroutine.
type FECWatch map[fabric.PortID]*FECSeries

// An FECSeries is the rise in one port's FEC counters.
type FECSeries struct {
	fabric.FECCounts
	// Doubt says why blocks may have gone uncounted, if they may.
	Doubt string

	first    time.Time
	last     wire.FECReading
	failures int
}

// ReadFEC reads those of the ports that are fast enough to have FEC. It does not share a
// batch with Read, because an agent that drops the request would seem silent to that too.
func (b *Book) ReadFEC(ctx context.Context, client wire.Client, s *fabric.Snapshot, ports []fabric.PortID, into FECWatch) error {
	ports = slices.DeleteFunc(slices.Clone(ports), func(id fabric.PortID) bool {
		port, series := s.Topology.Port(id), into[id]
		return port == nil || port.Speed < fabric.FDR10 || series != nil && series.failures >= maxFECFailures
	})
	return b.ask(ctx, client, ports, func(r *reading) {
		if into[r.port] == nil {
			into[r.port] = new(FECSeries)
		}
		if err := r.findAgent(s); err == nil {
			r.readFEC(into[r.port])
		}
	})
}

func (r *reading) readFEC(s *FECSeries) {
	r.batch.ReadFEC(r.to, func(shown wire.FECReading, err error) {
		if err != nil {
			s.fail(err)
			return
		}
		s.add(shown)
		if !shown.Filling || !r.mayReset() {
			return
		}
		r.batch.ClearFEC(r.to, func(after wire.FECReading, err error) {
			if err == nil { // if it took effect all the same, the next reading finds the counters lower
				s.last = after
			}
		})
	})
}

func (s *FECSeries) fail(err error) {
	if s.first.IsZero() {
		s.failures++
	} else {
		s.Doubt = "its FEC counters can no longer be read: " + err.Error()
	}
}

func (s *FECSeries) add(shown wire.FECReading) {
	now := time.Now()
	if s.first.IsZero() {
		s.first, s.last = now, shown
		return
	}
	s.Corrected += growth(s.last.Corrected, shown.Corrected)
	s.Uncorrectable += growth(s.last.Uncorrectable, shown.Uncorrectable)
	s.Interval, s.last, s.Doubt = now.Sub(s.first), shown, ""
	if shown.Stuck {
		s.Doubt = "an FEC counter is stuck at its maximum"
	}
}

// growth counts from zero if somebody has cleared the counter.
func growth(before, now uint64) uint64 {
	if now < before {
		return now
	}
	return now - before
}
