// Package engine manages one subnet. It owns the port and the sweep loop, and
// publishes each result as an immutable snapshot, so that readers never wait.
//
// Start reading at sweep.go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/routing"
)

// ErrUnavailable is wrapped by errors that mean that the same request may succeed later.
var ErrUnavailable = errors.New("unavailable")

// reopenInterval is how often a lost device is looked for.
const reopenInterval = time.Second

// An Engine is a subnet manager. Its methods may be called from any goroutine.
type Engine struct {
	config  Config
	board   *board
	agenda  *agenda
	intents *intents
	pulse   atomic.Pointer[pulse]
	routed  atomic.Pointer[routed]
	ledger  *ledger // belongs to the sweep worker
	session atomic.Pointer[session]

	loopTests *loopTests
	counters  *portCounters
}

// New reads the stored state, and returns an engine that starts when Run is called.
func New(config Config) (*Engine, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	ledger, err := openLedger(config.State, config.Settings)
	if err != nil {
		return nil, err
	}
	loopTests, err := newLoopTests(config)
	if err != nil {
		return nil, err
	}
	return &Engine{
		config: config, ledger: ledger, agenda: newAgenda(), board: newBoard(config),
		intents:   &intents{store: config.Intents, file: config.Partitions, changing: make(chan struct{}, 1)},
		loopTests: loopTests, counters: newPortCounters(config),
	}, nil
}

// Run manages the fabric until ctx ends, then hands over and returns nil. It
// fails if the port cannot be taken at the start; a device lost later is waited for.
func (e *Engine) Run(ctx context.Context) error {
	defer e.agenda.suspend(errors.New("the manager has stopped"))
	for first := true; ; first = false {
		s, err := e.openSession(ctx)
		if err == nil {
			e.board.report(deviceProblems, nil)
			e.agenda.resume()
			e.session.Store(s)
			err = s.run(ctx)
			e.session.Store(nil)
		} else if first && ctx.Err() == nil {
			return err
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // a stop that was asked for is no failure
		}
		e.board.loseDevice(err)
		e.agenda.suspend(err)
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
func (e *Engine) Snapshot() *fabric.Snapshot { return e.board.snapshot.Load() }

// Status returns how the manager and its fabric stand.
func (e *Engine) Status() fabric.Status {
	status := e.board.read()
	if s := e.session.Load(); s != nil {
		status.Packets = s.packets()
	}
	return status
}

// Changed returns a channel that closes at the next change of status, progress
// apart. Take it before reading Status, or a change may fall between the two.
func (e *Engine) Changed() <-chan struct{} { return e.board.next() }

// Sweep reads the whole fabric again, repairs what is wrong, and waits for that.
// Calls that wait together share one sweep.
func (e *Engine) Sweep(ctx context.Context) (fabric.SweepReport, error) {
	r, err := e.agenda.request()
	if err != nil {
		return fabric.SweepReport{}, err
	}
	select {
	case <-r.done:
		return r.report, r.err
	case <-ctx.Done():
		return fabric.SweepReport{}, ctx.Err()
	}
}

// ReadTable reads a switch's forwarding table from the switch itself, during a sweep too.
func (e *Engine) ReadTable(ctx context.Context, guid fabric.GUID) (*routing.Table, error) {
	s, to, err := e.routeTo(guid)
	if err != nil {
		return nil, err
	}
	table, err := program.ReadTable(ctx, s.client, to)
	return table, unavailable(ctx, guid, err)
}

// routeTo returns the way to a switch of the latest snapshot.
func (e *Engine) routeTo(guid fabric.GUID) (*session, smp.Target, error) {
	s := e.session.Load()
	if s == nil || s.routes.Load() == nil || e.Snapshot() == nil {
		return nil, smp.Target{}, fmt.Errorf("%w: the fabric has not been swept since its port was opened", ErrUnavailable)
	}
	path, known := (*s.routes.Load())[guid]
	if !known {
		return nil, smp.Target{}, fmt.Errorf("%w: the fabric has no switch %v now", fabric.ErrUnknownName, guid)
	}
	return s, smp.Target{Path: path, Switch: true}, nil
}

func unavailable(ctx context.Context, guid fabric.GUID, err error) error {
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: switch %v: %w", ErrUnavailable, guid, err)
	}
	return err
}
