package subnet

import (
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
)

// routes is the tree of directed routes to the switches. A new cable only extends
// it, so that discovery does not search the whole fabric for each.
type routes struct {
	switches []*Node // those that the tree reaches
	broken   bool    // a cable of the tree is gone
	grown    bool    // the tree holds, but there may be shorter routes
}

// Switches returns the reachable switches, nearest first. Later changes do not reach the slice.
func (s *Subnet) Switches() []*Node {
	if s.broken || s.grown {
		s.findRoutes()
	}
	return s.switches
}

// findRoutes gives each switch a shortest directed route.
func (s *Subnet) findRoutes() {
	for _, n := range s.switches {
		n.Switch.reached = false
	}
	s.routes = routes{switches: make([]*Node, 0, len(s.switches))}
	if local := s.Local.Node; local.Switch != nil {
		local.Switch.reached, s.switches = true, append(s.switches, local)
	} else {
		s.reachBeyond(s.Local)
	}
	s.spread(0)
}

// spread extends the tree, breadth first, from the switches that joined it after the first few.
func (s *Subnet) spread(done int) {
	for ; done < len(s.switches); done++ {
		ports := s.switches[done].Ports
		for i := range ports {
			s.reachBeyond(&ports[i])
		}
	}
}

func (s *Subnet) reachBeyond(p *Port) {
	if !p.leadsToSwitch() || p.Peer.Node.Switch.reached || p.Node.Switch != nil && p.Node.Switch.Hops() == mad.MaxHops {
		return
	}
	far := p.Peer.Node
	far.Switch.path, far.Switch.via, far.Switch.reached = s.Beyond(p), p, true
	s.switches = append(s.switches, far)
}

// routeOver takes in the new cable at p.
func (s *Subnet) routeOver(p *Port) {
	if s.broken || !p.leadsToSwitch() || p != s.Local && (p.Node.Switch == nil || !p.Node.Switch.reached) {
		return
	}
	done := len(s.switches)
	s.reachBeyond(p)
	s.spread(done)
	s.grown = true
}

// Reachable reports whether a directed route leads to the port's agent.
func (s *Subnet) Reachable(p *Port) bool {
	if s.broken {
		s.findRoutes()
	}
	switch {
	case p.Node.Switch != nil:
		return p.Node.Switch.reached
	case p == s.Local, p.Peer == s.Local:
		return true
	}
	return p.leadsToSwitch() && p.Peer.Node.Switch.reached && p.Peer.Node.Switch.Hops() < mad.MaxHops
}

// Target returns the agent that answers for a reachable port.
func (s *Subnet) Target(p *Port) smp.Target {
	target := smp.Target{Key: &p.Management().mkey}
	switch {
	case p.Node.Switch != nil:
		target.Path, target.Switch = p.Node.Switch.path, true
	case p != s.Local:
		target.Path = s.Beyond(p.Peer)
	}
	return target
}

// Beyond returns the route through a port of a reachable switch, or the local port.
func (s *Subnet) Beyond(p *Port) mad.Path { return s.Target(p).Path.Extend(p.Number) }
