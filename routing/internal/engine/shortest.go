package engine

import "github.com/heddle-sm/heddle/routing/internal/graph"

// ShortestPaths is the router.HopRule that every hop comes one nearer.
type ShortestPaths struct {
	net  *graph.Network
	hops [][]int32 // by goal, then switch; filled on demand
}

// NewShortestPaths returns the rule for n.
func NewShortestPaths(n *graph.Network) *ShortestPaths {
	return &ShortestPaths{net: n, hops: make([][]int32, len(n.Switches))}
}

// HopsTo returns each switch's distance from goal.
func (p *ShortestPaths) HopsTo(goal int32) []int32 {
	if p.hops[goal] == nil {
		p.hops[goal], _ = p.net.Distances(goal)
	}
	return p.hops[goal]
}

// Permits implements router.HopRule.
func (p *ShortestPaths) Permits(c, goal int32) bool {
	hops, ch := p.HopsTo(goal), &p.net.Channels[c]
	return hops[ch.To] < hops[ch.From]
}
