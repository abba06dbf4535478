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

	// AcceptsBlocksAboveTop has a switch store LFT blocks that lie above its LinearFDBTop.
	AcceptsBlocksAboveTop bool
}

// SetHabits replaces a node's habits.
func (f *Fabric) SetHabits(guid fabric.GUID, habits Habits) {
	f.locked(func() { f.node(guid).habits = habits })
}
