package verify

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// grants says whether the Intent lets a port hold a key.
type grants struct {
	given map[grant]bool
	open  bool // everyone is a full member of the one partition
}

type grant struct {
	to  fabric.Member // a selector
	key fabric.PKey
}

func newGrants(partitions []fabric.Partition) *grants {
	const fullDefault = fabric.DefaultPartition | fabric.FullMember
	everyone := fabric.Member{Set: fabric.AllPorts}
	g := &grants{given: map[grant]bool{
		// Without these, hosts could not reach the SA.
		{everyone, fabric.DefaultPartition}:                   true,
		{fabric.Member{Set: fabric.ManagerPort}, fullDefault}: true,
	}}
	for _, p := range partitions {
		for _, m := range p.Members {
			g.given[grant{m.Selector(), p.Key}] = true
			if m.Full {
				g.given[grant{m.Selector(), p.Key | fabric.FullMember}] = true
			}
		}
	}
	g.open = len(partitions) == 1 && g.given[grant{everyone, fullDefault}]
	return g
}

// check names the first of the keys that nobody asked for an addressable port to have.
func (g *grants) check(t *fabric.Topology, id fabric.PortID, keys []fabric.PKey) error {
	for _, key := range keys {
		if key == 0 || g.given[grant{fabric.Member{Set: fabric.AllPorts}, key}] {
			continue
		}
		if !slices.ContainsFunc(selectorsOf(t, id), func(m fabric.Member) bool { return g.given[grant{m, key}] }) {
			return fmt.Errorf("would hold %v, which no partition gives %s", key, t.PortName(id))
		}
	}
	return nil
}

func selectorsOf(t *fabric.Topology, id fabric.PortID) []fabric.Member {
	n := t.Node(id.Node)
	selectors := []fabric.Member{{GUID: n.GUID}, {GUID: n.Ports[id.Number].GUID}, fabric.Member{Host: fabric.HostName(n.OwnDescription())}.Selector()}
	switch n.Type {
	case fabric.Adapter:
		selectors = append(selectors, fabric.Member{Set: fabric.AllAdapters})
	case fabric.Switch:
		selectors = append(selectors, fabric.Member{Set: fabric.AllSwitches})
	case fabric.Router:
		selectors = append(selectors, fabric.Member{Set: fabric.AllRouters})
	}
	if id == t.Origin() {
		selectors = append(selectors, fabric.Member{Set: fabric.ManagerPort})
	}
	return selectors
}
