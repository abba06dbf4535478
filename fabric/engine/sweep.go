package engine

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/diagnose"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/reconcile"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
)

// maxPasses bounds a sweep on a fabric that keeps changing under it. What is
// left over waits for the next.
const maxPasses = 32

// A sweep takes the fabric from whatever it is to what it should be:
//
//	observe ─▶ plan ─▶ verify ─▶ reconcile ─▶ diagnose ─▶ publish
//
// Each step costs what changed, so the same sweep brings up ten thousand hosts and repairs
// one link. When a node fails a step, the sweep makes another pass, with that node in doubt.
type sweep struct {
	cause     string
	requested bool // somebody waits for it
	quiet     bool // it is worth reporting only if it finds something
	scope     scope

	stopwatch    *stopwatch
	strikes      strikes
	writes       reconcile.Sweep
	routingAhead *sync.WaitGroup // nil until it has begun
	loops        *loopEntries    // as the latest plan had them
	loopsRemoved bool

	// What the latest pass that planned came to.
	state    diagnose.State
	complete bool
}

// A verdict is what a step says about the rest of the sweep.
type verdict uint8

const (
	proceed verdict = iota
	again           // the model has changed or is in doubt: start over
	halt            // nothing more can be done for now
)

func (w *sweeper) sweep(s *sweep) (fabric.SweepReport, error) {
	s.stopwatch = w.progress.start(w.session.client.Conn, !s.quiet)
	defer w.progress.hide()
	defer func() {
		if s.routingAhead != nil {
			s.routingAhead.Wait()
		}
	}()
	for range maxPasses {
		next, err := w.pass(s)
		if err != nil {
			return fabric.SweepReport{}, err
		}
		if next != again {
			break
		}
	}
	defer w.settleLoops(s) // after publication, so that the snapshot says the same
	return w.conclude(s)
}

func (w *sweeper) pass(s *sweep) (verdict, error) {
	if next, err := w.observe(s); next != proceed || err != nil {
		return next, err
	}
	verified, next, err := w.planAndVerify(s)
	if next != proceed || err != nil {
		return next, err
	}
	w.routeAhead(s, verified.Plan())
	// The first Sets wait until there is a plan. What they show of the switches needs another.
	changed := w.observer.explorer.Adopt()
	if changed {
		return again, nil
	}
	return w.reconcile(s, verified)
}

// observe brings the model into line with the fabric. Only a master proceeds from it.
func (w *sweeper) observe(s *sweep) (verdict, error) {
	o, client := w.observer, w.session.client
	client.Progress = &w.progress.requests
	s.stopwatch.begin("discover")
	if err := o.discover(w.term, client); err != nil {
		return halt, err
	}
	s.stopwatch.begin("elect")
	decided, err := o.elect(w.term)
	w.loops.setOpen(o.master)
	if !decided || err != nil {
		return halt, err
	}
	s.stopwatch.begin("read tables")
	failures, err := o.readTables(w.term, &s.scope)
	switch {
	case err != nil || !o.master:
		return halt, err
	case len(failures) > 0:
		return again, o.blame(failures, s.strikes)
	}
	held := w.intents.holds.current()
	err = w.judgeTakeover()
	if w.intents.holds.current() != held || w.isTakingOver() {
		return w.renewIntent(s), err
	}
	return proceed, err
}

// renewIntent is for when the Intent that the sweep began with may give back what another master has since taken away.
func (w *sweeper) renewIntent(s *sweep) verdict {
	before := w.intent
	w.intent = w.intents.current()
	s.quiet = s.quiet && w.intent == before
	if slices.Equal(w.intent.Enable, before.Enable) {
		return proceed
	}
	w.observer.doubtPorts(w.intent.Enable)
	return again
}

func (w *sweeper) planAndVerify(s *sweep) (*verify.Verified, verdict, error) {
	s.stopwatch.begin("plan")
	observed, err := w.observer.subnet.Observe()
	if err != nil {
		return nil, halt, err
	}
	s.state, s.complete = diagnose.State{}, false
	w.followReplacements(observed.Topology)
	w.planner.join(w.session.administrator.TakeChanges())
	if !s.loopsRemoved {
		s.loops = w.loops.current()
	}
	verified, err := w.planner.next(observed, w.intent, s.loopRequest(), w.reconciler.Installed())
	shortage, short := errors.AsType[*plan.LIDShortage](err)
	obstacle, blocked := errors.AsType[*verify.Obstacle](err)
	switch {
	case blocked:
		w.observer.routeRound(obstacle)
		return nil, again, nil
	case short && len(shortage.LeftOut) > 0:
		w.observer.leaveOut(shortage.LeftOut)
		return nil, again, nil
	case short:
		s.state.Shortage = shortage
		return nil, halt, nil
	case err != nil:
		s.state.PlanRejection = err
		return nil, halt, nil //nolint:nilerr // it is reported as a problem, and the next sweep may fare better
	}
	s.state.Plan = verified.Plan()
	if cause := s.state.Plan.Loops.Withdrawn; cause != nil {
		s.loops.withdraw(cause)
	}
	return verified, proceed, nil
}

