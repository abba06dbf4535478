// Package sa is the subnet administrator (SA): it answers hosts' questions from the
// latest snapshot, and keeps what they register. It never waits for a sweep.
package sa

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// Config is what an Administrator needs from its owner.
type Config struct {
	// SAKey marks a request as trusted. With zero, none is.
	SAKey uint64
	// OmniPath says that the fabric is one. Requests may then come in its form too.
	OmniPath bool
	// SeparateSolicitedNodes gives each IPv6 solicited-node group an MLID of its own.
	SeparateSolicitedNodes bool
	// Aliases outlast a term, and so are the owner's. With nil, the SA starts with none.
	Aliases *alias.Registry
	// Send is called from several goroutines, and must not keep the packet.
	Send func(*transport.Packet) error
	// GroupsChanged says that TakeChanges has news, or that the aliases may have changed. It must not block.
	GroupsChanged func()
	Log           *slog.Logger
}

// An Administrator is safe for concurrent use.
type Administrator struct {
	config                     Config
	handlers, omniPathHandlers handlers
	view                       atomic.Pointer[View]
	// Each kind of request waits in a queue of its own, so that none holds up another.
	lookups, changes, scans *queue
	reports                 *reporter

	unsupported, refused, dropped, shed atomic.Uint64

	// mu guards what hosts have registered. A unicast path query never takes it.
	mu            sync.Mutex
	groups        *groups
	services      services
	subscriptions subscriptions
	revision      uint64 // counts the requests that may have changed an alias
}

// New returns an SA that drops every request until the first Publish.
func New(c Config) *Administrator {
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.Aliases = cmp.Or(c.Aliases, alias.NewRegistry(nil))
	a := &Administrator{config: c, services: services{}, subscriptions: subscriptions{}}
	a.lookups, a.changes = newQueue(queueLength, maxRequestsPerPort, &a.shed), newQueue(queueLength, maxRequestsPerPort, &a.shed)
	a.scans = newQueue(scanQueueLength, maxScansPerPort, &a.shed)
	a.reports = newReporter(a.send)
	a.groups = newGroups(c.SeparateSolicitedNodes, a.announceGroup)
	a.handlers = a.newHandlers()
	if c.OmniPath {
		a.handlers.fitToOmniPath()
		a.omniPathHandlers = a.newOmniPathHandlers()
	}
	return a
}

// Run answers requests and sends reports until ctx ends.
func (a *Administrator) Run(ctx context.Context) {
	const maxLookupWorkers = 4 // they all write to one device
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxLookupWorkers) {
		workers.Go(func() { a.work(ctx, a.lookups) })
	}
	workers.Go(func() { a.work(ctx, a.changes) }) // only one, so that a leave never overtakes its join
	workers.Go(func() { a.work(ctx, a.scans) })
	workers.Go(func() { a.reports.run(ctx, a.audience) })
	workers.Wait()
}

// Publish makes v what requests are answered from, and brings the registrations
// into line with it. Nil, for an SM that is not master, forgets them all.
func (a *Administrator) Publish(v *View) {
	if v != nil {
		v.Topology.ByLID(0) // builds the index now, while queries still have the old one
	}
	a.edit(func() {
		old := a.view.Swap(v)
		if v == nil {
			a.groups.reset()
			clear(a.services)
			clear(a.subscriptions)
			a.reports.reset()
			return
		}
		a.config.Aliases.YieldToPorts(v.Topology)
		a.services.reconcile(v, a.config.Aliases)
		a.subscriptions.reconcile(v)
		a.groups.reconcile(v, a.config.Aliases)
		a.announcePorts(old, v)
	})
}

// edit runs change under the lock, and afterwards tells the owner if a tree or an alias changed.
func (a *Administrator) edit(change func()) {
	a.mu.Lock()
	before := a.groups.revision + a.revision
	change()
	changed := a.groups.revision+a.revision != before
	a.mu.Unlock()
	if changed && a.config.GroupsChanged != nil {
		a.config.GroupsChanged()
	}
}

// Deliver takes any packet of the administration class. It copies what it needs, and never blocks.
func (a *Administrator) Deliver(p *transport.Packet) {
	if p.Lost || len(p.MAD) < mad.SAHeaderSize {
		return // a lost report is sent again by its timer
	}
	r := newRequest(p, a.handlerOf)
	switch method := r.mad.Method(); {
	case r.mad.Class() != mad.ClassSubnAdm || r.mad.IsRMPPControl():
	case method == mad.ReportResp:
		a.reports.acknowledge(uint32(r.mad.TID()), p.LID)
	case method.IsResponse(), method == mad.Send, method == mad.Trap, method == mad.TrapRepress, method == mad.Report:
	default:
		a.queueOf(r).push(r)
	}
}

func (a *Administrator) send(p *transport.Packet) {
	// Hosts retransmit, and the kernel refuses a second reply while the first is in flight.
	if err := a.config.Send(p); err != nil {
		a.config.Log.Debug("an administration packet was not sent", "lid", p.LID, "error", err)
	}
}

// Counts are totals since New.
type Counts struct {
	Requests map[string]uint64 // by attribute, with "other" for those not served
	Refused  uint64            // answered with an error status
	Dropped  uint64            // not answered: a wrong SA_Key, an unknown sender, or not master
	Shed     uint64            // not answered: the queue was full, or the sender had given up
	// Reports counts those that a subscriber acknowledged, and ReportsLost those given up.
	Reports, ReportsLost uint64
}

// Counts returns the totals, for metrics.
func (a *Administrator) Counts() Counts {
	c := Counts{
		Requests: map[string]uint64{"other": a.unsupported.Load()},
		Refused:  a.refused.Load(), Dropped: a.dropped.Load(), Shed: a.shed.Load(),
		Reports: a.reports.delivered.Load(), ReportsLost: a.reports.lost.Load(),
	}
	for _, form := range []handlers{a.handlers, a.omniPathHandlers} {
		for _, h := range form {
			c.Requests[h.name] += h.requests.Load()
		}
	}
	return c
}

// Problems names the ports that cannot join a group, and the groups that have no usable MLID.
func (a *Administrator) Problems() []fabric.Problem {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.groups.problems(a.view.Load())
}
