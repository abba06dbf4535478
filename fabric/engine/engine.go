// Package engine manages one subnet. It owns the port and the sweep loop, and
// publishes each result as an immutable snapshot, so that readers never wait.
//
// It decides when to look and what to publish, and wires together the packages that
// do the rest. Start reading at sweep.go.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/inventory"
)

// ErrUnavailable is wrapped by errors that mean that the same request may succeed later.
var ErrUnavailable = errors.New("unavailable")

// reopenInterval is how often a lost device is looked for.
const reopenInterval = time.Second

// An Engine is a subnet manager. Its methods may be called from any goroutine.
type Engine struct {
	config   Config
	logQueue *logQueue

	// These outlive the port.
	status    *statusKeeper
	progress  *progress
	pending   *pendingWork
	intents   *intents
	audit     *auditCopier
	files     *loadedFiles
	expected  *expectations
	stored    *storedState // belongs to the sweep's goroutine
	aliases   *storedAliases
	publisher *publisher
	loopTests *loopTests
	counters  *counters.Book
	devices   *inventory.Cache
	drift     driftMeter

	session atomic.Pointer[session] // nil while the port is closed
}

// New reads the stored state, and returns an engine that starts when Run is called.
func New(config Config) (_ *Engine, err error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	e := &Engine{logQueue: new(logQueue), progress: new(progress), pending: newPendingWork(), devices: inventory.NewCache()}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	if config.Records == nil {
		config.Records = new(memoryRecords)
	}
	config.Log = e.logQueue.inFrontOf(config.Log)
	e.config, e.files = config, newLoadedFiles(config)
	e.status, e.counters = newStatusKeeper(config), openBook(config)
	holds, err := openHoldKeeper(config.Records)
	if err != nil {
		return nil, err
	}
	e.intents, e.audit = newIntents(config, holds), newAuditCopier(config, e.status)
	e.audit.catchUp()
	e.expected, err = openExpectations(config, e.pending.signal)
	if err != nil {
		return nil, err
	}
	e.stored, err = openStoredState(config.State, config.Settings)
	if err != nil {
		return nil, err
	}
	e.aliases, err = openStoredAliases(config.Records)
	if err != nil {
		return nil, err
	}
	e.publisher = &publisher{status: e.status, stored: e.stored, history: config.History, onSweep: config.OnSweep, log: config.Log}
	e.loopTests, err = newLoopTests(config, e.status, e.expected, e.pending.signal)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Run manages the fabric until ctx ends, then hands over and returns nil. It
// fails if the port cannot be taken at the start; a device lost later is waited for.
func (e *Engine) Run(ctx context.Context) error {
	defer e.logQueue.flush()
	var keeper sync.WaitGroup
	defer keeper.Wait()
	keeping, stopKeeping := context.WithCancel(context.WithoutCancel(ctx))
	defer stopKeeping()
	keeper.Go(func() { e.expected.keep(keeping) })
	defer e.pending.suspend(errors.New("the manager has stopped"))
	for first := true; ; first = false {
		s, err := e.openSession(ctx)
		if err == nil {
			err = e.serve(ctx, s)
		} else if first && ctx.Err() == nil {
			return err
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // a stop that was asked for is no failure
		}
		e.status.loseDevice(err)
		e.pending.suspend(err)
		if pause(ctx, reopenInterval) != nil {
			return nil //nolint:nilerr // as above
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Snapshot returns the latest generation, or nil before the first.
func (e *Engine) Snapshot() *fabric.Snapshot { return e.status.snapshot.Load() }

// Status returns how the manager and its fabric stand.
func (e *Engine) Status() fabric.Status {
	status := e.status.read()
	status.Progress = e.progress.read()
	if s := e.session.Load(); s != nil {
		status.Packets = s.packets()
	}
	return status
}

// Changed returns a channel that closes at the next change of status, progress
// apart. Take it before reading Status, or a change may fall between the two.
func (e *Engine) Changed() <-chan struct{} { return e.status.next() }

// Sweep reads the whole fabric again, repairs what is wrong, and waits for that.
// Calls that wait together share one sweep.
func (e *Engine) Sweep(ctx context.Context) (fabric.SweepReport, error) {
	return e.pending.await(ctx, heavySweep)
}
