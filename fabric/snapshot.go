package fabric

import (
	"time"

	"github.com/heddle-sm/heddle/routing"
)

// A Snapshot is one immutable generation of the fabric.
type Snapshot struct {
	Generation   uint64
	Time         time.Time
	Cause        string // why the sweep that made it ran
	SubnetPrefix uint64
	Topology     *Topology
	// Tables are those that the switches acknowledged, which is not always what
	// was asked of them. A block whose fate is unknown is blank.
	Tables  routing.Tables
	Routing Routing
	// Intent is what was in force, with the partitions of the file and the default one; nil if not master.
	Intent *Intent
	// Outcome is what came of the master's plan; nil if all of it is in force, or if not master.
	Outcome  Outcome
	Problems []Problem
}

// InService returns the part of the topology that the tables are for: all of it, less what is drained.
func (s *Snapshot) InService() *Topology {
	if s.Intent == nil {
		return s.Topology
	}
	rest, _ := s.Topology.InService(s.Intent.Drains)
	return rest
}

// Routing says which engine made a snapshot's tables. It is zero when they were
// only read.
type Routing struct {
	Engine routing.Engine
	Reason string
}

// A Problem is something wrong that Heddle is working round. It clears by
// itself when the cause does.
type Problem struct {
	Kind    ProblemKind
	Port    PortID // where it was seen; zero if it concerns the whole fabric
	Message string // printable, and names the nodes concerned
	Since   time.Time
}

// A ProblemKind is a stable name that programs can match on.
type ProblemKind string

// The kinds of problem.
const (
	SilentNode      ProblemKind = "silent_node"       // it does not answer
	SettingRefused  ProblemKind = "setting_refused"   // a node is in service without something that it was asked to hold
	FaultyNode      ProblemKind = "faulty_node"       // it answers nonsense, or refuses its configuration
	TooFar          ProblemKind = "too_far"           // it is beyond the 63 hops of a directed route
	DuplicateGUID   ProblemKind = "duplicate_guid"    // it claims the GUID of another
	FlappingCable   ProblemKind = "flapping_cable"    // it is in quarantine
	DegradedCable   ProblemKind = "degraded_cable"    // it runs slower or narrower than both ends could
	TrapStorm       ProblemKind = "trap_storm"        // its traps are being ignored
	OutOfLIDs       ProblemKind = "out_of_lids"       // the fabric needs more LIDs than exist
	RoutingFailed   ProblemKind = "routing_failed"    // the switches keep the last good tables
	CreditLoop      ProblemKind = "credit_loop"       // the tables have one, as the settings allow
	TablesTampered  ProblemKind = "tables_tampered"   // another program wrote to a switch
	NoMaster        ProblemKind = "no_master"         // a read-only manager finds no master
	ManagerConflict ProblemKind = "manager_conflict"  // another master, or a manager with another SM_Key
	LocalPortDown   ProblemKind = "local_port_down"   // the manager's own cable
	DeviceLost      ProblemKind = "device_lost"       // the manager's own adapter
	PartitionFailed ProblemKind = "partition_failed"  // the file cannot be read, or a port cannot hold its keys
	DrainSuspended  ProblemKind = "drain_suspended"   // it would cut hosts off
	IntentNotShared ProblemKind = "intent_not_shared" // a failover would lose partitions or drains
	StorageFailed   ProblemKind = "storage_failed"    // a database cannot be written
)
