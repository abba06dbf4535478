package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/diagnose"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
)

// A problemReporter joins the fabric's problems with the manager's own, after each sweep of one term.
type problemReporter struct {
	status        *statusKeeper
	stored        *storedState
	aliases       *storedAliases
	intents       *intents
	expected      *expectations
	counters      *counters.Book
	history       History
	administrator *sa.Administrator

	diagnoser  diagnose.Diagnoser
	strayPorts int  // whose keys would change if this standby took over
	sawStray   bool // at its last look
}

// noteStrayPorts waits for a second look, since the first may have caught the master in the middle of a change.
func (r *problemReporter) noteStrayPorts(count int) {
	if r.sawStray {
		r.strayPorts = count
	}
	r.sawStray = count > 0
}

// report returns all that status then shows.
func (r *problemReporter) report(state *diagnose.State, sightings []fabric.Problem) []fabric.Problem {
	local := state.Observed.Topology.Origin()
	state.Drains, state.Rising = r.intents.current().Drains, r.counters.Rising()
	state.Poor = r.counters.Poor()
	r.status.report(sweepProblems, slices.Concat(r.intentProblems(local), r.administrator.Problems(), sightings, r.diagnoser.Problems(state)))
	r.stored.retry()
	r.status.report(storageProblems, storageProblem(r.stored.err(), r.aliases.err, r.intents.store.Err(), r.intents.holds.failure(), r.expected.failure(), r.history.Err()))
	return r.status.read().Problems
}

func storageProblem(errs ...error) []fabric.Problem {
	for _, err := range errs {
		if err != nil {
			return []fabric.Problem{{Kind: fabric.StorageFailed, Message: fabric.Printable(err.Error())}}
		}
	}
	return nil
}

func (r *problemReporter) intentProblems(local fabric.PortID) (problems []fabric.Problem) {
	add := func(kind fabric.ProblemKind, port fabric.PortID, format string, args ...any) {
		problems = append(problems, fabric.Problem{Kind: kind, Port: port, Message: fabric.Printable(fmt.Sprintf(format, args...))})
	}
	if _, err := r.intents.filePartitions(); err != nil {
		add(fabric.PartitionFailed, fabric.PortID{}, "the last good partitions stay in force: %v", err)
	}
	status := r.status.read()
	if h := r.intents.holds.over(r.intents.own()); h != nil && status.Self.Role == fabric.Master {
		add(fabric.IntentUnconfirmed, fabric.PortID{}, "%s. The P_Keys and disabled ports that were found are kept, and new ports can reach only full members "+
			"of the default partition: %s", h.Reason, r.intents.holdAdvice())
		problems[len(problems)-1].Since = h.Since
	}
	pair := status.Self.Role == fabric.Standby || slices.ContainsFunc(status.Others, func(m fabric.Manager) bool { return m.Role == fabric.Standby })
	if store := r.intents.store; pair && status.Self.Role != fabric.Observer && !store.Shared() && !store.Intent().IsEmpty() {
		add(fabric.IntentNotShared, fabric.PortID{}, "the partitions and drains set through this manager are unknown to the others, so a failover would lose the drains, and might wait for an operator: share them with --etcd")
	}
	if status.Self.Role == fabric.Standby && r.strayPorts > 0 {
		result := "keep them, and wait for an operator"
		if r.intents.isVouchedFor() {
			result = "change them"
		}
		add(fabric.IntentNotShared, local, "the master has other partitions than this standby, at %d ports: a failover would %s", r.strayPorts, result)
	}
	return problems
}

// sightingLife is how long something that was seen once stays a problem.
const sightingLife = time.Minute

// sightings holds the problems that leave no trace in the model, each with the time that it was last seen.
type sightings map[problemKey]fabric.Problem

func (s sightings) add(kind fabric.ProblemKind, port fabric.PortID, format string, args ...any) {
	s[problemKey{kind, port}] = fabric.Problem{Kind: kind, Port: port, Message: fmt.Sprintf(format, args...), Since: time.Now()}
}

func (s sightings) current() []fabric.Problem {
	maps.DeleteFunc(s, func(_ problemKey, p fabric.Problem) bool { return time.Since(p.Since) > sightingLife })
	return slices.Collect(maps.Values(s))
}
