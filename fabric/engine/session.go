package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/election"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// These bound a stop.
const (
	repaymentTime = 10 * time.Second
	handoverTime  = 2 * time.Second
)

// A session is the engine's work while its port is open. It owns every goroutine
// that uses the port, and the sweep worker runs on its own.
type session struct {
	*Engine
	port          transport.Transport
	client        smp.Client // read-only
	elector       *election.Elector
	administrator *sa.Administrator
	trees         atomic.Pointer[program.Trees]            // as acknowledged
	routes        atomic.Pointer[map[fabric.GUID]mad.Path] // to each switch of the latest snapshot
	earlier       fabric.PacketCounts                      // of earlier sessions

	life  context.Context // ends with the port, and says why
	tasks sync.WaitGroup
}

func (e *Engine) openSession(ctx context.Context) (*session, error) {
	port, err := e.config.Open(ctx, e.board.read().Self.GUID)
	if err != nil {
		return nil, err
	}
	s := &session{Engine: e, port: port, client: smp.Client{Mux: smp.New(port), Keys: e.ledger.keys}, earlier: e.board.read().Packets}
	var end context.CancelCauseFunc
	s.life, end = context.WithCancelCause(context.WithoutCancel(ctx))
	s.administrator = sa.New(sa.Config{SAKey: e.config.SAKey, Send: port.Send, GroupsChanged: e.agenda.signal, Log: e.config.Log})
	s.trees.Store(new(program.Trees))
	s.tasks.Go(func() { end(s.client.Mux.Run(s.administrator.Deliver)) })
	if err := s.join(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// join enters the election. The port's GUID comes first, since the first SMInfo
// request may arrive as soon as the port is claimed.
func (s *session) join(ctx context.Context) error {
	local, err := discovery.LocalNodeInfo(ctx, s.client)
	if errors.Is(err, smp.ErrTimeout) {
		return fmt.Errorf("%w: if an M_Key protects it, give that key or wait for its lease to run out", err)
	}
	if err != nil {
		return err
	}
	self := fabric.Manager{GUID: fabric.GUID(local.PortGUID()), Priority: s.config.Priority, Role: fabric.Observer}
	if first := s.board.read().Self.GUID; first != 0 && first != self.GUID {
		return fmt.Errorf("the port is now %v, and not %v", self.GUID, first)
	}
	if !s.config.ReadOnly {
		if err := s.port.Claim(); err != nil {
			return err
		}
		if err := s.ledger.saveKeys(); err != nil {
			return err
		}
		self.Role = fabric.Discovering
	}
	s.elector = election.New(s.life, election.Config{
		Client: s.client, Self: self, SMKey: s.config.SMKey, MKey: s.config.MKey,
		Report: s.board.stand, Recheck: s.agenda.recheck,
		Busy: func() bool { return s.callInLoan(errHandingOver) },
	})
	return nil
}

// run returns when ctx ends or the port fails.
func (s *session) run(ctx context.Context) error {
	defer s.close()
	s.tasks.Go(s.respond)
	s.tasks.Go(func() { s.administrator.Run(s.life) })
	s.tasks.Go(s.runLoopTests)
	s.tasks.Go(s.pollCounters)
	s.tasks.Go(func() { s.elector.Run(s.life) })
	for ctx.Err() == nil && s.life.Err() == nil {
		s.serveTerm(ctx)
	}
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	handover, cancel := context.WithTimeout(s.life, handoverTime)
	defer cancel()
	s.elector.Resign(handover)
	return nil
}

// serveTerm sweeps on a new model of the fabric, for as long as that can be trusted.
func (s *session) serveTerm(ctx context.Context) {
	term, cancel := context.WithCancel(s.elector.Term())
	defer cancel()
	s.tasks.Go(func() {
		defer cancel()
		select {
		case <-ctx.Done():
			s.awaitRepayment(term)
		case <-term.Done():
		}
	})

	began := time.Now()
	err := newWorker(term, s).run()
	s.administrator.Publish(nil)
	s.administrator.TakeChanges()
	s.trees.Store(new(program.Trees))
	// Up goes before the loan does, or the borrower would take the last snapshot for what the switches hold.
	s.board.update(func(status *fabric.Status) { status.Up = false })
	s.agenda.setLending(false)
	s.agenda.closeLoan(err) // the next master removes its entries, like any that lead nowhere
	if term.Err() != nil {
		if s.elector.Role() == fabric.Discovering {
			_ = pause(ctx, time.Until(began.Add(tick))) // whatever ended the term may well end the next
		}
		return
	}
	kind := fabric.FaultyNode
	if errors.Is(err, discovery.ErrLocalPort) {
		kind = fabric.LocalPortDown
	}
	s.board.report(sweepProblems, []fabric.Problem{{Kind: kind, Message: fmt.Sprintf("the sweep failed: %v", err)}})
	_ = pause(term, tick)
}

// awaitRepayment gives the worker a moment to take a loop test out of the switches.
func (s *session) awaitRepayment(term context.Context) {
	s.agenda.setLending(false)
	if l := s.agenda.currentLoan(); l != nil && s.callInLoan(errStopping) {
		select {
		case <-l.repaid:
		case <-term.Done():
		case <-time.After(repaymentTime):
		}
	}
}

func (s *session) packets() fabric.PacketCounts {
	now := s.client.Mux.Counts()
	return fabric.PacketCounts{Sent: s.earlier.Sent + now.Sent, Timeouts: s.earlier.Timeouts + now.Timeouts}
}

func (s *session) close() {
	if err := s.port.Close(); err != nil {
		s.config.Log.Debug("closing the port", "error", err)
	}
	s.tasks.Wait()
	s.board.update(func(status *fabric.Status) { status.Packets = s.packets() })
}
