package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// A settledSubnet is what the oracle demands of all that one master can reach.
type settledSubnet struct {
	registers
	drains  []fabric.Drain
	members []fabric.PortID // of the tenant

	nodes     map[fabric.GUID]bool // joined to the master by links that are up
	inService map[fabric.GUID]bool // likewise, without what is drained
}

func (r registers) subnetOf(master fabric.GUID, drains []fabric.Drain, members []fabric.PortID) settledSubnet {
	s := settledSubnet{registers: r, drains: drains, members: members}
	s.nodes = r.reachable(master, func(fabric.PortID) bool { return false })
	s.inService = r.reachable(master, s.drained)
	return s
}

func (r registers) reachable(from fabric.GUID, avoid func(fabric.PortID) bool) map[fabric.GUID]bool {
	seen := map[fabric.GUID]bool{from: true}
	for queue := []fabric.GUID{from}; len(queue) > 0; queue = queue[1:] {
		n := r[queue[0]]
		for number, p := range n.Ports {
			if !p.Peer.IsZero() && p.State > fabric.Down && !seen[p.Peer.Node] && !avoid(portOf(n, number)) {
				seen[p.Peer.Node] = true
				queue = append(queue, p.Peer.Node)
			}
		}
	}
	return seen
}

// drained reports whether a drain names a port's link, or a switch at either end.
func (s settledSubnet) drained(id fabric.PortID) bool {
	peer := s.port(id).Peer
	names := []fabric.PortID{id, peer, {Node: id.Node}, {Node: peer.Node}}
	return slices.ContainsFunc(s.drains, func(d fabric.Drain) bool { return slices.Contains(names, d.Port) })
}

// drainsBind is false if the drains would cut off a CA, when the SM must suspend some of its own choosing.
func (s settledSubnet) drainsBind() bool {
	for guid := range s.nodes {
		if !s.registers[guid].IsSwitch && !s.inService[guid] {
			return false
		}
	}
	return true
}

// isTree reports whether the links have no cycle, so that no routes can have a credit loop.
func (s settledSubnet) isTree() bool {
	ends := 0
	for guid := range s.nodes {
		for _, p := range s.registers[guid].Ports {
			if !p.Peer.IsZero() && p.State > fabric.Down {
				ends++
			}
		}
	}
	return ends/2 == len(s.nodes)-1
}

func (s settledSubnet) check() error {
	for guid := range s.nodes {
		n := s.registers[guid]
		if err := cmp.Or(s.checkPorts(n), s.checkRoutesTo(n)); err != nil {
			return err
		}
	}
	return nil
}

func (s settledSubnet) checkPorts(n *sim.NodeRegisters) error {
	for number, p := range n.Ports {
		id := portOf(n, number)
		disabling := slices.ContainsFunc(s.drains, func(d fabric.Drain) bool { return d.Disable && d.Port == id })
		switch {
		case p.Disabled && !disabling:
			return fmt.Errorf("%v is disabled, and no drain says so", id)
		case !p.Disabled && disabling && s.drainsBind():
			return fmt.Errorf("%v is not disabled, as its drain says", id)
		case p.Peer.IsZero() || p.State == fabric.Down:
		case p.State != fabric.Active:
			return fmt.Errorf("%v is %v", id, p.State)
		case !n.IsSwitch:
			return s.confines(id, s.keysOf(id, s.members))
		}
	}
	return nil
}

// checkRoutesTo follows the LFTs to a node from every CA, and from every switch in service.
func (s settledSubnet) checkRoutesTo(to *sim.NodeRegisters) error {
	if to.IsSwitch && !s.inService[to.GUID] {
		return nil
	}
	lid, last := to.Ports[0].LID, portOf(to, 0)
	if !to.IsSwitch {
		lid, last = to.Ports[1].LID, to.Ports[1].Peer
	}
	drainsBind := s.drainsBind()
	for guid := range s.nodes {
		from := s.registers[guid]
		if from == to || from.IsSwitch && !s.inService[guid] {
			continue
		}
		if !from.IsSwitch {
			from = s.registers[from.Ports[1].Peer.Node]
		}
		path := s.route(from, int(lid), nil)
		if path[len(path)-1] != last {
			return fmt.Errorf("the route to LID %d does not end at %v: %v", lid, last, path)
		}
		if drainsBind && slices.ContainsFunc(path, s.drained) {
			return fmt.Errorf("the route to LID %d crosses a drain: %v", lid, path)
		}
	}
	return nil
}
