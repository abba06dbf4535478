package subnet

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A checkup is the verdict on a node's cables. It holds until the node or a neighbour changes.
type checkup struct {
	usualRate float64
	problems  []fabric.Problem
}

func (n *Node) forgetCheckups() {
	n.checkup = nil
	for i := range n.Ports {
		if peer := n.Ports[i].Peer; peer != nil {
			peer.Node.checkup = nil
		}
	}
}

// DegradedCables returns a problem for each cable that runs below what its ends allow,
// or below the other cables between switches at both its ends. Call Topology first.
func (s *Subnet) DegradedCables() (problems []fabric.Problem) {
	nodes := s.Switches()
	if s.Local.Node.Switch == nil {
		nodes = slices.Concat([]*Node{s.Local.Node}, nodes)
	}
	var due []*Node
	for _, n := range nodes {
		if n.checkup == nil {
			n.checkup, due = &checkup{usualRate: usualTrunkRate(n)}, append(due, n)
		}
	}
	for _, n := range due {
		for i := range n.Ports {
			s.checkCable(&n.Ports[i])
		}
	}
	for _, n := range nodes {
		problems = append(problems, n.checkup.problems...)
	}
	return problems
}

// checkCable judges each cable at one of its ends.
func (s *Subnet) checkCable(p *Port) {
	if p.Peer == nil || !s.CanProbe(p) || s.CanProbe(p.Peer) && p.Peer.ID().Less(p.ID()) || p.rate() == 0 {
		return
	}
	// Wider than 4x takes a special cable, so a port that could is no evidence.
	width := min(widest(p.info.LinkWidthSupported()&p.Peer.info.LinkWidthSupported()), 4)
	speed := (p.enabledSpeeds() & p.Peer.enabledSpeeds()).fastest()
	var usual float64
	if far := p.Peer.Node.checkup; p.IsTrunk() && far != nil {
		usual = min(p.Node.checkup.usualRate, far.usualRate)
	}
	var expected string
	switch {
	case p.Width() < width || p.Speed() < speed:
		expected = fmt.Sprintf("both ends allow %dx %v", max(width, p.Width()), max(speed, p.Speed()))
	case p.rate() < usual:
		expected = fmt.Sprintf("its neighbours carry %g Gb/s", usual)
	default:
		return
	}
	p.Node.checkup.problems = append(p.Node.checkup.problems, fabric.Problem{
		Kind: fabric.DegradedCable, Port: p.ID(),
		Message: fmt.Sprintf("the cable from %s to %s runs at %dx %v (%g Gb/s), though %s",
			p.Name(), p.Peer.Name(), p.Width(), p.Speed(), p.rate(), expected),
	})
}

// usualTrunkRate returns the highest rate that at least half of a switch's trunks share.
func usualTrunkRate(n *Node) (usual float64) {
	counts, trunks := map[float64]int{}, 0
	for i := range n.Ports {
		if p := &n.Ports[i]; p.IsTrunk() {
			counts[p.rate()]++
			trunks++
		}
	}
	for rate, count := range counts {
		if 2*count >= trunks {
			usual = max(usual, rate)
		}
	}
	return usual
}
