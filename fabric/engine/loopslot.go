package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/routing"
)

// removalTime bounds a stop.
const removalTime = 10 * time.Second

// Why loop entries were withdrawn, beside the reasons that a plan has.
var (
	errRoutesMoved = errors.New("routes had to move for multicast")
	errHandingOver = errors.New("the manager is handing over")
	errStopping    = errors.New("the manager is stopping")
)

// A loopSlot is where a loop test leaves one round's entries for the sweep, which puts them in its plan.
type loopSlot struct {
	wakeSweeper func()

	mu      sync.Mutex
	open    bool // a master's sweeper is there to serve it
	entries *loopEntries
}

// loopEntries are one round's, from the request until they are out of the switches.
type loopEntries struct {
	wanted   context.Context // ends when they are withdrawn, and its cause says why
	withdraw context.CancelCauseFunc

	installed chan struct{} // closed once every switch has acknowledged them
	gone      chan struct{} // closed once they are removed, or no longer ours to remove
	removed   bool          // set before gone is closed

	request *plan.LoopRequest // belongs to the sweep
}

// install adds entries to the switches' LFTs, and waits until they hold them. It can
// be done only on the topology and drains of basis.
func (s *loopSlot) install(ctx context.Context, basis *fabric.Snapshot, entries routing.Tables) (*loopEntries, error) {
	l := &loopEntries{request: &plan.LoopRequest{Basis: basis, Entries: entries}, installed: make(chan struct{}), gone: make(chan struct{})}
	l.wanted, l.withdraw = context.WithCancelCause(context.Background())
	if err := s.offer(l); err != nil {
		return nil, err
	}
	select {
	case <-l.installed:
		return l, nil
	case <-l.wanted.Done():
		<-l.gone
		return nil, context.Cause(l.wanted)
	case <-ctx.Done():
		s.remove(l, context.Cause(ctx))
		return nil, context.Cause(ctx)
	}
}

func (s *loopSlot) offer(l *loopEntries) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.open:
		return fmt.Errorf("%w: only a master can write tables", ErrUnavailable)
	case s.entries != nil:
		return fmt.Errorf("%w: the last loops are still being removed", ErrUnavailable)
	}
	s.entries = l
	s.wakeSweeper()
	return nil
}

// remove has entries taken out, and waits for that. It reports false if the term
// ended first, and left them to the next master.
func (s *loopSlot) remove(l *loopEntries, cause error) (removed bool) {
	l.withdraw(cause)
	s.wakeSweeper()
	<-l.gone
	return l.removed
}

// withdraw has the entries that are in the slot removed soon, and returns them, or nil.
func (s *loopSlot) withdraw(cause error) *loopEntries {
	l := s.current()
	if l != nil {
		l.withdraw(cause)
		s.wakeSweeper()
	}
	return l
}

// vacate gives the sweeper of a manager that is stopping a moment to empty the slot.
func (s *loopSlot) vacate(term context.Context) {
	s.setOpen(false)
	l := s.withdraw(errStopping)
	if l == nil {
		return
	}
	select {
	case <-l.gone:
	case <-term.Done():
	case <-time.After(removalTime):
	}
}

func (s *loopSlot) current() *loopEntries {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries
}

func (s *loopSlot) setOpen(open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = open
}

// abandon closes the slot at the end of a term, and leaves any entries where they are.
func (s *loopSlot) abandon(cause error) {
	s.setOpen(false)
	s.release(cause, false)
}

func (s *loopSlot) release(cause error, removed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.entries; l != nil {
		l.withdraw(cause)
		l.removed, s.entries = removed, nil
		close(l.gone)
	}
}

// loopRequest returns what the sweep's next plan is to know of the loop test.
func (s *sweep) loopRequest() *plan.LoopRequest {
	l := s.loops
	if l == nil || s.loopsRemoved {
		return nil
	}
	if cause := context.Cause(l.wanted); cause != nil && l.request.Ended == nil {
		l.request = &plan.LoopRequest{Basis: l.request.Basis, Entries: l.request.Entries, Ended: cause}
	}
	return l.request
}

// settleLoops tells the loop test that the switches hold its entries, or no longer do.
func (w *sweeper) settleLoops(s *sweep) {
	switch tables := s.state.Tables; {
	case s.loops == nil:
	case s.loopsRemoved:
		w.loops.release(nil, true)
	case tables == nil || tables.Forwarding != w.reconciler.Installed():
	case tables.Forwarding.MovedForMulticast:
		w.loops.withdraw(errRoutesMoved)
	default:
		select {
		case <-s.loops.installed:
		default:
			close(s.loops.installed)
		}
	}
}
