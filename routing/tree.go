package routing

import (
	"cmp"
	"slices"
)

// A tree is a network seen in levels. Any levels will do for soundness; the
// right ones give balance.
type tree struct {
	net      *network
	level    []int32   // by switch: leaves are 0, and what hangs below them is less
	up, down [][]int32 // by switch: the channels to higher and to lower levels
	parents  []int     // by switch: how many switches up leads to
	topDown  []int32   // every switch, highest first
	leaves   []int32   // pod by pod
	seen     []bool
}

func newTree(n *network, level []int32) *tree {
	count := len(n.nodes)
	t := &tree{
		net: n, level: level, up: make([][]int32, count), down: make([][]int32, count),
		parents: make([]int, count), topDown: newPartition(count), seen: make([]bool, count),
	}
	for s := range n.nodes {
		for _, c := range n.nodes[s].trunks {
			if far := n.channels[c].to; level[far] > level[s] {
				t.up[s] = append(t.up[s], c)
			} else if level[far] < level[s] {
				t.down[s] = append(t.down[s], c)
			}
		}
	}
	slices.SortStableFunc(t.topDown, func(a, b int32) int { return cmp.Compare(level[b], level[a]) })
	t.orderUplinks()
	t.orderLeaves()
	return t
}

// fork returns the same tree, for another goroutine.
func (t *tree) fork() *tree {
	other := *t
	other.seen = make([]bool, len(t.seen))
	return &other
}

// orderUplinks makes the same position mean the same plane on every switch of a
// level, however they are cabled: a plane is known by the first top switch in it.
// Neighbouring positions lead to different systems where they can, and then to
// different switches.
func (t *tree) orderUplinks() {
	n, plane := t.net, newPartition(len(t.net.nodes))
	type place struct{ cable, sibling, system int } // within its switch, within its system, and which system
	places := make([]place, len(n.channels))
	for _, s := range t.topDown {
		up := t.up[s]
		if len(up) == 0 {
			continue
		}
		slices.SortStableFunc(up, func(a, b int32) int {
			a, b = n.channels[a].to, n.channels[b].to
			return cmp.Or(cmp.Compare(plane[a], plane[b]), cmp.Compare(a, b))
		})
		plane[s] = plane[n.channels[up[0]].to]
		next := map[GUID]place{} // by system
		for i, c := range up {
			far := n.channels[c].to
			if i > 0 && far == n.channels[up[i-1]].to {
				places[c] = places[up[i-1]]
				places[c].cable++
				continue
			}
			p, known := next[n.nodes[far].system]
			if !known {
				p.system = len(next)
			}
			places[c], next[n.nodes[far].system] = p, place{sibling: p.sibling + 1, system: p.system}
			t.parents[s]++
		}
		slices.SortFunc(up, func(a, b int32) int {
			p, q := places[a], places[b]
			return cmp.Or(p.cable-q.cable, p.sibling-q.sibling, p.system-q.system)
		})
	}
}

// orderLeaves follows the hosts' names, which is the order in which schedulers
// hand them out, as far as it can while keeping each pod together.
func (t *tree) orderLeaves() {
	n := t.net
	names := make([]string, len(n.nodes))
	for _, e := range n.ends {
		if name := &names[e.Switch]; e.Class == Compute && t.level[e.Switch] == 0 && (*name == "" || e.Name < *name) {
			*name = e.Name
		}
	}
	byName := []int32(newPartition(len(n.nodes)))
	slices.SortStableFunc(byName, func(a, b int32) int {
		if names[a] == "" || names[b] == "" { // the nameless go last
			a, b = b, a
		}
		return cmp.Compare(names[a], names[b])
	})
	place := make([]int32, len(n.nodes))
	for i, s := range byName {
		if place[s] = int32(i); t.level[s] == 0 {
			t.leaves = append(t.leaves, s)
		}
	}
	pods := newPartition(len(n.nodes)) // of places, so each is named by its first leaf
	for i, s := range slices.Backward(t.topDown) {
		for _, c := range t.down[s] {
			pods.join(place[s], place[n.channels[c].to])
		}
		if t.level[s] > 0 && (i == 0 || t.level[t.topDown[i-1]] != t.level[s]) {
			slices.SortStableFunc(t.leaves, func(a, b int32) int { return cmp.Compare(pods.find(place[a]), pods.find(place[b])) })
		}
	}
}

// closure appends to switches all that links lead to from them, nearest first.
func (t *tree) closure(switches []int32, links [][]int32) []int32 {
	for _, s := range switches {
		t.seen[s] = true
	}
	for i := 0; i < len(switches); i++ {
		for _, c := range links[switches[i]] {
			if far := t.net.channels[c].to; !t.seen[far] {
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
func (t *tree) pivot() int32 {
	best, most := int32(0), 0
	for _, s := range slices.Sorted(slices.Values(t.leaves)) {
		if above := len(t.closure([]int32{s}, t.up)); above > most {
			best, most = s, above
		}
	}
	return best
}

// whole reports whether the switches of each level are all cabled alike, at one
// rate, so that nothing seems to be missing.
func (t *tree) whole() bool {
	n, rate := t.net, float32(0)
	for i, s := range t.topDown {
		if t.level[s] < 0 || len(t.up[s])+len(t.down[s]) < len(n.nodes[s].trunks) {
			return false
		}
		if other := t.topDown[max(0, i-1)]; t.level[other] == t.level[s] &&
			(len(t.up[s]) != len(t.up[other]) || len(t.down[s]) != len(t.down[other]) || t.parents[s] != t.parents[other]) {
			return false
		}
		for _, c := range t.up[s] {
			if rate = cmp.Or(rate, n.channels[c].rate); n.channels[c].rate != rate && n.channels[c].rate != 0 {
				return false
			}
		}
	}
	return true
}

// slots lists the compute ports of each leaf in turn, as indexes into
// network.ends. Every leaf has as many slots as the fullest, and none marks room
// for an absent host: at the empty ports where other leaves most often have one.
func (t *tree) slots() (slots []int32, perLeaf int) {
	n := t.net
	hostAt, taken, usual := filled(len(n.channels), none), make([]bool, len(n.channels)), make([]int, n.radix)
	counts := make([]int, len(n.nodes))
	for i, e := range n.ends {
		c := n.first[e.Switch] + int32(e.Port)
		if taken[c] = true; e.Class == Compute && t.level[e.Switch] == 0 {
			hostAt[c] = int32(i)
			usual[e.Port]++
			counts[e.Switch]++
			perLeaf = max(perLeaf, counts[e.Switch])
		}
	}
	for _, s := range t.leaves {
		var ports, empty []int32
		for c := n.first[s] + 1; c < n.first[s+1]; c++ {
			if hostAt[c] != none {
				ports = append(ports, c)
			} else if !taken[c] && n.channels[c].to == none {
				empty = append(empty, c)
			}
		}
		slices.SortStableFunc(empty, func(a, b int32) int { return usual[n.port(b)] - usual[n.port(a)] })
		ports = append(ports, empty[:min(len(empty), perLeaf-len(ports))]...)
		slices.Sort(ports)
		for _, c := range ports {
			slots = append(slots, hostAt[c])
		}
		slots = append(slots, filled(perLeaf-len(ports), none)...)
	}
	return slots, perLeaf
}
