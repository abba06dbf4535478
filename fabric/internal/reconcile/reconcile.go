// Package reconcile brings the fabric to a verified plan, and says what came of each item.
// It is the only code that sends configuring Sets. It sends the difference between the plan
// and the model, and records each acknowledgement there. A wish that was not met is still
// in the plan, and so is tried again.
//
//	P_Keys                    pkeys.go
//	LIDs, settings, states    ports.go, and confirm.go between Armed and Active
//	fields that are refused   options.go
//	resets, disabled ports    links.go
//	SL and VL tables, buffers vl.go
//	alias GUIDs               aliases.go
//	congestion control        congestion.go
//	LFTs, MFTs                tables.go, which has lft.go and mft.go write each stage
//	what came of it           outcome.go
package reconcile

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A Reconciler writes to one subnet, for one term.
type Reconciler struct {
	subnet    *subnet.Subnet
	done      *plan.Plan       // the last whose every step ran
	installed *plan.Forwarding // the last that reached every switch
	assessor  assessor
}

// New returns a reconciler that has written nothing yet.
func New(s *subnet.Subnet) *Reconciler { return &Reconciler{subnet: s, assessor: newAssessor(s)} }

// Installed returns the last forwarding that reached every switch, or nil.
func (r *Reconciler) Installed() *plan.Forwarding { return r.installed }

// A Sweep is what the passes of one sweep share.
type Sweep struct {
	Client wire.Client
	// OnStep is told the name of each step as it begins.
	OnStep func(name string)
	// Announce is called when the model is fit for the SA to answer from: before hosts are
	// let in, or their first join would come from an unknown port, and again afterwards.
	Announce func() error

	// Blocks counts the LFT blocks written so far.
	Blocks int
	// restarted holds the ports whose links were taken down or up. Each is tried once in
	// a sweep, lest one that ignores it hold the rest up.
	restarted map[fabric.PortID]bool
	resets    int // of links, for their MTU or VLs
}

// A Result says how far one pass came. Unless it is Complete, one of the next four says why not.
type Result struct {
	Complete bool
	// Failures are nodes to look at again, or to leave out, before the next pass.
	Failures []subnet.Failure
	// Restarted are switch ports whose links may have gone down or come up.
	Restarted []*subnet.Port
	// Outdated says that a port has shown a limit which the plan did not know of.
	Outdated bool
	// Rejection is why the verifier gave out no tables.
	Rejection error

	// Tables are those that were verified, if the pass got that far.
	Tables *verify.Tables
	// LoopsRemoved says that a withdrawn loop test is out of every switch.
	LoopsRemoved bool
}

// A pass is one run through the steps.
type pass struct {
	reconciler *Reconciler
	subnet     *subnet.Subnet
	sweep      *Sweep
	verified   *verify.Verified
	plan       *plan.Plan
	ports      []port // those that may need something
	result     Result
}

// A port is one in the model, with its plan.
type port struct {
	is   *subnet.Port
	want *plan.Port
}

type step struct {
	name string
	run  func(*pass, context.Context) error
}

// steps are in the order that makes each safe: no port is armed without its keys, no link
// brings an old route to life, no route is moved onto a link that would drop it, and no host is let in before it can be reached.
var steps = []step{
	{"remove loops", (*pass).removeLoops},
	{"enable ports", (*pass).enablePorts},
	{"write P_Keys", (*pass).writePKeys},
	{"reset links", (*pass).resetLinks},
	{"configure ports", (*pass).configurePorts},
	{"write VL tables", (*pass).writeVLTables},
	{"clear old routes", (*pass).clearNewISLs},
	{"prepare links", (*pass).prepareLinks},
	{"arm ports", (*pass).armPorts},
	{"confirm links", (*pass).confirmLinks},
	{"activate ISLs", (*pass).activateISLs},
	{"route and verify", (*pass).awaitTables},
	{"write tables", (*pass).writeTables},
	{"write alias GUIDs", (*pass).writeAliases},
	{"activate hosts", (*pass).activateEndPorts},
	{"reregister hosts", (*pass).reregister},
	{"write congestion control", (*pass).writeCongestionControl},
	{"disable ports", (*pass).disablePorts},
	{"restart a link", (*pass).resetNextLink},
}

// Run makes one pass towards a plan, which must be for the model as it is now. It stops
// after the first step at which a node fails, so that the plan can be made again without it.
// An error means that the sweep cannot go on.
func (r *Reconciler) Run(ctx context.Context, sweep *Sweep, v *verify.Verified) (Result, error) {
	p := &pass{reconciler: r, subnet: r.subnet, sweep: sweep, verified: v, plan: v.Plan(), ports: r.duePorts(v.Plan())}
	for _, s := range steps {
		sweep.OnStep(s.name)
		if err := s.run(p, ctx); err != nil || p.interrupted() {
			return p.result, err
		}
	}
	r.done, p.result.Complete = p.plan, true
	return p.result, nil
}

func (r *Reconciler) duePorts(p *plan.Plan) []port {
	nodes, most := r.assessor.withUnmet(p, p.ChangedSince(r.done)), 0
	for _, n := range nodes {
		most += len(n.Ports)
	}
	ports := make([]port, 0, most)
	for _, n := range nodes {
		node := r.subnet.Node(n.GUID())
		for i := range n.Ports {
			if want := &n.Ports[i]; (want.HasSettings || want.State != 0) && r.subnet.Answers(&node.Ports[i]) {
				ports = append(ports, port{&node.Ports[i], want})
			}
		}
	}
	return ports
}

// forEachPort runs one batch, to which ask adds what each port needs.
func (w *pass) forEachPort(ctx context.Context, ask func(wire.Batch, port)) error {
	b := w.sweep.Client.Batch()
	b.Feed(len(w.ports), func(i int) { ask(b, w.ports[i]) })
	return b.Wait(ctx)
}

func (w *pass) interrupted() bool {
	return len(w.result.Failures)+len(w.result.Restarted) > 0 || w.result.Outdated || w.result.Rejection != nil
}

// fail records a request that came to nothing. A node may say no to an optional item,
// and the pass goes on without it.
func (w *pass) fail(p *subnet.Port, item fabric.ItemKind, err error) {
	if item.IsOptional() && wire.IsDeclined(err) {
		p.Refuse(item, err)
		return
	}
	w.result.Failures = append(w.result.Failures, subnet.Failure{Port: p, Item: item, Err: err})
}
