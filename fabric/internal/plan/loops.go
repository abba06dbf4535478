package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

var (
	errTopologyChanged = errors.New("the topology changed")
	errDrainsChanged   = errors.New("a drain began or ended")
	errRerouted        = errors.New("the fabric was rerouted")
)

// A LoopRequest asks for a loop test's entries, which loop on purpose. They lie in
// blocks of their own, above every real LID.
type LoopRequest struct {
	Basis   *fabric.Snapshot // that they were laid out on
	Entries routing.Tables
	// Ended is why they are no longer wanted, or nil.
	Ended error
}

// Loops is the part of a plan that belongs to a loop test.
type Loops struct {
	Request *LoopRequest // nil if there is none
	// Withdrawn is why the entries are to be out of the switches before anything else
	// changes. It is nil if they are to be in them.
	Withdrawn error
	// Beneath holds the real routes that the entries are, or would be, laid over.
	Beneath routing.Tables
}

// Entries returns those that are to be in the switches.
func (l *Loops) Entries() routing.Tables {
	if l.Request == nil || l.Withdrawn != nil {
		return nil
	}
	return l.Request.Entries
}

// planLoops grants a request only on the very fabric that it was laid out on.
func (p *Plan) planLoops(request *LoopRequest, installed *Forwarding) {
	if request == nil {
		return
	}
	l, basis := &p.Loops, request.Basis
	l.Request = request
	if installed != nil {
		l.Beneath = installed.Result.Tables
	}
	switch {
	case request.Ended != nil:
		l.Withdrawn = request.Ended
	case installed == nil || p.Observed.Topology != basis.Topology && !fabric.SameCabling(basis.Topology, p.Observed.Topology):
		l.Withdrawn = errTopologyChanged
	case basis.Intent == nil || !slices.Equal(basis.Intent.Drains, p.Intent.Drains):
		l.Withdrawn = errDrainsChanged
	case p.reroute != nil:
		l.Withdrawn = errRerouted
	default:
		l.Withdrawn = p.findRoomForLoops()
	}
}

func (p *Plan) findRoomForLoops() error {
	for guid, routed := range p.Loops.Beneath {
		entries, n := p.Loops.Request.Entries[guid], p.Observed.Node(guid)
		if entries == nil || n == nil {
			continue
		}
		if top := entries.Top(); top > routing.MaxUnicastLID || int(top) >= n.Switch.LFTCapacity {
			return fmt.Errorf("LID %d is beyond the table of %s", top, n.View.Name())
		}
		for block := range entries.ChangedBlocks(nil) {
			if block < routed.Blocks() {
				return fmt.Errorf("block %d of %s holds real routes", block, n.View.Name())
			}
		}
	}
	return nil
}

// withLoops returns a switch's routes with a loop test's entries above them.
func withLoops(routed, entries *routing.Table) *routing.Table {
	e := routed.Edit()
	e.SetTop(max(routed.Top(), entries.Top()))
	for block := range entries.ChangedBlocks(nil) {
		e.SetBlock(block, entries.Block(block))
	}
	return e.Table()
}
