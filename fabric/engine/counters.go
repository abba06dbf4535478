package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
)

const (
	// pollBurst is how many ports the background poll reads at a time.
	pollBurst = 64
	// freshEnough bounds how often requests can have one port read.
	freshEnough = 100 * time.Millisecond
)

// portCounters outlives sessions, so that totals go on rising.
type portCounters struct{ *counters.Book }

func newPortCounters(Config) *portCounters { return &portCounters{counters.NewBook()} }

// Counters returns a series for each of the ports, as last read. It sends nothing.
func (e *Engine) Counters(ports []fabric.PortID) []fabric.PortCounters {
	return e.counters.Series(ports)
}

// ReadCounters reads the ports now, in any role. One that does not answer says so in its series.
func (e *Engine) ReadCounters(ctx context.Context, ports []fabric.PortID) error {
	s := e.session.Load()
	if s == nil || s.Snapshot() == nil {
		return fmt.Errorf("%w: the fabric has not been swept since its port was opened", ErrUnavailable)
	}
	err := s.readCounters(ctx, s.counters.NotAskedSince(time.Now().Add(-freshEnough), ports))
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// readCounters lets only a master reset them.
func (s *session) readCounters(ctx context.Context, ports []fabric.PortID) error {
	client := s.client
	if term := s.elector.Term(); s.elector.Role() == fabric.Master {
		client.Term = term
	}
	return s.counters.Read(ctx, client, s.Snapshot(), ports)
}

// pollCounters reads the ports' counters until the session ends.
func (s *session) pollCounters() {
	for s.config.CounterInterval != 0 && s.awaitQuietMaster() {
		t := s.Snapshot().Topology
		s.counters.Forget(t)
		ports := t.CabledPorts()
		if len(ports) == 0 {
			_ = pause(s.life, s.config.CounterInterval)
			continue
		}
		share := s.config.CounterInterval / time.Duration((len(ports)+pollBurst-1)/pollBurst)
		for burst := range slices.Chunk(ports, pollBurst) {
			next := time.Now().Add(share)
			if !s.awaitQuietMaster() {
				return
			}
			if err := s.readCounters(s.life, burst); err != nil {
				s.config.Log.Debug("polling counters", "error", err)
			}
			_ = pause(s.life, time.Until(next))
		}
	}
}

// awaitQuietMaster waits until the fabric is up and is not being repaired. It
// returns false if the session ends first.
func (s *session) awaitQuietMaster() bool {
	for s.life.Err() == nil {
		changed, status := s.Changed(), s.Status()
		if status.Up && status.Snapshot != nil && status.Progress.Phase == "" {
			return true
		}
		select {
		case <-changed:
		case <-time.After(tick): // the end of a sweep need not change the status
		case <-s.life.Done():
		}
	}
	return false
}
