package verify

import (
	"fmt"
	"math"

	"github.com/heddle-sm/heddle/fabric"
)

// grants says whether the Intent lets a port hold a key.
type grants struct {
	// given has the last place among its partition's members at which a selector gets a key, and
	// limited the last at which an ordered partition takes its full membership back. Both count from 1.
	given, limited map[grant]int
	ordered        map[fabric.PKey]bool
	open           bool // everyone is a full member of the one partition
}

type grant struct {
	to  fabric.Member // a selector
	key fabric.PKey
}

func newGrants(partitions []fabric.Partition) *grants {
	const fullDefault = fabric.DefaultPartition | fabric.FullMember
	g := &grants{given: map[grant]int{}, limited: map[grant]int{}, ordered: map[fabric.PKey]bool{}}
	lastLimited := 0
	for _, p := range partitions {
		g.ordered[p.Key] = p.Ordered
		for i, m := range p.Members {
			g.given[grant{m.Selector(), p.Key}] = i + 1
			if full := (grant{m.Selector(), p.Key | fabric.FullMember}); m.Full {
				g.given[full] = i + 1
			} else if p.Ordered {
				g.limited[full], lastLimited = i+1, i+1
			}
		}
	}
	// Without these, hosts could not reach the SA.
	everyone := fabric.Member{Set: fabric.AllPorts}
	g.given[grant{everyone, fabric.DefaultPartition}] = math.MaxInt
	g.given[grant{fabric.Member{Set: fabric.ManagerPort}, fullDefault}] = math.MaxInt
	g.open = len(partitions) == 1 && g.given[grant{everyone, fullDefault}] > lastLimited
	return g
}

// check names the first of the keys that nobody asked for an addressable port to have.
func (g *grants) check(t *fabric.Topology, id fabric.PortID, keys []fabric.PKey) error {
	const mostSelectors = 7 // a known size keeps them off the heap
	ofPort := appendSelectors(make([]fabric.Member, 0, mostSelectors), t, id)
	withNode := append(ofPort, fabric.Member{GUID: id.Node}) //nolint:gocritic // ofPort keeps its length
	for _, key := range keys {
		selectors := withNode
		if g.ordered[key.Partition()] {
			if _, nodeIsPort := t.ByPortGUID(id.Node); nodeIsPort {
				selectors = ofPort
			}
		}
		var given, limited int
		for _, m := range selectors {
			given, limited = max(given, g.given[grant{m, key}]), max(limited, g.limited[grant{m, key}])
		}
		if key != 0 && given <= limited {
			return fmt.Errorf("would hold %v, which no partition gives %s", key, t.PortName(id))
		}
	}
	return nil
}

func appendSelectors(selectors []fabric.Member, t *fabric.Topology, id fabric.PortID) []fabric.Member {
	n := t.Node(id.Node)
	selectors = append(selectors, fabric.Member{Set: fabric.AllPorts}, fabric.Member{GUID: n.Ports[id.Number].GUID},
		fabric.Member{Host: fabric.HostName(n.OwnDescription())}.Selector())
	switch n.Type {
	case fabric.Adapter:
		selectors = append(selectors, fabric.Member{Set: fabric.AllAdapters})
	case fabric.Switch:
		selectors = append(selectors, fabric.Member{Set: fabric.AllSwitches})
	case fabric.Router:
		selectors = append(selectors, fabric.Member{Set: fabric.AllRouters})
	}
	if n.Ports[id.Number].ManagementAllowed {
		selectors = append(selectors, fabric.Member{Set: fabric.ManagementPorts})
	}
	if id == t.Origin() {
		selectors = append(selectors, fabric.Member{Set: fabric.ManagerPort})
	}
	return selectors
}
