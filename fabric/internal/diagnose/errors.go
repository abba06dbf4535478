package diagnose

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
)

// errorProblems names each link whose errors are rising, once. The counts are left out
// of the message, or every reading would make a generation.
func errorProblems(s *State) (problems []fabric.Problem) {
	t, named := s.Observed.Topology, map[fabric.PortID]bool{}
	for _, r := range s.Rising {
		port := t.Port(r.Port)
		if port == nil || port.Peer.IsZero() || named[r.Port] || named[port.Peer] {
			continue
		}
		isISL := t.Node(r.Port.Node).Type == fabric.Switch && t.Node(port.Peer.Node).Type == fabric.Switch
		if r.Counter == fabric.LinkDowned && !isISL {
			continue // each reboot of a host takes its link down a few times
		}
		named[r.Port] = true
		problems = append(problems, linkProblem(fabric.LinkErrors, r.Port, port.Peer,
			fmt.Sprintf("the link from %s to %s has errors: %v of %[1]s rose by at least %[4]d within an hour", t.PortName(r.Port), t.PortName(port.Peer), r.Counter, r.Threshold)))
	}
	for _, id := range s.Poor {
		if port := t.Port(id); port != nil && !port.Peer.IsZero() && !named[id] && !named[port.Peer] {
			named[id] = true
			problems = append(problems, linkProblem(fabric.LinkErrors, id, port.Peer,
				fmt.Sprintf("the link from %s to %s has errors: %[1]s rates its quality below %[3]d of %d", t.PortName(id), t.PortName(port.Peer), fabric.LeastLinkQuality, fabric.BestLinkQuality)))
		}
	}
	return problems
}

func loopTestProblems(s *State) (problems []fabric.Problem) {
	now := fabric.Snapshot{Topology: s.Observed.Topology, Losses: s.Expected.Losses()}
	for _, id := range s.Expected.FailedLinks() {
		port := s.Expected.Port(id)
		p := linkProblem(fabric.LoopTestFailed, id, port.Peer,
			fmt.Sprintf("the link from %s to %s failed a loop test, and has not passed one since: %s", now.PortName(id), now.PortName(port.Peer), port.Failure))
		p.Since = port.FailedAt
		problems = append(problems, p)
	}
	return problems
}

func linkProblem(kind fabric.ProblemKind, port, peer fabric.PortID, message string) fabric.Problem {
	return fabric.Problem{Kind: kind, Port: port, Peer: peer, Message: fabric.Printable(message)}
}
