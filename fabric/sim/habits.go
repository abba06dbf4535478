package sim

import (
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// Habits are the ways in which one node's firmware departs from the rule. The zero value is
// the strictest behaviour that real firmware is known or thought to have. They outlast a reboot.
type Habits struct {
	// AnswerTime is how long its agent takes over each SMP. Others queue meanwhile.
	AnswerTime time.Duration
	// HopTime is added to an AnswerTime for each hop of a directed route, there and back. It keeps no agent busy.
	HopTime time.Duration

	// AcceptsBlocksAboveTop has a switch store LFT blocks that lie above its LinearFDBTop.
	AcceptsBlocksAboveTop bool
	// A Set that would change one of Refuses fails as a whole. One that would change one of
	// Ignores succeeds, and leaves that feature as it was.
	Refuses, Ignores Features
	// Lacks are absent, and the node's capabilities say so where they can.
	Lacks Features
	// TakesStateAlone has an InfiniBand port keep its link's parameters and limits in a Set that changes its state.
	TakesStateAlone bool
	// ReregistersPort0 has a switch advertise ClientReregister, as one that runs a host stack does.
	ReregistersPort0 bool
	// RoutesAdaptively has a switch say that adaptive routing is on. It still forwards by its LFT.
	RoutesAdaptively bool
	// KeepsPortStateChange has a switch never clear that bit.
	KeepsPortStateChange bool
	// JunkTop has a switch show a LinearFDBTop of 0xFFFF until it is given one.
	JunkTop bool
	// JunkOnPort0 fills the link fields of a base port 0, which mean nothing, with ones.
	JunkOnPort0 bool
	// EchoesReregister has a port always show ClientReregister as set.
	EchoesReregister bool
	// ClaimsType, unless zero, is what its NodeInfo says that it is.
	ClaimsType fabric.NodeType
	// CounterSL and CounterQP, unless zero, are where its performance agent redirects requests to. Only QP 1 can be reached.
	CounterSL uint8
	CounterQP uint32
	// Tick is the value in its ports' PortSamplesControl.
	Tick uint8
}

// SetHabits replaces a node's habits.
func (f *Fabric) SetHabits(guid fabric.GUID, habits Habits) {
	f.locked(func() { f.node(guid).habits = habits })
}

// HabitsOf returns a node's habits.
func (f *Fabric) HabitsOf(guid fabric.GUID) (habits Habits) {
	f.locked(func() { habits = f.node(guid).habits })
	return habits
}
