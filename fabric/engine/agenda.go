package engine

import (
	"fmt"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	// stormTraps in one tick from one sender is a storm, and the rest of them wait
	// for the next tick. A switch whose hosts all power on sends one for each port.
	stormTraps = 100
	// maxRechecks bounds what strangers can ask for in one sweep.
	maxRechecks = 64
)

// An agenda gathers the reasons for the next sweep. However many arrive during
// a sweep, they ask for one more.
type agenda struct {
	wake chan struct{}

	mu        sync.Mutex
	work      work
	traps     map[fabric.LID]int // in this tick
	suspended error
	lending   bool // a master's worker is there to serve a loan
	loan      *loan
}

// work is what one sweep has been asked to do.
type work struct {
	traps    map[fabric.LID]trapped // by sender
	rechecks map[fabric.GUID]bool   // ports that may run a manager
	request  *request
	enable   []fabric.PortID
	routine  bool // the clock's share of polling and auditing
}

// trapped sums up one sender's traps.
type trapped struct {
	linkChanged, nodeChanged bool
	erringPort               uint8 // from a link error trap
	storm                    bool
}

// A request is a full sweep that callers wait for.
type request struct {
	done   chan struct{}
	report fabric.SweepReport
	err    error
}

func (r *request) finish(report fabric.SweepReport, err error) {
	r.report, r.err = report, err
	close(r.done)
}

func newAgenda() *agenda {
	return &agenda{wake: make(chan struct{}, 1), work: newWork(), traps: map[fabric.LID]int{}}
}

func newWork() work { return work{traps: map[fabric.LID]trapped{}, rechecks: map[fabric.GUID]bool{}} }

func (a *agenda) signal() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *agenda) trap(from fabric.LID, notice *mad.Notice) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.work.traps[from]
	switch notice.TrapNumber() {
	case mad.TrapLinkStateChange:
		t.linkChanged = true
	case mad.TrapLocalChange, mad.TrapSystemImageChange:
		t.nodeChanged = true
	case mad.TrapLinkIntegrity, mad.TrapBufferOverrun, mad.TrapFlowControlWatchdog:
		t.erringPort = max(notice.PortNumber(), 1)
	}
	a.traps[from]++
	t.storm = t.storm || a.traps[from] > stormTraps
	a.work.traps[from] = t
	if !t.storm && t != (trapped{}) {
		a.signal()
	}
}

func (a *agenda) recheck(port fabric.GUID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.work.rechecks) < maxRechecks {
		a.work.rechecks[port] = true
		a.signal()
	}
}

// enable also asks for the sweep that follows a change of the Intent.
func (a *agenda) enable(ports []fabric.PortID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.work.enable = append(a.work.enable, ports[:min(len(ports), maxDrains-len(a.work.enable))]...)
	a.signal()
}

func (a *agenda) request() (*request, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.suspended != nil {
		return nil, a.suspended
	}
	if a.work.request == nil {
		a.work.request = &request{done: make(chan struct{})}
		a.signal()
	}
	return a.work.request, nil
}

// take hands over everything that has gathered.
func (a *agenda) take(routine bool) work {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.work
	taken.routine, a.work = routine, newWork()
	if routine {
		clear(a.traps)
	}
	return taken
}

// suspend fails the requests, present and future, until resume.
func (a *agenda) suspend(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.suspended = fmt.Errorf("%w: %w", ErrUnavailable, cause)
	if a.work.request != nil {
		a.work.request.finish(fabric.SweepReport{}, a.suspended)
	}
	a.work = newWork()
}

func (a *agenda) offer(l *loan) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case !a.lending:
		return fmt.Errorf("%w: only a master can write tables", ErrUnavailable)
	case a.loan != nil:
		return fmt.Errorf("%w: the last loops are still being removed", ErrUnavailable)
	}
	a.loan = l
	a.signal()
	return nil
}

func (a *agenda) currentLoan() *loan {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.loan
}

func (a *agenda) setLending(on bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lending = on
}

func (a *agenda) closeLoan(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.loan != nil {
		a.loan.callIn(cause)
		close(a.loan.repaid)
		a.loan = nil
	}
}

func (a *agenda) resume() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.suspended = nil
}
