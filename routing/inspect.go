package routing

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/measure"
)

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
	n, err := g.network()
	if err != nil {
		return SwitchReport{}, err
	}
	s, known := n.Index[graph.GUID(guid)]
	if !known {
		return SwitchReport{}, fmt.Errorf("no switch has the GUID %v", guid)
	}
	r := SwitchReport{Paths: measure.Paths(n, s, t[guid].lft())}
	for i, byPort := range measure.Hops(n, s) {
		far := &n.Switches[i]
		r.Hops = append(r.Hops, HopCounts{Switch: GUID(far.GUID), LID: LID(far.LID), Least: slices.Min(byPort), ByPort: byPort})
	}
	return r, nil
}
