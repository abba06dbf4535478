package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/election"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/internal/wire/formats"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// handoverTime bounds a stop.
const handoverTime = 2 * time.Second

// A session is an open port, and what lives only as long. It owns every goroutine that uses the port.
type session struct {
	port          transport.Transport
	client        wire.Client // read-only
	elector       *election.Elector
	administrator *sa.Administrator
	observed      atomic.Pointer[subnet.Observed] // the latest that others may use; nil before the first sweep ends
	model         *subnet.Subnet                  // the latest term's, which only its sweeper uses
	earlier       fabric.PacketCounts             // of earlier sessions

	life  context.Context // ends with the port, and says why
	tasks sync.WaitGroup
}

func (e *Engine) openSession(ctx context.Context) (*session, error) {
	port, err := e.config.Open(ctx, e.status.read().Self.GUID)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	conn := formats.New(port)
	e.intents.setDefaultPartitions(conn.DefaultPartitions())
	s := &session{
		port: port, client: wire.Client{Conn: conn, Keys: e.stored.keys, Timing: e.config.timing()}, earlier: e.status.read().Packets, life: life,
		model: subnet.New(nil),
		administrator: sa.New(sa.Config{
			SAKey: e.config.SAKey, SeparateSolicitedNodes: e.config.SeparateSolicitedNodes, Aliases: e.aliases.registry,
			OmniPath: transport.KindOf(port) == transport.OmniPath,
			Send:     conn.SendAdministration, GroupsChanged: e.pending.signal, Log: e.config.Log,
		}),
	}
	s.tasks.Go(func() { end(conn.Receive(s.administrator.Deliver)) })
	if err := e.joinElection(ctx, s); err != nil {
		e.closeSession(s)
		return nil, err
	}
	return s, nil
}

// joinElection learns the port's GUID first, since an SMInfo request may arrive as soon as the port is claimed.
func (e *Engine) joinElection(ctx context.Context, s *session) error {
	local, err := discovery.LocalNodeInfo(ctx, s.client)
	if errors.Is(err, wire.ErrTimeout) {
		return fmt.Errorf("%w: if an M_Key protects it, give that key or wait for its lease to run out", err)
	}
	if err != nil {
		return err
	}
	self := fabric.Manager{GUID: local.PortGUID, Priority: e.config.Priority, Role: fabric.Observer}
	if first := e.status.read().Self.GUID; first != 0 && first != self.GUID {
		return fmt.Errorf("the port is now %v, and not %v", self.GUID, first)
	}
	if !e.config.ReadOnly {
		if err := s.port.Claim(); err != nil {
			return err
		}
		if err := e.stored.saveKeys(); err != nil {
			return err
		}
		self.Role = fabric.Discovering
	}
	s.elector = election.New(s.life, election.Config{
		Client: s.client, Self: self, SMKey: e.config.SMKey, MKey: e.config.MKey, Timeout: cmp.Or(e.config.MasterTimeout, defaultMasterTimeout),
		Report: e.status.setStanding, Recheck: e.pending.recheck,
		Busy: func() bool { return e.loopTests.slot.withdraw(errHandingOver) != nil },
	})
	s.client.Lease = s.elector.Lease()
	return nil
}

// serve runs the session's goroutines, and the sweeps on this one, until ctx ends or the port fails.
func (e *Engine) serve(ctx context.Context, s *session) error {
	e.status.report(deviceProblems, nil)
	e.pending.resume()
	e.session.Store(s)
	defer e.session.Store(nil)
	defer e.closeSession(s)

	if !e.config.ReadOnly {
		r := &responder{elector: s.elector, administrator: s.administrator, pending: e.pending, mkey: e.config.MKey}
		s.tasks.Go(func() { s.client.Conn.Respond(s.life, r) })
		s.tasks.Go(func() { e.tidyIntent(s.life) })
		s.tasks.Go(func() { e.shareCaveats(s.life) })
	}
	s.tasks.Go(func() { s.administrator.Run(s.life) })
	s.tasks.Go(func() { s.elector.Run(s.life) })
	s.tasks.Go(func() { s.elector.KeepLease(s.life) })
	s.tasks.Go(func() { e.loopTests.serve(s.life) })
	s.tasks.Go(func() { e.counterReader(s).poll(e.config.CounterInterval) })
	for ctx.Err() == nil && s.life.Err() == nil {
		e.serveTerm(ctx, s)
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
func (e *Engine) serveTerm(ctx context.Context, s *session) {
	term, cancel := context.WithCancel(s.elector.Term())
	defer cancel()
	s.tasks.Go(func() {
		defer cancel()
		select {
		case <-ctx.Done():
			e.loopTests.slot.vacate(term)
		case <-term.Done():
		}
	})

	began := time.Now()
	err := e.newSweeper(term, s).run()
	if ctx.Err() == nil { // one that is stopping shares its last look
		e.expected.resign()
	}
	s.administrator.Publish(nil)
	s.administrator.TakeChanges()
	// Up goes before the loops do, or their test would take the last snapshot for what the switches hold.
	e.status.update(func(status *fabric.Status) { status.Up = false })
	e.loopTests.slot.abandon(err) // the next master removes their entries, like any that lead nowhere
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
	e.status.report(sweepProblems, []fabric.Problem{{Kind: kind, Message: fmt.Sprintf("the sweep failed: %v", err)}})
	_ = pause(term, tick)
}

func (e *Engine) closeSession(s *session) {
	if err := s.port.Close(); err != nil {
		e.config.Log.Debug("closing the port", "error", err)
	}
	s.tasks.Wait()
	e.status.update(func(status *fabric.Status) { status.Packets = s.packets() })
}

func (s *session) packets() fabric.PacketCounts {
	now := s.client.Conn.Counts()
	return fabric.PacketCounts{Sent: s.earlier.Sent + now.Sent, Timeouts: s.earlier.Timeouts + now.Timeouts}
}

// sweptSession returns the open session, once it has seen the fabric.
func (e *Engine) sweptSession() (*session, error) {
	s := e.session.Load()
	if s == nil || s.observed.Load() == nil || e.Snapshot() == nil {
		return nil, fmt.Errorf("%w: the fabric has not been swept since its port was opened", ErrUnavailable)
	}
	return s, nil
}
