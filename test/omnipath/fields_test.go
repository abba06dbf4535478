package omnipath

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestTheVendorsToolsReadWhatHeddleWrote(t *testing.T) {
	s := serve(t, "--lmc", "1", "--priority", "7", "--subnet-prefix", "0xfe80000000001234", "--leaf-hoq-life", "15", "--switch-lifetime", "17")
	s.heddle.AwaitUp(t)
	s.heddle.Run(t, "partitions", "set", "0x10", "node00013", "node00014=limited")
	seen := s.topology(t)
	manager, host, leaf := endpoint(t, seen, "node00000"), endpoint(t, seen, "node00013"), endpoint(t, seen, "leaf0003")
	atHost, atLeaf := fmt.Sprint(" -l ", host.LID), fmt.Sprint(" -l ", leaf.LID)
	hex := func(lid any) string { return fmt.Sprintf("0x%08x", lid) }

	s.shows(t, "opasmaquery -o node"+atHost, "Type: FI Ports: 1 PortNum: 1 PartitionCap: 16", fmt.Sprintf("NodeGuid: %v PortGuid: %[1]v", host.Node.GUID), "VendorID: 0x1175 DeviceId: 0x24f0")
	s.shows(t, "opasmaquery -o portinfo"+atHost,
		"Subnet: 0xfe80000000001234", "PortState: Active PhysicalState: LinkUp", "IsSMConfigurationStarted: True NeighborNormal: True",
		"BaseLID: "+hex(uint16(host.LID))+" SMLID: "+hex(uint16(manager.LID))+" LMC: 1 SMSL: 0", "LimtRsp/Subnet: 32 us, 1 s",
		"LinkWidthDnGrd ActTx: 4 Rx: 4 En: 1,2,3,4", "LinkSpeed Act: 25Gb", "MgmtAllowed: Yes .* NeighborNodeType: Switch",
		fmt.Sprintf("NeighborNodeGuid: %v NeighborPortNum: 2", leaf.Node.GUID), "00:10240 01: 0 ", "15: 2048", "OverallBufferSpace: 0x0880")
	s.shows(t, "opasmaquery -o portinfo -m 2"+atLeaf,
		"BaseLID: "+hex(uint16(host.LID)), "LMC: 1", "P_Key Enforcement: In: On Out: On", "VL15CreditRate 0x00", `HOQLife VL\[00,07\]: 0x0f`, "StallCnt/VL: 7", "NeighborNodeType: HFI")
	s.shows(t, "opasmaquery -o portinfo -m 5"+atLeaf, "BaseLID: 0x00000000", "P_Key Enforcement: In: Off Out: Off", `HOQLife VL\[00,07\]: 0x12`)
	s.shows(t, "opasmaquery -o pstateinfo -m 2"+atLeaf, "Active", "LinkUp")
	s.shows(t, "opasmaquery -o swinfo"+atLeaf, "LinearFDBCap: 49152", "MCFDBCap: 8192", "PartEnfCap: 32 PortStateChange: 0 SwitchLifeTime: 17")
	s.shows(t, "opasmaquery -o linfdb"+atLeaf, "LID "+hex(uint16(leaf.LID))+" -> Port 0", "LID "+hex(uint16(host.LID))+" -> Port 2 LID "+hex(uint16(host.LID)+1)+" -> Port 2")
	s.shows(t, "opasmaquery -o pkey"+atHost, "0x8001 0x7fff 0xffff 0x8010 0x0000")
	s.shows(t, "opasmaquery -o pkey -m 3"+atLeaf, "0x8001 0x0000 0xffff 0x0010 0x0000")
	s.shows(t, "opasmaquery -o slsc"+atHost, "SC: (00 ){16}(15 ){16}")
	s.shows(t, "opasmaquery -o scsl"+atHost, "SL: 00 (15 ){31}")
	for _, table := range []string{"scvlt", "scvlnt"} { // as opa-fm has them, or it would restart the links that it takes over
		s.shows(t, "opasmaquery -m 5 -o "+table+atLeaf, ": ?00 01 02 03 04 05 06 07 00 01 02 03 04 05 06 15 (00 01 02 03 04 05 06 07 ){2}")
	}
	s.shows(t, "opasmaquery -o scsc -m 2,5"+atLeaf, "SC':00 01 02 03 ")
	s.shows(t, "opasmaquery -o vlarb -m 5"+atLeaf, "Low Priority Indx VL Weight 0 0 162 Port")
	s.shows(t, "opasmaquery -o bfrctrl -m 5"+atLeaf, "VL 0 : D: 2040, S: 0 VL 1 : D: 0,", "VL15 : D: 136,")
	s.shows(t, fmt.Sprint("opasmaquery -o sminfo -l ", manager.LID), fmt.Sprintf("PortGuid: %v State: Master Priority: 7", manager.Port().GUID))

	if out := s.heddle.Run(t, "partitions", "set", "0x7fff", "all=limited", "all_switches", "node00006"); !strings.HasPrefix(out, "Applied") {
		t.Error(out)
	}
	s.shows(t, "opasmaquery -o pkey"+atHost, "0x8001 0x7fff 0x0000 0x8010 0x0000")
	s.shows(t, "opasmaquery -o pkey -m 2"+atLeaf, "0x8001 0x7fff 0x0000 0x8010 0x0000")
}

