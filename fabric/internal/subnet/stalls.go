package subnet

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A switch's agent is a small CPU beside the chip, which forwards without it. So a switch that stops
// answering stays in the model, as it last answered, for as long as its neighbours show its links Active.

// Stall marks a switch as forwarding and not answering. The ports that lead to it have the trouble.
func (s *Subnet) Stall(n *Node, t *Trouble) {
	n.Switch.stall, s.routes.broken = t, true
	for i := range n.Ports {
		if peer := n.Ports[i].Peer; peer != nil && s.CanProbe(peer) {
			peer.Flag(t)
		}
	}
}

// Resume is for a stalled switch that has answered.
func (s *Subnet) Resume(n *Node) {
	for i := range n.Ports {
		if peer := n.Ports[i].Peer; peer != nil && peer.Trouble == n.Switch.stall {
			peer.Trouble, peer.failures = nil, 0
		}
	}
	n.Switch.stall, s.routes.broken = nil, true
}

// Stall returns nil unless the switch is stalled.
func (s *Switch) Stall() *Trouble { return s.stall }

// Answers reports whether the port's agent can be asked: it is reachable, and neither it nor any switch on the way is stalled.
func (s *Subnet) Answers(p *Port) bool {
	switch {
	case !s.Reachable(p):
		return false
	case p.Node.Switch != nil:
		return !p.Node.Switch.mute
	}
	return p == s.Local || !p.leadsToSwitch() || !p.Peer.Node.Switch.mute
}

// Answering returns those of the switches that can be asked.
func (s *Subnet) Answering(switches []*Node) []*Node {
	mute := func(n *Node) bool { return !s.Answers(&n.Ports[0]) }
	if !slices.ContainsFunc(switches, mute) {
		return switches
	}
	return slices.DeleteFunc(slices.Clone(switches), mute)
}

// stalled lists the switches that cannot be asked.
func (s *Subnet) stalled() (guids []fabric.GUID) {
	for _, n := range s.Switches() {
		if n.Switch.mute {
			guids = append(guids, n.GUID)
		}
	}
	return guids
}

// CountHidden counts the switches that cannot be asked only because another on the way is stalled.
func (s *Subnet) CountHidden() (hidden int) {
	for _, n := range s.Switches() {
		if n.Switch.mute && n.Switch.stall == nil {
			hidden++
		}
	}
	return hidden
}

// StalledOnTheWay returns the stalled switch that keeps a reachable port from being asked, or nil.
func (p *Port) StalledOnTheWay() *Node {
	n := p.Node
	if n.Switch == nil && p != n.subnet.Local && p.leadsToSwitch() {
		n = p.Peer.Node
	}
	for ; n != nil && n.Switch != nil && n.Switch.mute; n = n.Switch.Parent() {
		if n.Switch.stall != nil {
			return n
		}
	}
	return nil
}
