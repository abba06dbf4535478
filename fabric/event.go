package fabric

import "time"

// An Event is one thing that happened.
type Event struct {
	Sequence   uint64 // given by the log: rises by one, from 1
	Time       time.Time
	Generation uint64 // the latest when it was recorded
	Kind       EventKind
	Port, Peer PortID // zero where they do not apply
	// The names as they were then, since the nodes may be gone by now.
	PortName, PeerName string
	Message            string // printable
}

// An EventKind is a stable name that programs can match on.
type EventKind string

// The kinds of event.
const (
	FabricDiscovered   EventKind = "fabric_discovered"
	NodeAppeared       EventKind = "node_appeared"
	NodeVanished       EventKind = "node_vanished"
	DescriptionChanged EventKind = "description_changed"
	LinkUp             EventKind = "link_up"
	LinkDown           EventKind = "link_down"
	RateChanged        EventKind = "rate_changed"
	LIDChanged         EventKind = "lid_changed"
	RoutesChanged      EventKind = "routes_changed"
	RoleChanged        EventKind = "role_changed"
	IntentChanged      EventKind = "intent_changed"
	OperatorCalled     EventKind = "operator_called"
	ProblemRaised      EventKind = "problem_raised"
	ProblemCleared     EventKind = "problem_cleared"
)
