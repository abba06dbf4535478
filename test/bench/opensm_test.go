// Package bench measures Heddle at full size. docs/performance.md has the commands and the figures.
package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

// A contender is an SM, known only by its process and its log.
type contender struct {
	start func(testing.TB, peers.Host) *peers.Process
	// done is in the line that it logs when a sweep has written its tables, and up when its first sweep ends.
	up, done string
}

func heddle() contender {
	return contender{up: "msg=swept", done: "msg=swept", start: func(t testing.TB, h peers.Host) *peers.Process { return h.StartHeddle(t).Process }}
}

func opensm(args ...string) contender {
	return contender{up: "SUBNET UP", done: "configured on all switches", start: func(t testing.TB, h peers.Host) *peers.Process {
		return h.StartOpenSM(t, append(args, "--maxsmps", "32")...).Process
	}}
}

// A lap is one SM's figure for each of the measures.
type lap [len(measures)]float64

var measures = [...]string{"Cold bring-up, s", "One cut cable, s", "The worst cable, s", "One lost spine, s", "Peak memory, MB"}

// BenchmarkAgainstOpenSM gives OpenSM the best figure of its fastest settings on each line.
func BenchmarkAgainstOpenSM(b *testing.B) {
	for _, shape := range []string{"fattree:24", "fattree:36"} {
		b.Run(shape, func(b *testing.B) { compare(b, shape, startIBSim) })
	}
}

// BenchmarkOnSlowFirmware is the same on agents and hops that take time.
func BenchmarkOnSlowFirmware(b *testing.B) { compare(b, "fattree:24", startSlowFabric) }

func compare(b *testing.B, shape string, start func(*testing.B, *fabric.Topology) site) {
	plan := shapeOf(b, shape)
	ours, theirs := race(b, plan, start(b, plan), heddle()), race(b, plan, start(b, plan), opensm("-R", "minhop"))
	for i, figure := range race(b, plan, start(b, plan), opensm("-R", "ftree,minhop", "--ucast_cache")) {
		theirs[i] = min(theirs[i], figure)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tHeddle\tOpenSM\tOpenSM / Heddle\n", shape)
	for i, measure := range measures {
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.1f\n", measure, ours[i], theirs[i], theirs[i]/ours[i])
	}
	table.Flush()
	b.ReportMetric(0, "ns/op")
}

func shapeOf(t testing.TB, spec string) *fabric.Topology {
	plan, err := sim.Shape(spec)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func find(t testing.TB, plan *fabric.Topology, name string) *fabric.Node {
	n, err := plan.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func race(b *testing.B, plan *fabric.Topology, s site, c contender) (l lap) {
	defer s.stop()
	start := time.Now()
	manager := c.start(b, s.host)
	defer manager.Kill()
	l[0] = awaitLine(b, manager, c.up, 0, start)

	for i, fault := range []func(){
		func() { s.unplug(lastPort(find(b, plan, "leaf0100"))) },
		func() { s.unplug(lastPort(find(b, plan, "leaf0000"))) }, // where routes between spines turn
		func() { s.lose(find(b, plan, "spine0200")) },
	} {
		awaitIdle(b, manager)
		lines, start := strings.Count(manager.Log(), c.done), time.Now()
		fault()
		l[1+i] = awaitLine(b, manager, c.done, lines, start)
	}
	awaitIdle(b, manager)
	l[4] = manager.PeakMegabytes(b)
	return l
}

func lastPort(n *fabric.Node) fabric.PortID { return n.PortID(uint8(len(n.Ports) - 1)) }

// awaitLine returns the seconds from start until the log has the text more often than before.
func awaitLine(t testing.TB, p *peers.Process, text string, before int, start time.Time) float64 {
	for strings.Count(p.Log(), text) <= before {
		if time.Since(start) > 10*time.Minute {
			t.Fatalf("no %q in:\n%s", text, p.Log())
		}
		time.Sleep(max(time.Since(start)/100, time.Millisecond))
	}
	return time.Since(start).Seconds()
}

// awaitIdle returns when the process has used under a fifth of a core for a second. Reading the counters takes less.
func awaitIdle(t testing.TB, p *peers.Process) {
	for before := -time.Hour; p.CPU(t)-before > 200*time.Millisecond; time.Sleep(time.Second) {
		before = p.CPU(t)
	}
}
