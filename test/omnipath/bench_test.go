package omnipath

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/test/peers"
)

var shapes = flag.String("shapes", "leafspine:32,16,16,1 fattree:24", "the fabrics of BenchmarkAgainstOPAFM, with spaces between; each needs leaf0001 and spine0001")

// A contender starts a manager on a host, and returns how to stop it and how to count its sweeps.
type contender func(*testing.B, peers.OmniPathHost) (stop func(), sweeps func() int)

func opaFM(b *testing.B, host peers.OmniPathHost) (func(), func() int) {
	fm := host.StartOPAFM(b, "Pm/Start", "0")
	return fm.Kill, fm.Sweeps
}

// heddle goes through the socket too, so that each packet costs both managers the same.
func heddle(b *testing.B, host peers.OmniPathHost) (func(), func() int) {
	e, stop := startEngine(b, host, 0)
	sweeps := func() int {
		if status := e.Status(); status.Up {
			return int(status.Snapshot.Generation)
		}
		return 0
	}
	return stop, sweeps
}

// A stopwatch notes when the fabric last took an LFT block or had a port made Active.
type stopwatch struct {
	*sim.Fabric
	mu      sync.Mutex
	changes int
	changed time.Time
}

func (w *stopwatch) onSet() {
	counts := w.Counts()
	w.mu.Lock()
	defer w.mu.Unlock()
	if changes := counts.BlocksSet + counts.Activations; changes > w.changes {
		w.changes, w.changed = changes, time.Now()
	}
}

// settle waits until a sweep has left the fabric sound, and returns the seconds from start to its last change.
func (w *stopwatch) settle(b *testing.B, start time.Time, sweeps func() int, before int) float64 {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for fault := errors.New("no sweep has ended"); fault != nil; <-tick.C {
		if time.Since(start) > 10*time.Minute {
			b.Fatal(fault)
		}
		if ended := sweeps(); ended > before {
			before, fault = ended, delivers(w.Snapshot())
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed.Sub(start).Seconds()
}

// delivers holds when every link is Active, each leaf has a route to every host, and no such route leaves by a link that is down.
func delivers(s *fabric.Snapshot) error {
	for _, id := range s.Topology.CabledPorts() {
		if s.Topology.Port(id).State != fabric.Active {
			return fmt.Errorf("%s is not Active", s.Topology.PortName(id))
		}
	}
	for n := range s.Topology.Switches() {
		for e := range s.Topology.Endpoints() {
			exit := s.Tables[n.GUID].Port(e.LID)
			if e.Node.Type == fabric.Adapter && (exit == routing.NoRoute && strings.HasPrefix(n.Name(), "leaf") || exit != routing.NoRoute && n.Ports[exit].Peer.IsZero()) {
				return fmt.Errorf("%s has no link for %v", n.Name(), e)
			}
		}
	}
	return nil
}

// race returns a manager's seconds for bring-up, a cut link and a lost spine.
func race(b *testing.B, plan *fabric.Topology, start contender) (seconds [3]float64) {
	simulator, host := simulate(b, plan)
	w := &stopwatch{Fabric: simulator}
	w.OnSet(w.onSet)
	stop, sweeps := start(b, host)
	defer stop()

	// opa-fm pauses as it starts, after a few requests to its own port. That is not counted.
	const startingRequests = 10
	for began := time.Now(); w.Counts().Gets < startingRequests; time.Sleep(100 * time.Microsecond) {
		if time.Since(began) > time.Minute {
			b.Fatal("the manager has not begun")
		}
	}
	seconds[0] = w.settle(b, time.Now(), sweeps, 0)
	leaf, spine := endpoint(b, plan, "leaf0001").Node, endpoint(b, plan, "spine0001").Node
	for i, fail := range []func(){func() { w.Unplug(leaf.PortID(uint8(len(leaf.Ports) - 1))) }, func() { w.PowerOff(spine.GUID) }} {
		time.Sleep(2 * time.Second) // for what a manager does after its sweep
		before, began := sweeps(), time.Now()
		fail()
		seconds[1+i] = w.settle(b, began, sweeps, before)
	}
	return seconds
}

// BenchmarkAgainstOPAFM has the simulator time both managers. opa-fm has its default algorithm, shortestpath.
func BenchmarkAgainstOPAFM(b *testing.B) {
	for spec := range strings.FieldsSeq(*shapes) {
		b.Run(spec, func(b *testing.B) {
			plan, err := sim.OmniPathShape(spec)
			if err != nil {
				b.Fatal(err)
			}
			ours, theirs := race(b, plan, heddle), race(b, plan, opaFM)
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "\n%s\tHeddle\topa-fm\topa-fm / Heddle\n", spec)
			for i, line := range []string{"Cold bring-up, s", "One cut link, s", "One lost spine, s"} {
				fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.1f\n", line, ours[i], theirs[i], theirs[i]/ours[i])
			}
			table.Flush()
			b.ReportMetric(0, "ns/op")
		})
	}
}
