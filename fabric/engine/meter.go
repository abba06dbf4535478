package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
)

// A meter times one sweep's phases, and shows its progress on the board.
type meter struct {
	board    *board
	mux      *smp.Mux
	progress smp.Progress
	phase    atomic.Pointer[string]

	start, phaseStart time.Time
	before            fabric.PacketCounts
	phases            []fabric.PhaseTime
}

func newMeter(b *board, mux *smp.Mux) *meter {
	return &meter{board: b, mux: mux, start: time.Now(), before: mux.Counts()}
}

func (m *meter) begin(phase string, show bool) {
	m.endPhase()
	m.phase.Store(&phase)
	m.progress.Done.Store(0)
	m.progress.Total.Store(0)
	if show {
		m.board.meter.Store(m)
	}
}

// endPhase adds the time since the last call to the current phase, which a later pass may enter again.
func (m *meter) endPhase() {
	now := time.Now()
	if phase := m.phase.Load(); phase != nil {
		at := slices.IndexFunc(m.phases, func(p fabric.PhaseTime) bool { return p.Phase == *phase })
		if at < 0 {
			at, m.phases = len(m.phases), append(m.phases, fabric.PhaseTime{Phase: *phase})
		}
		m.phases[at].Duration += now.Sub(m.phaseStart)
	}
	m.phaseStart = now
}

func (m *meter) read() fabric.Progress {
	return fabric.Progress{Phase: *m.phase.Load(), Done: int(m.progress.Done.Load()), Total: int(m.progress.Total.Load())}
}

func (m *meter) stop() { m.board.meter.Store(nil) }

func (m *meter) report(cause string, blocks int) fabric.SweepReport {
	m.endPhase()
	m.stop()
	now := m.mux.Counts()
	return fabric.SweepReport{
		Cause: cause, Start: m.start, Duration: time.Since(m.start), Phases: m.phases, BlocksWritten: blocks,
		Packets: fabric.PacketCounts{Sent: now.Sent - m.before.Sent, Timeouts: now.Timeouts - m.before.Timeouts},
	}
}
