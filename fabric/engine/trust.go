package engine

import (
	"context"
	"time"

	"github.com/heddle-sm/heddle/fabric"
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
		return shared || len(stored.Partitions)+len(i.own().Enable) == 0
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
	for {
		changed, known := e.Changed(), store.Caveats()
		if due := e.dueCaveats(known); due != known && store.Err() == nil {
			_ = store.SaveCaveats(ctx, due) // the next tick tries again
		}
		select {
		case <-changed:
		case <-clock.C:
		case <-ctx.Done():
			return
		}
	}
}

// dueCaveats lifts one only when the fabric is up, and so holds the Intent.
func (e *Engine) dueCaveats(caveats fabric.IntentCaveats) fabric.IntentCaveats {
	i, status := e.intents, e.status.read()
	switch {
	case status.Self.Role != fabric.Master:
	case i.holds.over(i.own()) != nil:
		// Else the first partition that is stored through a standby would end the hold.
		caveats.Unconfirmed = caveats.Unconfirmed || i.isShared() && len(i.store.Intent().Partitions) == 0
	case status.Up:
		caveats = fabric.IntentCaveats{BesideFile: i.hasFile()}
	default:
		caveats.BesideFile = caveats.BesideFile || i.hasFile()
	}
	return caveats
}
