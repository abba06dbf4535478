package discovery

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A queue holds each port once, in the order of arrival, so that the same fabric
// is always discovered the same way. A port that a cut has put out of reach keeps
// its place, since the same Run may yet find another way to it.
type queue struct {
	ports []*subnet.Port
	holds map[*subnet.Port]bool
}

func (q *queue) add(p *subnet.Port) {
	if q.holds == nil {
		q.holds = map[*subnet.Port]bool{}
	}
	if !q.holds[p] {
		q.ports, q.holds[p] = append(q.ports, p), true
	}
}

func (q *queue) anyReachable(s *subnet.Subnet) bool { return slices.ContainsFunc(q.ports, s.Answers) }

func (q *queue) takeReachable(s *subnet.Subnet) (taken []*subnet.Port) {
	ports := q.ports
	*q = queue{}
	for _, p := range ports {
		if s.Answers(p) {
			taken = append(taken, p)
		} else {
			q.add(p)
		}
	}
	return taken
}
