package engine

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/election"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A responder answers what comes unasked. It waits for no sweep.
type responder struct {
	elector       *election.Elector
	administrator *sa.Administrator
	pending       *pendingWork
	mkey          uint64
}

func (r *responder) AnswerSM(request wire.SMRequest) (self wire.SMInfo, accepted bool) {
	return r.elector.Answer(request)
}

// TakeTrap has the sweep look at the sender. A trap is only ever a reason to look:
// nothing that it says is believed.
func (r *responder) TakeTrap(trap wire.Trap) (mkey uint64, repress bool) {
	if r.elector.Role() != fabric.Master {
		return 0, false
	}
	if trap.Raw != "" {
		r.pending.trap(trap)
		r.administrator.Forward(trap.Raw)
	}
	return r.mkey, true
}
