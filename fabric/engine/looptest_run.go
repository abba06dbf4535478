package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/looptest"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	// The counters are read about looksPerRound times, and between these bounds. The
	// longer is short enough for a 32-bit data counter.
	looksPerRound = 20
	shortestLook  = 50 * time.Millisecond
	longestLook   = 2 * time.Second

	// Packets are sent in bursts, because the kernel would queue any number of them.
	injectionBurst = 128
	injectionPause = time.Millisecond
)

// A loopRun is one test. After launch it belongs to loopTests.serve, and others reach
// it only by cancel and the channels.
type loopRun struct {
	tests    *loopTests
	session  *session
	counters *counterReader
	fec      counters.FECWatch

	ctx           context.Context
	cancel        context.CancelCauseFunc
	orders        chan func()
	started, done chan struct{}

	basis  *fabric.Snapshot
	test   *looptest.Test
	report fabric.LoopTest

	// What each sweep injects.
	injectCount int
	injectAt    fabric.GUID
}

func newLoopRun(tests *loopTests, s *session, reader *counterReader) *loopRun {
	r := &loopRun{
		tests: tests, session: s, counters: reader, fec: counters.FECWatch{},
		orders: make(chan func()), started: make(chan struct{}), done: make(chan struct{}), injectCount: 1,
	}
	r.ctx, r.cancel = context.WithCancelCause(s.life)
	return r
}

func (r *loopRun) finish() {
	r.cancel(nil)
	r.tests.running.Store(nil)
	close(r.done)
}

func (r *loopRun) publish() {
	report := r.report
	r.test.Report(&report)
	r.tests.latest.Store(&report)
}

func (r *loopRun) run() {
	defer r.finish()
	r.counters.book.KeepJournal(true)
	defer r.counters.book.KeepJournal(false)
	r.report = fabric.LoopTest{
		LoopRecord: fabric.LoopRecord{Settings: r.test.Settings(), Start: time.Now(), FirstLID: r.test.FirstLID()},
		State:      fabric.LoopsRunning,
	}
	r.publish()
	if err := r.tests.state.SaveLoopRecord(&r.report.LoopRecord); err != nil {
		r.conclude(fmt.Errorf("it could not be stored: %w", err))
		return
	}
	r.tests.announce(fabric.Event{Kind: fabric.LoopTestStarted, Message: fmt.Sprintf("a loop test of %v started, with %d loops", r.report.Settings.Duration, len(r.tests.latest.Load().Loops))})
	cause := r.look(r.ctx)
	for cause == nil && r.test.RoundsLeft() > 0 && (r.report.Deadline.IsZero() || time.Now().Before(r.report.Deadline)) {
		cause = r.runRound()
	}
	if !r.report.Lingering {
		err := r.tests.state.SaveLoopRecord(nil)
		r.report.Lingering = err != nil // so that the record is removed later
	}
	// After a repair this finds the cable that went down. At shutdown it is cut short.
	if err := r.look(r.session.life); cause == nil {
		cause = err
	}
	r.conclude(cause)
}

func (r *loopRun) conclude(cause error) {
	r.report.End = time.Now()
	switch {
	case cause == nil:
		r.report.State, r.report.EndReason = fabric.LoopsCompleted, "its time was up"
	case errors.Is(cause, errStopAsked):
		r.report.State, r.report.EndReason = fabric.LoopsStopped, cause.Error()
	default:
		r.report.State, r.report.EndReason = fabric.LoopsAborted, cause.Error()
	}
	r.publish()
	r.tests.expected.noteLoopTest(r.tests.latest.Load().Cables)
	verdicts := map[fabric.Verdict]int{}
	for _, c := range r.tests.latest.Load().Cables {
		verdicts[c.Verdict]++
	}
	r.tests.announce(fabric.Event{Kind: fabric.LoopTestEnded, Message: fmt.Sprintf("the loop test ended with %d cables passed, %d failed and %d untested: %s",
		verdicts[fabric.Passed], verdicts[fabric.Failed], verdicts[fabric.Untested], r.report.EndReason)})
}

