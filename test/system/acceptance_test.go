package system

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/test/peers"
)

func fromJSON[M proto.Message](t *testing.T, text string, into M) M {
	t.Helper()
	if err := protojson.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return into
}

// requireFields wants a tool to have printed each name, and then its value.
func requireFields(t *testing.T, output string, fields map[string]any) {
	t.Helper()
	for name, value := range fields {
		if !regexp.MustCompile(`(?m)^` + name + `:[. ']*` + regexp.QuoteMeta(fmt.Sprint(value)) + `'?$`).MatchString(output) {
			t.Errorf("%s is not %v:\n%s", name, value, output)
		}
	}
}

func (s site) lidOf(t *testing.T, name string, port int) string {
	t.Helper()
	topology, _ := s.inspect(t)
	return fmt.Sprint(topology.Node(s.node(t, name).GUID).Ports[port].LID)
}

func TestStockToolsDecodeTheInventoryAsHeddleDoes(t *testing.T) {
	s, h := serveSocket(t, socketPlan(t), socketShape)
	h.AwaitUp(t)
	h.Run(t, "sim", "firmware", "node00005", "16.27.6008", "--psid", "MT_0000000010")
	h.Run(t, "sim", "strain", "leaf0001/5", "--ber", "1e-6")
	h.Run(t, "inventory")
	h.Run(t, "sim", "mend", "leaf0001/5") // so that the counts stand still
	h.Run(t, "sim", "slow", "leaf0001/6", "--speed", "FDR")
	h.Run(t, "sweep")
	read := func(name string) *pb.Device {
		return fromJSON(t, h.Run(t, "inventory", name, "--refresh", "-o", "json"), new(pb.ListDevicesResponse)).GetDevices()[0]
	}
	host, leaf, leafLID := read("node00005"), read("leaf0001"), s.lidOf(t, "leaf0001", 0)
	if host.GetFirmware() != "16.27.6008" || host.GetPsid() != "MT_0000000010" || leaf.GetPorts()[4].GetCorrectedBlocks() < 1e5 {
		t.Fatalf("what was staged is not reported: %v %v", host, leaf)
	}
	for lid, d := range map[string]*pb.Device{s.lidOf(t, "node00005", 1): host, leafLID: leaf} {
		requireFields(t, s.Run(t, "vendstat", "-N", lid), map[string]any{"fw_version": d.GetFirmware(), "fw_psid": d.GetPsid(), "hw_dev_id": fmt.Sprintf("%#04x", d.GetDeviceId())})
	}
	for number, want := range map[int]int{5: 2, 6: 1} {
		reported := slices.Index([]string{"none", "Fire code", "RS(528,514)"}, leaf.GetPorts()[number-1].GetFecMode())
		if reported != want {
			t.Errorf("port %d has %v", number, leaf.GetPorts()[number-1])
		}
		requireFields(t, s.Run(t, "smpquery", "pie", leafLID, fmt.Sprint(number)), map[string]any{"FECModeActive": reported})
	}
	requireFields(t, s.Run(t, "perfquery", "-T", leafLID, "5"), map[string]any{"PortFECCorrectableBlockCtr": leaf.GetPorts()[4].GetCorrectedBlocks()})
	requireNoRuleBroken(t, h)
}

func TestPerfqueryDecodesTheWideCountersAsHeddleDoes(t *testing.T) {
	t.Parallel()
	plan := socketPlan(t)
	for _, n := range plan.Nodes() {
		for i := range n.Ports {
			n.Ports[i].Speed = fabric.HDR
		}
	}
	s, simulator := site{&peers.IBSim{Host: peers.Host{Socket: "heddle-" + rand.Text()}}, plan}, sim.New(plan, 1)
	guests, err := socket.Listen(s.Socket, simulator, plan, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { guests.Close(); simulator.Close() })
	h := s.StartHeddle(t)
	h.AwaitUp(t)
	port, want := s.node(t, "leaf0002").PortID(3), map[string]any{}
	for c := range fabric.XmitWait + 1 {
		if c.IsError() || c == fabric.XmitWait {
			want[c.String()] = 5e9 + uint64(c)
			simulator.Count(port, c, 5e9+uint64(c))
		}
	}
	simulator.SetHabits(port.Node, sim.Habits{Tick: 0x1f})
	simulator.CountUncorrectable(port, 41)

	lid := s.lidOf(t, "leaf0002", 0)
	passedOn := maps.Clone(want) // ibsim's library drops the last 32 bytes of a MAD
	delete(passedOn, "VL15Dropped")
	delete(passedOn, "PortXmitWait")
	requireFields(t, s.Run(t, "perfquery", "-x", lid, "3"), passedOn)
	requireFields(t, s.Run(t, "perfquery", "-c", lid, "3"), map[string]any{"Tick": "0x1f"})
	requireFields(t, s.Run(t, "perfquery", "-T", lid, "3"), map[string]any{"PortFECUncorrectableBlockCtr": 41})
	counters := h.Run(t, "counters", "leaf0002/3", "-o", "json")
	for name, value := range want {
		if !strings.Contains(counters, fmt.Sprintf(`"%d"`, value)) || name != "PortXmitWait" && !regexp.MustCompile(fmt.Sprintf(`"%s"[^\d]*"%d"`, name, value)).MatchString(counters) {
			t.Errorf("%s is not %d:\n%s", name, value, counters)
		}
	}
	if p := fromJSON(t, h.Run(t, "inventory", "leaf0002", "-o", "json"), new(pb.ListDevicesResponse)).GetDevices()[0].GetPorts()[2]; p.GetUncorrectableBlocks() != 41 {
		t.Errorf("the inventory has %v", p)
	}
}

func TestAnObserverChecksOpenSMsFabric(t *testing.T) {
	s := newSite(t, "leafspine:4,3,4,1")
	h := s.StartHeddle(t, "--read-only") // first, so that all it has seen is out of date
	h.AwaitRole(t, "ROLE_OBSERVER")
	s.host(t, "node00012").StartOpenSM(t).AwaitUp(t)
	if report := h.Run(t, "check"); !regexp.MustCompile(`(?s)errors +passed.*routing +passed.*firmware +unknown.*managers +passed`).MatchString(report) {
		t.Errorf("a clean fabric:\n%s", report)
	}
	s.Console(t, "PerformanceSet %s PortCounters.SymbolErrorCounter=40", s.cable(t, "leaf0001", 6))
	if report, err := h.Try("check"); err == nil || !strings.Contains(report, "SymbolErrorCounter rose by 40 at leaf0001/6") {
		t.Errorf("with errors: %v\n%s", err, report)
	}
	requireFields(t, s.Run(t, "perfquery", s.lidOf(t, "leaf0001", 0), "6"), map[string]any{"SymbolErrorCounter": 40})
}
