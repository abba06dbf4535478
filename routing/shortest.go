package routing

// shortestPaths is the rule of MinHop and DOR: every hop comes one nearer.
type shortestPaths struct {
	net *network
	// ordered allows only the neighbour behind the lowest such port. On a mesh
	// whose ports are cabled by dimension, that finishes one dimension at a time.
	ordered bool
	hops    [][]int32 // by goal, then switch; filled on demand
}

func newShortestPaths(n *network, ordered bool) *shortestPaths {
	return &shortestPaths{net: n, ordered: ordered, hops: make([][]int32, len(n.nodes))}
}

// permits reports whether a route to the switch goal may take channel c.
func (p *shortestPaths) permits(c, goal int32) bool {
	if p.hops[goal] == nil {
		p.hops[goal], _ = p.net.distances(goal)
	}
	hops, ch := p.hops[goal], &p.net.channels[c]
	if hops[ch.to] >= hops[ch.from] {
		return false
	}
	if p.ordered {
		for _, lowest := range p.net.nodes[ch.from].trunks {
			if far := p.net.channels[lowest].to; hops[far] < hops[ch.from] {
				return far == ch.to
			}
		}
	}
	return true
}
