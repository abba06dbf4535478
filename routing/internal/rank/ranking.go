// Package rank finds a fabric's shape: the rank of each switch, the order of its
// leaves and hosts, and an up*/down* orientation.
package rank

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// A Ranking is a network seen as a tree. Any ranks will do for soundness; the
// right ones give balance.
type Ranking struct {
	Net      *graph.Network
	Rank     []int32   // by switch: leaves are 0, and what hangs below them is less
	Up, Down [][]int32 // by switch: the channels to higher and to lower ranks
	Across   [][]int32 // by switch: the channels to its own rank
	Parents  []int     // by switch: how many switches Up leads to
	TopDown  []int32   // every switch, highest first
	Leaves   []int32   // pod by pod
	// Flaw says why the ranks do not describe a tree, or is empty if they do.
	Flaw string
	// Unlisted holds the top switches that were taken for roots beside the operator's.
	Unlisted []int32

	seen []bool
}

// Find ranks the switches from the roots that are in n, or else from the hosts.
// With roots, the operator's word is taken that n is a tree. Every user of ranks
// comes through here, so this is where to choose another way of ranking.
func Find(n *graph.Network, rootGUIDs []graph.GUID) *Ranking {
	var roots []int32
	for _, guid := range rootGUIDs {
		if s, known := n.Index[guid]; known {
			roots = append(roots, s)
		}
	}
	t := fromHosts(n)
	t.Flaw = t.findFlaw()
	if len(roots) == 0 {
		return t
	}
	unlisted := t.unlistedRoots(roots)
	t = newRanking(n, fromRoots(n, slices.Concat(roots, unlisted)))
	t.Unlisted = unlisted
	return t
}

func newRanking(n *graph.Network, rank []int32) *Ranking {
	count := len(n.Switches)
	t := &Ranking{
		Net: n, Rank: rank, Up: make([][]int32, count), Down: make([][]int32, count), Across: make([][]int32, count),
		Parents: make([]int, count), TopDown: graph.Indexes(count), seen: make([]bool, count),
	}
	for s := range n.Switches {
		for _, c := range n.Switches[s].ISLs {
			if far := n.Channels[c].To; rank[far] > rank[s] {
				t.Up[s] = append(t.Up[s], c)
			} else if rank[far] < rank[s] {
				t.Down[s] = append(t.Down[s], c)
			} else {
				t.Across[s] = append(t.Across[s], c)
			}
		}
	}
	slices.SortStableFunc(t.TopDown, func(a, b int32) int { return cmp.Compare(rank[b], rank[a]) })
	t.orderUplinks()
	t.orderLeaves()
	return t
}

// Fork returns the same tree, for another goroutine.
func (t *Ranking) Fork() *Ranking {
	other := *t
	other.seen = make([]bool, len(t.seen))
	return &other
}

// orderUplinks makes the same position mean the same plane on every switch of a
// rank, however they are cabled: a plane is known by the first top switch in it.
// Neighbouring positions lead to different systems where they can, and then to
// different switches.
func (t *Ranking) orderUplinks() {
	n, plane := t.Net, graph.Indexes(len(t.Net.Switches))
	type place struct{ link, sibling, system int } // within its switch, within its system, and which system
	places := make([]place, len(n.Channels))
	for _, s := range t.TopDown {
		up := t.Up[s]
		if len(up) == 0 {
			continue
		}
		slices.SortStableFunc(up, func(a, b int32) int {
			a, b = n.Channels[a].To, n.Channels[b].To
			return cmp.Or(cmp.Compare(plane[a], plane[b]), cmp.Compare(a, b))
		})
		plane[s] = plane[n.Channels[up[0]].To]
		next := map[graph.GUID]place{} // by system
		for i, c := range up {
			far := n.Channels[c].To
			if i > 0 && far == n.Channels[up[i-1]].To {
				places[c] = places[up[i-1]]
				places[c].link++
				continue
			}
			p, known := next[n.Switches[far].System]
			if !known {
				p.system = len(next)
			}
			places[c], next[n.Switches[far].System] = p, place{sibling: p.sibling + 1, system: p.system}
			t.Parents[s]++
		}
		slices.SortFunc(up, func(a, b int32) int {
			p, q := places[a], places[b]
			return cmp.Or(p.link-q.link, p.sibling-q.sibling, p.system-q.system)
		})
	}
}

// orderLeaves follows the hosts' names, which is the order in which schedulers
// hand them out, as far as it can while keeping each pod together.
func (t *Ranking) orderLeaves() {
	n := t.Net
	names := make([]string, len(n.Switches))
	for _, e := range n.EndPorts {
		if name := &names[e.Switch]; e.Class == graph.Compute && t.Rank[e.Switch] == 0 && (*name == "" || e.Name < *name) {
			*name = e.Name
		}
	}
	byName := graph.Indexes(len(n.Switches))
	slices.SortStableFunc(byName, func(a, b int32) int {
		if names[a] == "" || names[b] == "" { // the nameless go last
			a, b = b, a
		}
		return cmp.Compare(names[a], names[b])
	})
	place := make([]int32, len(n.Switches))
	for i, s := range byName {
		place[s] = int32(i)
		if t.Rank[s] == 0 {
			t.Leaves = append(t.Leaves, s)
		}
	}
	pods := graph.NewDisjointSets(len(n.Switches)) // of places, so each is named by its first leaf
	for i, s := range slices.Backward(t.TopDown) {
		for _, c := range t.Down[s] {
			pods.Join(place[s], place[n.Channels[c].To])
		}
		if t.Rank[s] > 0 && (i == 0 || t.Rank[t.TopDown[i-1]] != t.Rank[s]) {
			slices.SortStableFunc(t.Leaves, func(a, b int32) int { return cmp.Compare(pods.Find(place[a]), pods.Find(place[b])) })
		}
	}
}

// Closure appends to switches all that links lead to from them, nearest first.
func (t *Ranking) Closure(switches []int32, links [][]int32) []int32 {
	for _, s := range switches {
		t.seen[s] = true
	}
	for i := 0; i < len(switches); i++ {
		for _, c := range links[switches[i]] {
			if far := t.Net.Channels[c].To; !t.seen[far] {
				t.seen[far], switches = true, append(switches, far)
			}
		}
	}
	for _, s := range switches {
		t.seen[s] = false
	}
	return switches
}

// pivot returns the leaf with the most switches above it. Routes between
// switches that have nothing above both turn there.
func (t *Ranking) pivot() int32 {
	best, most := int32(0), 0
	for _, s := range slices.Sorted(slices.Values(t.Leaves)) {
		if above := len(t.Closure([]int32{s}, t.Up)); above > most {
			best, most = s, above
		}
	}
	return best
}
