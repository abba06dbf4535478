package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	// stormTraps in one tick from one sender is a storm, and the rest of them wait
	// for the next tick. A switch whose hosts all power on sends one for each port.
	stormTraps = 100
	// maxRechecks bounds what strangers can ask for in one sweep.
	maxRechecks = 64
)

// pendingWork gathers the reasons for the next sweep. However many arrive during
// a sweep, they ask for one more.
type pendingWork struct {
	wake chan struct{}

	mu        sync.Mutex
	work      work
	traps     map[fabric.LID]int // in this tick
	suspended error
}

// work is what one sweep has been asked to do.
type work struct {
	traps    map[fabric.LID]trapped // by sender
	rechecks map[fabric.GUID]bool   // ports that may run a manager
	requests [sweepKinds]*request
	routine  bool // the clock's share of polling and auditing
}

// A sweepKind is what a caller wants of the sweep that it waits for.
type sweepKind int

const (
	anySweep sweepKind = iota
	heavySweep
	rerouting
	sweepKinds
)

// trapped sums up one sender's traps.
type trapped struct {
	linkChanged, nodeChanged bool
	erringPort               uint8 // from a link error trap
	storm                    bool
}

// A request is a sweep that callers wait for.
type request struct {
	done   chan struct{}
	report fabric.SweepReport
	err    error
}

// finish answers those who wait.
func (w *work) finish(report fabric.SweepReport, err error) {
	for _, r := range w.requests {
		if r != nil {
			r.report, r.err = report, cmp.Or(err, r.err)
			close(r.done)
		}
	}
}

func newPendingWork() *pendingWork {
	return &pendingWork{wake: make(chan struct{}, 1), work: newWork(), traps: map[fabric.LID]int{}}
}

func newWork() work { return work{traps: map[fabric.LID]trapped{}, rechecks: map[fabric.GUID]bool{}} }

func (p *pendingWork) signal() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *pendingWork) trap(trap wire.Trap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	from := trap.From
	t := p.work.traps[from]
	switch trap.Kind {
	case wire.TrapLinkChanged:
		t.linkChanged = true
	case wire.TrapNodeChanged:
		t.nodeChanged = true
	case wire.TrapLinkErrors:
		t.erringPort = max(trap.Port, 1)
	}
	p.traps[from]++
	t.storm = t.storm || p.traps[from] > stormTraps
	p.work.traps[from] = t
	if !t.storm && t != (trapped{}) {
		p.signal()
	}
}

func (p *pendingWork) recheck(port fabric.GUID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.work.rechecks) < maxRechecks {
		p.work.rechecks[port] = true
		p.signal()
	}
}

// await asks for a sweep that begins after the call, and waits for it. Calls that wait together share one.
func (p *pendingWork) await(ctx context.Context, kind sweepKind) (fabric.SweepReport, error) {
	r, err := p.request(kind)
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

func (p *pendingWork) request(kind sweepKind) (*request, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.suspended != nil {
		return nil, p.suspended
	}
	if p.work.requests[kind] == nil {
		p.work.requests[kind] = &request{done: make(chan struct{})}
		p.signal()
	}
	return p.work.requests[kind], nil
}

// take hands over everything that has gathered.
func (p *pendingWork) take(routine bool) work {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.work
	taken.routine, p.work = routine, newWork()
	if routine {
		clear(p.traps)
	}
	return taken
}

// suspend fails the requests, present and future, until resume.
func (p *pendingWork) suspend(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.suspended = fmt.Errorf("%w: %w", ErrUnavailable, cause)
	p.work.finish(fabric.SweepReport{}, p.suspended)
	p.work = newWork()
}

func (p *pendingWork) resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.suspended = nil
}
