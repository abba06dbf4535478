package bench

import (
	"crypto/rand"
	"log/slog"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/test/peers"
)

// A site is a simulated fabric that any SM can attach to.
type site struct {
	host   peers.Host
	unplug func(fabric.PortID)
	lose   func(*fabric.Node)
	stop   func()
}

func startIBSim(b *testing.B, plan *fabric.Topology) site {
	s := peers.StartIBSim(b, plan)
	return site{
		host:   s.Host,
		unplug: func(id fabric.PortID) { s.Console(b, "Unlink %q[%d]", peers.ID(plan.Node(id.Node)), id.Number) },
		lose:   func(n *fabric.Node) { s.Console(b, "Unlink %q", peers.ID(n)) },
		stop:   s.Kill,
	}
}

// startSlowFabric has delays that are assumed, not measured. They are about the least that timers here can keep.
func startSlowFabric(b *testing.B, plan *fabric.Topology) site {
	f, host := sim.New(plan, 1), peers.Host{Socket: "heddle-" + rand.Text()}
	for _, n := range plan.Nodes() {
		f.SetHabits(n.GUID, sim.Habits{AnswerTime: time.Millisecond, HopTime: 100 * time.Microsecond})
	}
	server, err := socket.Listen(host.Socket, f, plan, slog.New(slog.DiscardHandler))
	if err != nil {
		b.Fatal(err)
	}
	return site{host: host, unplug: f.Unplug, lose: func(n *fabric.Node) { f.PowerOff(n.GUID) }, stop: func() {
		server.Close()
		f.Close()
	}}
}
