package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/routing"
)

// Why a loan ended, other than by being repaid.
var (
	errTopologyChanged = errors.New("the topology changed")
	errDrainsChanged   = errors.New("a drain began or ended")
	errRoutesMoved     = errors.New("routes had to move for multicast")
	errHandingOver     = errors.New("the manager is handing over")
	errStopping        = errors.New("the manager is stopping")
)

// A loan is spare LIDs lent to a loop test. Its entries are the only ones that
// bypass the verifier, since they loop on purpose. So they lie in blocks of their
// own above every real LID, and are taken out before anything else changes.
type loan struct {
	basis   *fabric.Snapshot
	entries routing.Tables

	// held ends when the loan is called in, and its cause says why.
	held   context.Context
	callIn context.CancelCauseFunc

	written chan struct{} // closed once every switch has acknowledged the entries
	repaid  chan struct{} // closed once they are gone, or no longer ours to remove
	tables  routing.Tables
	removed bool // it was repaid in full; set before repaid is closed
}

// lend adds entries to the switches' tables, and waits until they hold them. Only
// one loan can be out at a time, and only on the topology and drains that it was planned for.
func (s *session) lend(ctx context.Context, basis *fabric.Snapshot, entries routing.Tables) (*loan, error) {
	l := &loan{basis: basis, entries: entries, written: make(chan struct{}), repaid: make(chan struct{})}
	l.held, l.callIn = context.WithCancelCause(context.Background())
	if err := s.agenda.offer(l); err != nil {
		return nil, err
	}
	select {
	case <-l.written:
		return l, nil
	case <-l.held.Done():
		<-l.repaid
		return nil, context.Cause(l.held)
	case <-ctx.Done():
		s.repay(l, context.Cause(ctx))
		return nil, context.Cause(ctx)
	}
}

// repay has a loan's entries removed, and waits for that. It reports false if the
// term ended first, and left them to the next master. It may be called again.
func (s *session) repay(l *loan, cause error) (removed bool) {
	l.callIn(cause)
	s.agenda.signal()
	<-l.repaid
	return l.removed
}

// callInLoan reports whether a loan is out, and if so has it repaid soon.
func (s *session) callInLoan(cause error) bool {
	l := s.agenda.currentLoan()
	if l != nil {
		l.callIn(cause)
		s.agenda.signal()
	}
	return l != nil
}

// recallLoan takes the loan's entries out if it has ended, or if the fabric is no
// longer the one that it was planned for.
func (s *sweep) recallLoan() (outcome, error) {
	l := s.agenda.currentLoan()
	if s.loan = l; l == nil {
		return proceed, nil
	}
	topology, err := s.subnet.Topology()
	if err != nil {
		return halt, err
	}
	if s.plan.written == nil || s.plan.desired == nil || topology != l.basis.Topology && !fabric.SameCabling(l.basis.Topology, topology) {
		l.callIn(errTopologyChanged)
	}
	if l.basis.Intent == nil || !slices.Equal(l.basis.Intent.Drains, s.intent.Drains) {
		l.callIn(errDrainsChanged)
	}
	if l.held.Err() == nil {
		return proceed, nil
	}
	if l.tables != nil {
		without := routing.Tables{}
		for _, n := range s.subnet.Switches() {
			if held := n.Switch.Table; l.entries[n.GUID] != nil && held != nil {
				without[n.GUID] = withTop(held, min(held.Top(), s.plan.written.Tables[n.GUID].Top()))
			}
		}
		if result, err := s.wrote(s.writer.WriteTables(s.term, without)); result != proceed || err != nil {
			return result, err
		}
	}
	s.repaying, l.tables = true, nil
	return proceed, nil
}

func withTop(t *routing.Table, top fabric.LID) *routing.Table {
	e := t.Edit()
	e.SetTop(top)
	return e.Table()
}

// withLoan returns the desired tables with the entries of the loan that is out, if any.
func (s *sweep) withLoan(desired *routing.Result) routing.Tables {
	l := s.loan
	if l == nil || l.held.Err() != nil && l.tables == nil {
		return desired.Tables
	}
	if l.tables == nil || desired != s.plan.written {
		tables, err := s.overlay(desired.Tables, l.entries)
		if err != nil {
			l.callIn(err)
			s.agenda.signal()
			return desired.Tables
		}
		l.tables = tables
	}
	return l.tables
}

func (s *sweep) overlay(routed, entries routing.Tables) (routing.Tables, error) {
	tables := make(routing.Tables, len(routed))
	for guid, table := range routed {
		if tables[guid] = table; entries[guid] == nil {
			continue
		}
		n, extra := s.subnet.Node(guid), entries[guid]
		if top := extra.Top(); top > routing.MaxUnicastLID || uint16(top) >= n.Switch.Info.LinearFDBCap() {
			return nil, fmt.Errorf("LID %d is beyond the table of %s", top, n.Name())
		}
		e := table.Edit()
		e.SetTop(max(table.Top(), extra.Top()))
		for block := range extra.ChangedBlocks(nil) {
			if block < table.Blocks() {
				return nil, fmt.Errorf("block %d of %s holds real routes", block, n.Name())
			}
			e.SetBlock(block, extra.Block(block))
		}
		tables[guid] = e.Table()
	}
	return tables, nil
}

// confirmLoan tells the borrower that the switches hold its entries, or no longer
// do. It follows publication, so that the snapshot says the same.
func (s *sweep) confirmLoan() {
	l := s.loan
	if s.repaying {
		l.removed = true
		s.agenda.closeLoan(nil)
	}
	if l == nil || l.tables == nil {
		return
	}
	for _, n := range s.subnet.Switches() {
		if table := l.tables[n.GUID]; table != nil && !program.Holds(n.Switch, table) { // a drained switch has none
			return
		}
	}
	select {
	case <-l.written:
	default:
		close(l.written)
	}
}
