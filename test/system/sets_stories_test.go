package system

import (
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/test/peers"
)

// A bench is a simulated fabric that records the Sets of whichever manager is on its socket.
type bench struct {
	site
	*sim.Fabric

	mu   sync.Mutex
	sets []sim.Write
}

func newBench(t *testing.T) *bench {
	plan, host := socketPlan(t), peers.Host{Socket: "heddle-" + rand.Text()}
	b := &bench{site: site{&peers.IBSim{Host: host}, plan}, Fabric: sim.New(plan, 1)}
	t.Cleanup(b.Close)
	server, err := socket.Listen(host.Socket, b.Fabric, plan, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return b
}

func (b *bench) startRecording() {
	b.Watch(func(w sim.Write) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.sets = append(b.sets, w)
	})
}

func (b *bench) stopRecording() []sim.Write {
	b.Watch(nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sets
}

// A manager is a running SM with its default settings, which has brought the fabric up.
type manager struct {
	*peers.Process
	// sweep runs a heavy sweep. Each story ends with one, so that no Set of its own is still to come.
	sweep func()
}

type managerStarter func(*testing.T, peers.Host) manager

func startOpenSM(t *testing.T, host peers.Host) manager {
	opensm := host.StartOpenSM(t)
	opensm.AwaitUp(t)
	m := manager{opensm.Process, func() { opensm.Sweep(t) }}
	m.sweep()
	return m
}

func startHeddle(t *testing.T, host peers.Host) manager {
	h := host.StartHeddle(t)
	h.AwaitUp(t)
	m := manager{h.Process, func() { h.Run(t, "sweep") }}
	m.sweep()
	return m
}

// A story starts the recording when its event comes.
type story struct {
	name string
	play func(*testing.T, *bench, managerStarter)
}

var stories = []story{
	{"bring-up", func(t *testing.T, b *bench, start managerStarter) {
		b.startRecording()
		start(t, b.Host)
	}},
	{"new host", func(t *testing.T, b *bench, start managerStarter) {
		host := b.node(t, "node00009").PortID(1)
		b.Unplug(host)
		m := start(t, b.Host)
		b.startRecording()
		b.Replug(host)
		peers.Await(t, "the host to be Active", func() bool { return b.Registers()[host.Node].Ports[1].State == fabric.Active })
		m.sweep()
	}},
	{"lost link", func(t *testing.T, b *bench, start managerStarter) {
		uplink := b.node(t, "leaf0002").PortID(5)
		m := start(t, b.Host)
		inUse := func() bool { return slices.Contains(b.Registers()[uplink.Node].LFT, uplink.Number) }
		if !inUse() {
			t.Fatal("no route takes the link")
		}
		b.startRecording()
		b.Unplug(uplink)
		peers.Await(t, "the routes to move", func() bool { return !inUse() })
		m.sweep()
	}},
	{"takeover", func(t *testing.T, b *bench, start managerStarter) {
		startOpenSM(t, b.Host).Kill()
		b.startRecording()
		start(t, b.host(t, "node00005"))
	}},
}
