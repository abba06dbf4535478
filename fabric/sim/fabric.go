// Package sim is an InfiniBand or Omni-Path fabric in memory. It answers real MAD bytes behind
// the same seam as hardware, forwards by the tables that were written to it, and
// refuses what hardware refuses.
//
// A packet is carried, and answered, within Send and under one lock. There is no
// goroutine and there are few timers, so a Fabric runs under testing/synctest.
package sim

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A Fabric is a running simulation. Its methods are safe for concurrent use.
// Those that stage an event panic if they are given a node or port that it never had.
type Fabric struct {
	omniPath bool // never changed

	mu     sync.Mutex
	nodes  map[fabric.GUID]*node // by the GUID that each was made with
	origin fabric.PortID
	random *rand.Rand
	faults Faults
	counts Counts
	onSet  func()
	closed bool
	walks  uint64 // numbers the packets that follow the tables

	watcher func(Write)

	clients    map[uint32]*client
	lastClient uint32

	traps     []*trap // not yet repressed, oldest first
	lastTrap  uint32
	trapTimer *time.Timer // nil unless it is running
}

// Faults are what goes wrong with every packet, whichever way it travels.
type Faults struct {
	Loss      float64       // the chance that a packet vanishes
	Repeat    float64       // the chance that it reaches a transport twice
	Delay     time.Duration // before it reaches a transport
	LoseTraps bool
}

// Counts are totals since New.
type Counts struct {
	Gets, Sets                  int // that reached a node
	BlocksSet                   int // of linear forwarding tables
	TilesSet                    int // of multicast forwarding tables
	Reregistrations             int // PortInfo Sets with ClientReregister
	Activations                 int // Sets that made an Omni-Path port Active
	Refused                     int // requests that were answered with an error
	TrapsRepressed              int
	Overflows                   int // requests dropped because the node's buffer was full
	CounterReads, CounterResets int // that reached a performance agent
	MostOnLink                  int // the most packets there have been in the loops that leave by one port
	// Violations are packets that a careful SM never sends, even after a
	// lost reply. LastViolation describes the latest.
	Violations    int
	LastViolation string
}

// New powers up the fabric that t describes. Cabled ports are in Init and keep
// their LIDs, and tables are empty. The seed decides which packets Faults strike.
func New(t *fabric.Topology, seed uint64) *Fabric { return powerUp(t, seed, false) }

func powerUp(t *fabric.Topology, seed uint64, omniPath bool) *Fabric {
	f := &Fabric{
		omniPath: omniPath,
		nodes:    make(map[fabric.GUID]*node, len(t.Nodes())),
		origin:   defaultOrigin(t),
		random:   rand.New(rand.NewPCG(seed, 0)),
		clients:  map[uint32]*client{},
	}
	for _, spec := range t.Nodes() {
		f.nodes[spec.GUID] = newNode(spec, omniPath)
	}
	for a, b := range t.Cables() {
		f.join(f.port(a), f.port(b))
	}
	return f
}

func defaultOrigin(t *fabric.Topology) fabric.PortID {
	origin := t.Origin()
	if !origin.IsZero() {
		return origin
	}
	for e := range t.Endpoints() {
		if e.Node.Type == fabric.Adapter {
			return e.ID()
		}
		if origin.IsZero() {
			origin = e.ID()
		}
	}
	return origin
}

// Close takes the device away from every open transport, and stops the timer.
// The fabric can still be inspected.
func (f *Fabric) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.evict(func(*client) bool { return true }, "the simulator has stopped")
	if f.trapTimer != nil {
		f.trapTimer.Stop()
	}
}

func (f *Fabric) node(guid fabric.GUID) *node {
	n := f.nodes[guid]
	if n == nil {
		panic(fmt.Sprintf("sim: there is no node %v", guid))
	}
	return n
}

func (f *Fabric) port(id fabric.PortID) *port {
	p := f.node(id.Node).port(uint32(id.Number))
	if p == nil {
		panic(fmt.Sprintf("sim: there is no port %v", id))
	}
	return p
}

func (f *Fabric) chance(p float64) bool { return p > 0 && f.random.Float64() < p }

// violation records an SM's mistake, and returns it.
func (f *Fabric) violation(p *port, format string, args ...any) error {
	err := fmt.Errorf("%s: %s", p.node.spec.PortName(p.number), fmt.Sprintf(format, args...))
	f.counts.Violations++
	f.counts.LastViolation = err.Error()
	return err
}
