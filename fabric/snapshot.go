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
	// was asked of them. An entry whose fate is unknown is blank.
	Tables  routing.Tables
	Routing Routing
	// Intent is what was in force, with the partitions of the file and the default one; nil if not master.
	Intent *Intent
	// Policy is this manager's own, whatever its role. It is nil if the settings have none.
	Policy *PathPolicy
	// Outcome is what came of the master's plan; nil if all of it is in force, or if not master.
	Outcome Outcome
	// Losses is what is expected, and not in the topology.
	Losses   Losses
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
