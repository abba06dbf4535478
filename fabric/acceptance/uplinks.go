package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// fewestAlike is how many switches or hosts must be cabled alike before that is taken for the design.
const fewestAlike = 3

var shortOfUplinks = cause{
	"missing_uplinks", fabric.Warning, "switch", "with fewer uplinks than most of the pod",
	"Look for cables that are unplugged or do not train. The hosts below have less bandwidth than the others. If that is the design, a cabling plan that has it is judged instead.",
}

// uplinks counts a switch's links to each switch of the tier above.
type uplinks map[fabric.GUID]int

func (u uplinks) total() (links int) {
	for _, n := range u {
		links += n
	}
	return links
}

func checkUplinks(e *examination) {
	all, perLeaf := map[fabric.GUID]uplinks{}, map[int]uint64{}
	for n := range e.topology.Switches() {
		up := e.uplinksOf(n)
		if len(up) > 0 && e.Tiers[n.GUID] == 1 {
			perLeaf[up.total()]++
		}
		e.addLostUplinks(n, up)
		if len(up) > 0 {
			all[n.GUID] = up
		}
	}
	plot(e, "Leaves by number of uplinks", "leaves", perLeaf, func(n int) string { return count(n, "uplink") })
	if e.Plan != nil {
		e.skip("The cabling plan says how many each switch should have.")
		return
	}
	compared := 0
	for _, pod := range Pods(e.topology, e.Tiers) {
		compared += e.compareUplinks(slices.DeleteFunc(pod, func(n *fabric.Node) bool { return all[n.GUID] == nil }), all)
	}
	if compared == 0 {
		e.skip("No tier has enough switches cabled alike to show a design.")
		return
	}
	e.scope("%s, each against the others below the same switches.", count(compared, "switch"))
	if compared < len(all) {
		e.gap("%s had too few like them to be compared. A cabling plan would cover them.", count(len(all)-compared, "switch"))
	}
}

func (e *examination) uplinksOf(n *fabric.Node) uplinks {
	up := uplinks{}
	for i := range n.Ports {
		if peer := n.Ports[i].Peer.Node; e.Tiers[peer] > e.Tiers[n.GUID] {
			up[peer]++
		}
	}
	return up
}

// addLostUplinks counts them as there, since each is a finding already, or drained.
func (e *examination) addLostUplinks(n *fabric.Node, up uplinks) {
	expected := e.snapshot.Losses.Node(n.GUID)
	if expected == nil {
		return
	}
	for number, p := range expected.Ports {
		if now := e.topology.Port(n.PortID(uint8(number))); now != nil && now.Peer.IsZero() && e.Tiers[p.Peer.Node] > e.Tiers[n.GUID] {
			up[p.Peer.Node]++
		}
	}
}

// compareUplinks returns how many of the switches it could judge. One with half of the usual
// uplinks or fewer, or with others, was designed so.
func (e *examination) compareUplinks(pod []*fabric.Node, all map[fabric.GUID]uplinks) (compared int) {
	counts, patterns := map[string]int{}, map[string]uplinks{}
	for _, n := range pod {
		key := fmt.Sprint(all[n.GUID]) // which sorts the keys
		counts[key]++
		patterns[key] = all[n.GUID]
	}
	key, most := commonest(counts, strings.Compare)
	if most < fewestAlike || 2*most <= len(pod) {
		return 0
	}
	usual := patterns[key]
	for _, n := range pod {
		own := all[n.GUID]
		hasOthers := slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(peer fabric.GUID) bool { return own[peer] > usual[peer] })
		if hasOthers || 2*own.total() <= usual.total() {
			continue
		}
		compared++
		if own.total() < usual.total() {
			e.add(shortOfUplinks, n.PortID(0), "%s has %d uplinks, and %d like it have %d: it lacks %s", n.Name(), own.total(), most, usual.total(), e.lacking(own, usual))
		}
	}
	return compared
}

func (e *examination) lacking(own, usual uplinks) string {
	var parts []string
	for peer, links := range usual {
		if own[peer] < links {
			parts = append(parts, fmt.Sprintf("%d to %s", links-own[peer], e.topology.Node(peer).Name()))
		}
	}
	return fabric.List(parts, shownNames)
}

// Pods groups the switches of each tier that are below the same switches, directly or through each other.
// The groups, and the switches in each, are in order of name.
func Pods(t *fabric.Topology, tiers map[fabric.GUID]int) (pods [][]*fabric.Node) {
	byName := func(a, b *fabric.Node) int { return CompareNames(a.Name(), b.Name()) }
	placed := map[fabric.GUID]bool{}
	for _, first := range slices.SortedFunc(t.Switches(), byName) {
		if placed[first.GUID] {
			continue
		}
		tier := tiers[first.GUID]
		var pod []*fabric.Node
		met := map[fabric.GUID]bool{first.GUID: true}
		for queue := []*fabric.Node{first}; len(queue) > 0; queue = queue[1:] {
			n, next := queue[0], tier
			if tiers[n.GUID] == tier {
				pod, placed[n.GUID], next = append(pod, n), true, tier+1
			}
			for i := range n.Ports {
				if far := t.Node(n.Ports[i].Peer.Node); far != nil && far.Type == fabric.Switch && tiers[far.GUID] == next && !met[far.GUID] {
					met[far.GUID], queue = true, append(queue, far)
				}
			}
		}
		slices.SortFunc(pod, byName)
		pods = append(pods, pod)
	}
	return pods
}
