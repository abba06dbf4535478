package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/takeover"
)

// The partitions in force have two sources, a file and a store. Each vouches only for its own.

// A SharedStore is an IntentStore that all of a fabric's managers follow, each some seconds behind.
type SharedStore interface {
	IntentStore
	// Refresh brings Intent, Caveats and Err up to date. It gives up within seconds, and Err then says why.
	Refresh(ctx context.Context)
	// Caveats returns the latest that it knows of, without waiting. A change of the Intent keeps them.
	Caveats() fabric.IntentCaveats
	SaveCaveats(ctx context.Context, caveats fabric.IntentCaveats) error
}

// refresh is for a takeover: the last master may have stored a change since the store was read, and the store may have failed since.
func (i *intents) refresh(ctx context.Context) {
	if store, shared := i.store.(SharedStore); shared {
		store.Refresh(ctx)
	}
}

func (i *intents) caveats() fabric.IntentCaveats {
	if store, shared := i.store.(SharedStore); shared {
		return store.Caveats()
	}
	return fabric.IntentCaveats{}
}

// isShared reports whether the stored Intent is known to be the one that all the managers have.
func (i *intents) isShared() bool {
	return i.store.Shared() && i.store.Err() == nil && !i.caveats().Unconfirmed
}

func (i *intents) hasFile() bool {
	file, _ := i.filePartitions()
	return len(file) > 0
}

// isVouchedFor reports whether all the access that the Intent gives is an operator's word, whatever the ports hold and whoever was master.
func (i *intents) isVouchedFor() bool {
	shared, stored := i.isShared(), i.store.Intent()
	if i.hasFile() {
		return shared || len(stored.Partitions)+len(takeover.MayEnable(i.own())) == 0
	}
	return shared && len(stored.Partitions) > 0 && !i.caveats().BesideFile
}

// shareCaveats has a master tell the next one how far the stored Intent is what is in force, until ctx ends.
func (e *Engine) shareCaveats(ctx context.Context) {
	store, shared := e.intents.store.(SharedStore)
	if !shared || !store.Shared() {
		return
	}
	clock := time.NewTicker(tick)
	defer clock.Stop()
	var heldUnder *hold // the last, until the operator's end of it has lifted the caveats
	for {
		changed, known := e.Changed(), store.Caveats()
		heldUnder = cmp.Or(e.intents.holds.current(), heldUnder)
		confirmed := heldUnder != nil && !heldUnder.binds(store.Intent())
		due, lifts := e.dueCaveats(known, confirmed)
		err := store.Err()
		if due != known && err == nil {
			err = store.SaveCaveats(ctx, due) // if it fails, the next tick tries again
		}
		if lifts && err == nil {
			heldUnder = nil
		}
		select {
		case <-changed:
		case <-clock.C:
		case <-ctx.Done():
			return
		}
	}
}

// dueCaveats lifts one only when the fabric is up, and so holds the Intent. While a switch is lost
// that takes an operator's word, since another master may be on hold beyond it.
func (e *Engine) dueCaveats(caveats fabric.IntentCaveats, confirmed bool) (due fabric.IntentCaveats, lifts bool) {
	i, status := e.intents, e.status.read()
	switch {
	case status.Self.Role != fabric.Master:
	case i.holds.over(i.own()) != nil:
		// Else the first partition that is stored through a standby would end the hold.
		caveats.Unconfirmed = caveats.Unconfirmed || i.isShared() && len(i.store.Intent().Partitions) == 0
	case status.Up && (confirmed || e.expected.hasEverySwitch()):
		return fabric.IntentCaveats{BesideFile: i.hasFile()}, true
	default:
		caveats.BesideFile = caveats.BesideFile || i.hasFile()
	}
	return caveats, false
}
