package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// progress is how far the sweep has come, for other goroutines to read.
type progress struct {
	phase    atomic.Pointer[string] // nil between sweeps, and in those that are not worth showing
	sweeping atomic.Bool
	phases   atomic.Uint64         // begun so far, by all sweeps
	requests wire.Progress         // of the current phase
	pulse    atomic.Pointer[pulse] // as the watchdog last saw it
}

func (p *progress) read() fabric.Progress {
	phase := p.phase.Load()
	if phase == nil {
		return fabric.Progress{}
	}
	return fabric.Progress{Phase: *phase, Done: int(p.requests.Done.Load()), Total: int(p.requests.Total.Load())}
}

// Sweeping reports whether a sweep is under way, even one that status does not show.
func (e *Engine) Sweeping() bool { return e.progress.sweeping.Load() }

func (p *progress) hide() { p.phase.Store(nil) }

// A stopwatch times one sweep's phases.
type stopwatch struct {
	progress *progress
	conn     wire.Conn
	shown    bool

	start, phaseStart time.Time
	before            fabric.PacketCounts
	phases            []fabric.PhaseTime
	current           int // in phases
}

func (p *progress) start(conn wire.Conn, shown bool) *stopwatch {
	return &stopwatch{progress: p, conn: conn, shown: shown, start: time.Now(), before: conn.Counts()}
}

// begin enters a phase, perhaps again in a later pass.
func (w *stopwatch) begin(phase string) {
	w.endPhase()
	w.current = slices.IndexFunc(w.phases, func(p fabric.PhaseTime) bool { return p.Phase == phase })
	if w.current < 0 {
		w.current = len(w.phases)
		w.phases = append(w.phases, fabric.PhaseTime{Phase: phase})
	}
	w.progress.phases.Add(1)
	w.progress.requests.Done.Store(0)
	w.progress.requests.Total.Store(0)
	if w.shown {
		w.progress.phase.Store(&phase)
	}
}

func (w *stopwatch) endPhase() {
	now := time.Now()
	if len(w.phases) > 0 {
		w.phases[w.current].Duration += now.Sub(w.phaseStart)
	}
	w.phaseStart = now
}

// report ends the sweep, and says what it cost.
func (w *stopwatch) report() fabric.SweepReport {
	w.endPhase()
	w.progress.hide()
	now := w.conn.Counts()
	return fabric.SweepReport{
		Start: w.start, Duration: time.Since(w.start), Phases: w.phases,
		Packets: fabric.PacketCounts{Sent: now.Sent - w.before.Sent, Timeouts: now.Timeouts - w.before.Timeouts},
	}
}
