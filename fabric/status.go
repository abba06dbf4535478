package fabric

import "time"

// A Role is a subnet manager's part in the fabric.
type Role uint8

// The roles. The first four have the values of SMInfo's state.
const (
	NotActive   Role = iota // disabled by the master
	Discovering             // looking for a master
	Standby                 // watching the master
	Master
	Observer // read-only, and outside the election
)

func (r Role) String() string {
	return nameOf(r, "not active", "discovering", "standby", "master", "observer")
}

// A Manager is a subnet manager, ours or another.
type Manager struct {
	GUID     GUID   // of its port
	Name     string // of its node; printable
	Priority uint8
	Role     Role
}

// Status is how the SM and its fabric stand at one moment.
type Status struct {
	Self       Manager
	RoleReason string    // why it has that role
	Others     []Manager // in GUID order
	Snapshot   *Snapshot // the latest; nil until the first sweep ends
	// Up is true while this SM is master, and its last sweep left verified
	// LFTs in the switches and every port that it could configure active.
	Up        bool
	Problems  []Problem
	Progress  Progress // of the sweep under way
	LastSweep SweepReport
	Packets   PacketCounts // since the start
}

// Progress says how far a sweep has come. It is zero between sweeps.
type Progress struct {
	Phase       string
	Done, Total int // packets; Total grows as discovery finds more
}

// A SweepReport says why a sweep ran and what it cost.
type SweepReport struct {
	Generation    uint64 // the latest when it ended
	Cause         string
	Full          bool // it read the whole fabric
	Start         time.Time
	Duration      time.Duration
	Phases        []PhaseTime
	Packets       PacketCounts
	BlocksWritten int // of forwarding tables
}

// A PhaseTime is the time that a sweep spent in one phase.
type PhaseTime struct {
	Phase    string
	Duration time.Duration
}

// PacketCounts counts the SM's requests.
type PacketCounts struct {
	Sent     uint64 // retries included
	Timeouts uint64
}
