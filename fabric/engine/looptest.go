package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/looptest"
	"github.com/heddle-sm/heddle/routing"
)

// LoopTestState stores a running loop test.
type LoopTestState interface {
	// LoopRecord returns nil unless a test may have entries in the switches.
	LoopRecord() (*fabric.LoopRecord, error)
	// SaveLoopRecord replaces the record, and nil removes it.
	SaveLoopRecord(*fabric.LoopRecord) error
}

var (
	errNoLoopTest = fmt.Errorf("%w: no loop test is running", fabric.ErrLoopTestRefused)
	errStopAsked  = errors.New("it was stopped")
)

// loopTests outlives sessions, so that the last verdict can still be read.
type loopTests struct {
	state    LoopTestState
	status   *statusKeeper
	expected *expectations
	log      *slog.Logger
	slot     *loopSlot

	latest  atomic.Pointer[fabric.LoopTest] // written by serve alone
	running atomic.Pointer[loopRun]
	starts  chan *loopRun
}

func newLoopTests(config Config, status *statusKeeper, expected *expectations, wakeSweeper func()) (*loopTests, error) {
	record, err := config.State.LoopRecord()
	if err != nil {
		return nil, err
	}
	l := &loopTests{
		state: config.State, status: status, expected: expected, log: config.Log,
		slot: &loopSlot{wakeSweeper: wakeSweeper}, starts: make(chan *loopRun),
	}
	l.latest.Store(new(fabric.LoopTest))
	if record != nil {
		l.latest.Store(&fabric.LoopTest{
			LoopRecord: *record, State: fabric.LoopsAborted, Lingering: true,
			EndReason: "the manager was interrupted while it ran",
		})
	}
	return l, nil
}

// LoopTest returns the running test, or else the last one. It is never nil.
func (e *Engine) LoopTest() *fabric.LoopTest { return e.loopTests.latest.Load() }

// StartLoopTest returns when the first loops are in the switches and hold their
// packets. If ctx ends before that, so does the test.
func (e *Engine) StartLoopTest(ctx context.Context, settings fabric.LoopSettings) (*fabric.LoopTest, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	s, status := e.session.Load(), e.Status()
	switch {
	case status.Self.Role != fabric.Master:
		return nil, fmt.Errorf("%w: only the master can run a loop test, and this manager is %v", fabric.ErrLoopTestRefused, status.Self.Role)
	case s == nil || !status.Up:
		return nil, fmt.Errorf("%w: the fabric is not up: status says why", fabric.ErrLoopTestRefused)
	}
	r := newLoopRun(e.loopTests, s, e.counterReader(s))
	alone := e.loopTests.running.CompareAndSwap(nil, r)
	if !alone {
		r.cancel(nil)
		return nil, fmt.Errorf("%w: a loop test is already running: stop it first", fabric.ErrLoopTestRefused)
	}
	if err := r.launch(settings); err != nil {
		r.finish()
		return nil, err
	}
	select {
	case <-r.started:
	case <-r.done:
		if test := e.LoopTest(); test.Deadline.IsZero() {
			return nil, fmt.Errorf("%w: the loop test could not start: %s", ErrUnavailable, test.EndReason)
		}
	case <-ctx.Done():
		r.cancel(errStopAsked)
		return nil, ctx.Err()
	}
	return e.LoopTest(), nil
}

// launch plans the test, and hands it to loopTests.serve.
func (r *loopRun) launch(settings fabric.LoopSettings) (err error) {
	r.basis = r.tests.status.snapshot.Load()
	r.test, err = looptest.New(r.basis, settings)
	if err != nil {
		return err
	}
	select {
	case r.tests.starts <- r:
		return nil
	case <-r.ctx.Done():
		return fmt.Errorf("%w: the loop test could not start: %w", ErrUnavailable, context.Cause(r.ctx))
	}
}

// StopLoopTest returns the verdict, once the loops are out of the switches. With no
// test running it returns the last one.
func (e *Engine) StopLoopTest(ctx context.Context) (*fabric.LoopTest, error) {
	if r := e.loopTests.running.Load(); r != nil {
		r.cancel(errStopAsked)
		select {
		case <-r.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return e.LoopTest(), nil
}

// InjectLoopPackets adds count packets to each loop of this round that passes
// through a switch, or with GUID zero to all. Injection on each sweep repeats it.
func (e *Engine) InjectLoopPackets(ctx context.Context, count int, at fabric.GUID) (result fabric.Injection, _ error) {
	if count < 1 || count > fabric.MaxLoopPackets {
		return result, fmt.Errorf("%w: count is %d: want 1 to %d", fabric.ErrLoopSettings, count, fabric.MaxLoopPackets)
	}
	outcome := make(chan fabric.Injection, 1)
	err := e.orderLoopTest(ctx, func(r *loopRun) error {
		r.injectCount, r.injectAt = count, at
		outcome <- r.inject()
		return nil
	})
	if err != nil {
		return result, err
	}
	return <-outcome, nil
}

// ChangeLoopTest returns when the switches hold the loops that the new settings ask for.
func (e *Engine) ChangeLoopTest(ctx context.Context, change fabric.LoopChange) (*fabric.LoopTest, error) {
	err := e.orderLoopTest(ctx, func(r *loopRun) error { return r.test.Configure(change.Apply(r.test.Settings())) })
	if err != nil {
		return nil, err
	}
	// Orders are served only while loops are in place. A test that ends first has its report too.
	if err := e.orderLoopTest(ctx, func(*loopRun) error { return nil }); err != nil && ctx.Err() != nil {
		return nil, err
	}
	return e.LoopTest(), nil
}

// orderLoopTest has the running test's own goroutine do something.
func (e *Engine) orderLoopTest(ctx context.Context, do func(*loopRun) error) error {
	r := e.loopTests.running.Load()
	if r == nil {
		return errNoLoopTest
	}
	outcome := make(chan error, 1)
	select {
	case r.orders <- func() { err := do(r); r.publish(); outcome <- err }:
		return <-outcome
	case <-r.done:
		return errNoLoopTest
	case <-ctx.Done():
		return ctx.Err()
	}
}

// serve runs loop tests until ctx ends.
func (l *loopTests) serve(ctx context.Context) {
	for {
		changed := l.status.next()
		l.forgetCleanedTest()
		select {
		case r := <-l.starts:
			r.run()
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// forgetCleanedTest closes the record of a test that could not remove its own
// entries, once a sweep has. A master removes every entry that leads nowhere.
func (l *loopTests) forgetCleanedTest() {
	test, status := *l.latest.Load(), l.status.read()
	if !test.Lingering || !status.Up || hasStrayEntries(status.Snapshot, test.FirstLID) {
		return
	}
	if err := l.state.SaveLoopRecord(nil); err != nil {
		return
	}
	test.Lingering = false
	l.latest.Store(&test)
	l.announce(fabric.Event{Kind: fabric.LoopTestEnded, Message: "the switches are clear of the loop test that was cut short: " + test.EndReason})
}

func hasStrayEntries(s *fabric.Snapshot, from fabric.LID) bool {
	var top fabric.LID
	for _, table := range s.Tables {
		top = max(top, table.Top())
	}
	for lid := int(from); lid <= int(top); lid++ {
		if _, owned := s.Topology.ByLID(fabric.LID(lid)); owned {
			continue
		}
		for _, table := range s.Tables {
			if table.Port(fabric.LID(lid)) != routing.NoRoute {
				return true
			}
		}
	}
	return false
}

func (l *loopTests) announce(event fabric.Event) {
	l.log.Info("loop test", "message", event.Message)
	l.status.announce(event)
}