func TestTheLoopTestNamesTheLinkThatTheVendorsToolShowsToBeBad(t *testing.T) {
	s := serve(t)
	s.heddle.AwaitUp(t)
	leaf := fmt.Sprint(endpoint(t, s.topology(t), "leaf0002").LID)
	s.heddle.Run(t, "sim", "unplug", "leaf0002/9")
	s.heddle.AwaitStatus(t, "the loss", func(s peers.Status) bool { return s.Up && s.Summary.Links == links-1 })
	s.heddle.Run(t, "sim", "replug", "leaf0002/9")
	s.heddle.AwaitStatus(t, "the link", func(s peers.Status) bool { return s.Up && s.Summary.Links == links && len(s.Problems) == 0 })
	s.heddle.Run(t, "sim", "corrupt", "leaf0002/8")
	for _, mode := range []string{"fast", "exhaustive"} {
		out, err := s.heddle.Try("looptest", "run", "--yes", "--duration", "1s", "--mode", mode, "-o", "json")
		verdicts := regexp.MustCompile(`"verdict":\s*"(\w+)"`).FindAllString(out, -1)
		all := strings.Join(verdicts, "")
		if err == nil || len(verdicts) != 30 || strings.Count(all, "FAILED") != 1 || strings.Count(all, "PASSED") != 29 || !strings.Contains(out, "link quality at leaf0002/8 is 1 of 5") {
			t.Errorf("in %s mode: %v\n%s", mode, err, out)
		}
	}
	s.shows(t, "opapmaquery -o getportstatus -m 8 -l "+leaf, "Link Qual Indicator 1 ", "Local Link Integ Err [1-9]", "Link Downed 0 Rcv Errors 0")
	s.shows(t, "opapmaquery -o getportstatus -m 9 -l "+leaf, "Link Qual Indicator 5 ", "Local Link Integ Err 0", "Link Downed 1 Rcv Errors 0")

	// The test's packets are nearly all that a link has carried, so two readings agree in their first digits.
	var flits float64
	shown := regexp.MustCompile(`Rcv Data .*\((\d+) Flits`).FindStringSubmatch(s.Run(t, "opapmaquery", "-o", "getportstatus", "-m", "9", "-l", leaf))
	if _, err := fmt.Sscan(shown[1], &flits); err != nil || flits < 1e6 {
		t.Fatalf("the port received %v flits: %v", flits, err)
	}
	var counters struct {
		Ports []struct {
			Port         struct{ Name string }
			ReceiveBytes float64 `json:",string"`
		}
	}
	out := s.heddle.Run(t, "counters", "leaf0002/9", "-o", "json")
	if err := json.Unmarshal([]byte(out), &counters); err != nil {
		t.Fatal(err)
	}
	for _, p := range counters.Ports {
		if ratio := p.ReceiveBytes / flits; p.Port.Name == "leaf0002/9" && ratio > 7.9 && ratio < 8.1 {
			return
		}
	}
	t.Errorf("the port received %v flits of 8 bytes, and Heddle shows:\n%s", flits, out)
}

func TestRunSaysWhyAProgramCannot(t *testing.T) {
	s := serve(t)
	for want, host := range map[string]peers.OmniPathHost{
		"no simulator listens": {Socket: s.Socket + "-absent"}, "SIM_HOST": s.At("node99999"), "only on a host": s.At("leaf0001"),
	} {
		if _, err := host.Try(t, "opasmaquery"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	s.heddle.AwaitUp(t)
	s.At("node00000").StartOPAFM(t)
	peers.Await(t, "opa-fm to be refused Heddle's port", func() bool { return strings.Contains(s.heddle.Log(), "choose another host with SIM_HOST") })
}

func TestTheSupportBundleHoldsNoKey(t *testing.T) {
	const key = "\x1a\x2b\x3c\x4d\x5e\x6f\x70\x81"
	s := serve(t, "--m-key", "0x1a2b3c4d5e6f7081", "--sm-key", "0x1a2b3c4d5e6f7081")
	s.heddle.AwaitUp(t)
	file := filepath.Join(t.TempDir(), "bundle.zip")
	s.heddle.Run(t, "support-bundle", file)
	bundle, err := zip.OpenReader(file)
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	portInfoSets := 0
	for _, entry := range bundle.File {
		content, err := fs.ReadFile(bundle, entry.Name)
		if err != nil || bytes.Contains(content, []byte(key)) || bytes.Contains(content, []byte("1a2b3c4d5e6f7081")) {
			t.Errorf("%s holds the key, or cannot be read: %v", entry.Name, err)
		}
		portInfoSets += bytes.Count(content, []byte{0, 0x15, 0, 0, 1, 0, 0, 1})
	}
	if portInfoSets == 0 {
		t.Error("the bundle has none of the packets that carried the key")
	}
}
