package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

func (s *soak) expectLinksThatAreUp() {
	now := registers(s.Registers())
	for _, end := range trunks(s.plan) {
		s.seen[end] = now.port(end).State > fabric.Down
	}
}

// checkLosses holds when a master's status names every lost ISL that touches its part of
// the fabric, or the switch behind it, and calls nothing lost that is there.
func (s *soak) checkLosses(m *manager, subnet settledSubnet) error {
	problems := m.Status().Problems
	names := func(words ...string) bool {
		return slices.ContainsFunc(problems, func(p fabric.Problem) bool {
			return p.Kind.Severity() >= fabric.Warning && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(p.Message, w) })
		})
	}
	for near, expected := range s.seen {
		far := s.plan.Port(near).Peer
		if !subnet.nodes[near.Node] {
			near, far = far, near
		}
		drained := slices.ContainsFunc(subnet.drains, func(d fabric.Drain) bool {
			return slices.Contains([]fabric.PortID{near, far, {Node: near.Node}, {Node: far.Node}}, d.Port)
		})
		switch {
		case !expected || drained || !subnet.nodes[near.Node] || subnet.carries(near):
		case subnet.nodes[far.Node] && !names(s.plan.PortName(near), s.plan.PortName(far)):
			return fmt.Errorf("the link at %s is down, and status has only %v", s.plan.PortName(near), problems)
		case !names(s.plan.Node(far.Node).Name()):
			return fmt.Errorf("%s is out of reach, and status has only %v", s.plan.Node(far.Node).Name(), problems)
		}
	}
	for _, p := range problems {
		isLoss := slices.Contains([]fabric.ProblemKind{fabric.SwitchLost, fabric.LinkLost, fabric.HostAbsent}, p.Kind)
		if isLoss && subnet.nodes[p.Port.Node] && (p.Port.Number == 0 || subnet.carries(p.Port)) {
			return fmt.Errorf("it is there, and status says: %s", p.Message)
		}
	}
	return nil
}
