package engine

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/takeover"
)

// A master that cannot show its Intent to be current is on hold: it plans from the P_Keys
// that it found, and enables and disables no port, until an operator adopts or replaces them.

const holdRecord = "hold"

// A hold is stored as JSON, since a restart would take the P_Keys that it kept for its own work.
type hold struct {
	ID     uint64 // random, since revisions can fall, and another manager's hold may have been ended at a later one
	Reason string
	Since  time.Time
	Found  []fabric.Partition
}

func newHold(reason string, found []fabric.Partition) *hold {
	return &hold{ID: rand.Uint64() | 1, Reason: reason, Since: time.Now().Round(0), Found: found}
}

// binds is false of no hold, and of one that an operator has ended.
func (h *hold) binds(intent *fabric.Intent) bool { return h != nil && intent.Confirmed != h.ID }

// apply returns the Intent to plan from.
func (h *hold) apply(intent *fabric.Intent) *fabric.Intent {
	if !h.binds(intent) {
		return intent
	}
	held := *intent
	held.Partitions, held.Drains, held.Enable = h.Found, slices.Clone(intent.Drains), nil
	for i := range held.Drains {
		held.Drains[i].Disable = false
	}
	return &held
}

// A holdKeeper has the hold, if there is one, and what the next takeover is judged by.
type holdKeeper struct {
	records RecordStore
	saving  sync.Mutex // held across a write; the sweep takes it only when there is something to write

	mu    sync.Mutex
	state struct {
		Hold *hold
		// Written is of the partitions that were last seen in all the ports, or nil if none have been.
		Written digests
		// Predecessor is kept from standing by until the takeover has been judged.
		Predecessor takeover.Predecessor
	}
	digested *fabric.Intent // that Written was made from
	basis    *fabric.Intent
	held     *fabric.Intent // that the hold makes of the basis
	err      error
}

func openHoldKeeper(records RecordStore) (*holdKeeper, error) {
	k := &holdKeeper{records: records}
	return k, readRecord(context.Background(), records, holdRecord, &k.state)
}

func (k *holdKeeper) current() *hold {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.state.Hold
}

func (k *holdKeeper) predecessor() takeover.Predecessor {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.state.Predecessor
}

// over returns the hold if it binds an Intent, and else nil.
func (k *holdKeeper) over(intent *fabric.Intent) *hold {
	if h := k.current(); h.binds(intent) {
		return h
	}
	return nil
}

// apply is that of the hold, and returns the same pointer for as long as it is the same.
func (k *holdKeeper) apply(intent *fabric.Intent) *fabric.Intent {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.basis != intent {
		k.basis, k.held = intent, k.state.Hold.apply(intent)
	}
	return k.held
}

// set begins a hold, or with nil ends it. It takes effect even if it cannot be stored.
func (k *holdKeeper) set(h *hold, seen takeover.Predecessor) {
	k.mu.Lock()
	same := k.state.Hold == h && k.state.Predecessor == seen
	k.state.Hold, k.state.Predecessor, k.basis = h, seen, nil
	if h != nil {
		k.state.Written, k.digested = nil, nil
	}
	k.mu.Unlock()
	if !same {
		k.save()
	}
}

// noteWritten records that the ports hold the partitions of an Intent.
func (k *holdKeeper) noteWritten(intent *fabric.Intent) {
	k.mu.Lock()
	due := k.err != nil
	if k.state.Hold == nil && k.digested != intent {
		written := digestsOf(intent.Partitions)
		due = due || !maps.Equal(written, k.state.Written)
		k.digested, k.state.Written = intent, written
	}
	k.mu.Unlock()
	if due {
		k.save()
	}
}

// unwritten returns the keys of the partitions that have come, gone or changed since they were last seen in the ports.
func (k *holdKeeper) unwritten(partitions []fabric.Partition) map[fabric.PKey]bool {
	now := digestsOf(partitions)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.state.Written == nil {
		return nil
	}
	return now.differences(k.state.Written)
}

// release ends the hold. Whatever partitions come next have yet to be written.
func (k *holdKeeper) release() {
	k.mu.Lock()
	if h := k.state.Hold; h != nil {
		k.state.Written, k.digested = digests{}, nil
		for _, p := range h.Found {
			k.state.Written[p.Key] = "found"
		}
	}
	k.mu.Unlock()
	k.set(nil, "")
}

// save leaves its error to failure.
func (k *holdKeeper) save() {
	k.saving.Lock()
	defer k.saving.Unlock()
	k.mu.Lock()
	state := k.state
	k.mu.Unlock()
	encoded, err := json.Marshal(state)
	if err == nil {
		err = k.records.SaveRecords(context.Background(), map[string][]byte{holdRecord: encoded})
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.err = err
}

func (k *holdKeeper) failure() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.err
}
