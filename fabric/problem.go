package fabric

import (
	"maps"
	"slices"
	"time"
)

// A Problem is something wrong that Heddle is working round. It clears by
// itself when the cause does.
type Problem struct {
	Kind    ProblemKind
	Port    PortID // where it was seen; zero if it concerns the whole fabric
	Peer    PortID // the other end, if it concerns a link
	Message string // printable, and names the nodes concerned
	Since   time.Time
	// After is the last time at which a lost thing is known to have been there. It is zero for other problems.
	After time.Time
}

// A ProblemKind is a stable name that programs can match on.
type ProblemKind string

// The kinds of problem.
const (
	CutOff            ProblemKind = "cut_off"            // most of the expected fabric is out of reach
	SwitchLost        ProblemKind = "switch_lost"        // with whatever was behind it
	LinkLost          ProblemKind = "link_lost"          // between two switches that are both there
	HostAbsent        ProblemKind = "host_absent"        // its switch is there, and its link is not
	MostHostsAbsent   ProblemKind = "most_hosts_absent"  // likewise, more than half of them
	LinkErrors        ProblemKind = "link_errors"        // they are rising faster than the thresholds
	LoopTestFailed    ProblemKind = "loop_test_failed"   // the link has not passed one since
	IntentUnconfirmed ProblemKind = "intent_unconfirmed" // the P_Keys that were found are kept, until an operator decides

	SilentNode      ProblemKind = "silent_node"       // it does not answer
	SettingRefused  ProblemKind = "setting_refused"   // a node is in service without something that it was asked to hold
	FaultyNode      ProblemKind = "faulty_node"       // it answers nonsense, or refuses its configuration
	TooFar          ProblemKind = "too_far"           // it is beyond the 63 hops of a directed route
	DuplicateGUID   ProblemKind = "duplicate_guid"    // it claims the GUID of another
	FalseIdentity   ProblemKind = "false_identity"    // it claims to be other than its switch reports
	FlappingCable   ProblemKind = "flapping_cable"    // it is in quarantine
	DegradedCable   ProblemKind = "degraded_cable"    // it runs slower or narrower than both ends could
	TrapStorm       ProblemKind = "trap_storm"        // its traps are being ignored
	OutOfLIDs       ProblemKind = "out_of_lids"       // the fabric needs more LIDs than exist
	RoutingFailed   ProblemKind = "routing_failed"    // the switches keep the last good tables
	CreditLoop      ProblemKind = "credit_loop"       // the tables have one, as the settings allow
	TablesTampered  ProblemKind = "tables_tampered"   // another program wrote to a switch
	AdaptiveRouting ProblemKind = "adaptive_routing"  // a switch may depart from the tables that were proved
	NoMaster        ProblemKind = "no_master"         // a read-only manager finds no master
	ManagerConflict ProblemKind = "manager_conflict"  // another master, or a manager with another SM_Key
	LocalPortDown   ProblemKind = "local_port_down"   // the manager's own cable
	DeviceLost      ProblemKind = "device_lost"       // the manager's own adapter
	PartitionFailed ProblemKind = "partition_failed"  // the file cannot be read, or a port cannot hold its keys
	DrainSuspended  ProblemKind = "drain_suspended"   // it would cut hosts off
	IntentNotShared ProblemKind = "intent_not_shared" // a standby has other partitions or drains
	StorageFailed   ProblemKind = "storage_failed"    // a database cannot be written
)

// A Severity says how soon somebody should act.
type Severity uint8

// The severities, in rising order.
const (
	Info     Severity = 1 + iota // it is listed, and asks nothing of anyone
	Warning                      // the fabric works, with less than it should have
	Critical                     // much of the fabric does not work, or is not managed
)

func (s Severity) String() string { return nameOf(s, "none", "info", "warning", "critical") }

var severities = map[ProblemKind]Severity{
	HostAbsent: Info,

	SwitchLost: Warning, LinkLost: Warning, MostHostsAbsent: Warning, LinkErrors: Warning, LoopTestFailed: Warning,
	IntentUnconfirmed: Warning, SilentNode: Warning, SettingRefused: Warning, FaultyNode: Warning, TooFar: Warning,
	DuplicateGUID: Warning, FlappingCable: Warning, DegradedCable: Warning, TrapStorm: Warning, CreditLoop: Warning,
	TablesTampered: Warning, ManagerConflict: Warning, PartitionFailed: Warning, DrainSuspended: Warning,
	IntentNotShared: Warning, StorageFailed: Warning, ReloadFailed: Warning, CannotJoin: Warning, OutOfMLIDs: Warning,
	AdaptiveRouting: Warning, FalseIdentity: Warning,

	CutOff: Critical, OutOfLIDs: Critical, RoutingFailed: Critical, NoMaster: Critical, LocalPortDown: Critical, DeviceLost: Critical,
}

// Severity is Warning for a kind that this release does not know.
func (k ProblemKind) Severity() Severity {
	if s, known := severities[k]; known {
		return s
	}
	return Warning
}

// ProblemKinds returns them all, in order.
func ProblemKinds() []ProblemKind { return slices.Sorted(maps.Keys(severities)) }

// WorstSeverity is zero if there is no problem.
func WorstSeverity(problems []Problem) (worst Severity) {
	for _, p := range problems {
		worst = max(worst, p.Kind.Severity())
	}
	return worst
}
