package engine

import (
	"cmp"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/election"
)

// maxProblems bounds each source's list, most serious first.
const maxProblems = 1000

// A problemSource replaces its own problems and leaves the others alone.
type problemSource int

const (
	deviceProblems problemSource = iota
	storageProblems
	electionProblems
	sweepProblems
	problemSources
)

// A problemKey says which problems are the same one, though their words may change.
type problemKey struct {
	kind fabric.ProblemKind
	port fabric.PortID
}

func keyOf(p fabric.Problem) problemKey { return problemKey{p.Kind, p.Port} }

// A board is where the engine's goroutines post status, and where each change of
// it becomes an event. Its lock is never held across anything that waits.
type board struct {
	history  History
	log      *slog.Logger
	snapshot atomic.Pointer[fabric.Snapshot]
	meter    atomic.Pointer[meter] // of the sweep under way

	mu       sync.Mutex
	status   fabric.Status // its slices are replaced, never changed
	problems [problemSources][]fabric.Problem
	changed  chan struct{}
}

func newBoard(config Config) *board {
	b := &board{history: config.History, log: config.Log, changed: make(chan struct{})}
	b.status.Self, b.status.RoleReason = fabric.Manager{Priority: config.Priority, Role: fabric.Discovering}, "it has just started"
	if config.ReadOnly {
		b.status.Self.Role = fabric.Observer
	}
	return b
}

func (b *board) read() fabric.Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := b.status
	if m := b.meter.Load(); m != nil {
		status.Progress = m.read()
	}
	return status
}

func (b *board) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changed
}

// update edits the status, and tells the watchers if that made a difference.
func (b *board) update(edit func(*fabric.Status)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	was := b.status
	edit(&b.status)
	b.status.Up = b.status.Up && b.status.Self.Role == fabric.Master
	if was.Snapshot != b.status.Snapshot || !reflect.DeepEqual(was, b.status) {
		close(b.changed)
		b.changed = make(chan struct{})
	}
}

func (b *board) publish(snapshot *fabric.Snapshot, report fabric.SweepReport, up bool, events []fabric.Event) {
	b.update(func(status *fabric.Status) {
		b.snapshot.Store(snapshot)
		status.Snapshot, status.LastSweep, status.Up = snapshot, report, up
		b.record(events...)
	})
}

func (b *board) stand(s election.Standing) {
	b.update(func(status *fabric.Status) {
		if s.Self.Role != status.Self.Role {
			b.log.Info("role changed", "role", s.Self.Role.String(), "reason", s.Reason)
			b.record(fabric.Event{Kind: fabric.RoleChanged, Message: fmt.Sprintf("the manager is now %v: %s", s.Self.Role, s.Reason)})
		}
		status.Self, status.RoleReason, status.Others = s.Self, s.Reason, s.Others
	})
	b.report(electionProblems, s.Problems)
}

func (b *board) loseDevice(cause error) {
	self := b.read().Self
	if self.Role != fabric.Observer {
		self.Role = fabric.NotActive
	}
	b.stand(election.Standing{Self: self, Reason: "its device is gone"})
	b.report(deviceProblems, []fabric.Problem{{Kind: fabric.DeviceLost, Message: fmt.Sprintf("waiting for the manager's device: %v", cause)}})
}

// report replaces one source's problems.
func (b *board) report(source problemSource, problems []fabric.Problem) {
	b.update(func(status *fabric.Status) {
		old := make(map[problemKey]fabric.Problem, len(b.problems[source]))
		for _, p := range b.problems[source] {
			old[keyOf(p)] = p
		}
		problems = slices.Clone(problems[:min(len(problems), maxProblems)])
		slices.SortStableFunc(problems, func(p, q fabric.Problem) int { return cmp.Or(cmp.Compare(p.Kind, q.Kind), p.Port.Compare(q.Port)) })
		problems = slices.CompactFunc(problems, func(p, q fabric.Problem) bool { return keyOf(p) == keyOf(q) })
		for i, p := range problems {
			if before, known := old[keyOf(p)]; known {
				problems[i].Since = before.Since
				delete(old, keyOf(p))
			} else {
				problems[i].Since = time.Now()
				b.log.Warn("problem", "kind", string(p.Kind), "message", p.Message)
				b.recordProblem(fabric.ProblemRaised, p, p.Message)
			}
		}
		for _, p := range b.problems[source] {
			if _, cleared := old[keyOf(p)]; cleared {
				b.recordProblem(fabric.ProblemCleared, p, "no longer true: "+p.Message)
			}
		}
		b.problems[source] = problems
		status.Problems = slices.Concat(b.problems[:]...)
	})
}

func (b *board) recordProblem(kind fabric.EventKind, p fabric.Problem, message string) {
	event := fabric.Event{Kind: kind, Port: p.Port, Message: message}
	if s := b.status.Snapshot; s != nil && !p.Port.IsZero() {
		event.PortName = s.Topology.PortName(p.Port)
		if port := s.Topology.Port(p.Port); port != nil && !port.Peer.IsZero() {
			event.Peer, event.PeerName = port.Peer, s.Topology.PortName(port.Peer)
		}
	}
	b.record(event)
}

func (b *board) record(events ...fabric.Event) {
	now := time.Now()
	for i := range events {
		if events[i].Time = now; b.status.Snapshot != nil {
			events[i].Generation = b.status.Snapshot.Generation
		}
	}
	if len(events) > 0 {
		b.history.Log(events...)
	}
}
