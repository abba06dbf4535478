package omnipath

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

func save(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], "/"))
	}
	return found
}

func TestOpareportReadsHeddlesSA(t *testing.T) {
	s := serve(t)
	s.heddle.AwaitUp(t)
	seen := s.topology(t)

	t.Run("links", func(t *testing.T) {
		patterns := []string{fmt.Sprint(`\b`, links, " Links in Fabric")}
		for _, id := range seen.CabledPorts() {
			if peer := seen.Port(id).Peer; id.Compare(peer) < 0 {
				patterns = append(patterns, fmt.Sprintf(`100g %v %d .*\n<-> %v %d `, id.Node, id.Number, peer.Node, peer.Number))
			}
		}
		s.shows(t, "opareport -q -o links", patterns...)
	})
	t.Run("routes", func(t *testing.T) {
		// Each ordered pair of the 28 nodes, and of the 20 hosts.
		s.shows(t, "opareport -q -o validateroutes", "756 Analyzed Routes 0 Incomplete")
		s.shows(t, "opareport -q -o validatevlroutes", "756 Analyzed Routes 0 Incomplete")
		s.shows(t, "opareport -q -o validatecreditloops", "380 analyzed routes, 0 incomplete", "No credit loops detected")
		for _, to := range []string{"node00005", "node00000", "node00013", "node00019"} {
			report := s.Run(t, "opareport", "-q", "-o", "route", "-S", "node:node00006 hfi1_0", "-D", "node:"+to+" hfi1_0")
			var theirs []string
			for _, end := range regexp.MustCompile(`(?:100g|->) +0x\w+ +(\d+) (?:FI|SW) +(\w+)`).FindAllStringSubmatch(report, -1) {
				theirs = append(theirs, end[2]+"/"+end[1])
			}
			var trace struct {
				Records []struct {
					NodeName            string
					EntryPort, ExitPort int
				}
			}
			text := s.heddle.Run(t, "trace", "node00006", to, "-o", "json")
			if err := json.Unmarshal([]byte(text), &trace); err != nil {
				t.Fatal(err)
			}
			var ours []string
			for _, hop := range trace.Records {
				if host, isHost := strings.CutSuffix(hop.NodeName, " hfi1_0"); isHost {
					ours = append(ours, host+"/1")
				} else {
					ours = append(ours, fmt.Sprint(hop.NodeName, "/", hop.EntryPort), fmt.Sprint(hop.NodeName, "/", hop.ExitPort))
				}
			}
			if len(theirs) < 4 || !slices.Equal(ours, theirs) {
				t.Errorf("Heddle traces %v, and opareport %v:\n%s%s", ours, theirs, text, report)
			}
		}
	})

	snapshot := s.Run(t, "opareport", "-q", "-o", "snapshot", "-r", "-V")
	t.Run("a route taken out of its snapshot is missed", func(t *testing.T) {
		entry := regexp.MustCompile(fmt.Sprintf(`(<Value LID="0x0*%x">)\d+`, uint16(endpoint(t, seen, "node00013").LID)))
		broken := save(t, "broken.xml", entry.ReplaceAllString(snapshot, "${1}255"))
		s.shows(t, "opareport -q -o validateroutes -X "+broken, "756 Analyzed Routes 27 Incomplete")
	})
	t.Run("its snapshot is the same fabric", func(t *testing.T) {
		copied := serve(t, "--fabric", "opasim:"+save(t, "snapshot.xml", snapshot))
		copied.heddle.AwaitUp(t)
		again := copied.topology(t)
		for _, n := range seen.Nodes() {
			for number, p := range n.Ports {
				if q := again.Port(n.PortID(uint8(number))); q == nil || q.Peer != p.Peer || q.LID != p.LID || again.Node(n.GUID).Description != n.Description {
					t.Errorf("%s was %+v, and is %+v", n.PortName(uint8(number)), p, q)
				}
			}
		}
	})
}

func TestOpareportFindsTheCreditLoopThatHeddleWasToldToAllow(t *testing.T) {
	s := serve(t, "--fabric", "opasim:torus:6,1,1,2", "--routing", "minhop", "--allow-credit-loops")
	s.heddle.AwaitUp(t)
	s.shows(t, "opareport -q -o validatecreditloops", "Deadlock detected")
}

