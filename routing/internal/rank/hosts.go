package rank

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// Slots lists the compute ports of each leaf in turn, as indexes into
// Network.EndPorts. Every leaf has as many slots as the fullest, and None marks room
// for an absent host: at the empty ports where other leaves most often have one.
func (t *Ranking) Slots() (slots []int32, perLeaf int) {
	n := t.Net
	hostAt, taken, usual := graph.Filled(len(n.Channels), graph.None), make([]bool, len(n.Channels)), make([]int, n.Radix)
	counts := make([]int, len(n.Switches))
	for i, e := range n.EndPorts {
		c := n.First[e.Switch] + int32(e.Port)
		taken[c] = true
		if e.Class == graph.Compute && t.Rank[e.Switch] == 0 {
			hostAt[c] = int32(i)
			usual[e.Port]++
			counts[e.Switch]++
			perLeaf = max(perLeaf, counts[e.Switch])
		}
	}
	for _, s := range t.Leaves {
		var ports, empty []int32
		for c := n.First[s] + 1; c < n.First[s+1]; c++ {
			if hostAt[c] != graph.None {
				ports = append(ports, c)
			} else if !taken[c] && n.Channels[c].To == graph.None {
				empty = append(empty, c)
			}
		}
		slices.SortStableFunc(empty, func(a, b int32) int { return usual[n.Port(b)] - usual[n.Port(a)] })
		ports = append(ports, empty[:min(len(empty), perLeaf-len(ports))]...)
		slices.Sort(ports)
		for _, c := range ports {
			slots = append(slots, hostAt[c])
		}
		slots = append(slots, graph.Filled(perLeaf-len(ports), graph.None)...)
	}
	return slots, perLeaf
}

// A HostSlot is a place in the host order. The zero value is room for an absent host.
type HostSlot struct {
	GUID graph.GUID
	LID  graph.LID
	Name string
}

// HostOrder lists the compute ports: slot by slot on a tree, and then by switch.
func (t *Ranking) HostOrder(keepEmptySlots bool) []HostSlot {
	n := t.Net
	var order []HostSlot
	listed := make([]bool, len(n.EndPorts))
	list := func(end int32) {
		e := &n.EndPorts[end]
		order, listed[end] = append(order, HostSlot{GUID: e.GUID, LID: e.LID, Name: e.Name}), true
	}
	slots, _ := t.Slots()
	for _, end := range slots {
		if end != graph.None {
			list(end)
		} else if keepEmptySlots {
			order = append(order, HostSlot{})
		}
	}
	for end, e := range n.EndPorts {
		if e.Class == graph.Compute && !listed[end] {
			list(int32(end))
		}
	}
	return order
}
