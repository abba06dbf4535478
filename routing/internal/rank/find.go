package rank

import (
	"cmp"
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

// unlistedRoots returns the top switches of a tree that stand beside one of roots,
// and are not among them: a spine that was replaced, or added later.
func (t *Ranking) unlistedRoots(roots []int32) (unlisted []int32) {
	isTop := func(s int32) bool { return len(t.Up[s]) == 0 && t.Rank[s] > 0 }
	if !t.IsTree() {
		return nil
	}
	for _, s := range t.TopDown {
		beside := func(root int32) bool { return isTop(root) && t.Rank[root] == t.Rank[s] }
		if isTop(s) && !slices.Contains(roots, s) && slices.ContainsFunc(roots, beside) {
			unlisted = append(unlisted, s)
		}
	}
	return unlisted
}

// fromHosts ranks the switches upwards from those that are plainly leaves.
//
// Hosts on several levels mislead that: it leaves cables between switches of one
// rank. A tree's switches split into two sides, the odd ranks and the even, so the
// leaves are then looked for on each side alone.
func fromHosts(n *graph.Network) *Ranking {
	site := newSite(n)
	best := newRanking(n, site.climb(site.plainLeaves()))
	if best.sidewaysCables() == 0 {
		return best
	}
	var sides []*Ranking
	for _, leaves := range site.fullBySide() {
		if len(leaves) > 0 {
			sides = append(sides, newRanking(n, site.climb(leaves)))
		}
	}
	sides = slices.DeleteFunc(sides, func(t *Ranking) bool { return t.findFlaw() != "" || t.hasManyHostsOnSpines() })
	if len(sides) == 0 {
		return best
	}
	return slices.MinFunc(sides, func(a, b *Ranking) int {
		return cmp.Or(a.hostsOnTop()-b.hostsOnTop(), b.hostsOnLeaves()-a.hostsOnLeaves())
	})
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

// A site is what can be said of each switch before any is ranked.
type site struct {
	net        *graph.Network
	hosts      []int
	neighbours [][]int32 // each once
	// full switches have at least half as many hosts as the median host's switch.
	full []bool
}

func newSite(n *graph.Network) *site {
	count := len(n.Switches)
	st := &site{net: n, hosts: computePorts(n), neighbours: make([][]int32, count), full: make([]bool, count)}
	usual := st.atMedianHost(func(s int32) int { return st.hosts[s] })
	listedFor := graph.Filled(count, graph.None)
	for s := range int32(count) {
		st.full[s] = st.hosts[s] > 0 && 2*st.hosts[s] >= usual
		st.neighbours[s] = make([]int32, 0, len(n.Switches[s].ISLs))
		for _, c := range n.Switches[s].ISLs {
			if far := n.Channels[c].To; listedFor[far] != s {
				listedFor[far], st.neighbours[s] = s, append(st.neighbours[s], far)
			}
		}
	}
	return st
}

// atMedianHost returns the median, over the hosts, of a figure of their switches.
func (st *site) atMedianHost(figure func(s int32) int) int {
	switches, rest := graph.Indexes(len(st.hosts)), graph.Sum(st.hosts)/2
	slices.SortFunc(switches, func(a, b int32) int { return figure(a) - figure(b) })
	for _, s := range switches {
		rest -= st.hosts[s]
		if rest < 0 {
			return figure(s)
		}
	}
	return 0
}

// plainLeaves lists the full switches, less those that may be spines or cores with
// hosts: the hubs among them, and those with far more neighbours than is usual.
func (st *site) plainLeaves() (leaves []int32) {
	usual := st.atMedianHost(func(s int32) int { return len(st.neighbours[s]) })
	fullNeighbours := make([]int, len(st.full))
	for s, near := range st.neighbours {
		fullNeighbours[s] = count(near, func(far int32) bool { return st.full[far] })
	}
	for s, near := range st.neighbours {
		rival := func(far int32) bool { return st.full[far] && fullNeighbours[far] >= fullNeighbours[s] }
		hub := fullNeighbours[s] > 0 && !slices.ContainsFunc(near, rival)
		if st.full[s] && !hub && 2*len(near) <= 3*usual {
			leaves = append(leaves, int32(s))
		}
	}
	return leaves
}

// fullBySide splits the full switches into two sides, such that every cable of the
// fabric crosses from one side to the other. Both are empty if there is no such split.
func (st *site) fullBySide() (sides [2][]int32) {
	hops, _ := st.net.Distances(slices.Compact(slices.Sorted(slices.Values(st.net.Components())))...)
	for s, near := range st.neighbours {
		if slices.ContainsFunc(near, func(far int32) bool { return hops[far] == hops[s] }) {
			return [2][]int32{}
		}
		if st.full[s] {
			sides[hops[s]%2] = append(sides[hops[s]%2], int32(s))
		}
	}
	return sides
}

func count(switches []int32, matches func(s int32) bool) (total int) {
	for _, s := range switches {
		if matches(s) {
			total++
		}
	}
	return total
}
