package routing

import "fmt"

// Unreachable is the hop count of a port that does not lead to a switch.
const Unreachable uint8 = 0xFF

// A SwitchReport describes one switch's ports. Its slices by port include port 0.
type SwitchReport struct {
	// Paths counts, by port, the end-port LIDs that the table sends out of it.
	Paths []int
	// Hops has a row for each switch of the graph, in order of GUID. An end port
	// is one hop farther than its switch.
	Hops []HopCounts
}

// HopCounts holds the fewest hops to one switch, whatever the tables say.
type HopCounts struct {
	Switch GUID
	LID    LID
	Least  uint8   // by any port
	ByPort []uint8 // Unreachable where there is no way, or one of more than 254 hops
}

// Inspect gives the hop counts and path counts of one switch, port by port.
func Inspect(g *Graph, t Tables, guid GUID) (SwitchReport, error) {
	n, err := newNetwork(g)
	if err != nil {
		return SwitchReport{}, err
	}
	s, known := n.index[guid]
	if !known {
		return SwitchReport{}, fmt.Errorf("no switch has the GUID %v", guid)
	}
	ports := int(n.first[s+1] - n.first[s])
	r := SwitchReport{Paths: make([]int, ports), Hops: make([]HopCounts, len(n.nodes))}
	for lid, port := range t[guid].Entries() {
		if n.target(lid).end != none && int(port) < ports {
			r.Paths[port]++
		}
	}
	for i, far := range n.nodes {
		r.Hops[i] = HopCounts{Switch: far.guid, LID: far.lid, Least: Unreachable, ByPort: filled(ports, Unreachable)}
	}
	r.Hops[s].Least, r.Hops[s].ByPort[0] = 0, 0
	for _, c := range n.nodes[s].trunks {
		hops, reached := n.distances(n.channels[c].to)
		for _, far := range reached {
			row, count := &r.Hops[far], uint8(min(hops[far]+1, int32(Unreachable)))
			row.ByPort[n.port(c)], row.Least = count, min(row.Least, count)
		}
	}
	return r, nil
}
