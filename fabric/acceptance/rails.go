package acceptance

import (
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

var wrongRail = cause{
	"wrong_rail", fabric.Warning, "adapter", "on a leaf of another rail",
	"Move each cable to a leaf of its own rail. Until then, that adapter's traffic to its like on other hosts crosses the spines.",
}

func missingAdapter(name string) cause {
	return cause{
		"missing_adapter", fabric.Warning, "host", "without the " + name + " that others of the kind have",
		"Check that adapter, its cable and its leaf. If they are all in one rack, that rail's leaf is probably off or has no uplink.",
	}
}

// A railMap says which leaves belong to each adapter of one kind of host. It goes by the cabling alone,
// leaf by leaf, so that it holds for any number of scalable units, and of rails on a leaf.
type railMap struct {
	*kind
	hostsOn map[fabric.GUID]int
	counts  map[leafAdapter]int
	rails   []string // the adapters that keep to leaves of their own
}

type leafAdapter struct {
	leaf    fabric.GUID
	adapter string
}

func newRailMap(t *fabric.Topology, k *kind) *railMap {
	m := &railMap{kind: k, hostsOn: map[fabric.GUID]int{}, counts: map[leafAdapter]int{}}
	for _, h := range k.hosts {
		leaves := map[fabric.GUID]bool{}
		for adapter, id := range h.ports {
			leaf := t.Port(id).Peer.Node
			leaves[leaf] = true
			m.counts[leafAdapter{leaf, adapter}]++
		}
		for leaf := range leaves {
			m.hostsOn[leaf]++
		}
	}
	// An adapter is a rail if three quarters of its like are on its leaves, three quarters of
	// the hosts there reach them by it, and those leaves are not every adapter's.
	all, apart, neighbours := map[string]int{}, map[string]int{}, map[string]int{}
	for at, n := range m.counts {
		if m.hostsOn[at.leaf] > 1 {
			all[at.adapter] += n
		}
		if m.belongs(at.leaf, at.adapter) && len(m.adaptersOf(at.leaf)) < len(k.adapters) {
			apart[at.adapter] += n
			neighbours[at.adapter] += m.hostsOn[at.leaf]
		}
	}
	m.rails = slices.DeleteFunc(slices.Clone(k.adapters), func(name string) bool {
		return apart[name] < fewestAlike || 4*apart[name] < 3*max(all[name], neighbours[name])
	})
	return m
}

// belongs reports whether most of the hosts on a leaf reach it by that adapter.
func (m *railMap) belongs(leaf fabric.GUID, adapter string) bool {
	n := m.counts[leafAdapter{leaf, adapter}]
	return n > 1 && 2*n > m.hostsOn[leaf]
}

func (m *railMap) adaptersOf(leaf fabric.GUID) []string {
	return slices.DeleteFunc(slices.Clone(m.adapters), func(name string) bool { return !m.belongs(leaf, name) })
}

func checkRails(e *examination) {
	hosts, lost := hostsWithSeveralPorts(e.topology), e.hostsWithLosses()
	if len(hosts) == 0 {
		e.skip("No host has several ports under one name.")
		return
	}
	var layouts, unjudged []string
	judged := 0
	for _, k := range sortIntoKinds(e.topology, hosts) {
		m := newRailMap(e.topology, k)
		if len(m.rails) > 0 {
			layouts = append(layouts, count(len(k.hosts), "host")+" with "+strings.Join(m.rails, ", "))
		}
		for _, h := range k.hosts {
			sure := len(m.rails) > 0 && e.judgeRails(m, h, lost[h.name])
			if sure {
				judged++
			} else {
				unjudged = append(unjudged, h.name)
			}
		}
	}
	if len(layouts) == 0 {
		e.skip("The cabling shows no rails: no adapter keeps to leaves of its own on three quarters of the hosts.")
		return
	}
	e.scope("%s.", strings.Join(layouts[:min(len(layouts), 2*shownNames)], "; "))
	if len(unjudged) > 0 {
		e.gap("%d of %s with several ports had too few like them on their leaves to be judged: %s.", len(unjudged), count(judged+len(unjudged), "host"), fabric.List(unjudged, shownNames))
	}
	if unnamed := len(slices.DeleteFunc(slices.Clone(e.topology.Nodes()), func(n *fabric.Node) bool { return !n.IsHost() || n.Host() != "" })); unnamed > 0 {
		e.gap("%s could not be placed, for want of a host's name.", count(unnamed, "adapter"))
	}
}

// hostsWithLosses are findings already.
func (e *examination) hostsWithLosses() map[string]bool {
	hosts := map[string]bool{}
	for _, n := range e.snapshot.Losses {
		hosts[fabric.Printable(n.AsNode().Host())] = true
	}
	return hosts
}

// judgeRails is not sure of a host that has an adapter on a leaf of no rail.
func (e *examination) judgeRails(m *railMap, h *host, hasLosses bool) (sure bool) {
	leafOf := func(adapter string) fabric.GUID { return e.topology.Port(h.ports[adapter]).Peer.Node }
	present := slices.DeleteFunc(slices.Clone(m.rails), func(adapter string) bool { return h.ports[adapter].IsZero() })
	inAUnit := slices.ContainsFunc(present, func(adapter string) bool { return m.belongs(leafOf(adapter), adapter) })
	sure = true
	for _, adapter := range m.rails {
		id, has := h.ports[adapter]
		if !has {
			if !hasLosses {
				e.add(missingAdapter(adapter), fabric.PortID{}, "%s has no %s in the fabric", h.name, adapter)
			}
			continue
		}
		switch leaf := leafOf(adapter); {
		case m.belongs(leaf, adapter):
		case len(m.adaptersOf(leaf)) > 0:
			e.add(wrongRail, id, "%s, a leaf for %s%s", e.link(id), strings.Join(m.adaptersOf(leaf), " and "), e.properLeaf(m, h, adapter))
		case inAUnit && m.hostsOn[leaf] == 1 && e.hasOtherHosts(leaf, id.Node):
			e.add(wrongRail, id, "%s, which no other host of its kind is on%s", e.link(id), e.properLeaf(m, h, adapter))
		default:
			sure = false
		}
	}
	return sure
}

func (e *examination) hasOtherHosts(leaf, own fabric.GUID) bool {
	return slices.ContainsFunc(e.topology.Node(leaf).Ports, func(p fabric.Port) bool {
		n := e.topology.Node(p.Peer.Node)
		return n != nil && n.GUID != own && n.IsHost()
	})
}

// properLeaf names the leaf of that rail which the host already reaches, as it does if two cables were swapped.
func (e *examination) properLeaf(m *railMap, h *host, adapter string) string {
	for _, other := range m.rails {
		id, has := h.ports[other]
		if !has {
			continue
		}
		if at := e.topology.Port(id).Peer; m.belongs(at.Node, adapter) && !m.belongs(at.Node, other) {
			return "; it belongs at " + e.name(at) + ", where " + other + " is"
		}
	}
	return ""
}
