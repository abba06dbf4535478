package measure

import (
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// Unreachable is the hop count of a port that does not lead to a switch.
const Unreachable uint8 = 0xFF

// Paths counts, by port of switch s, the end-port LIDs that its table sends out of it.
func Paths(n *graph.Network, s int32, table *lft.Table) []int {
	paths := make([]int, n.First[s+1]-n.First[s])
	for lid, to := range n.Targets {
		if port := table.Port(graph.LID(lid)); to.End != graph.None && int(port) < len(paths) {
			paths[port]++
		}
	}
	return paths
}

// Hops returns the fewest hops from switch s, by the switch to reach and then by
// the port to leave by.
func Hops(n *graph.Network, s int32) [][]uint8 {
	counts := make([][]uint8, len(n.Switches))
	for far := range counts {
		counts[far] = graph.Filled(int(n.First[s+1]-n.First[s]), Unreachable)
	}
	counts[s][0] = 0
	for _, c := range n.Switches[s].ISLs {
		hops, reached := n.Distances(n.Channels[c].To)
		for _, far := range reached {
			counts[far][n.Port(c)] = uint8(min(hops[far]+1, int32(Unreachable)))
		}
	}
	return counts
}
