package system

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestAnObserverBlamesOnlyAJobsOwnLink(t *testing.T) {
	s := newSite(t, "leafspine:4,2,4,2")
	s.host(t, "node00012").StartOpenSM(t).AwaitUp(t)
	stage := func(leaf string, port, count int) {
		s.Console(t, "PerformanceSet %s PortCounters.SymbolErrorCounter=%d", s.cable(t, leaf, port), count)
	}
	stage("leaf0001", 3, 99) // before anyone was watching
	h := s.StartHeddle(t, "--read-only", "--counter-interval", "200ms")
	h.AwaitRole(t, "ROLE_OBSERVER")
	h.Run(t, "counters")
	stage("leaf0001", 2, 40)
	stage("leaf0002", 1, 700)
	requireBlame := func(when string) {
		t.Helper()
		report := h.Run(t, "job", "node[00004-00007]", "--since", "1h")
		if !strings.Contains(report, "SymbolErrorCounter rose by 40 at leaf0001/2") || strings.Contains(report, "leaf0002") || strings.Contains(report, "leaf0001/3") {
			t.Errorf("%s:\n%s", when, report)
		}
	}
	requireBlame("at first")

	topology, _ := s.inspect(t)
	leaf := fmt.Sprint(topology.Node(s.node(t, "leaf0001").GUID).Ports[0].LID)
	if shown := s.Run(t, "perfquery", leaf, "2"); !strings.Contains(shown, ".40\n") {
		t.Errorf("the counter was reset:\n%s", shown)
	}
	h.Stop()
	stage("leaf0002", 1, 705) // while it is stopped
	h = s.StartHeddle(t, "--read-only", "--counter-interval", "200ms", "--data-dir", h.DataDir)
	h.AwaitRole(t, "ROLE_OBSERVER")
	requireBlame("after a restart")
	s.Run(t, "perfquery", "-R", leaf, "2")
	requireBlame("after a reset")

	stage("leaf0001", 2, 2)
	rose := h.Run(t, "counters", "--errors", "--since", "1h", "--sort", "errors")
	if lines := strings.Split(rose, "\n"); len(lines) != 4 || !strings.HasSuffix(lines[1], "SymbolErrorCounter 705") || !strings.HasSuffix(lines[2], "SymbolErrorCounter 42") {
		t.Errorf("in the last hour:\n%s", rose)
	}
	peers.Await(t, "the ports' metrics", func() bool { return strings.Contains(h.Text(t, "/metrics"), "heddle_port_errors_total") })
}
