package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// PreviewReroute says what Reroute would do. Any manager can, and it writes nothing.
func (e *Engine) PreviewReroute() (Preview, error) {
	return e.Preview(cmp.Or(e.files.current().planning.Routing.Engine, routing.Auto))
}

// Reroute moves the fabric, in safe stages, to the tables that routing from nothing gives.
// It returns when the switches hold them, with what it came to.
func (e *Engine) Reroute(ctx context.Context) (Preview, error) {
	if status := e.Status(); !status.Up {
		return Preview{}, fmt.Errorf("%w: only the master of a fabric that is up can reroute it, and this manager is %v", ErrRefused, status.Self.Role)
	}
	if latest := e.publisher.latest.Load(); len(latest.observed.Stalled) > 0 {
		return Preview{}, fmt.Errorf("%w: %s does not answer", ErrRefused, latest.observed.Topology.Node(latest.observed.Stalled[0]).Name())
	}
	preview, err := e.PreviewReroute()
	if err := cmp.Or(err, preview.Refusal); err != nil {
		return preview, err
	}
	report, err := e.pending.await(ctx, rerouting)
	preview.Generation = report.Generation
	return preview, err
}

// checkRerouted returns why a sweep that was to reroute has not left the fresh tables in every switch.
func (s *sweep) checkRerouted() error {
	if s.state.Rejection != nil {
		return fmt.Errorf("%w: no tables were written: %w", ErrRefused, s.state.Rejection)
	}
	lagging := slices.ContainsFunc(s.state.Outcome, func(o fabric.ItemOutcome) bool { return o.Item.Kind == fabric.ItemLFT })
	if !s.complete || lagging {
		return fmt.Errorf("%w: not every switch has taken the new tables: status says why", ErrUnavailable)
	}
	return nil
}

// driftRest is how many times as long as the last measurement took must pass before Drift starts another.
const driftRest = 20

// A driftMeter measures, when it is asked, how far the tables are from fresh ones. That costs a whole routing.
type driftMeter struct {
	mu       sync.Mutex
	of       *fabric.Snapshot // that was last measured, or is being
	done     chan struct{}    // closed when it has been
	latest   *Preview
	restsTil time.Time
}

// Drift is PreviewReroute for callers that ask again and again. It measures only when the tables have
// changed, and not so often as to cost much. If ctx ends first it returns the last answer, if there is one.
func (e *Engine) Drift(ctx context.Context) (_ Preview, ok bool) {
	m := &e.drift
	select {
	case <-m.begin(e.Snapshot(), e.PreviewReroute):
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest == nil {
		return Preview{}, false
	}
	return *m.latest, true
}

// begin returns a channel that is closed once no measurement is under way.
func (m *driftMeter) begin(s *fabric.Snapshot, measure func() (Preview, error)) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	same := m.of != nil && s != nil && m.of.Topology == s.Topology && m.of.Intent == s.Intent && maps.Equal(m.of.Tables, s.Tables)
	if m.done != nil && (same || m.restsTil.IsZero() || time.Now().Before(m.restsTil)) {
		return m.done
	}
	done, began := make(chan struct{}), time.Now()
	m.of, m.done, m.restsTil = s, done, time.Time{}
	go func() { // it only computes, and so ends by itself
		defer close(done)
		preview, err := measure()
		m.mu.Lock()
		defer m.mu.Unlock()
		m.latest, m.restsTil = &preview, time.Now().Add(driftRest*time.Since(began))
		if err != nil {
			m.latest = nil
		}
	}()
	return done
}
