package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/expected"
)

// heartbeat is how often the time of the latest look is stored. It bounds how far back
// a loss can be dated that was found after a crash.
const heartbeat = time.Minute

// expectations keeps what the fabric is expected to hold: in this manager's own records, and
// as master in the shared ones too, which the other managers follow.
type expectations struct {
	own, shared *expectedRecords // shared is nil unless there are any
	ownSeen     time.Time        // by its own records at the start: shared ones that are much older are out of date
	wakeSweeper func()
	unsaved     chan struct{}
	storing     chan struct{} // held while the records are in use
	storedAt    time.Time     // belongs to its holder

	mu        sync.Mutex
	fabric    *expected.Fabric
	topology  *fabric.Topology // that it last took in; nil if it came from records
	seen      time.Time        // when that was known to be true
	master    bool
	following bool // the shared records hold something
	leading   bool // as master, it has read the shared records, and so may write them
	err       error
}

func openExpectations(config Config, wakeSweeper func()) (*expectations, error) {
	x := &expectations{
		own: &expectedRecords{store: config.Records}, wakeSweeper: wakeSweeper,
		unsaved: make(chan struct{}, 1), storing: make(chan struct{}, 1),
	}
	if config.SharedRecords != nil {
		x.shared = &expectedRecords{store: config.SharedRecords}
	}
	if err := x.own.read(context.Background()); err != nil {
		return nil, err
	}
	x.fabric, x.seen, x.ownSeen = x.own.parts.Join(), x.own.head.Seen, x.own.head.Seen
	return x, nil
}

// observe takes in what a sweep found. Seen is when the whole of it was last known to be true.
func (x *expectations) observe(t *fabric.Topology, seen time.Time, master bool) *expected.Fabric {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.master, x.leading = master, x.leading && master
	if !master && x.topology == nil && seen.IsZero() {
		return x.fabric // the records know better, until the next look
	}
	if t != x.topology {
		x.replace(x.fabric.UpdateAfter(x.topology, t, fabric.Span{From: x.seen, To: time.Now().Round(0)}))
	}
	x.topology = t
	if !seen.IsZero() {
		x.seen = seen.Round(0)
	}
	return x.fabric
}

// resign leaves the shared records to the next master. One that has lost its port makes no sweep that would say so.
func (x *expectations) resign() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.master, x.leading = false, false
}

func (x *expectations) current() *expected.Fabric {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.fabric
}

// hasEverySwitch reports whether a master's latest sweep found all that any master has expected.
func (x *expectations) hasEverySwitch() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	compared := x.topology != nil && (x.shared == nil || x.leading)
	return compared && !slices.ContainsFunc(x.fabric.Losses(), func(n *fabric.ExpectedNode) bool {
		return n.Type == fabric.Switch && x.topology.Node(n.GUID) == nil
	})
}

// replace needs the lock.
func (x *expectations) replace(next *expected.Fabric) {
	if next == x.fabric {
		return
	}
	x.fabric = next
	select {
	case x.unsaved <- struct{}{}:
	default:
	}
}

func (x *expectations) noteLoopTest(results []fabric.CableResult) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.replace(x.fabric.Tested(results, time.Now().Round(0)))
	x.wakeSweeper()
}

// forget returns once the change is durable. If it is not, it is still in force, and is stored later.
func (x *expectations) forget(ctx context.Context, target fabric.PortID) (expected.Forgotten, error) {
	if err := x.store(ctx, false); err != nil {
		return expected.Forgotten{}, fmt.Errorf("%w: nothing was forgotten: %w", ErrUnavailable, err)
	}
	x.mu.Lock()
	follows := x.following && !x.leading
	next, forgotten := x.fabric.Forget(target)
	if !follows {
		x.replace(next)
	}
	x.mu.Unlock()
	if follows {
		return expected.Forgotten{}, fmt.Errorf("%w: this manager follows what the master expects: ask the master", ErrRefused)
	}
	if err := x.store(ctx, false); err != nil {
		return forgotten, fmt.Errorf("%w: it is forgotten, but that is not stored yet: %w", ErrUnavailable, err)
	}
	return forgotten, nil
}

