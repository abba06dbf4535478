package looptest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// These are the readings that only hardware gives. The engine's tests have the rest.

// ringAfter feeds the loops of a ring, and shows it two readings a second apart. In
// the second, every port has been edited.
func ringAfter(t *testing.T, edit func(*fabric.PortCounters)) *Test {
	t.Helper()
	plan, err := sim.Shape("torus:3,1,1,1")
	if err != nil {
		t.Fatal(err)
	}
	var nodes []*fabric.Node
	for i, n := range plan.Nodes() {
		addressed := *n
		addressed.Ports = slices.Clone(n.Ports)
		addressed.Ports[0].LID, nodes = fabric.LID(i+1), append(nodes, &addressed)
	}
	topology, err := fabric.NewTopology(plan.Origin(), nodes)
	if err != nil {
		t.Fatal(err)
	}
	settings := fabric.DefaultLoopSettings()
	settings.Duration, settings.Tolerance = time.Minute, 2
	test, err := New(&fabric.Snapshot{Topology: topology}, settings)
	if err != nil {
		t.Fatal(err)
	}
	start := time.Unix(1, 0)
	var before, after []fabric.PortCounters
	for _, id := range test.Ports() {
		later := fabric.PortCounters{Port: id, Read: start.Add(time.Second)}
		edit(&later)
		before, after = append(before, fabric.PortCounters{Port: id, Read: start}), append(after, later)
	}
	test.Observe(nil, before, nil)
	test.BeginRound()
	test.Sent(test.Fill(), start)
	test.Observe(nil, after, nil)
	return test
}

func TestPacketsAreReplacedOnlyWhenKnownToBeGone(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*fabric.PortCounters)
		want int
	}{
		"quiet":   {func(p *fabric.PortCounters) { p.Totals[fabric.XmitPackets] = 64 }, 8},
		"moving":  {func(p *fabric.PortCounters) { p.Totals[fabric.XmitPackets] = 1e6 }, 0},
		"jammed":  {func(p *fabric.PortCounters) { p.Totals[fabric.XmitWait] = 1 }, 0},
		"stuck":   {func(p *fabric.PortCounters) { p.Stuck = 1 << fabric.XmitPackets }, 0},
		"cleared": {func(p *fabric.PortCounters) { p.Resets = 1 }, 0},
		"unread":  {func(p *fabric.PortCounters) { p.Failure = "no answer" }, 0},
	} {
		if got := len(ringAfter(t, c.edit).Fill()); got != c.want {
			t.Errorf("%s: %d packets are replaced, want %d", name, got, c.want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for reason, c := range map[string]struct {
		edit func(*fabric.PortCounters)
		want fabric.Verdict
	}{
		"": {func(p *fabric.PortCounters) {
			p.Totals[fabric.RcvErrors], p.Totals[fabric.RcvRemotePhysicalErrors] = 2, 9
		}, fabric.Passed},
		"PortRcvErrors rose by 3": {func(p *fabric.PortCounters) { p.Totals[fabric.RcvErrors] = 3 }, fabric.Failed},
		"is stuck":                {func(p *fabric.PortCounters) { p.Stuck = 1 << fabric.SymbolErrors }, fabric.Untested},
		"cannot be read":          {func(p *fabric.PortCounters) { p.Failure = "no answer" }, fabric.Untested},
	} {
		var report fabric.LoopTest
		ringAfter(t, func(p *fabric.PortCounters) { p.Totals[fabric.RcvPackets] = 1e6; c.edit(p) }).Report(&report)
		if got := report.Cables[0]; got.Verdict != c.want || !strings.Contains(got.Reason, reason) {
			t.Errorf("got verdict %d and %q, want %d and %q", got.Verdict, got.Reason, c.want, reason)
		}
	}
}

func TestErrorRateBound(t *testing.T) {
	// The 95% upper limits of a Poisson mean.
	for seen, limit := range map[uint64]float64{0: 3, 1: 4.744, 10: 16.96} {
		d := fabric.Direction{Rise: fabric.Counts{fabric.RcvData: 1e9 / 32, fabric.SymbolErrors: seen}}
		if got := d.ErrorRateBound() * 1e9; got < 0.99*limit || got > 1.01*limit {
			t.Errorf("after %d errors in 1e9 bits: %ve-9, want %ve-9", seen, got, limit)
		}
	}
}
