package page

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/acceptance"
)

// rowsOf returns each tier's switches from left to right, with a nil between pods. A switch stands over the first pod that it leads down to.
func rowsOf(t *fabric.Topology, tiers map[fabric.GUID]int) map[int][]*fabric.Node {
	byTier, podOf := map[int][]*fabric.Node{}, map[fabric.GUID]int{}
	for i, pod := range acceptance.Pods(t, tiers) {
		for _, n := range pod {
			byTier[tiers[n.GUID]], podOf[n.GUID] = append(byTier[tiers[n.GUID]], n), i
		}
	}
	rows := map[int][]*fabric.Node{}
	for level, tier := range slices.Sorted(maps.Keys(byTier)) {
		row := byTier[tier]
		for i := 0; level > 0 && i < len(row); i++ {
			podOf[row[i].GUID] = firstPodBelow(row[i], tiers, podOf)
		}
		slices.SortFunc(row, func(a, b *fabric.Node) int {
			return cmp.Or(cmp.Compare(podOf[a.GUID], podOf[b.GUID]), acceptance.CompareNames(a.Name(), b.Name()))
		})
		for i, n := range row {
			if i > 0 && i+1 < len(row) && podOf[row[i-1].GUID] != podOf[n.GUID] && podOf[n.GUID] == podOf[row[i+1].GUID] {
				rows[tier] = append(rows[tier], nil)
			}
			rows[tier] = append(rows[tier], n)
		}
	}
	return rows
}

func firstPodBelow(n *fabric.Node, tiers, podOf map[fabric.GUID]int) int {
	first := math.MaxInt
	for i := range n.Ports {
		if pod, isSwitch := podOf[n.Ports[i].Peer.Node]; isSwitch && tiers[n.Ports[i].Peer.Node] < tiers[n.GUID] {
			first = min(first, pod)
		}
	}
	return first
}

// labelsOf gives each switch its shortest name that is its alone, cut in the middle if it is long.
func labelsOf(t *fabric.Topology) map[fabric.GUID]string {
	switches := slices.Collect(t.Switches())
	shared, labels := fabric.Namesakes(switches, (*fabric.Node).HostName), map[fabric.GUID]string{}
	for i, n := range switches {
		label := []rune(n.Name())
		if !shared[i] && strings.HasPrefix(n.Description, "MF0;") && n.HostName() != "" {
			label = []rune(fabric.Printable(n.HostName()))
		}
		if len(label) > longestLabel {
			label = slices.Concat(label[:longestLabel/2-1], []rune{'…'}, label[len(label)-longestLabel/2:])
		}
		labels[n.GUID] = string(label)
	}
	return labels
}
