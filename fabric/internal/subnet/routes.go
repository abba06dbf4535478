package subnet

import "github.com/heddle-sm/heddle/fabric/internal/wire"

// routes is the tree of directed routes to the switches. A new link only extends
// it, so that discovery does not search the whole fabric for each.
type routes struct {
	switches []*Node // those that the tree reaches
	broken   bool    // a link of the tree is gone
	grown    bool    // the tree holds, but there may be shorter routes
}

// Switches returns the reachable switches, nearest first. Later changes do not reach the slice.
func (s *Subnet) Switches() []*Node {
	if s.routes.broken || s.routes.grown {
		s.findRoutes()
	}
	return s.routes.switches
}

// findRoutes gives each switch a shortest directed route.
func (s *Subnet) findRoutes() {
	for _, n := range s.routes.switches {
		n.Switch.reached = false
	}
	s.routes = routes{switches: make([]*Node, 0, len(s.routes.switches))}
	if local := s.Local.Node; local.Switch != nil {
		local.Switch.reached = true
		s.routes.switches = append(s.routes.switches, local)
	} else {
		s.reachBeyond(s.Local)
	}
	s.spread(0)
	// Only now through the stalled switches, to what has no other way.
	for done := 0; done < len(s.routes.switches); done++ { //nolint:intrange // the list grows meanwhile
		n := s.routes.switches[done]
		for i := 0; n.Switch.mute && i < len(n.Ports); i++ {
			s.reachBeyond(&n.Ports[i])
		}
	}
}

// spread extends the tree, breadth first, from the switches that joined it after the first few.
func (s *Subnet) spread(done int) {
	for ; done < len(s.routes.switches); done++ {
		n := s.routes.switches[done]
		for i := 0; !n.Switch.mute && i < len(n.Ports); i++ {
			s.reachBeyond(&n.Ports[i])
		}
	}
}

func (s *Subnet) reachBeyond(p *Port) {
	if !p.leadsToSwitch() || p.Peer.Node.Switch.reached || p.Node.Switch != nil && p.Node.Switch.Hops() == wire.MaxHops {
		return
	}
	far := p.Peer.Node
	far.Switch.path, far.Switch.via, far.Switch.reached = s.Beyond(p), p, true
	far.Switch.mute = far.Switch.stall != nil || p.Node.Switch != nil && p.Node.Switch.mute
	s.routes.switches = append(s.routes.switches, far)
}

// routeOver takes in the new link at p.
func (s *Subnet) routeOver(p *Port) {
	if s.routes.broken || !p.leadsToSwitch() || p != s.Local && (p.Node.Switch == nil || !p.Node.Switch.reached) {
		return
	}
	done := len(s.routes.switches)
	s.reachBeyond(p)
	s.spread(done)
	s.routes.grown = true
}

// Reachable reports whether a directed route leads to the port's agent.
func (s *Subnet) Reachable(p *Port) bool {
	if s.routes.broken {
		s.findRoutes()
	}
	switch {
	case p.Node.Switch != nil:
		return p.Node.Switch.reached
	case p == s.Local, p.Peer == s.Local:
		return true
	}
	return p.leadsToSwitch() && p.Peer.Node.Switch.reached && p.Peer.Node.Switch.Hops() < wire.MaxHops
}

// Target returns the agent that answers for a reachable port.
func (s *Subnet) Target(p *Port) wire.Target {
	target := wire.Target{Key: &p.Management().mkey, Pace: &p.Node.Pace}
	switch {
	case p.Node.Switch != nil:
		target.Path, target.Switch = p.Node.Switch.path, true
	case p != s.Local:
		target.Path = s.Beyond(p.Peer)
	}
	return target
}

// Beyond returns the route through a port of a reachable switch, or the local port.
func (s *Subnet) Beyond(p *Port) wire.Path { return s.Target(p).Path.Extend(p.Number) }

// WirePort names a reachable port to the wire format.
func (s *Subnet) WirePort(p *Port) wire.Port {
	port := wire.Port{To: s.Target(p), Number: p.Number, Node: p.Node.info, Switch: p.switchInfo(), Info: p.info, Management: p.Management().info}
	if p.Peer != nil {
		port.Far = p.Peer.info
	}
	return port
}
