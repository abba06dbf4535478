package rank

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// fromRoots gives each switch its height above the leaves, which are taken
// to be at the depth below roots that has the most compute ports.
func fromRoots(n *graph.Network, roots []int32) []int32 {
	depth, order := n.Distances(roots...)
	hostsAt := make([]int, depth[order[len(order)-1]]+1)
	for s, hosts := range computePorts(n) {
		if depth[s] != graph.None {
			hostsAt[depth[s]] += hosts
		}
	}
	leafDepth, most := int32(0), slices.Max(hostsAt)
	for d, hosts := range hostsAt {
		if hosts == most {
			leafDepth = int32(d)
		}
	}
	rank := make([]int32, len(n.Switches))
	for _, s := range order {
		rank[s] = leafDepth - depth[s]
	}
	return rank
}

// fromHosts gives each switch its height above the leaves, working up from
// those that are plainly leaves. Distance alone would put a leaf without hosts
// above its spines. But a switch above the spines is there to join pods, so one
// that joins nothing new hangs below its neighbours instead.
func fromHosts(n *graph.Network) []int32 {
	distance, order := n.Distances(plainLeaves(n)...)
	rank, pods := make([]int32, len(n.Switches)), graph.NewDisjointSets(len(n.Switches))
	nearer := func(s int32) (neighbours []int32) {
		for _, c := range n.Switches[s].ISLs {
			if far := n.Channels[c].To; distance[far] < distance[s] {
				neighbours = append(neighbours, far)
			}
		}
		return neighbours
	}
	for start, end := 0, 0; start < len(order); start = end {
		for ; end < len(order) && distance[order[end]] == distance[order[start]]; end++ {
			s := order[end]
			rank[s] = distance[s]
			if near := nearer(s); distance[s] >= 2 &&
				!slices.ContainsFunc(near, func(far int32) bool { return pods.Find(far) != pods.Find(near[0]) }) {
				rank[s] = rank[near[0]] - 1
			}
		}
		for _, s := range order[start:end] {
			for _, far := range nearer(s) {
				pods.Join(s, far)
			}
		}
	}
	return rank
}

// computePorts counts the compute ports of each switch. If every switch has one,
// and some have no more, it is taken for an aggregation node and not counted.
func computePorts(n *graph.Network) []int {
	counts := make([]int, len(n.Switches))
	for _, e := range n.EndPorts {
		if e.Class == graph.Compute {
			counts[e.Switch]++
		}
	}
	if len(counts) > 0 && slices.Min(counts) == 1 && slices.Max(counts) > 1 {
		for s := range counts {
			counts[s]--
		}
	}
	return counts
}

// plainLeaves lists the switches with at least half as many hosts as the median
// host's switch has, less those that are a hub among them: spines with hosts.
func plainLeaves(n *graph.Network) (leaves []int32) {
	counts := computePorts(n)
	median, rest := 0, graph.Sum(counts)/2
	for _, median = range slices.Sorted(slices.Values(counts)) {
		rest -= median
		if rest < 0 {
			break
		}
	}
	full := func(s int32) bool { return counts[s] > 0 && 2*counts[s] >= median }
	neighbours := make([][]int32, len(counts)) // the full ones of each full switch
	for _, ch := range n.Channels {
		if ch.To != graph.None && ch.To != ch.From && full(ch.From) && full(ch.To) && !slices.Contains(neighbours[ch.From], ch.To) {
			neighbours[ch.From] = append(neighbours[ch.From], ch.To)
		}
	}
	for s, near := range neighbours {
		hub := len(near) > 0 && !slices.ContainsFunc(near, func(far int32) bool { return len(neighbours[far]) >= len(near) })
		if full(int32(s)) && !hub {
			leaves = append(leaves, int32(s))
		}
	}
	return leaves
}
