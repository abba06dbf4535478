package fabric

import "time"

// An Event is one thing that happened.
type Event struct {
	Sequence   uint64 // given by the log: rises from 1, and is never used again
	Time       time.Time
	Generation uint64 // the latest when it was recorded
	Kind       EventKind
	Port, Peer PortID // zero where they do not apply
	// The names as they were then, since the nodes may be gone by now.
	PortName, PeerName string
	Message            string // printable

	// Problem is the kind that was raised or cleared.
	Problem ProblemKind `json:",omitempty"`

	// An audit event says who did what, and to what. All three are printable.
	Caller string `json:",omitempty"`
	Action Action `json:",omitempty"`
	Target string `json:",omitempty"`
	// Revision is that of the Intent with which the event was stored, or zero.
	Revision uint64 `json:",omitempty"`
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
	FilesReloaded      EventKind = "files_reloaded"
	ProblemRaised      EventKind = "problem_raised"
	ProblemCleared     EventKind = "problem_cleared"
)

// EventKinds returns them all.
func EventKinds() []EventKind {
	return []EventKind{
		FabricDiscovered, NodeAppeared, NodeVanished, DescriptionChanged, LinkUp, LinkDown, RateChanged, LIDChanged, RoutesChanged,
		RoleChanged, IntentChanged, OperatorCalled, FilesReloaded, ProblemRaised, ProblemCleared, LoopTestStarted, LoopTestEnded, CableFailed,
	}
}

// Severity is that of the problem which the event raises or clears. Any other event is Info: what is wrong raises a problem too.
func (e *Event) Severity() Severity {
	if e.Kind == ProblemRaised || e.Kind == ProblemCleared {
		return e.Problem.Severity()
	}
	return Info
}

// ReloadFailed is the problem of a file that could not be read again, and keeps its last good content.
const ReloadFailed ProblemKind = "reload_failed"

// An Action is a stable name for what an audit event's caller did. That of an OperatorCalled is the RPC's name.
type Action string

// The engine's actions.
const (
	ActionSetPartition      Action = "set_partition"
	ActionDeletePartition   Action = "delete_partition"
	ActionAdoptPartitions   Action = "adopt_partitions"
	ActionReplacePartitions Action = "replace_partitions"
	ActionDrain             Action = "drain"
	ActionDisable           Action = "disable"
	ActionUndrain           Action = "undrain"
	ActionEnable            Action = "enable"
	ActionExpireDrain       Action = "expire_drain"
	ActionMoveDrain         Action = "move_drain"
	ActionReload            Action = "reload"
)
