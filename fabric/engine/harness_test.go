package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// A lab is a simulated fabric and its managers, on a simulated clock.
type lab struct {
	*testing.T
	*sim.Fabric
	plan *fabric.Topology
}

// inLab runs a story on a shape, or on a topology in ibsim's notation.
func inLab(t *testing.T, spec string, story func(*lab)) {
	t.Helper()
	inLabOf(t, topologyOf(t, spec), story)
}

func inLabOf(t *testing.T, plan *fabric.Topology, story func(*lab)) {
	t.Helper()
	inLabOn(t, sim.New, plan, story)
}

// A fabricKind is sim.New or sim.NewOmniPath.
type fabricKind func(*fabric.Topology, uint64) *sim.Fabric

func inLabOn(t *testing.T, powerUp fabricKind, plan *fabric.Topology, story func(*lab)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, Fabric: powerUp(plan, 1), plan: plan}
		t.Cleanup(func() {
			l.Close()
			if c := l.Counts(); c.Violations > 0 {
				t.Errorf("%d packets that a careful manager never sends; the last: %s", c.Violations, c.LastViolation)
			}
		})
		story(l)
	})
}

func topologyOf(t testing.TB, spec string) *fabric.Topology {
	t.Helper()
	plan, err := sim.Shape(spec)
	if !sim.IsShape(spec) {
		plan, err = files.ReadTopology("test", strings.NewReader(spec))
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// edited returns a topology with a copy of each node changed.
func edited(t testing.TB, plan *fabric.Topology, edit func(*fabric.Node)) *fabric.Topology {
	t.Helper()
	var nodes []*fabric.Node
	for _, n := range plan.Nodes() {
		changed := *n
		changed.Ports = slices.Clone(n.Ports)
		edit(&changed)
		nodes = append(nodes, &changed)
	}
	result, err := fabric.NewTopology(plan.Origin(), nodes)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (l *lab) guid(name string) fabric.GUID {
	l.Helper()
	n, err := l.plan.Find(name)
	if err != nil {
		l.Fatal(err)
	}
	return n.GUID
}

func (l *lab) port(name string) fabric.PortID {
	l.Helper()
	id, err := l.plan.FindPort(name)
	if err != nil {
		l.Fatal(err)
	}
	return id
}

// await waits until a condition holds, and returns how long that took.
func (l *lab) await(condition func() error) time.Duration {
	l.Helper()
	start, clock := time.Now(), time.NewTicker(50*time.Millisecond)
	defer clock.Stop()
	for ; ; <-clock.C {
		synctest.Wait()
		err := condition()
		if err == nil {
			return time.Since(start)
		}
		if time.Since(start) > 5*time.Minute {
			l.Fatalf("after five minutes: %v", err)
		}
	}
}

// pass lets simulated time go by.
func (l *lab) pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

// A manager is a running engine.
type manager struct {
	*Engine
	lab  *lab
	at   fabric.PortID
	disk *disk
	stop func()

	killed atomic.Bool

	mu   sync.Mutex
	port transport.Transport
}

type option func(*manager, *Config)

func at(id fabric.PortID) option { return func(m *manager, _ *Config) { m.at = id } }
func on(d *disk) option          { return func(m *manager, _ *Config) { m.disk = d } }

func with(edit func(*Config)) option { return func(_ *manager, c *Config) { edit(c) } }
func priority(p uint8) option        { return with(func(c *Config) { c.Priority = p }) }

func (l *lab) start(options ...option) *manager {
	l.Helper()
	m := &manager{lab: l, disk: new(disk)}
	config := Config{Settings: DefaultSettings(), Open: m.open}
	for _, o := range options {
		o(m, &config)
	}
	config.State, config.Intents, config.History = m.disk, cmp.Or(config.Intents, IntentStore(m.disk)), history{m.disk, &m.killed}
	config.Records = m.disk
	var err error
	m.Engine, err = New(config)
	if err != nil {
		l.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		m.disk.exit(m.Run(ctx))
	}()
	m.stop = func() { cancel(); <-done }
	l.Cleanup(m.stop)
	return m
}

// up starts a manager and waits until the whole fabric is sound.
func (l *lab) up(options ...option) *manager {
	l.Helper()
	m := l.start(options...)
	l.await(m.whole)
	return m
}

func (m *manager) open(context.Context, fabric.GUID) (port transport.Transport, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	port, err = m.lab.Open(m.at)
	if err == nil {
		m.port = port
	}
	return port, err
}

// unplug takes the port away, so that the manager sends nothing more.
func (m *manager) unplug() {
	m.mu.Lock()
	port := m.port
	m.mu.Unlock()
	if port != nil {
		port.Close()
	}
}

// kill stops the manager as a crash would.
func (m *manager) kill() {
	m.killed.Store(true)
	m.unplug()
	m.stop()
}

// A history loses what a killed manager says of its closed port before it stops.
type history struct {
	*disk
	killed *atomic.Bool
}

func (h history) Log(events ...fabric.Event) {
	if !h.killed.Load() {
		h.disk.Log(events...)
	}
}

// sound holds when what the manager has published is what the fabric holds, and delivers.
func (m *manager) sound() error {
	status := m.Status()
	if !status.Up {
		return fmt.Errorf("not up: %v (%s), problems %v", status.Self.Role, status.RoleReason, status.Problems)
	}
	published, truth := status.Snapshot, m.lab.SnapshotFrom(m.at)
	for _, n := range published.Topology.Nodes() {
		if !published.Tables[n.GUID].Equal(truth.Tables[n.GUID]) {
			return fmt.Errorf("%s does not hold the published table", n.Name())
		}
		for number, p := range n.Ports {
			id := n.PortID(uint8(number))
			if actual := truth.Topology.Port(id); !p.Peer.IsZero() && (actual == nil || actual.Peer != p.Peer || actual.State != fabric.Active) {
				return fmt.Errorf("%s is published as cabled, but is %+v", n.PortName(id.Number), actual)
			}
		}
	}
	for e := range published.Topology.Endpoints() {
		if actual := truth.Topology.Port(e.ID()); e.LID == 0 || actual == nil || actual.LID != e.LID {
			return fmt.Errorf("%v is published with LID %d, but is %+v", e, e.LID, actual)
		}
	}
	return routing.Verify(published.InService().Graph(fabric.Classes{}), truth.Tables).Err()
}

// whole is sound, with nothing left out.
func (m *manager) whole() error {
	if err := m.sound(); err != nil {
		return err
	}
	got, want := m.Snapshot().Topology.Summary(), m.lab.SnapshotFrom(m.at).Topology.Summary()
	if got.Cables != want.Cables || got.Switches != want.Switches {
		return fmt.Errorf("published %+v of %+v; problems %v", got, want, m.Status().Problems)
	}
	return nil
}

// healthy is whole, with no problem.
func (m *manager) healthy() error {
	if problems := m.Status().Problems; len(problems) > 0 {
		return fmt.Errorf("problems %v", problems)
	}
	return m.whole()
}

// reports holds while the fabric is sound and status has one problem, which mentions all the words.
func (m *manager) reports(kind fabric.ProblemKind, words ...string) func() error {
	return func() error { return cmp.Or(m.has(kind, words...)(), m.sound()) }
}

// only holds while the fabric is whole and status has just one problem, which mentions all the words.
func (m *manager) only(kind fabric.ProblemKind, words ...string) func() error {
	return func() error {
		if problems := m.Status().Problems; len(problems) != 1 {
			return fmt.Errorf("problems %v", problems)
		}
		return cmp.Or(m.has(kind, words...)(), m.whole())
	}
}

func (m *manager) has(kind fabric.ProblemKind, words ...string) func() error {
	return func() error {
		problems := m.Status().Problems
		for _, p := range problems {
			if p.Kind == kind && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(p.Message, w) }) {
				return nil
			}
		}
		return fmt.Errorf("no %s problem with %q among %v", kind, words, problems)
	}
}

func (m *manager) is(role fabric.Role) func() error {
	return func() error {
		if s := m.Status(); s.Self.Role != role || s.Snapshot == nil {
			return fmt.Errorf("%v, not %v: %s", s.Self.Role, role, s.RoleReason)
		}
		return nil
	}
}

func (m *manager) lids() map[fabric.PortID]fabric.LID {
	lids := map[fabric.PortID]fabric.LID{}
	for e := range m.Snapshot().Topology.Endpoints() {
		lids[e.ID()] = e.LID
	}
	return lids
}

func (m *manager) trace(from, to string) fabric.Path {
	m.lab.Helper()
	s := m.Snapshot()
	source, err1 := s.Topology.FindEndpoint(from)
	destination, err2 := s.Topology.FindEndpoint(to)
	if err := errors.Join(err1, err2); err != nil {
		m.lab.Fatal(err)
	}
	return s.Trace(source, destination)
}

// A disk is State and History in memory.
type disk struct {
	mu         sync.Mutex
	full       error
	lids       map[fabric.GUID]fabric.LID
	keys       []uint64
	generation uint64
	indexes    map[fabric.GUID][]fabric.PKey
	intent     *fabric.Intent
	events     []fabric.Event
	exited     error
	records    memoryRecords
	shared     bool
	caveats    fabric.IntentCaveats
}

func (d *disk) write(change func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.full == nil {
		change()
	}
	return d.full
}

func read[T any](d *disk, value func() T) T {
	d.mu.Lock()
	defer d.mu.Unlock()
	return value()
}

func (d *disk) LIDs() (map[fabric.GUID]fabric.LID, error) {
	return read(d, func() map[fabric.GUID]fabric.LID { return maps.Clone(d.lids) }), nil
}

func (d *disk) SaveLIDs(changes map[fabric.GUID]fabric.LID) error {
	return d.write(func() { d.lids = merged(d.lids, changes) })
}

func (d *disk) MKeys() ([]uint64, error)      { return read(d, func() []uint64 { return d.keys }), nil }
func (d *disk) SaveMKeys(keys []uint64) error { return d.write(func() { d.keys = keys }) }
func (d *disk) Generation() (uint64, error) {
	return read(d, func() uint64 { return d.generation }), nil
}
func (d *disk) SaveGeneration(g uint64) error { return d.write(func() { d.generation = g }) }
func (d *disk) Record(*fabric.Snapshot)       {}
func (d *disk) Log(events ...fabric.Event) {
	_ = d.write(func() { d.events = append(d.events, events...) })
}

// Err is that of a shared store, which knows when it is away.
func (d *disk) Err() error {
	if !d.shared {
		return nil
	}
	return d.write(func() {})
}

func (d *disk) Records(ctx context.Context, prefix string) (map[string][]byte, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	return d.records.Records(ctx, prefix)
}

func (d *disk) SaveRecords(ctx context.Context, records map[string][]byte) error {
	return d.write(func() { _ = d.records.SaveRecords(ctx, records) })
}

// sharing stands for etcd.
func sharing(d *disk) option { return with(func(c *Config) { c.Intents, c.SharedRecords = d, d }) }

func (d *disk) Shared() bool { return d.shared }

func (d *disk) Refresh(context.Context) {}

func (d *disk) Caveats() fabric.IntentCaveats {
	return read(d, func() fabric.IntentCaveats { return d.caveats })
}

func (d *disk) SaveCaveats(_ context.Context, caveats fabric.IntentCaveats) error {
	return d.write(func() { d.caveats = caveats })
}

func (d *disk) Intent() *fabric.Intent {
	return read(d, func() *fabric.Intent {
		d.intent = cmp.Or(d.intent, new(fabric.Intent))
		return d.intent
	})
}

func (d *disk) SaveIntent(_ context.Context, next *fabric.Intent) error {
	return d.write(func() { d.intent = next })
}

func (d *disk) PKeyIndexes() (map[fabric.GUID][]fabric.PKey, error) {
	return read(d, func() map[fabric.GUID][]fabric.PKey { return merged(d.indexes, nil) }), nil
}

func (d *disk) SavePKeyIndexes(changes map[fabric.GUID][]fabric.PKey) error {
	return d.write(func() { d.indexes = merged(d.indexes, changes) })
}

func merged[V any](old, changes map[fabric.GUID]V) map[fabric.GUID]V {
	all := map[fabric.GUID]V{}
	maps.Copy(all, old)
	maps.Copy(all, changes)
	return all
}

func (d *disk) fill(err error) { read(d, func() bool { d.full = err; return true }) }
func (d *disk) exit(err error) { read(d, func() bool { d.exited = err; return true }) }

// logged returns the events of one kind.
func (d *disk) logged(kind fabric.EventKind) []fabric.Event {
	return read(d, func() []fabric.Event {
		return slices.DeleteFunc(slices.Clone(d.events), func(e fabric.Event) bool { return e.Kind != kind })
	})
}
