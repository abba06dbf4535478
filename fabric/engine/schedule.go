package engine

import (
	"maps"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A small fabric can afford to be watched more closely than the settings ask.
const (
	minPolledPerTick  = 32
	minAuditedPerTick = 1
)

// A manager that is not master gets no traps, so it makes heavy sweeps again and
// again. It rests this many times as long as one takes.
const restFactor = 100

// A schedule spreads a master's light sweep and its audit over the ticks, and times the heavy sweeps of any other.
type schedule struct {
	pollInterval, auditInterval time.Duration
	poll, audit                 rotation
	nextHeavy                   time.Time
}

// A rotation visits every switch in turn.
type rotation struct {
	position int
	credit   float64                    // switches that are due, and a fraction of the next
	visited  map[*subnet.Node]time.Time // of the slow ones
}

func (r *rotation) next(switches []*subnet.Node, beat, interval time.Duration, least int) (due []*subnet.Node) {
	share := float64(beat) / float64(interval)
	r.credit += min(max(share*float64(len(switches)), float64(least)), float64(len(switches)))
	for ; r.credit >= 1 && len(switches) > 0; r.credit-- {
		r.position = (r.position + 1) % len(switches)
		due = append(due, switches[r.position])
	}
	return r.spareSlow(due, interval)
}

// spareSlow visits a slow switch no more often than the settings ask, since a repair may have to wait for it.
func (r *rotation) spareSlow(due []*subnet.Node, interval time.Duration) (visits []*subnet.Node) {
	maps.DeleteFunc(r.visited, func(_ *subnet.Node, at time.Time) bool { return time.Since(at) >= interval })
	for _, n := range due {
		switch _, lately := r.visited[n]; {
		case n.Pace.Delay() == 0:
			visits = append(visits, n)
		case !lately:
			visits, r.visited[n] = append(visits, n), time.Now()
		}
	}
	return visits
}

func newSchedule(settings *Settings) schedule {
	return schedule{
		pollInterval: settings.PollInterval, auditInterval: settings.AuditInterval,
		poll: rotation{visited: map[*subnet.Node]time.Time{}}, audit: rotation{visited: map[*subnet.Node]time.Time{}},
	}
}

// due returns one tick's share of the switches.
func (s *schedule) due(switches []*subnet.Node) (polled, audited []*subnet.Node) {
	beat := min(tick, s.pollInterval)
	return s.poll.next(switches, beat, s.pollInterval, minPolledPerTick), s.audit.next(switches, beat, s.auditInterval, minAuditedPerTick)
}

func (s *schedule) sweptHeavily(took time.Duration) {
	s.nextHeavy = time.Now().Add(max(s.pollInterval, restFactor*took))
}

func (s *schedule) heavySweepDue() bool { return !time.Now().Before(s.nextHeavy) }
