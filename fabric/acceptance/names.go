package acceptance

import (
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	sharedSwitchName = cause{
		"duplicate_switch_name", fabric.Warning, "switch", "with a shared or empty description",
		"Give each a name, in the switch or in a node name map (`--node-name-map`). Until then, only a GUID tells them apart.",
	}
	sharedHostName = cause{
		"duplicate_host_name", fabric.Warning, "adapter", "with the description of another",
		"Two machines have one host name, or one gives all its adapters the same description. Correct that, and run rdma-ndd on them.",
	}
	unnamedHost = cause{
		"unnamed_adapter", fabric.Warning, "adapter", "with no host's name in the description",
		"Boot the host, give it a name, and run rdma-ndd on it. Until then, nothing can say which machine the adapter is in.",
	}
)

// checkNames leaves out aggregation nodes, which all have one description.
func checkNames(e *examination) {
	nodes := slices.DeleteFunc(slices.Clone(e.topology.Nodes()), (*fabric.Node).IsAggregationNode)
	shared := fabric.Namesakes(nodes, func(n *fabric.Node) string { return n.Description })
	for i, n := range nodes {
		switch {
		case n.Type == fabric.Switch && (shared[i] || strings.TrimSpace(n.Description) == ""):
			e.add(sharedSwitchName, n.PortID(0), "%s", n.Name())
		case n.Type == fabric.Switch:
		case n.Host() == "":
			e.addAdapter(unnamedHost, n)
		case shared[i]:
			e.addAdapter(sharedHostName, n)
		}
	}
	e.scope("The descriptions of %s.", count(len(nodes), "node"))
}

// addAdapter says where it is cabled, since its name does not.
func (e *examination) addAdapter(c cause, n *fabric.Node) {
	for end := range n.Endpoints() {
		e.add(c, end.ID(), "%s leads to %s", e.name(end.Port().Peer), n.Name())
		return
	}
	e.add(c, n.PortID(0), "%s", n.Name())
}
