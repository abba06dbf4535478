package store

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// edit returns a topology whose nodes are copies where change says so.
func edit(t *fabric.Topology, change func(n *fabric.Node) (changed bool)) *fabric.Topology {
	nodes := slices.Clone(t.Nodes())
	for i, original := range nodes {
		n := *original
		n.Ports = slices.Clone(n.Ports)
		if change(&n) {
			nodes[i] = &n
		}
	}
	return must(fabric.NewTopology(t.Origin(), nodes))
}

func activeShape(shape string) *fabric.Topology {
	var lid fabric.LID
	return edit(must(sim.Shape(shape)), func(n *fabric.Node) bool {
		for i := range n.Ports {
			n.Ports[i].State = fabric.Active
		}
		for e := range n.Endpoints() {
			lid++
			e.Port().LID = lid
		}
		return true
	})
}

func withoutAnISL(t *fabric.Topology, random *rand.Rand) *fabric.Topology {
	switches := slices.Collect(t.Switches())
	for {
		n := switches[random.IntN(len(switches))]
		near := n.PortID(uint8(random.IntN(len(n.Ports))))
		if far := t.Port(near).Peer; !far.IsZero() && t.Node(far.Node).Type == fabric.Switch {
			return edit(t, func(n *fabric.Node) (changed bool) {
				for _, end := range []fabric.PortID{near, far} {
					if end.Node == n.GUID {
						n.Ports[end.Number], changed = fabric.Port{State: fabric.Down}, true
					}
				}
				return changed
			})
		}
	}
}

// BenchmarkCableChanges cuts and mends cables, one generation for each, with the
// real repairs. Run it with -benchtime 1000x. The time is that of storing one.
func BenchmarkCableChanges(b *testing.B) {
	dir, whole, random := b.TempDir(), activeShape("fattree:24"), rand.New(rand.NewPCG(1, 1))
	h := must(OpenHistory(dir, forever))
	defer h.Close()
	var (
		result  *routing.Result
		samples []*fabric.Snapshot
	)
	for s := small(); b.Loop(); s = following(s) {
		b.StopTimer()
		s.Topology = whole
		if s.Generation%2 == 0 {
			s.Topology = withoutAnISL(whole, random)
		}
		result = must(routing.Route(s.Topology.Graph(fabric.Classes{}), routing.Options{Previous: result}))
		s.Tables = result.Tables
		if s.Generation%25 == 0 {
			samples = append(samples, s)
		}
		b.StartTimer()
		recordAndWait(b, h, s)
	}
	var slowest time.Duration
	for _, want := range samples {
		start := time.Now()
		got := must(h.Snapshot(b.Context(), want.Generation))
		slowest = max(slowest, time.Since(start))
		requireSame(b, got, want)
	}
	var stored int64
	for info := range h.Snapshots() {
		stored += info.Bytes
	}
	b.ReportMetric(float64(stored)/1e6, "MB-stored")
	b.ReportMetric(float64(must(os.Stat(h.file.path)).Size())/1e6, "MB-file")
	b.ReportMetric(float64(slowest.Milliseconds()), "ms-slowest-read")
}
