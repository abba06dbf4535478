package routing

import (
	"fmt"
	"slices"
)

// levelsFromRoots gives each switch its height above the leaves, which are taken
// to be at the depth below roots that has the most compute ports.
func levelsFromRoots(n *network, roots []int32) []int32 {
	depth, order := n.distances(roots...)
	hostsAt := make([]int, depth[order[len(order)-1]]+1)
	for s, hosts := range computePorts(n) {
		if depth[s] != none {
			hostsAt[depth[s]] += hosts
		}
	}
	leafDepth, most := int32(0), slices.Max(hostsAt)
	for d, hosts := range hostsAt {
		if hosts == most {
			leafDepth = int32(d)
		}
	}
	level := make([]int32, len(n.nodes))
	for _, s := range order {
		level[s] = leafDepth - depth[s]
	}
	return level
}

// levelsFromHosts gives each switch its height above the leaves, working up from
// those that are plainly leaves. Distance alone would put a leaf without hosts
// above its spines. But a switch above the spines is there to join pods, so one
// that joins nothing new hangs below its neighbours instead.
func levelsFromHosts(n *network) []int32 {
	distance, order := n.distances(plainLeaves(n)...)
	level, pods := make([]int32, len(n.nodes)), newPartition(len(n.nodes))
	nearer := func(s int32) (neighbours []int32) {
		for _, c := range n.nodes[s].trunks {
			if far := n.channels[c].to; distance[far] < distance[s] {
				neighbours = append(neighbours, far)
			}
		}
		return neighbours
	}
	for start, end := 0, 0; start < len(order); start = end {
		for ; end < len(order) && distance[order[end]] == distance[order[start]]; end++ {
			s := order[end]
			level[s] = distance[s]
			if near := nearer(s); distance[s] >= 2 &&
				!slices.ContainsFunc(near, func(far int32) bool { return pods.find(far) != pods.find(near[0]) }) {
				level[s] = level[near[0]] - 1
			}
		}
		for _, s := range order[start:end] {
			for _, far := range nearer(s) {
				pods.join(s, far)
			}
		}
	}
	return level
}

// computePorts counts the compute ports of each switch. If every switch has one,
// and some have no more, it is taken for an aggregation node and not counted.
func computePorts(n *network) []int {
	counts := make([]int, len(n.nodes))
	for _, e := range n.ends {
		if e.Class == Compute {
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
func plainLeaves(n *network) (leaves []int32) {
	counts := computePorts(n)
	median, rest := 0, sum(counts)/2
	for _, median = range slices.Sorted(slices.Values(counts)) {
		if rest -= median; rest < 0 {
			break
		}
	}
	full := func(s int32) bool { return counts[s] > 0 && 2*counts[s] >= median }
	neighbours := make([][]int32, len(counts)) // the full ones of each full switch
	for _, ch := range n.channels {
		if ch.to != none && ch.to != ch.from && full(ch.from) && full(ch.to) && !slices.Contains(neighbours[ch.from], ch.to) {
			neighbours[ch.from] = append(neighbours[ch.from], ch.to)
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

func sum[T int | int32](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

// flaw says why the levels do not describe a tree, or is empty if they do.
func (t *tree) flaw() string {
	trunks, level := 0, 0
	for s := range t.net.nodes {
		trunks += len(t.net.nodes[s].trunks)
		level += len(t.net.nodes[s].trunks) - len(t.up[s]) - len(t.down[s])
	}
	if 4*level > trunks {
		return fmt.Sprintf("%d of the %d cables between switches join two of the same rank", level/2, trunks/2)
	}
	counts, onLeaves := computePorts(t.net), 0
	for _, s := range t.leaves {
		onLeaves += counts[s]
	}
	if all := sum(counts); 3*onLeaves < 2*all {
		return fmt.Sprintf("only %d of the %d compute ports are on leaves", onLeaves, all)
	}
	return ""
}

// sprawls reports whether even the best-connected leaf reaches less than half of
// the others by going up and then down, as in a mesh with hosts on every other
// switch.
func (t *tree) sprawls() bool {
	reached := 0
	for _, s := range t.closure(t.closure([]int32{t.pivot()}, t.up), t.down) {
		if t.level[s] == 0 {
			reached++
		}
	}
	return 2*reached < len(t.leaves)
}
