// Package routing computes and judges the forwarding tables of an InfiniBand
// subnet. It is pure: no I/O, no clock, and the same input gives the same tables.
//
// [Route] makes tables, from nothing or by repairing earlier ones, and verifies
// them. [Transition] orders the writes. [Verify], [Measure] and [Inspect] judge
// any manager's tables.
//
// To read the code, start at route.go. A plan (plan.go) chooses the engine and
// finds the fabric's shape. A router (router.go) does the work of every engine,
// inside a graph of turns that has no cycle (turngraph.go). The verifier
// (verify.go) then checks the tables without trusting either.
package routing

// A Graph is a fabric as routing sees it: only the cables that may carry traffic.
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

// A Trunk is one end of a cable between switch ports.
type Trunk struct {
	Peer     int32   // the far switch, as an index into Graph.Switches
	PeerPort uint8   // zero when there is no cable
	Rate     float32 // Gb/s; zero when unknown
}

// Cabled reports whether the port leads to a switch.
func (t Trunk) Cabled() bool { return t.PeerPort != 0 }

// An EndPort is an adapter's or a router's port, cabled to a switch.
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
