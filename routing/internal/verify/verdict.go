package verify

import "github.com/heddle-sm/heddle/routing/internal/graph"

// maxBrokenListed bounds Verdict.Broken.
const maxBrokenListed = 16

// A Verdict is routing.Verdict, which explains the fields, for a well-formed graph.
type Verdict struct {
	BrokenHostRoutes, BrokenSwitchRoutes int
	Broken                               []BrokenRoute
	CreditLoop                           []graph.Link
	HostCreditLoop                       bool
}

// Sound reports whether every route arrives, with no credit loop.
func (v Verdict) Sound() bool { return v.Missing() == 0 && len(v.CreditLoop) == 0 }

// Missing counts the routes that do not arrive.
func (v Verdict) Missing() int { return v.BrokenHostRoutes + v.BrokenSwitchRoutes }

// A BrokenRoute is one that does not arrive.
type BrokenRoute struct {
	Switch graph.GUID // where it starts
	LID    graph.LID
	At     graph.Link // the entry at fault
	Cause  Cause
}

// A Cause says why a route does not arrive.
type Cause uint8

// The causes of a broken route.
const (
	NoEntry Cause = iota
	DeadPort
	WrongPort
	ForwardingLoop
)