func TestOpasaqueryReadsHeddlesSA(t *testing.T) {
	s := serve(t, "--priority", "5", "--sl-to-vl", "0,1,0,1,0,1,0,1,0,1,0,1,0,1,0,1")
	s.heddle.AwaitUp(t)
	seen := s.topology(t)
	self, host, leaf := endpoint(t, seen, "node00000"), endpoint(t, seen, "node00013"), endpoint(t, seen, "leaf0003")
	guid, up := host.Port().GUID, host.Port().Peer
	for query, patterns := range map[string][]string{
		"classportinfo": {"BaseVersion: 128 ClassVersion: 128", "MultiCast"},
		"sminfo":        {fmt.Sprintf("LID: 0x%08x PortGuid: %v State: Master Priority: 5 ", uint16(self.LID), self.Port().GUID)},
		"vfinfo":        {"Name: Default .* PKey: 0x8001", "Name: Admin .* PKey: 0x7fff"},
		"mcmember":      {"0xff12401b80010000:0x00000000ffffffff", "PKey: 0x8001 Mtu: 2048"},

		"desc -t sw":                      {`^((leaf|spine)\d+\n){8}$`},
		fmt.Sprint("lid -g ", guid):       {fmt.Sprintf(`^0x0*%x\n$`, uint16(host.LID))},
		fmt.Sprint("node -l ", host.LID):  {"Type: FI Name: node00013 hfi1_0", fmt.Sprintf("NodeGuid: %v PortGuid: %v", host.Node.GUID, guid), "VendorID: 0x1175"},
		fmt.Sprint("node -I -g ", guid):   {"Type: FI Name: node00013 hfi1_0", fmt.Sprint("NodeGuid: ", host.Node.GUID), "VendorID: 0x1175"},
		fmt.Sprint("link -l ", host.LID):  {fmt.Sprintf("-> 0x%08x Port: 1 -> %d", uint16(leaf.LID), up.Number)},
		fmt.Sprint("path -l ", host.LID):  {fmt.Sprintf("DLID: 0x%04x Reversible: Y PKey: 0x8001", uint16(host.LID)), "Rate: 100g"},
		fmt.Sprint("trace -l ", host.LID): {fmt.Sprintf("NodeID: %v .* .* EntryPort: 0x.. ExitPort: 0x%02x", leaf.Node.GUID, up.Number), fmt.Sprint("EntryPortID: ", guid)},
		fmt.Sprint("mcfdb -l ", leaf.LID): {"Position: 0 BlockNum: 0"},
		fmt.Sprint("scsc -l ", leaf.LID):  {"InputPort: 10 OutputPort: 1 .* SC':00 01 02"},

		fmt.Sprint("portinfo -I -l ", host.LID): {"PortState: Active", fmt.Sprintf("SMLID: 0x%04x", uint16(self.LID))},
	} {
		s.shows(t, "opasaquery -o "+query, patterns...)
	}

	// The ports themselves are the oracle for these.
	for _, table := range []struct {
		record, attribute, pattern string
		of                         fabric.Endpoint
	}{
		{"portinfo", "portinfo", `((?:LinkWidth|LinkSpeed|Neighbor|BaseLID|Capability|VLs).*)`, host},
		{"swinfo", "swinfo", `((?:LinearFDBCap|RoutingMode).*)`, leaf},
		{"linfdb", "linfdb", `0x0*(\w+) -> Port +(\d+)`, leaf},
		{"pkey", "pkey", ` 0- +7: +(.*)`, host},
		{"slsc", "slsc", `SC: (.*)`, host},
		{"scsl", "scsl", `SL: (.*)`, host},
		{"scvlt", "scvlt", `(?i)VLt: (.*)`, host},
		{"scvlnt", "scvlnt", `(?i)VLnt: (.*)`, host},
		{"bfrctrl", "bfrctrl", `VL +(\d+) *: D: +(\d+)`, host},
	} {
		lid := fmt.Sprint(table.of.LID)
		told, held := s.Run(t, "opasaquery", "-o", table.record, "-l", lid), s.Run(t, "opasmaquery", "-o", table.attribute, "-l", lid)
		if want := captures(table.pattern, held); len(want) == 0 || !slices.Equal(captures(table.pattern, told), want) {
			t.Errorf("the SA's %s is\n%s\nand the port's is\n%s", table.record, told, held)
		}
	}

	if out, _ := s.Try(t, "opasaquery", "-o", "dglist"); !strings.Contains(out, "Unsupported") {
		t.Errorf("device groups: %s", out)
	}
	s.shows(t, "opafabricinfo", "SM: node00000 hfi1_0 .* Master", "HFIs: 20 ", "Switches: 8 ", "HFI Links: 20 ", "ISLs: 30 ", "Degraded Links: 0 ")
	s.heddle.Run(t, "sim", "slow", "leaf0003/5", "--width", "2")
	peers.Await(t, "opafabricinfo to count the slow link", func() bool {
		out, _ := s.Try(t, "opafabricinfo")
		return regexp.MustCompile(`Degraded Links: 1 +\(HFI Links: 0 +ISLs: 1\)`).MatchString(out)
	})
}

func TestAHostWithoutTheManagementKeySeesOnlyItsPartition(t *testing.T) {
	s := serve(t, "--partitions", save(t, "partitions.conf", "Admin=0x7fff: ALL=limited, SELF=full, ALL_SWITCHES=full;\nblue=0x10: node00006=full, node00013=full;\nred=0x20: node00007=full;\n"))
	s.heddle.AwaitUp(t)
	hosts := captures(`(node\d+)`, s.Run(t, "opasaquery", "-o", "desc", "-t", "fi"))
	slices.Sort(hosts)
	if !slices.Equal(hosts, []string{"node00000", "node00006", "node00013"}) {
		t.Errorf("it sees %v", hosts)
	}
}

func TestAfterATakeoverTheSAShowsNoTableThatHeddleDidNotWrite(t *testing.T) {
	s := serve(t, "--priority", "1", "--sm-key", "0")
	s.heddle.AwaitUp(t)
	s.shows(t, "opasaquery -o scvlt", "VLT: 00 01")
	fm := s.At("").StartOPAFM(t, "Priority", "8", "Pm/Start", "0")
	fm.AwaitSweep(t, 0)
	s.heddle.AwaitRole(t, "ROLE_STANDBY")
	fm.Kill()
	s.heddle.AwaitUp(t)
	s.shows(t, "opasaquery -o scvlt", "No Records")
	s.shows(t, "opareport -q -o validateroutes -o validatevlroutes -o validatecreditloops", "756 Analyzed Routes 0 Incomplete", "No credit loops detected")
	s.shows(t, "opareport -q -o snapshot -r -V", "</Snapshot>")
}
