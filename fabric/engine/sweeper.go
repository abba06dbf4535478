package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/reconcile"
)

// tick is the beat of light sweeps and audits, which are spread over many small
// sweeps so that a repair never waits long behind one.
const tick = time.Second

// A sweeper runs the sweeps of one term, one at a time, on its one goroutine.
type sweeper struct {
	term     context.Context
	session  *session
	settings *Settings

	// Where its work comes from.
	pending *pendingWork
	intents *intents
	audit   *auditCopier
	files   *loadedFiles
	loops   *loopSlot
	intent  *fabric.Intent  // as of the last sweep
	loaded  *loadedSettings // likewise

	// The steps of a sweep, in order.
	observer   *observer
	planner    *planner
	reconciler *reconcile.Reconciler
	briefer    *saBriefer
	reporter   *problemReporter
	publisher  *publisher
	progress   *progress
}

func (e *Engine) newSweeper(term context.Context, s *session) *sweeper {
	s.model = s.model.Successor() // the first sweep gives it the node names
	return &sweeper{
		term: term, session: s, settings: &e.config.Settings,
		pending: e.pending, intents: e.intents, audit: e.audit, files: e.files, loops: e.loopTests.slot,
		observer:   newObserver(s.model, s.elector, &e.config.Settings),
		planner:    &planner{stored: e.stored, aliases: e.aliases, log: e.config.Log},
		reconciler: reconcile.New(s.model),
		briefer:    &saBriefer{session: s, status: e.status},
		reporter: &problemReporter{
			status: e.status, stored: e.stored, intents: e.intents, expected: e.expected, counters: e.counters,
			history: e.config.History, administrator: s.administrator, aliases: e.aliases,
		},
		publisher: e.publisher, progress: e.progress,
	}
}

// run sweeps until the term ends or a sweep fails.
func (w *sweeper) run() error {
	clock := time.NewTicker(min(tick, w.settings.PollInterval))
	defer clock.Stop()
	for routine := false; ; {
		if err := w.perform(w.pending.take(routine)); err != nil {
			return err
		}
		select {
		case <-w.pending.wake:
			routine = false
		case <-clock.C:
			routine = true
		case <-w.term.Done():
			return context.Cause(w.term)
		}
	}
}

func (w *sweeper) perform(todo work) error {
	w.progress.sweeping.Store(true)
	defer w.progress.sweeping.Store(false)
	s := w.prepare(todo)
	report, err := w.sweep(s)
	if r := todo.requests[rerouting]; r != nil {
		r.err = s.checkRerouted()
	}
	if err != nil {
		todo.finish(report, fmt.Errorf("%w: the sweep was cut short: %w", ErrUnavailable, err))
	} else {
		todo.finish(report, nil)
	}
	if s.scope.heavy {
		w.observer.schedule.sweptHeavily(report.Duration)
	}
	return err
}

// prepare tells the observer what is in doubt, and returns the sweep that will settle it.
func (w *sweeper) prepare(todo work) *sweep {
	s, o := &sweep{requested: todo.requests[heavySweep] != nil, strikes: strikes{}}, w.observer
	before := w.intent
	w.intent = w.intents.current()
	w.audit.catchUp() // with what other managers have stored
	reloaded := w.adoptFiles()
	w.planner.reroute = nil
	if todo.requests[rerouting] != nil {
		w.planner.reroute = new(plan.Reroute)
	}
	switch {
	case o.subnet.Local == nil:
		s.cause, s.scope.heavy = "first look at the fabric", true
		return s
	case s.requested:
		s.cause, s.scope.heavy = "requested", true
	case todo.routine && !o.master && o.schedule.heavySweepDue():
		s.cause, s.scope.heavy, s.quiet = "periodic look", true, true
	case todo.routine:
		s.cause, s.quiet = "poll", true
		s.scope.audited = o.doubtByRoutine()
	case len(todo.rechecks) > 0:
		s.cause, s.quiet = "another manager", true
	case w.loops.current() != nil:
		s.cause, s.quiet = "loop test", true
	default:
		s.cause, s.quiet = "registrations or settings", true
	}
	if s.scope.heavy {
		o.explorer.AuditAll()
	} else if w.intent != before {
		s.cause, s.quiet = "change of partitions or drains", false
		o.doubtPorts(w.intent.Enable) // no trap tells of a port that was disabled while its link was down
	}
	if reloaded && !s.scope.heavy {
		s.cause, s.quiet = "reload of files", false
	}
	if w.planner.reroute != nil {
		s.cause, s.quiet = "reroute", false
	}
	senders := o.heedTraps(todo.traps)
	if senders != "" && !s.scope.heavy {
		s.cause = "trap from " + senders
	}
	o.doubtManagers(todo.rechecks)
	return s
}
