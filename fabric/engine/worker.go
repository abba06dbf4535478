package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// tick is the beat of polling and auditing, which are spread over many small
// sweeps so that a repair never waits long behind one.
const tick = time.Second

// A worker runs the sweeps of one term, one at a time. It owns the working model,
// and sends every Set that configures the fabric.
type worker struct {
	*session
	term     context.Context
	subnet   *subnet.Subnet
	explorer *discovery.Explorer

	master      bool // as of the last sweep
	adopted     bool // the tables in the switches have been read
	intent      *fabric.Intent
	plan        plan
	enforcement enforcement
	groups      groups
	disabled    map[fabric.PortID]bool // by the Intent
	toEnable    map[fabric.PortID]bool // until a sweep gets that far
	briefed     *sa.View               // what the subnet administrator answers from
	rounds      rounds
	notes       notes
}

func newWorker(term context.Context, s *session) *worker {
	w := &worker{session: s, term: term, subnet: subnet.New(s.config.NodeNames), toEnable: map[fabric.PortID]bool{}}
	w.explorer = discovery.New(w.subnet, smp.Client{})
	return w
}

// run sweeps until the term ends or a sweep fails.
func (w *worker) run() error {
	clock := time.NewTicker(min(tick, w.config.PollInterval))
	defer clock.Stop()
	for routine := false; ; {
		if err := w.perform(w.agenda.take(routine)); err != nil {
			return err
		}
		select {
		case <-w.agenda.wake:
			routine = false
		case <-clock.C:
			routine = true
		case <-w.term.Done():
			return context.Cause(w.term)
		}
	}
}

func (w *worker) perform(todo work) error {
	s := w.prepare(todo)
	report, err := s.run()
	if todo.request != nil {
		if err != nil {
			todo.request.finish(report, fmt.Errorf("%w: the sweep was cut short: %w", ErrUnavailable, err))
		} else {
			todo.request.finish(report, nil)
		}
	}
	if s.full {
		w.rounds.sweptInFull(report.Duration, w.config.PollInterval)
	}
	return err
}

// prepare tells the explorer what is in doubt, and returns the sweep that will settle it.
func (w *worker) prepare(todo work) *sweep {
	s := w.newSweep()
	s.requested = todo.request != nil
	for _, id := range todo.enable {
		w.toEnable[id] = true
	}
	before := w.intent
	w.intent = w.intents.current()
	switch {
	case w.subnet.Local == nil:
		s.cause, s.full = "first look at the fabric", true
		return s
	case s.requested:
		s.cause, s.full = "requested", true
	case todo.routine && !w.master && w.rounds.fullSweepDue():
		s.cause, s.full, s.quiet = "periodic look", true, true
	case todo.routine:
		s.cause, s.quiet = "poll", true
		w.explorer.Poll()
		if w.master {
			s.audited = w.makeRounds()
		}
	case len(todo.rechecks) > 0:
		s.cause, s.quiet = "another manager", true
	case w.agenda.currentLoan() != nil:
		s.cause, s.quiet = "loop test", true
	default:
		s.cause, s.quiet = "registrations or settings", true
	}
	if s.full {
		w.explorer.AuditAll()
	} else if w.intent != before {
		s.cause, s.quiet = "change of partitions or drains", false
	}
	if cause := w.heedTraps(todo.traps); cause != "" && !s.full {
		s.cause = cause
	}
	for guid := range todo.rechecks {
		if p := w.subnet.ByPortGUID(guid); p != nil {
			w.explorer.Describe(p)
		}
	}
	return s
}

// heedTraps has the explorer look at the senders, and says who they are.
func (w *worker) heedTraps(traps map[fabric.LID]trapped) (cause string) {
	if len(traps) == 0 {
		return ""
	}
	senders := 0
	for p := range w.subnet.Addressable() {
		t, sent := traps[p.LID]
		if !sent && p == w.subnet.Local {
			t, sent = traps[0]
		}
		if !sent {
			continue
		}
		w.heed(p, t)
		if senders++; senders == 1 {
			cause = "trap from " + p.Node.Name()
		}
		if senders == len(traps) {
			break
		}
	}
	if senders > 1 {
		cause += fmt.Sprintf(" and %d more", senders-1)
	}
	return cause
}

func (w *worker) heed(p *subnet.Port, t trapped) {
	n := p.Node
	if t.nodeChanged {
		w.explorer.Reidentify(p)
	}
	if t.nodeChanged && n.Switch != nil {
		w.explorer.Look(n, discovery.Ports)
	}
	if t.linkChanged && n.Switch != nil {
		// The lost link may be the way to the sender, and the trap from its near end still to come.
		w.explorer.DoubtRoute(n)
		w.explorer.Look(n, discovery.Glance)
	}
	if t.storm {
		w.notes.add(fabric.TrapStorm, p.ID(), "%s sends more than %d traps a second, and is looked at once a second instead", n.Name(), stormTraps)
	}
	if t.erringPort != 0 && n.Switch != nil && int(t.erringPort) < len(n.Ports) {
		p = &n.Ports[t.erringPort]
	}
	if t.erringPort != 0 {
		w.notes.add(fabric.DegradedCable, p.ID(), "%s reports errors on its link", p.Name())
	}
}
