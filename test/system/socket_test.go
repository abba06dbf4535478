package system

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

const socketShape = "leafspine:4,2,4,2"

// serveSocket starts Heddle on a fabric that was made from plan, and returns that fabric as the stock tools see it.
func serveSocket(t *testing.T, plan *fabric.Topology, source string, args ...string) (site, *peers.Heddle) {
	t.Helper()
	t.Parallel()
	host := peers.Host{Socket: "heddle-" + rand.Text()}
	h := peers.StartHeddle(t, append([]string{"--fabric", "sim:" + source, "--sim-socket", host.Socket}, args...)...)
	return site{&peers.IBSim{Host: host}, plan}, h
}

func socketPlan(t *testing.T) *fabric.Topology {
	t.Helper()
	plan, err := sim.Shape(socketShape)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (s site) requireAllActive(t *testing.T) {
	t.Helper()
	links := s.Run(t, "iblinkinfo", "--line")
	if active, want := strings.Count(links, "25.78125 Gbps Active/  LinkUp"), 2*s.plan.Summary().Cables; active != want {
		t.Fatalf("%d ends of links are Active at EDR, want %d:\n%s", active, want, links)
	}
}

func requireNoRuleBroken(t *testing.T, h *peers.Heddle) {
	t.Helper()
	h.Stop() // which logs the last of them
	if strings.Contains(h.Log(), "broke a rule") {
		t.Error("a rule of the simulator was broken")
	}
}

// requireToolsWork runs each tool from Heddle's own node and from another, all at once.
func (s site) requireToolsWork(t *testing.T) {
	topology, _ := s.inspect(t)
	port := func(name string, number int) fabric.Port { return topology.Node(s.node(t, name).GUID).Ports[number] }
	host, leaf, first := port("node00013", 1), port("leaf0003", 0), port("node00000", 1)
	tools := map[string]string{
		"ibstat":                             `State: Active`,
		"sminfo":                             `SMINFO_MASTER`,
		"ibswitches":                         `"spine0001"`,
		"ibqueryerrors -s LinkDownedCounter": `22 nodes checked, 0 bad`,
		fmt.Sprintf("ibaddr %d", host.LID):   fmt.Sprintf(`LID start %#x `, uint16(host.LID)),
		fmt.Sprintf("smpquery nodedesc %d", host.LID):     `node00013 mlx5_0`,
		fmt.Sprintf("smpquery -G portinfo %v", host.GUID): `LinkSpeedExtActive:\.+25.78125`,
		fmt.Sprintf("smpdump %d 0x14", host.LID):          fmt.Sprintf(`^0002 c903 0010 %04x 0000`, uint16(host.GUID)),
		fmt.Sprintf("smpquery pkeys %d", host.LID):        `0: 0xffff`,
		fmt.Sprintf("smpquery switchinfo %d", leaf.LID):   `LinearFdbCap:\.+49152`,
		fmt.Sprintf("smpquery sl2vl %d 1", leaf.LID):      `ports: in  8, out  1`,
		fmt.Sprintf("smpquery vlarb %d 1", leaf.LID):      `LowCap 8 HighCap 8`,
		fmt.Sprintf("perfquery %d 1", host.LID):           `PortRcvPkts:\.+[1-9]`,
		fmt.Sprintf("perfquery -x %d 1", host.LID):        `PortRcvData:\.+[1-9]`,
		fmt.Sprintf("saquery NodeRecord %d", host.LID):    `node00013 mlx5_0`,
		fmt.Sprintf("ibroute %d", leaf.LID):               `22 valid lids`,
		fmt.Sprintf("ibportstate %d 2 query", leaf.LID):   `(?s)LinkState:\.+Active.*Peer PortInfo.*LinkState:\.+Active`,

		fmt.Sprintf("ibtracert %d %d", first.LID, host.LID):            `(?s)leaf0000.*spine000.*leaf0003.*node00013`,
		fmt.Sprintf("saquery --src-to-dst %d:%d", first.LID, host.LID): fmt.Sprintf(`dlid\.+%d\n`, host.LID),
	}
	t.Run("tools", func(t *testing.T) {
		for line, want := range tools {
			for _, from := range []peers.Host{s.Host, s.At("node00006 mlx5_0")} {
				words := strings.Fields(line)
				t.Run(words[0], func(t *testing.T) {
					t.Parallel()
					if out := from.Run(t, words[0], words[1:]...); !regexp.MustCompile(want).MatchString(out) {
						t.Errorf("%s on %q does not show %s:\n%s", line, from.Node, want, out)
					}
				})
			}
		}
	})
}

func TestOpenSMManagesTheEmbeddedSimulator(t *testing.T) {
	s, h := serveSocket(t, socketPlan(t), socketShape, "--read-only", "--poll-interval", "100ms")
	opensm := s.StartOpenSM(t, "-Q")
	opensm.AwaitUp(t)
	s.requireAllActive(t)
	s.requireSound(t)
	s.requireToolsWork(t)
	h.Run(t, "check") // on OpenSM's own port

	h.Run(t, "sim", "unplug", "leaf0003/5")
	peers.Await(t, "OpenSM to hear of the cut", func() bool { return strings.Contains(opensm.Log(), "num:128") })
	h.Run(t, "sim", "replug", "leaf0003/5")
	peers.Await(t, "OpenSM to bring the link back", func() bool {
		return strings.Count(s.Run(t, "iblinkinfo", "--line"), "Active/") == 2*s.plan.Summary().Cables
	})
	if log := opensm.Log(); strings.Contains(log, "ERR ") {
		t.Errorf("OpenSM logged errors:\n%s", log)
	}

	opensm.Kill()
	peers.Await(t, "the port to lose IsSM", func() bool { return !strings.Contains(s.Run(t, "smpquery", "-D", "portinfo", "0"), "IsSM\n") })
	s.StartOpenSM(t).AwaitUp(t)
	requireNoRuleBroken(t, h)
}

// On ConnectX-4 and later, a port's GUID is its node's, which ibsim's library does not expect.
func TestOpenSMFindsAPortWhoseGUIDIsItsNodes(t *testing.T) {
	plan := socketPlan(t)
	var text strings.Builder
	if err := files.WriteTopology(&text, plan); err != nil {
		t.Fatal(err)
	}
	node := uint64(site{plan: plan}.node(t, "node00000").GUID)
	changed := strings.ReplaceAll(text.String(), fmt.Sprintf("%x)", node+1), fmt.Sprintf("%x)", node))
	file := filepath.Join(t.TempDir(), "topology")
	if err := os.WriteFile(file, []byte(changed), 0o600); err != nil || changed == text.String() {
		t.Fatalf("no GUID was changed: %v", err)
	}
	s, _ := serveSocket(t, plan, file, "--read-only")
	s.host(t, "node00000").StartOpenSM(t).AwaitUp(t)
	s.requireAllActive(t)
}

func TestStockToolsWorkOnHeddlesOwnFabric(t *testing.T) {
	s, h := serveSocket(t, socketPlan(t), socketShape)
	h.AwaitUp(t)
	s.requireAllActive(t)
	s.requireToolsWork(t)

	if _, err := s.At("node99").Try(t, "ibstat"); err == nil || !strings.Contains(h.Log(), "node99") {
		t.Errorf("a node that does not exist: %v", err)
	}
	s.StartOpenSM(t)
	peers.Await(t, "OpenSM to be refused Heddle's port", func() bool { return strings.Contains(h.Log(), "another subnet manager holds node00000") })

	s.Run(t, "ibportstate", "-G", s.node(t, "leaf0002").GUID.String(), "5", "disable")
	h.AwaitStatus(t, "the link to go", func(status peers.Status) bool { return status.Summary.Links == s.plan.Summary().Cables-1 })
	requireNoRuleBroken(t, h)
}

func TestManagersShareTheEmbeddedSimulator(t *testing.T) {
	s, owner := serveSocket(t, socketPlan(t), socketShape, "--priority", "1")
	owner.AwaitUp(t)
	guest := s.host(t, "node00005").StartHeddle(t, "--priority", "5")
	guest.AwaitUp(t)
	s.awaitMaster(t, "node00005")

	opensm := s.host(t, "node00012").StartOpenSM(t, "--priority", "9")
	opensm.AwaitUp(t)
	s.awaitMaster(t, "node00012")
	guest.AwaitRole(t, "ROLE_STANDBY")

	opensm.Kill()
	s.awaitMaster(t, "node00005")
	guest.AwaitUp(t)
	s.requireSound(t)
	requireNoRuleBroken(t, owner)
}