// routeAhead has a term's first routing run while the ports are brought up. A later plan
// uses it unless a link has failed meanwhile. A repair sends too few packets to hide one behind.
func (w *sweeper) routeAhead(s *sweep, p *plan.Plan) {
	if w.reconciler.Installed() == nil && s.routingAhead == nil {
		s.routingAhead = new(sync.WaitGroup)
		s.routingAhead.Go(func() { p.Forwarding() })
	}
}

func (w *sweeper) reconcile(s *sweep, verified *verify.Verified) (verdict, error) {
	if err := w.briefer.briefOnKeys(verified.Plan()); err != nil {
		return halt, err
	}
	s.writes.Client, s.writes.OnStep = w.observer.explorer.Client, s.stopwatch.begin
	s.writes.Announce = func() error { return w.announce(s) }
	result, err := w.reconciler.Run(w.term, &s.writes, verified)
	if err != nil {
		return halt, err
	}
	if obstacle, blocked := errors.AsType[*verify.Obstacle](result.Rejection); blocked {
		w.observer.routeRound(obstacle)
		return again, nil
	}
	s.complete, s.state.Tables, s.state.Rejection = result.Complete, result.Tables, result.Rejection
	s.loopsRemoved = s.loopsRemoved || result.LoopsRemoved
	if len(result.Failures)+len(result.Restarted) == 0 && !result.Outdated {
		return halt, nil
	}
	for _, port := range result.Restarted {
		w.observer.doubtPorts([]fabric.PortID{port.ID()})
	}
	return again, w.observer.blame(result.Failures, s.strikes)
}

// announce lets the SA answer from the model as it is now.
func (w *sweeper) announce(s *sweep) error {
	observed, err := w.observer.subnet.Observe()
	if err == nil {
		w.briefer.brief(w.snapshot(s, observed), observed, w.publisher.stored.generation+1)
	}
	return err
}

// conclude says what came of the sweep, and publishes it.
func (w *sweeper) conclude(s *sweep) (fabric.SweepReport, error) {
	s.stopwatch.begin("publish")
	observed, err := w.observer.subnet.Observe()
	if err != nil {
		return fabric.SweepReport{}, err
	}
	state, installed := &s.state, w.reconciler.Installed()
	state.Observed = observed
	if state.Plan != nil {
		state.Outcome = w.reconciler.Outcome(state.Plan, state.Tables, observed.Faults)
	} else if cause := state.WhyNoPlan(); cause != nil {
		state.Outcome = fabric.Outcome{{State: fabric.Pending, Reason: fabric.Printable("nothing was written: " + cause.Error())}}
	}
	w.planner.logCrash(cmp.Or(state.PlanRejection, state.Rejection))
	if w.session.elector.Role() == fabric.Standby {
		w.planner.aliases.abandon()
	}
	if s.scope.heavy && w.session.elector.Role() == fabric.Standby {
		w.reporter.noteStrayPorts(w.watchMaster(observed))
	}
	state.Expected = w.reporter.expected.observe(observed.Topology, w.seenAt(s), w.observer.master)
	next := w.snapshot(s, observed)
	next.Outcome, next.Losses = state.Outcome, state.Expected.Losses()
	next.Problems = w.reporter.report(state, w.observer.sightings.current())
	if s.complete {
		w.noteKeysWritten(next)
	}

	report := s.stopwatch.report()
	report.Cause, report.Full, report.BlocksWritten = s.cause, s.scope.heavy, s.writes.Blocks
	w.session.observed.Store(observed)
	return w.publisher.publish(&sweepResult{
		snapshot: next, report: report, observed: observed, plan: state.Plan, installed: installed, groups: w.planner.groups,
		up:        s.complete && w.observer.isLinked(),
		requested: s.requested,
		undecided: w.session.elector.Role() == fabric.Discovering && len(observed.Nodes) > 1,
	}), nil
}

// seenAt returns the latest time as of which a sweep knows the whole fabric, or zero. Only a master is told of changes.
func (w *sweeper) seenAt(s *sweep) time.Time {
	if w.observer.master || s.scope.heavy {
		return s.stopwatch.report().Start
	}
	return time.Time{}
}
