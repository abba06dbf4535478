package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A change and its audit event are one write: the event is part of the Intent, in
// whichever store. The history gets it from there, after a kill or on another manager too.

const (
	// auditedRevisions is how far the history may fall behind the Intent, and still miss no audit event.
	auditedRevisions = 256

	unnamedCaller = "an unnamed caller"
	ownCaller     = "the manager"
)

type callerKey struct{}

// WithCaller returns a context whose changes are recorded under that name.
func WithCaller(ctx context.Context, caller string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) string {
	caller, _ := ctx.Value(callerKey{}).(string)
	return fabric.Printable(cmp.Or(caller, unnamedCaller))
}

// note adds an audit event. Port is zero unless the target is a port or a switch.
func (d *draft) note(action fabric.Action, port fabric.PortID, target, format string, args ...any) {
	e := fabric.Event{
		Kind: fabric.IntentChanged, Action: action, Port: port, Target: fabric.Printable(target), Message: fabric.Printable(fmt.Sprintf(format, args...)),
	}
	if !port.IsZero() {
		e.PortName = target
	}
	d.events = append(d.events, e)
}

// sign puts the draft's events into its Intent.
func (d *draft) sign(caller string) {
	now := time.Now()
	d.Audit = slices.DeleteFunc(slices.Clone(d.Audit), func(e fabric.Event) bool { return e.Revision+auditedRevisions <= d.Revision })
	for _, e := range d.events {
		e.Time, e.Revision, e.Caller = now, d.Revision, caller
		if e.Action == fabric.ActionExpireDrain { // whoever's change clears it away
			e.Caller = ownCaller
		}
		e.Message += " by " + e.Caller
		d.Audit = append(d.Audit, e)
	}
}

// An auditedHistory can say how far it had come when the manager last stopped. *store.History is one.
type auditedHistory interface{ LastAudit() fabric.Event }

// An auditCopier logs each audit event of the stored Intent once.
type auditCopier struct {
	store  IntentStore
	status *statusKeeper

	mu   sync.Mutex // keeps the events in order; nothing under it waits
	last fabric.Event
}

func newAuditCopier(config Config, status *statusKeeper) *auditCopier {
	c := &auditCopier{store: config.Intents, status: status}
	if history, remembers := config.History.(auditedHistory); remembers {
		c.last = history.LastAudit()
	} else if audit := c.store.Intent().Audit; len(audit) > 0 {
		c.last = audit[len(audit)-1]
	}
	return c
}

func (c *auditCopier) catchUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if events := auditAfter(c.store.Intent().Audit, c.last); len(events) > 0 {
		c.last = events[len(events)-1]
		c.status.announce(events...)
	}
}

// auditAfter returns a copy of the events that follow last. If last is not among them, as
// after a restore, revisions mean nothing and only the time can tell.
func auditAfter(audit []fabric.Event, last fabric.Event) []fabric.Event {
	for i, e := range slices.Backward(audit) {
		if e.Revision == last.Revision && e.Time.Equal(last.Time) {
			return slices.Clone(audit[i+1:])
		}
	}
	return slices.DeleteFunc(slices.Clone(audit), func(e fabric.Event) bool { return !e.Time.After(last.Time) })
}
