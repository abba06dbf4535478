package system

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

type loopReport struct {
	State                    string
	Lingering                bool
	PassedCount, FailedCount int
	Cables                   []struct {
		Verdict, Reason string
		A, B            struct{ Name string }
	}
}

func awaitLoopTest(t *testing.T, h *peers.Heddle, what string, fits func(loopReport) bool) {
	t.Helper()
	peers.Await(t, what, func() bool {
		var r loopReport
		h.Get(t, "/v1/loop-test", &r)
		return fits(r)
	})
}

// perfquery reads one counter with the stock tool.
func (s site) perfquery(t *testing.T, seen *fabric.Topology, port fabric.PortID, counter string) int {
	t.Helper()
	out := s.Run(t, "perfquery", fmt.Sprint(seen.Node(port.Node).Ports[0].LID), fmt.Sprint(port.Number))
	n, err := strconv.Atoi(regexp.MustCompile(`(?m)^` + counter + `:\.+(\d+)`).FindStringSubmatch(out)[1])
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestLoopPacketsCrossEveryCableOfIBSim(t *testing.T) {
	s := newSite(t, "leafspine:3,2,1,2")
	h := s.StartHeddle(t, "--counter-interval", "0")
	h.AwaitUp(t)
	seen, _ := s.inspect(t)
	before := s.Run(t, "dump_fts")
	received := func() map[fabric.PortID]int {
		counts := map[fabric.PortID]int{}
		for _, id := range seen.CabledPorts() {
			if seen.Node(id.Node).Type == fabric.Switch && seen.Node(seen.Port(id).Peer.Node).Type == fabric.Switch {
				counts[id] = s.perfquery(t, seen, id, "PortRcvPkts")
			}
		}
		return counts
	}

	// A test with no packets shows what the SM and perfquery send by themselves.
	h.Run(t, "looptest", "run", "--yes", "--duration", "1s", "--packets", "0")
	control := received()
	out := h.Run(t, "looptest", "run", "--yes", "--duration", "1s")
	if !strings.Contains(out, "12 passed, 0 failed, 0 untested") || len(control) != 24 {
		t.Fatal(out)
	}
	for id, n := range received() {
		if n <= 2*control[id]+100 {
			t.Errorf("%s received %d packets without the test's, and then %d", seen.PortName(id), control[id], n-control[id])
		}
	}

	h.Run(t, "looptest", "start", "--yes", "--duration", "10m")
	if s.Run(t, "dump_fts") == before {
		t.Error("dump_fts shows no loop")
	}
	h.Run(t, "looptest", "stop")
	if s.Run(t, "dump_fts") != before {
		t.Error("after a stop the tables are not as before")
	}

	h.Run(t, "looptest", "start", "--yes", "--duration", "10m")
	h.Kill()
	if s.Run(t, "dump_fts") == before {
		t.Error("the loops should outlive a kill")
	}
	h = s.StartHeddle(t, "--data-dir", h.DataDir)
	awaitLoopTest(t, h, "the interrupted test to be cleaned out", func(r loopReport) bool { return r.State == "LOOP_TEST_STATE_ABORTED" && !r.Lingering })
	if s.Run(t, "dump_fts") != before {
		t.Error("after a kill and a restart the tables are not as before")
	}
	if _, err := h.Try("sim", "unplug", "leaf0001/2"); !strings.Contains(fmt.Sprint(err), "not the embedded simulator") {
		t.Errorf("sim unplug on ibsim: %v", err)
	}
}

func TestLoopTestNamesIBSimsBadCable(t *testing.T) {
	s := newSite(t, "torus:3,3,1,1")
	h := s.StartHeddle(t)
	h.AwaitUp(t)
	s.Console(t, "Error %s 10", s.cable(t, "sw0004", 3))
	out, err := h.Try("looptest", "run", "--yes", "--duration", "1s", "-o", "json")
	var r loopReport
	malformed := json.Unmarshal([]byte(out), &r)
	if malformed != nil || err == nil || r.FailedCount != 1 || r.PassedCount != 17 {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, c := range r.Cables {
		if c.Verdict == "VERDICT_FAILED" && !strings.HasSuffix(c.Reason, " at sw0004/3") {
			t.Errorf("%+v", c)
		}
	}
}

func TestCountersAgreeWithPerfquery(t *testing.T) {
	s := newSite(t, "leafspine:2,1,1,1")
	h := s.StartHeddle(t, "--counter-interval", "0")
	h.AwaitUp(t)
	seen, _ := s.inspect(t)
	// Each is below half its range, but for the first, which is stuck.
	want := map[string]int{
		"SymbolErrorCounter": 65535, "LinkErrorRecoveryCounter": 11, "LinkDownedCounter": 12, "PortRcvErrors": 1300,
		"PortRcvRemotePhysicalErrors": 1400, "PortRcvSwitchRelayErrors": 1500, "PortXmitDiscards": 1600, "PortXmitConstraintErrors": 17,
		"PortRcvConstraintErrors": 18, "LocalLinkIntegrityErrors": 3, "ExcessiveBufferOverrunErrors": 5, "VL15Dropped": 1900,
	}
	for counter, n := range want {
		s.Console(t, "PerformanceSet %s PortCounters.%s=%d", s.cable(t, "leaf0001", 2), counter, n)
	}
	var list struct {
		Ports []struct {
			Errors []struct {
				Counter string
				Count   int `json:",string"`
			}
		}
	}
	h.Get(t, "/v1/counters?node=leaf0001/2", &list)
	if len(list.Ports) != 2 || len(list.Ports[0].Errors) != len(want) {
		t.Fatalf("%+v", list)
	}
	for _, e := range list.Ports[0].Errors {
		left := want[e.Counter]
		if e.Counter == "SymbolErrorCounter" {
			left = 0
		}
		if shown := s.perfquery(t, seen, s.node(t, "leaf0001").PortID(2), e.Counter); e.Count != want[e.Counter] || shown != left {
			t.Errorf("%s: Heddle has %d and perfquery %d, want %d and %d", e.Counter, e.Count, shown, want[e.Counter], left)
		}
	}
}

func TestLoopTestOverREST(t *testing.T) {
	t.Parallel()
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	for _, step := range []struct {
		method, path, body string
		code               int
		want               string
	}{
		{"POST", "loop-test:start", `{"duration":"60s"}`, 400, "consent"},
		{"POST", "loop-test:start", `{"consent":true}`, 400, "duration"},
		{"POST", "loop-test:start", `{"consent":true,"duration":"60s","packets":11}`, 400, "packets is 11"},
		{"POST", "loop-test:inject", `{}`, 400, "no loop test is running"},
		{"POST", "simulator:changeCable", `{"port":"leaf0001/7"}`, 400, "action"},
		{"POST", "simulator:changeCable", `{"port":"leaf0001/7","action":"CABLE_ACTION_CORRUPT","bitErrorRate":1e-5}`, 200, "spine0000/3"},
		{"POST", "loop-test:start", `{"consent":true,"duration":"60s"}`, 200, "LOOP_TEST_STATE_RUNNING"},
		{"POST", "loop-test:inject", `{"count":0}`, 400, "count is 0"},
		{"POST", "loop-test:inject", `{"switch":"spine0001"}`, 200, "withheld"},
		{"PATCH", "loop-test", `{"redundancy":99}`, 400, "redundancy is 99"},
		{"PATCH", "loop-test", `{"length":2}`, 200, `"longestLoop":2`},
		{"GET", "loop-test/loops?switch=leaf0001&pageSize=1", "", 200, `"lid":`},
		{"POST", "loop-test:stop", ``, 200, `"failedCount":1`},
		{"GET", "counters?errorsOnly=true&node=leaf0001", "", 200, "PortRcvErrors"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), step.method, "http://"+h.HTTP+"/v1/"+step.path, strings.NewReader(step.body))
		if err != nil {
			t.Fatal(err)
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		if err != nil || reply.StatusCode != step.code || !bytes.Contains(body, []byte(step.want)) {
			t.Errorf("%+v: got %d %.300s, %v", step, reply.StatusCode, body, err)
		}
	}
}

func TestAnInterruptStopsTheLoopTest(t *testing.T) {
	t.Parallel()
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	run := exec.CommandContext(t.Context(), peers.HeddleBinary(), "looptest", "run", "--yes", "--duration", "1h")
	run.Env = h.Env()
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	awaitLoopTest(t, h, "cables to pass", func(r loopReport) bool { return r.PassedCount > 0 })
	if err := run.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := run.Wait(); err == nil {
		t.Errorf("an interrupted run should exit 1: %v", err)
	}
	awaitLoopTest(t, h, "the test to stop", func(r loopReport) bool { return r.State == "LOOP_TEST_STATE_STOPPED" })
}
