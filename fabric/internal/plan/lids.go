package plan

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// A LIDShortage means that there is no plan for the fabric as it stands.
type LIDShortage struct {
	Message string
	// LeftOut are the addressable ports without which there is one. It is empty if no
	// host is running yet: which to leave out is then not ours to choose.
	LeftOut []Exclusion
}

// An Exclusion says why an end port, or with port 0 a switch, cannot be in the fabric.
type Exclusion struct {
	Port   fabric.PortID
	Reason string
}

func (s *LIDShortage) Error() string { return s.Message }

// assignLIDs gives each port of the fresh nodes the LID that the last plan did, or else a new one.
// A node that keeps all its LIDs borrows its ports from the last plan, which must not be changed.
func (p *Plan) assignLIDs(fresh []*Node, last *Plan, memory lids.Memory) error {
	missing := false
	for _, n := range fresh {
		old := last.sameNode(n.Observed.View)
		if n.keepsLIDsOf(old) {
			n.Ports = old.Ports
			continue
		}
		n.Ports, missing = make([]Port, len(n.Observed.Ports)), true
		for number := range n.Ports {
			n.Ports[number].Settings.LID = n.lidFrom(old, uint8(number))
		}
	}
	if !missing {
		return nil
	}
	return p.assignMissingLIDs(memory)
}

// sameNode returns nil unless the plan, which may be nil, has that node with the same ports.
func (p *Plan) sameNode(view *fabric.Node) *Node {
	if p == nil {
		return nil
	}
	n := p.Node(view.GUID)
	if n == nil || n.Observed.View.Type != view.Type || len(n.Ports) != len(view.Ports) {
		return nil
	}
	return n
}

func (n *Node) keepsLIDsOf(old *Node) bool {
	for number := range n.Observed.Ports {
		if n.Observed.IsAddressable(uint8(number)) && n.lidFrom(old, uint8(number)) == 0 {
			return false
		}
	}
	return old != nil
}

// lidFrom returns zero unless old, which may be nil, has that very port.
func (n *Node) lidFrom(old *Node, number uint8) fabric.LID {
	if old == nil || !n.Observed.IsAddressable(number) || !old.Observed.IsAddressable(number) ||
		old.Observed.View.Ports[number].GUID != n.Observed.View.Ports[number].GUID {
		return 0
	}
	return old.Ports[number].Settings.LID
}

func (p *Plan) assignMissingLIDs(memory lids.Memory) error {
	ports := addressOrder(p.Observed)
	requests, running := make([]lids.Port, len(ports)), false
	for i, id := range ports {
		n := p.Node(id.Node)
		info := n.Observed.Ports[id.Number].Info
		requests[i] = lids.Port{
			GUID: n.Observed.View.Ports[id.Number].GUID, LMC: p.lmcOf(n), LID: n.Ports[id.Number].Settings.LID,
			Holds: info.Settings.LID, InUse: info.State == fabric.Active,
		}
		running = running || requests[i].InUse && n.Observed.Switch == nil
	}
	limit, err := p.lidLimit(lids.Extent(requests))
	if err != nil {
		return err
	}
	p.LIDChanges = lids.Assign(requests, memory, limit)
	if err := lids.Shortage(requests, limit); err != nil {
		shortage := &LIDShortage{Message: err.Error()}
		for i, id := range ports {
			if running && requests[i].LID == 0 {
				shortage.LeftOut = append(shortage.LeftOut, Exclusion{id, fmt.Sprintf("%s is left out: %v", p.Observed.Topology.Node(id.Node).Name(), err)})
			}
		}
		return shortage
	}
	for i, id := range ports {
		if settings := &p.Port(id).Settings; settings.LID == 0 { // the others are shared with the last plan
			settings.LID = requests[i].LID
		}
	}
	return nil
}

// lmcOf returns the LMC of a node's addressable ports. A switch has no use for several LIDs.
func (p *Plan) lmcOf(n *Node) uint8 {
	if n.Observed.Switch != nil {
		return 0
	}
	return p.Settings.LMC
}

// lidLimit returns the highest LID that every switch has an entry for. A switch
// too small for a fabric that others can hold is left out instead.
func (p *Plan) lidLimit(extent int) (fabric.LID, error) {
	fits := func(n *subnet.NodeState) bool { return n.Switch != nil && n.Switch.LFTCapacity > extent }
	someFit := extent <= int(routing.MaxUnicastLID) && slices.ContainsFunc(p.Observed.Nodes, fits)
	limit, shortage := int(routing.MaxUnicastLID), new(LIDShortage)
	for _, n := range p.Observed.Nodes {
		if n.Switch == nil {
			continue
		}
		limit = min(limit, n.Switch.LFTCapacity-1)
		if someFit && !fits(n) && n.View.GUID != p.Observed.Topology.Origin().Node {
			shortage.Message = fmt.Sprintf("%s is left out: its table holds %d LIDs, and the fabric needs %d", n.View.Name(), n.Switch.LFTCapacity, extent+1)
			shortage.LeftOut = append(shortage.LeftOut, Exclusion{n.View.PortID(0), shortage.Message})
		}
	}
	if len(shortage.LeftOut) > 0 {
		return 0, shortage
	}
	return fabric.LID(max(limit, 0)), nil
}

// addressOrder lists the ports that need a LID: the switches, nearest first, and then the
// end ports switch by switch, so that neighbours' LIDs fall in the same LFT blocks.
func addressOrder(o *subnet.Observed) (ports []fabric.PortID) {
	t := o.Topology
	switches := switchesByDistance(t)
	for _, n := range switches {
		ports = append(ports, n.PortID(0))
	}
	leadsToSwitch := func(port *fabric.Port) bool {
		return !port.Peer.IsZero() && t.Node(port.Peer.Node).Type == fabric.Switch
	}
	for _, n := range o.Nodes {
		for number := range n.Ports {
			if n.Switch == nil && n.IsAddressable(uint8(number)) && !leadsToSwitch(&n.View.Ports[number]) {
				ports = append(ports, n.View.PortID(uint8(number)))
			}
		}
	}
	for _, n := range switches {
		for number := range n.Ports {
			if port := &n.Ports[number]; !port.Peer.IsZero() && !leadsToSwitch(port) {
				ports = append(ports, port.Peer)
			}
		}
	}
	return ports
}

// switchesByDistance searches from the origin. A file may have none, or parts that it cannot reach.
func switchesByDistance(t *fabric.Topology) (switches []*fabric.Node) {
	seen := map[*fabric.Node]bool{}
	visit := func(n *fabric.Node) {
		if n != nil && n.Type == fabric.Switch && !seen[n] {
			seen[n] = true
			switches = append(switches, n)
		}
	}
	searched := 0
	search := func(start *fabric.Node) {
		visit(start)
		for ; searched < len(switches); searched++ {
			for _, port := range switches[searched].Ports {
				visit(t.Node(port.Peer.Node))
			}
		}
	}
	if origin := t.Port(t.Origin()); origin != nil {
		search(t.Node(t.Origin().Node))
		search(t.Node(origin.Peer.Node))
	}
	for n := range t.Switches() {
		search(n)
	}
	return switches
}
