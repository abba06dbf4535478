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
	fileProblems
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

// A statusKeeper is where the engine's goroutines publish status, and where each change of it
// becomes an event. Nothing under its lock can wait: the log is queued, and History may not block.
type statusKeeper struct {
	history  History
	log      *slog.Logger
	snapshot atomic.Pointer[fabric.Snapshot]

	mu       sync.Mutex
	status   fabric.Status // its slices are replaced, never changed
	problems [problemSources][]fabric.Problem
	changed  chan struct{}
}

func newStatusKeeper(config Config) *statusKeeper {
	k := &statusKeeper{history: config.History, log: config.Log, changed: make(chan struct{})}
	k.status.Self, k.status.RoleReason = fabric.Manager{Priority: config.Priority, Role: fabric.Discovering}, "it has just started"
	if config.ReadOnly {
		k.status.Self.Role = fabric.Observer
	}
	return k
}

func (k *statusKeeper) read() fabric.Status {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.status
}

func (k *statusKeeper) next() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.changed
}

// update edits the status, and tells the watchers if that made a difference.
func (k *statusKeeper) update(edit func(*fabric.Status)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	was := k.status
	edit(&k.status)
	k.status.Up = k.status.Up && k.status.Self.Role == fabric.Master
	if was.Snapshot != k.status.Snapshot || !reflect.DeepEqual(was, k.status) {
		close(k.changed)
		k.changed = make(chan struct{})
	}
}

func (k *statusKeeper) publish(snapshot *fabric.Snapshot, report fabric.SweepReport, up bool, events []fabric.Event) {
	k.update(func(status *fabric.Status) {
		k.snapshot.Store(snapshot)
		status.Snapshot, status.LastSweep, status.Up = snapshot, report, up
		k.record(events...)
	})
}

func (k *statusKeeper) setStanding(s election.Standing) {
	k.update(func(status *fabric.Status) {
		if s.Self.Role != status.Self.Role {
			k.log.Info("role changed", "role", s.Self.Role.String(), "reason", s.Reason)
			k.record(fabric.Event{Kind: fabric.RoleChanged, Message: fmt.Sprintf("the manager is now %v: %s", s.Self.Role, s.Reason)})
		}
		status.Self, status.RoleReason, status.Others = s.Self, s.Reason, s.Others
	})
	k.report(electionProblems, s.Problems)
}

func (k *statusKeeper) loseDevice(cause error) {
	self := k.read().Self
	if self.Role != fabric.Observer {
		self.Role = fabric.NotActive
	}
	k.setStanding(election.Standing{Self: self, Reason: "its device is gone"})
	k.report(deviceProblems, []fabric.Problem{{Kind: fabric.DeviceLost, Message: fmt.Sprintf("waiting for the manager's device: %v", cause)}})
}

// report replaces one source's problems.
func (k *statusKeeper) report(source problemSource, problems []fabric.Problem) {
	k.update(func(status *fabric.Status) {
		old := make(map[problemKey]fabric.Problem, len(k.problems[source]))
		for _, p := range k.problems[source] {
			old[keyOf(p)] = p
		}
		problems = slices.SortedStableFunc(slices.Values(problems), compareProblems)
		problems = slices.CompactFunc(problems, func(p, q fabric.Problem) bool { return keyOf(p) == keyOf(q) })
		problems = problems[:min(len(problems), maxProblems)]
		for i, p := range problems {
			if before, known := old[keyOf(p)]; known {
				problems[i].Since = before.Since
				delete(old, keyOf(p))
				continue
			}
			problems[i].Since = cmp.Or(p.Since, time.Now())
			if p.Kind.Severity() > fabric.Info {
				k.log.Warn("problem", "kind", string(p.Kind), "message", p.Message)
			}
			k.recordProblem(fabric.ProblemRaised, p, p.Message)
		}
		for _, p := range k.problems[source] {
			if _, cleared := old[keyOf(p)]; cleared {
				k.recordProblem(fabric.ProblemCleared, p, "no longer true: "+p.Message)
			}
		}
		k.problems[source] = problems
		status.Problems = slices.Concat(k.problems[:]...)
		slices.SortStableFunc(status.Problems, compareProblems)
	})
}

// compareProblems puts the most severe first.
func compareProblems(p, q fabric.Problem) int {
	return cmp.Or(cmp.Compare(q.Kind.Severity(), p.Kind.Severity()), cmp.Compare(p.Kind, q.Kind), p.Port.Compare(q.Port))
}

// recordProblem passes over an absent host, which has its own events.
func (k *statusKeeper) recordProblem(kind fabric.EventKind, p fabric.Problem, message string) {
	if p.Kind.Severity() == fabric.Info {
		return
	}
	event := fabric.Event{Kind: kind, Problem: p.Kind, Port: p.Port, Message: message}
	if s := k.status.Snapshot; s != nil && !p.Port.IsZero() {
		event.PortName, event.Peer = s.PortName(p.Port), p.Peer
		if port := s.Topology.Port(p.Port); port != nil {
			event.Peer = cmp.Or(p.Peer, port.Peer)
		}
		if !event.Peer.IsZero() {
			event.PeerName = s.PortName(event.Peer)
		}
	}
	k.record(event)
}

func (k *statusKeeper) record(events ...fabric.Event) {
	now := time.Now()
	for i := range events {
		events[i].Time = cmp.Or(events[i].Time, now)
		if k.status.Snapshot != nil {
			events[i].Generation = k.status.Snapshot.Generation
		}
	}
	if len(events) > 0 {
		k.history.Log(events...)
	}
}

// announce records events that are no change of status.
func (k *statusKeeper) announce(events ...fabric.Event) {
	k.update(func(*fabric.Status) { k.record(events...) })
}
