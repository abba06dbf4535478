package engine

import (
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A small fabric can afford to be watched more closely than the settings ask.
const (
	minPolledPerTick  = 32
	minAuditedPerTick = 1
)

// A manager that is not master gets no traps, so it reads the whole fabric again
// and again. It rests this many times as long as that takes.
const restFactor = 100

// rounds is where the routine watch has got to.
type rounds struct {
	poll, audit round
	nextFull    time.Time
}

// A round visits every switch in turn.
type round struct {
	position int
	credit   float64 // switches that are due, and a fraction of the next
}

func (r *round) next(switches []*subnet.Node, share float64, least int) (due []*subnet.Node) {
	r.credit += min(max(share*float64(len(switches)), float64(least)), float64(len(switches)))
	for ; r.credit >= 1 && len(switches) > 0; r.credit-- {
		r.position = (r.position + 1) % len(switches)
		due = append(due, switches[r.position])
	}
	return due
}

// makeRounds has the explorer look at this tick's share of the switches, and
// returns those whose tables are to be read too.
func (w *worker) makeRounds() (audited []*subnet.Node) {
	switches, beat := w.subnet.Switches(), float64(min(tick, w.config.PollInterval))
	for _, n := range w.rounds.poll.next(switches, beat/float64(w.config.PollInterval), minPolledPerTick) {
		w.explorer.Look(n, discovery.Glance)
	}
	audited = w.rounds.audit.next(switches, beat/float64(w.config.AuditInterval), minAuditedPerTick)
	for _, n := range audited {
		w.explorer.Look(n, discovery.Audit)
	}
	return audited
}

func (r *rounds) sweptInFull(took, interval time.Duration) {
	r.nextFull = time.Now().Add(max(interval, restFactor*took))
}

func (r *rounds) fullSweepDue() bool { return !time.Now().Before(r.nextFull) }