// runRound programs the next loops, keeps them fed for their share of the time that
// is left, and removes them. It returns why the test cannot go on.
func (r *loopRun) runRound() error {
	share := time.Duration(r.test.RoundsLeft())
	r.report.Lingering = true
	l, err := r.tests.slot.install(r.ctx, r.basis, r.test.BeginRound())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(r.ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.wanted, func() { cancel(context.Cause(l.wanted)) })()

	r.report.Lingering = false
	r.send(ctx, r.test.Fill())
	first := r.report.Deadline.IsZero()
	if first {
		r.report.Deadline = time.Now().Add(r.report.Settings.Duration)
	}
	r.publish()
	if first {
		close(r.started)
	}
	err = r.circulate(ctx, time.Now().Add(time.Until(r.report.Deadline)/share))
	if l.wanted.Err() != nil { // even at the last moment: another round would hold up a handover
		err = context.Cause(l.wanted)
	}
	r.report.Lingering = !r.tests.slot.remove(l, err)
	if err == nil && r.report.Lingering {
		return errors.New("the manager could not remove its loops")
	}
	return err
}

// circulate serves one round until its end, or until the test has other loops.
func (r *loopRun) circulate(ctx context.Context, end time.Time) error {
	interval := min(max(time.Until(end)/looksPerRound, shortestLook), longestLook)
	round, stop := context.WithDeadline(ctx, end)
	defer stop()
	nextLook := time.NewTimer(interval)
	defer nextLook.Stop()
	changed, swept := r.tests.status.next(), r.tests.status.read().LastSweep.Start
	for round.Err() == nil && !r.test.Replanned() {
		select {
		case order := <-r.orders:
			order()
		case <-changed:
			changed = r.tests.status.next()
			if last := r.tests.status.read().LastSweep.Start; !last.Equal(swept) && r.test.Settings().EachSweep {
				r.inject()
				r.publish()
			}
			swept = r.tests.status.read().LastSweep.Start
		case <-nextLook.C:
			began := time.Now()
			if err := r.look(round); err != nil && round.Err() == nil {
				return err
			}
			r.test.AvoidFailures()
			if !r.test.Replanned() {
				r.send(round, r.test.Fill())
			}
			r.publish()
			nextLook.Reset(max(interval, time.Since(began))) // on a large fabric, read half the time at most
		case <-round.Done():
		}
	}
	return context.Cause(ctx)
}

// look reads both ends of every cable. What it got counts even if it is cut short.
func (r *loopRun) look(ctx context.Context) error {
	err := cmp.Or(r.counters.readFEC(ctx, r.test.Ports(), r.fec), r.counters.read(ctx, r.test.Ports()))
	journal, readings := r.counters.book.TakeJournal(r.test.Ports())
	if err != nil { // the rest may be from before the test
		readings = slices.DeleteFunc(readings, func(p fabric.PortCounters) bool { return p.Read.Before(r.report.Start) })
	}
	for _, c := range r.test.Observe(journal, readings, r.fec) {
		a, b := c.Directions[0].From, c.Directions[0].To
		event := fabric.Event{Kind: fabric.CableFailed, Port: a, Peer: b, PortName: r.basis.Topology.PortName(a), PeerName: r.basis.Topology.PortName(b)}
		event.Message = fmt.Sprintf("the cable from %s to %s failed the loop test: %s", event.PortName, event.PeerName, c.Reason)
		r.tests.announce(event)
		r.tests.expected.noteLoopTest([]fabric.CableResult{c})
	}
	return err
}

func (r *loopRun) inject() fabric.Injection {
	packets, result := r.test.Inject(r.injectCount, r.injectAt)
	r.send(r.ctx, packets)
	return result
}

func (r *loopRun) send(ctx context.Context, packets []fabric.LID) {
	to := wire.GSIAddress(r.tests.status.snapshot.Load().Topology, 0)
	to.SL = uint8(r.report.Settings.SL)
	for burst := range slices.Chunk(packets, injectionBurst) {
		if pause(ctx, injectionPause) != nil {
			return
		}
		for _, lid := range burst {
			to.LID = uint16(lid)
			r.session.client.Conn.SendLoopPacket(to)
		}
		r.test.Sent(burst, time.Now())
	}
}