// keep stores each change, off the sweep's path, until ctx ends. What a crash loses is found again by the next sweep.
func (x *expectations) keep(ctx context.Context) {
	clock := time.NewTicker(tick)
	defer clock.Stop()
	for ctx.Err() == nil {
		select {
		case <-x.unsaved:
		case <-clock.C:
		case <-ctx.Done():
		}
		last := ctx.Err() != nil
		_ = x.store(context.WithoutCancel(ctx), last) // failure has it
	}
}

// store brings the records up to date. The time of the latest look is written with any change, and else only if it is due.
func (x *expectations) store(ctx context.Context, due bool) error {
	select {
	case x.storing <- struct{}{}:
		defer func() { <-x.storing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if time.Since(x.storedAt) >= heartbeat {
		due, x.storedAt = true, time.Now()
	}
	sharedErr := x.follow(ctx, due)
	x.mu.Lock()
	f, seen, leading := x.fabric, x.seen, x.leading
	x.mu.Unlock()
	err := x.own.write(ctx, f, seen, due)
	if leading && sharedErr == nil {
		sharedErr = x.shared.write(ctx, f, seen, due)
	}
	if err == nil && sharedErr != nil {
		err = sharedErr
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.err = err
	return err
}

// follow takes over what another master has shared. A master does so only before it first writes.
func (x *expectations) follow(ctx context.Context, due bool) error {
	x.mu.Lock()
	leading := x.leading
	x.mu.Unlock()
	if x.shared == nil || leading && !due {
		return nil
	}
	before := x.shared.head
	if err := x.shared.read(ctx); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	head := x.shared.head
	x.following = !head.Seen.IsZero()
	if !leading && x.following && head.Sums != before.Sums && x.ownSeen.Sub(head.Seen) < 2*heartbeat {
		x.replace(x.shared.parts.Join())
		x.topology, x.seen = nil, head.Seen
		x.wakeSweeper()
	}
	x.leading = x.master
	return nil
}

// failure returns why the expected fabric is not stored, or nil.
func (x *expectations) failure() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.err
}

// Forgotten counts what Forget dropped.
type Forgotten struct {
	Nodes, Links int
	Findings     int // failed loop tests, and ports whose errors were being counted
}

// Forget stops expecting a lost node, named as port 0, or the lost link at a port, with
// whatever was behind it. It also clears what was held against the links that are there.
// It works on a read-only manager too, and returns once status shows it.
func (e *Engine) Forget(ctx context.Context, target fabric.PortID) (Forgotten, error) {
	s := e.Snapshot()
	if s == nil {
		return Forgotten{}, fmt.Errorf("%w: the fabric has not been swept yet", ErrUnavailable)
	}
	dropped, err := e.expected.forget(ctx, target)
	if err != nil {
		return Forgotten{}, err
	}
	forgotten := Forgotten{dropped.Nodes, dropped.Links, dropped.Failures + e.counters.ForgetRises(linkEnds(s.Topology, target))}
	if forgotten == (Forgotten{}) {
		return forgotten, fmt.Errorf("%w: %s is not lost, has lost no link, and has no errors or failed loop test", ErrNotFound, targetName(s, target))
	}
	_, err = e.pending.await(ctx, anySweep)
	return forgotten, err
}

// linkEnds returns both ends of the link at a port, or with port 0 of all the node's links.
func linkEnds(t *fabric.Topology, target fabric.PortID) (ends []fabric.PortID) {
	n := t.Node(target.Node)
	for number := 1; n != nil && number < len(n.Ports); number++ {
		if target.Number == 0 || int(target.Number) == number {
			ends = append(ends, n.PortID(uint8(number)), n.Ports[number].Peer)
		}
	}
	return ends
}
