package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
)

// Errors from Apply and Preview wrap one of these, ErrUnavailable, or one of fabric's errors about names.
var (
	ErrInvalid  = errors.New("invalid change")
	ErrNotFound = errors.New("not found")
	ErrRefused  = errors.New("refused")
	// ErrStale means that IfRevision named another revision than the stored one.
	ErrStale = errors.New("stale revision")
)

// An IntentStore keeps the Intent, for one manager or for all of a fabric's.
type IntentStore interface {
	// Intent returns the latest that it knows of, never nil and without waiting.
	Intent() *fabric.Intent
	// SaveIntent durably replaces the revision before next's. If another manager
	// got there first it fails, and Intent then returns what that one saved.
	SaveIntent(ctx context.Context, next *fabric.Intent) error
	// Shared reports whether the other managers read the same store.
	Shared() bool
	// Err returns why changes cannot be stored just now, or nil.
	Err() error
}

// intents joins the stored Intent with the files of partitions and of ports to avoid.
type intents struct {
	store    IntentStore
	holds    *holdKeeper
	changing chan struct{} // held from reading the Intent to saving it

	mu         sync.Mutex
	file       []fabric.Partition
	fileErr    error
	defaults   []fabric.Partition // the wire format's; none until the port is open
	avoided    []fabric.PortID
	successors successors     // never changed in place
	stored     *fabric.Intent // that inForce was made from
	inForce    *fabric.Intent
}

func newIntents(config Config, holds *holdKeeper) *intents {
	return &intents{store: config.Intents, holds: holds, file: config.Partitions, avoided: config.AvoidPorts, changing: make(chan struct{}, 1)}
}

// current returns the Intent in force: the same pointer for as long as it is the same.
func (i *intents) current() *fabric.Intent { return i.holds.apply(i.own()) }

// own is current, as it would be with no hold.
func (i *intents) own() *fabric.Intent {
	stored := i.store.Intent()
	i.mu.Lock()
	defer i.mu.Unlock()
	if stored != i.stored || slices.ContainsFunc(i.inForce.Drains, expired) {
		moved := *stored
		moved.Drains = i.successors.move(stored.Drains)
		i.stored, i.inForce = stored, inForce(&moved, i.file, i.avoided, i.defaults...)
	}
	return i.inForce
}

func inForce(stored *fabric.Intent, file []fabric.Partition, avoided []fabric.PortID, defaults ...fabric.Partition) *fabric.Intent {
	drains := slices.DeleteFunc(slices.Clone(stored.Drains), expired)
	own := len(drains)
	for _, port := range avoided {
		if !slices.ContainsFunc(drains[:own], covering(port)) {
			drains = append(drains, fabric.Drain{Port: port, Name: port.String(), Reason: "it is in the avoid-ports file"})
		}
	}
	slices.SortFunc(drains, func(a, b fabric.Drain) int { return a.Port.Compare(b.Port) })
	return &fabric.Intent{
		Revision: stored.Revision, Partitions: partition.Effective(file, stored.Partitions, defaults...), Drains: drains, Enable: portsToEnable(stored, drains),
		Confirmed: stored.Confirmed,
	}
}

func (i *intents) avoid(ports []fabric.PortID) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !slices.Equal(ports, i.avoided) {
		i.avoided, i.stored = ports, nil
	}
}

func (i *intents) setDefaultPartitions(defaults []fabric.Partition) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(defaults) != len(i.defaults) {
		i.defaults, i.stored = defaults, nil
	}
}

func (i *intents) defaultPartitions() []fabric.Partition {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.defaults
}

func expired(d fabric.Drain) bool { return !d.Until.IsZero() && !time.Now().Before(d.Until) }

func (i *intents) filePartitions() ([]fabric.Partition, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.file, i.fileErr
}

// Intent returns what is in force or about to be, with the file's partitions and the default one.
func (e *Engine) Intent() *fabric.Intent { return e.intents.current() }

// ReloadPartitions replaces the partitions that come from the file. If load
// fails, the last good ones stay in force, and status says why.
func (e *Engine) ReloadPartitions(load func() ([]fabric.Partition, error)) error {
	partitions, err := load()
	if err == nil {
		err = checkPartitions(partitions, e.config.QoS)
	}
	i := e.intents
	i.mu.Lock()
	i.fileErr = err
	if err == nil {
		i.file, i.stored = partitions, nil
	}
	i.mu.Unlock()
	e.pending.signal()
	return err
}

// Apply validates the changes, stores them as one revision, and returns it. The
// fabric follows shortly: see AwaitRevision. If one fails, none is made.
func (e *Engine) Apply(ctx context.Context, changes ...Change) (revision uint64, err error) {
	if e.config.ReadOnly {
		return 0, fmt.Errorf("%w: the manager is read-only", ErrRefused)
	}
	select {
	case e.intents.changing <- struct{}{}:
		defer func() { <-e.intents.changing }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	for {
		before := e.intents.store.Intent()
		d, err := e.draft(before, changes)
		if err != nil {
			return 0, err
		}
		d.sign(callerOf(ctx))
		err = e.intents.store.SaveIntent(ctx, &d.Intent)
		if err == nil {
			e.audit.catchUp()
			e.pending.signal()
			return d.Revision, nil
		}
		if e.intents.store.Intent().Revision == before.Revision {
			return 0, fmt.Errorf("%w: the change could not be stored, and was not made: %w", ErrUnavailable, err)
		}
	}
}

// AwaitRevision waits until a sweep has carried out a revision, or a later one. A node may
// have refused it, or been left out: a Receipt says whether the ports hold a change.
func (e *Engine) AwaitRevision(ctx context.Context, revision uint64) error {
	patience := time.NewTicker(confirmPatience)
	defer patience.Stop()
	for {
		changed, status := e.Changed(), e.Status()
		seen := status.Snapshot != nil && status.Snapshot.Intent != nil && status.Snapshot.Intent.Revision >= revision
		failed := slices.IndexFunc(status.Problems, func(p fabric.Problem) bool { return p.Kind == fabric.RoutingFailed })
		switch {
		case seen && status.Up:
			return nil
		case status.Self.Role != fabric.Master:
			return fmt.Errorf("%w: revision %d is stored, but only the master can confirm it, and this manager is %v", ErrUnavailable, revision, status.Self.Role)
		case seen && failed >= 0:
			return fmt.Errorf("%w: revision %d is stored, but %s", ErrUnavailable, revision, status.Problems[failed].Message)
		}
		select {
		case <-changed:
		case <-patience.C:
			if !status.Up {
				return fmt.Errorf("%w: revision %d is stored, but %s", ErrUnavailable, revision, whyNotUp(status))
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// confirmPatience is how long a change waits for a fabric that is not up.
const confirmPatience = 30 * time.Second

func whyNotUp(status fabric.Status) string {
	var causes []string
	for _, p := range status.Problems {
		causes = append(causes, p.Message)
	}
	if len(causes) == 0 {
		return "the fabric is not up yet"
	}
	return "the fabric is not up: " + fabric.List(causes, shownNames)
}
