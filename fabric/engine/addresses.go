package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// assignLIDs gives LIDs to the ports that have none in this term, and stores
// them before any port is told.
func (s *sweep) assignLIDs() (outcome, error) {
	for p := range s.subnet.Unsettled() {
		if p.LID == 0 && p.IsAddressable() {
			if result := s.assignAll(); result != proceed {
				return result, nil
			}
			break
		}
	}
	if s.explorer.Adopt() {
		return again, nil
	}
	return proceed, nil
}

func (s *sweep) assignAll() outcome {
	ports := slices.Collect(s.subnet.Addressable())
	requests := make([]lids.Port, len(ports))
	parameters, running := s.config.parameters(), false
	for i, p := range ports {
		requests[i] = lids.Port{
			GUID: p.GUID, LMC: parameters.LMCOf(p), LID: p.LID,
			Holds: fabric.LID(p.Info().LID()), InUse: p.State() == fabric.Active,
		}
		running = running || requests[i].InUse && p.Node.Switch == nil
	}
	limit, dropped := s.lidLimit(lids.Extent(requests))
	if dropped {
		return again
	}
	changes := lids.Assign(requests, s.ledger.lids, limit)
	shortage := lids.Shortage(requests, limit)
	if shortage != nil && !running {
		// Which hosts to leave out is not ours to choose, so bring none up.
		s.refusal = []fabric.Problem{{Kind: fabric.OutOfLIDs, Message: shortage.Error()}}
		return halt
	}
	s.ledger.remember(changes)
	for i, p := range ports {
		if p.LID = requests[i].LID; p.LID == 0 {
			s.subnet.Expel(p, fabric.OutOfLIDs, "%s is left out: %v", p.Node.Name(), shortage)
		}
	}
	if shortage != nil {
		return again
	}
	return proceed
}

// lidLimit returns the highest LID that every switch has an entry for. A switch
// too small for a fabric that others can hold is left out instead.
func (s *sweep) lidLimit(extent int) (limit fabric.LID, dropped bool) {
	capacity := func(n *subnet.Node) int { return int(n.Switch.Info.LinearFDBCap()) }
	switches := s.subnet.Switches()
	someFit := extent <= int(routing.MaxUnicastLID) && slices.ContainsFunc(switches, func(n *subnet.Node) bool { return capacity(n) > extent })
	limit = routing.MaxUnicastLID
	for _, n := range switches {
		if someFit && capacity(n) <= extent && n != s.subnet.Local.Node {
			s.subnet.Expel(&n.Ports[0], fabric.OutOfLIDs, "%s is left out: its table holds %d LIDs, and the fabric needs %d", n.Name(), capacity(n), extent+1)
			dropped = true
		}
		limit = min(limit, fabric.LID(capacity(n)-1))
	}
	return limit, dropped
}

// AssignLIDs returns the topology with the LIDs that a sweep would give it: its
// own where they are valid, and new ones elsewhere.
func AssignLIDs(t *fabric.Topology, lmc uint8) (*fabric.Topology, error) {
	if lmc > lids.MaxLMC {
		return nil, fmt.Errorf("lmc is %d: want 0 to %d", lmc, lids.MaxLMC)
	}
	ends := slices.Collect(t.Endpoints())
	// The sweep's order: switches, then end ports by where they are cabled.
	slices.SortStableFunc(ends, func(a, b fabric.Endpoint) int { return a.Port().Peer.Compare(b.Port().Peer) })
	requests := make([]lids.Port, len(ends))
	for i, e := range ends {
		// Numbered, since a file need not give port GUIDs.
		if requests[i] = (lids.Port{GUID: fabric.GUID(i + 1), Holds: e.LID}); e.Node.Type != fabric.Switch {
			requests[i].LMC = lmc
		}
	}
	lids.Assign(requests, lids.Memory{}, routing.MaxUnicastLID)
	if err := lids.Shortage(requests, routing.MaxUnicastLID); err != nil {
		return nil, err
	}

	nodes, copies := make([]*fabric.Node, len(t.Nodes())), make(map[*fabric.Node]*fabric.Node, len(t.Nodes()))
	for i, n := range t.Nodes() {
		addressed := *n
		addressed.Ports = slices.Clone(n.Ports)
		nodes[i], copies[n] = &addressed, &addressed
	}
	for i, e := range ends {
		p := &copies[e.Node].Ports[e.Number]
		p.LID, p.LMC = requests[i].LID, requests[i].LMC
	}
	return fabric.NewTopology(t.Origin(), nodes)
}
