package rank

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// A climber ranks switches level by level, by their distance from some leaves.
//
// Distance alone would put a spare leaf above its spines. It is two hops from the
// hosts, just as a core is, or a spine inside a director. What tells them apart is
// what the switch adds, and which others it is cabled like.
type climber struct {
	*site
	distance, rank []int32
	nearer         [][]int32 // by switch: its neighbours on the way to the leaves
	below          []leafSet // by switch: the leaves that nearer leads to
	parents        []int     // by switch: how many neighbours are farther from the leaves
	widestChild    []int     // by switch: the most parents that one of nearer has
	pods           graph.DisjointSets
	likeness       []*likeness // by switch, on demand
}

// climb gives each switch its height above leaves.
func (st *site) climb(leaves []int32) []int32 {
	total := len(st.hosts)
	distance, order := st.net.Distances(leaves...)
	c := &climber{
		site: st, distance: distance, rank: make([]int32, total), nearer: make([][]int32, total),
		below: newLeafSets(total, leaves), parents: make([]int, total), widestChild: make([]int, total),
		pods: graph.NewDisjointSets(total), likeness: make([]*likeness, total),
	}
	for _, s := range order {
		c.survey(s)
	}
	for len(order) > 0 {
		level := order[:count(order, func(s int32) bool { return distance[s] == distance[order[0]] })]
		c.rankLevel(level)
		order = order[len(level):]
	}
	return c.rank
}

func (c *climber) survey(s int32) {
	for _, far := range c.neighbours[s] {
		if c.distance[far] < c.distance[s] {
			c.nearer[s] = append(c.nearer[s], far)
			c.below[s].add(c.below[far])
		} else if c.distance[far] > c.distance[s] {
			c.parents[s]++
		}
	}
	for _, far := range c.neighbours[s] {
		if c.distance[far] > c.distance[s] {
			c.widestChild[far] = max(c.widestChild[far], c.parents[s])
		}
	}
}

func (c *climber) rankLevel(level []int32) {
	for _, s := range level {
		c.rank[s] = c.distance[s]
		if c.distance[s] >= 2 && c.hangsBelow(s) {
			highest := slices.MaxFunc(c.nearer[s], func(a, b int32) int { return int(c.rank[a] - c.rank[b]) })
			c.rank[s] = c.rank[highest] - 1
		}
	}
	for _, s := range level {
		for _, far := range c.nearer[s] {
			c.pods.Join(s, far)
		}
	}
}

// hangsBelow reports whether s belongs under its nearer neighbours, and not over them.
func (c *climber) hangsBelow(s int32) bool {
	near := c.nearer[s]
	onePod := all(near, func(far int32) bool { return c.pods.Find(far) == c.pods.Find(near[0]) })
	switch {
	case all(near, func(far int32) bool { return c.rank[far] < c.distance[far] }):
		return true
	case c.isChassisSpine(s), c.leadsToHosts(s), onePod && c.isInSpineFamily(s):
		return false
	case onePod && (!c.widensReach(s) || c.like(s).asLower):
		return true
	case !c.couldBeLeaf(s):
		return false
	case onePod:
		return c.like(s).twins == 0 || c.outclassed(s)
	default:
		return !c.like(s).withinPeer && c.outclassed(s)
	}
}

// isChassisSpine reports whether s is in one system with its nearer neighbours,
// which are cabled to switches outside it: they are its line cards.
func (c *climber) isChassisSpine(s int32) bool {
	inside := func(other int32) bool { return c.net.Switches[other].System == c.net.Switches[s].System }
	return all(c.nearer[s], func(card int32) bool { return inside(card) && !slices.ContainsFunc(c.nearer[card], inside) })
}

// isInSpineFamily reports whether s is one of several hostless switches that are cabled
// alike, and like no lower one, and whether they join some leaves that had no common parent.
func (c *climber) isInSpineFamily(s int32) bool {
	reach := c.below[s].size()
	joins := all(c.nearer[s], func(far int32) bool { return c.below[far].size() < reach })
	return c.hosts[s] == 0 && joins && c.like(s).twins > 1 && !c.like(s).lowerTwin
}

// leadsToHosts reports whether s is the way to several full switches that are farther still.
func (c *climber) leadsToHosts(s int32) bool {
	return count(c.neighbours[s], func(far int32) bool { return c.full[far] && c.distance[far] > c.distance[s] }) > 1
}

// widensReach reports whether s would be above clearly more leaves than any of its
// nearer neighbours is.
func (c *climber) widensReach(s int32) bool {
	reach := c.below[s].size()
	return all(c.nearer[s], func(far int32) bool { return !mostOf(c.below[far].size(), reach) })
}

// couldBeLeaf reports whether s has hosts, or no more neighbours than a switch two levels down.
func (c *climber) couldBeLeaf(s int32) bool {
	return c.hosts[s] > 0 || slices.ContainsFunc(c.nearer[s], func(far int32) bool { return c.widestChild[far] >= len(c.nearer[s]) })
}

// outclassed reports whether each nearer neighbour of s has a likelier parent:
// one of a much larger family, or with many more children.
func (c *climber) outclassed(s int32) bool {
	likelier := func(peer int32) bool {
		if c.distance[peer] != c.distance[s] {
			return false
		}
		ours, theirs := 1+c.like(s).twins, 1+c.like(peer).twins
		return theirs > 2*ours || theirs >= ours && 2*len(c.nearer[peer]) > 3*len(c.nearer[s])
	}
	return all(c.nearer[s], func(far int32) bool { return slices.ContainsFunc(c.neighbours[far], likelier) })
}

// A likeness says which other switches are cabled to a switch's nearer neighbours.
type likeness struct {
	asLower    bool // one that is two levels down has most of them
	lowerTwin  bool // and few others
	withinPeer bool // one at the same distance has most of them
	twins      int  // the peers that have most of them, and few others
}

func (c *climber) like(s int32) *likeness {
	if c.likeness[s] != nil {
		return c.likeness[s]
	}
	shared := map[int32]int{}
	for _, far := range c.nearer[s] {
		for _, other := range c.neighbours[far] {
			shared[other]++
		}
	}
	l := new(likeness)
	for other, both := range shared {
		switch {
		case other == s || !mostOf(both, len(c.nearer[s])):
		case c.distance[other] < c.distance[s]:
			l.asLower = true
			l.lowerTwin = l.lowerTwin || mostOf(both, c.parents[other])
		default:
			l.withinPeer = true
			if mostOf(both, len(c.nearer[other])) {
				l.twins++
			}
		}
	}
	c.likeness[s] = l
	return l
}

// mostOf leaves room for a few cables to be missing.
func mostOf(part, whole int) bool { return 4*part >= 3*whole }

func all(switches []int32, matches func(s int32) bool) bool {
	return !slices.ContainsFunc(switches, func(s int32) bool { return !matches(s) })
}
