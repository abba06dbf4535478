// Package verify is the gate between deciding and writing. The reconciler takes only a
// Verified, and only Check can make one. It judges a plan by the Intent and the topology.
// Routes are walked by routing's own verifier, whose verdict comes with routing's Result.
// It also makes the tables that lie on the way to the planned ones.
//
//	LIDs, P_Keys, port states   ports.go, and grants.go for who may hold a key
//	alias GUIDs                 aliases.go
//	LFTs, MFTs, loop entries    tables.go
//	the order of writing        prelude.go, stages.go
package verify

import (
	"github.com/heddle-sm/heddle/fabric/internal/plan"
)

// A Verified is a plan whose ports have been proved, and whose tables are given out
// only once they have been. It belongs to one goroutine.
type Verified struct {
	plan    *plan.Plan
	grants  *grants
	prelude prelude

	// verdict is on this plan's forwarding once Tables has been called, and until then on an earlier one's.
	verdict verdict
	tables  *Tables
}

// Check proves what a plan asks of the ports. Last is an earlier result or nil: what
// the plan shares with that one is not proved again.
func Check(p *plan.Plan, last *Verified) (*Verified, error) {
	if last == nil {
		last = new(Verified)
	}
	if last.plan == p {
		return last, nil
	}
	v := &Verified{plan: p, grants: last.grants, verdict: last.verdict}
	changed := p.ChangedSince(last.plan)
	if last.plan == nil || last.plan.Intent != p.Intent {
		v.grants, changed = newGrants(p.Intent.Partitions), p.Nodes
	}
	if err := v.checkPorts(changed, last.plan); err != nil {
		return nil, err
	}
	if err := v.checkStalledPorts(); err != nil {
		return nil, err
	}
	if err := checkAliases(p, last.plan); err != nil {
		return nil, err
	}
	v.prelude = makePrelude(p)
	for _, guid := range p.Observed.Stalled {
		v.prelude.loopRemoval = v.prelude.loopRemoval.without(guid)
	}
	return v, nil
}

// Plan returns what was proved.
func (v *Verified) Plan() *plan.Plan { return v.plan }

// Tables are proved LFTs and MFTs, with a safe way to them from those that were observed.
type Tables struct {
	Forwarding *plan.Forwarding
	// Stages are written in order, each acknowledged in full before the next begins.
	Stages []Stage
	// CreditLoop is one that the tables have and the settings allow, or nil.
	CreditLoop error
}

// Tables waits for the plan's routing, and proves it. With an error, no table may be written.
func (v *Verified) Tables() (*Tables, error) {
	if v.tables != nil {
		return v.tables, nil
	}
	f := v.plan.Forwarding()
	if v.verdict.on != f {
		v.verdict = verdict{on: f}
		v.verdict.creditLoop, v.verdict.err = plan.Safely(func() (error, error) { return v.checkTables(f) })
	}
	if v.verdict.err != nil {
		return nil, v.verdict.err
	}
	stages, err := plan.Safely(func() ([]Stage, error) { return v.withoutStalled(f, v.stages(f)) })
	if err != nil {
		return nil, err
	}
	v.tables = &Tables{Forwarding: f, Stages: stages, CreditLoop: v.verdict.creditLoop}
	return v.tables, nil
}

// LoopRemoval takes a withdrawn loop test out of the switches, and changes nothing else.
// It needs no routing, and is written first.
func (v *Verified) LoopRemoval() Stage { return v.prelude.loopRemoval }

// Clearing removes the entries that lead to ISLs which are not Active yet. It needs no
// routing, and is written before they are.
func (v *Verified) Clearing() Stage { return v.prelude.clearing }

type verdict struct {
	on              *plan.Forwarding
	creditLoop, err error
}
