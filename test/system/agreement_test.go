package system

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

func TestAgreesWithTheStockTools(t *testing.T) {
	for shape, flags := range map[string][]string{"fattree:4": nil, "torus:3,3,1,2": {"--lmc", "1"}} {
		t.Run(shape, func(t *testing.T) {
			s := newSite(t, shape)
			h := s.StartHeddle(t, flags...)
			if status := h.AwaitUp(t); len(status.Problems) > 0 {
				t.Errorf("problems %v", status.Problems)
			}
			s.requireSound(t)
			if diff := cmp.Diff(records(s.Run(t, "ibnetdiscover")), records(h.Run(t, "topology"))); diff != "" {
				t.Errorf("heddle topology differs from ibnetdiscover:\n%s", diff)
			}

			topology, _ := s.inspect(t)
			for n := range topology.Switches() {
				want := s.Run(t, "ibroute", fmt.Sprint(n.Ports[0].LID))
				for _, from := range []string{"--live=false", "--live"} {
					if diff := cmp.Diff(want, h.Run(t, "lft", n.GUID.String(), from, "-o", "ibroute")); diff != "" {
						t.Errorf("heddle lft %s differs from ibroute:\n%s", from, diff)
					}
				}
			}

			hosts := slices.DeleteFunc(slices.Collect(topology.Endpoints()), func(e fabric.Endpoint) bool { return e.Node.Type == fabric.Switch })
			for i, from := range hosts {
				to := hosts[(i*7+3)%len(hosts)]
				if lid := to.LID + 1<<to.Port().LMC - 1; to != from {
					compareTrace(t, s, h, from.LID, lid)
				}
			}
		})
	}
}

// records returns a topology's records in one order, without the dated heading.
func records(text string) []string {
	all := strings.Split(strings.TrimSpace(text), "\n\n")
	all = slices.DeleteFunc(all, func(record string) bool { return strings.HasPrefix(record, "#") })
	slices.Sort(all)
	return all
}

func compareTrace(t *testing.T, s site, h *peers.Heddle, from, to fabric.LID) {
	t.Helper()
	var trace struct {
		Reachable bool
		Records   []struct {
			NodeGUID, EntryPortGUID string
			EntryPort, ExitPort     int
		}
	}
	h.Get(t, fmt.Sprintf("/v1/trace?source=lid:%d&destination=lid:%d", from, to), &trace)
	// ibtracert names each hop by the port that it left, and the port that it reached.
	var got, want []string
	for i := 1; i < len(trace.Records); i++ {
		r, exit := trace.Records[i], max(trace.Records[i-1].ExitPort, 1)
		if r.EntryPortGUID != "" {
			r.NodeGUID, r.EntryPort = r.EntryPortGUID, 1
		}
		got = append(got, fmt.Sprintf("%d %s %d", exit, r.NodeGUID, r.EntryPort))
	}
	hop := regexp.MustCompile(`(?m)^\[(\d+)\] -> \w+ port \{(0x[0-9a-f]+)\}\[(\d+)\]`)
	for _, m := range hop.FindAllStringSubmatch(s.Run(t, "ibtracert", strconv.Itoa(int(from)), strconv.Itoa(int(to))), -1) {
		want = append(want, strings.Join(m[1:], " "))
	}
	if !trace.Reachable || len(want) < 2 || !slices.Equal(got, want) {
		t.Errorf("LID %d to %d: heddle says %q, and ibtracert %q", from, to, got, want)
	}
}

func TestBringsUpAFabricThatLosesPackets(t *testing.T) {
	s := newSite(t, "fattree:4")
	setLoss := func(percent int) {
		for _, n := range s.plan.Nodes() {
			s.Console(t, "Error %q %d", peers.ID(n), percent)
		}
	}
	setLoss(5) // at each port that a packet crosses
	s.StartHeddle(t).AwaitStatus(t, "the whole fabric", func(status peers.Status) bool {
		return status.Up && status.Summary.Links == s.plan.Summary().Cables
	})
	setLoss(0)
	s.requireSound(t)
}

func TestNamesANodeThatNeverAnswers(t *testing.T) {
	s := newSite(t, "fattree:4")
	s.Console(t, "Error %q 100", peers.ID(s.node(t, "node00005")))
	h := s.StartHeddle(t)
	if status := h.AwaitUp(t); status.Summary.EndPorts != 15 || len(status.Problems) != 1 || !strings.Contains(status.Problems[0].Message, "leaf0002/2") {
		t.Errorf("status %+v", status)
	}
	s.Console(t, "Error %q 0", peers.ID(s.node(t, "node00005")))
	h.AwaitStatus(t, "the node to come up", func(status peers.Status) bool { return status.Summary.EndPorts == 16 && len(status.Problems) == 0 })
	s.requireSound(t)
}

func TestAStockGRPCClientCallsByReflection(t *testing.T) {
	t.Parallel()
	grpcurl := peers.NeedFrom(t, "grpcurl", "micromamba install -c conda-forge grpcurl")
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	call := func(method, request string) []byte {
		out, err := exec.Command(grpcurl, "-plaintext", "-d", request, h.GRPC, method).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", method, err, out)
		}
		return out
	}
	var trace struct {
		Reachable bool
		Records   []any
	}
	reply := call("heddle.v1.TraceService/Trace", `{"source": "node00000", "destination": "node00035"}`)
	if err := json.Unmarshal(reply, &trace); err != nil || !trace.Reachable || len(trace.Records) != 5 {
		t.Errorf("%v: %s", err, reply)
	}
	if tables := strings.Count(string(call("heddle.v1.ForwardingService/StreamLfts", "{}")), "\n}"); tables != 9 {
		t.Errorf("the stream had %d tables", tables)
	}
	if health := call("grpc.health.v1.Health/Check", "{}"); !strings.Contains(string(health), `"SERVING"`) {
		t.Errorf("health is %s", health)
	}
}
