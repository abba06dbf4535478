package routing

import "github.com/heddle-sm/heddle/routing/internal/graph"

// A Graph is a fabric as routing sees it: only the links that may carry traffic.
// The order of its slices has no effect on the tables.
type Graph struct {
	Switches []Switch
	EndPorts []EndPort
}

// A Switch forwards by one Table.
type Switch struct {
	GUID   GUID
	System GUID // shared by the switches of one chassis
	LID    LID
	// Trunks is indexed by port number, and covers every port, 0 included.
	// Ports that lead to no switch hold the zero Trunk.
	Trunks []Trunk
}

// A Trunk is one end of an ISL: a link between switch ports.
type Trunk struct {
	Peer     int32   // the far switch, as an index into Graph.Switches
	PeerPort uint8   // zero when there is no link
	Rate     float32 // Gb/s; zero when unknown
}

// Cabled reports whether the port leads to a switch.
func (t Trunk) Cabled() bool { return t.PeerPort != 0 }

// An EndPort is a CA's or a router's port, cabled to a switch.
type EndPort struct {
	GUID   GUID
	Name   string
	LID    LID
	LMC    uint8 // the port answers to 1<<LMC LIDs, from LID up
	Class  Class
	Switch int32 // an index into Graph.Switches
	Port   uint8 // of that switch
}

// A Class says what traffic an end port is expected to carry.
type Class uint8

const (
	// Compute ports run the jobs, and get the best balance.
	Compute Class = iota
	// IO ports serve storage or lead out of the subnet, from any rank.
	IO
	// Other ports carry little, like the aggregation node inside a switch.
	// They are reachable, and have no say in ranks or balance.
	Other
)

// network checks g, which may be nil, and names the first fault in it.
func (g *Graph) network() (*graph.Network, error) {
	if g == nil {
		g = new(Graph)
	}
	switches := make([]graph.SwitchInput[Trunk], len(g.Switches))
	for i, s := range g.Switches {
		switches[i] = graph.SwitchInput[Trunk]{GUID: graph.GUID(s.GUID), System: graph.GUID(s.System), LID: graph.LID(s.LID), Peers: s.Trunks}
	}
	ends := make([]graph.EndPort, len(g.EndPorts))
	for i, e := range g.EndPorts {
		ends[i] = graph.EndPort{
			GUID: graph.GUID(e.GUID), Name: e.Name, LID: graph.LID(e.LID), LMC: e.LMC,
			Class: graph.Class(e.Class), Switch: e.Switch, Port: e.Port,
		}
	}
	return graph.New(switches, ends)
}

// convert applies f to each of list, and keeps nil for an empty one.
func convert[A, B any](list []A, f func(A) B) []B {
	if len(list) == 0 {
		return nil
	}
	converted := make([]B, len(list))
	for i, a := range list {
		converted[i] = f(a)
	}
	return converted
}
