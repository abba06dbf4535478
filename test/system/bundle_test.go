package system

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// saveBundle returns the folder into which a new bundle was unpacked.
func saveBundle(t *testing.T, h *peers.Heddle) string {
	t.Helper()
	dir := t.TempDir()
	file, unpacked := filepath.Join(dir, "bundle.zip"), filepath.Join(dir, "unpacked")
	h.Run(t, "support-bundle", file)
	archive, err := zip.OpenReader(file)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if err := os.CopyFS(unpacked, archive); err != nil {
		t.Fatal(err)
	}
	return unpacked
}

func readBundle(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	names, _ := fs.Glob(os.DirFS(dir), "*")
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		contents[name] = string(content)
	}
	return contents
}

func TestASupportBundleTellsAllButTheKeys(t *testing.T) {
	tshark := peers.Need(t, "tshark", "tshark")
	const mKey, smKey, saKey uint64 = 0x1badc0ffee15600d, 0x2badc0ffee25600d, 0x3badc0ffee35600d
	shared := []string{"--m-key", fmt.Sprintf("%#x", mKey), "--sm-key", fmt.Sprint(smKey)}
	s, h := serveSocket(t, socketPlan(t), socketShape, append(shared, "--sa-key", fmt.Sprintf("%#x", saKey), "--priority", "7")...)
	h.AwaitUp(t)

	// Keys cross the port both ways: in a standby's polls, and in trusted queries and their replies.
	s.host(t, "node00005").StartHeddle(t, shared...)
	h.AwaitStatus(t, "the standby", hasStandby)
	for _, record := range []string{"PortInfoRecord", "SMInfoRecord"} {
		s.Run(t, "saquery", "--smkey", fmt.Sprintf("%#x", saKey), record)
	}
	h.Run(t, "sim", "slow", "leaf0001/5")
	h.AwaitStatus(t, "a problem", func(status peers.Status) bool { return len(status.Problems) > 0 })

	dir := saveBundle(t, h)
	contents := readBundle(t, dir)
	wanted := map[string]string{
		"version.txt": "heddle ", "settings.yaml": "\nsm-key: (withheld)\n", "status.json": "leaf0001", "events.json": "CreateSupportBundle was called",
		"topology.ibnetdiscover": "node00015", "lfts.txt": "spine0001", "packets.pcap": "node00015",
	}
	for name, want := range wanted {
		if !strings.Contains(contents[name], want) {
			t.Errorf("%s lacks %q:\n%.2000q", name, want, contents[name])
		}
	}
	if len(contents) != len(wanted) {
		t.Errorf("%d files; %s", len(contents), contents["incomplete.txt"])
	}
	h.Run(t, "verify", filepath.Join(dir, "topology.ibnetdiscover"), filepath.Join(dir, "lfts.txt"))

	token, err := os.ReadFile(filepath.Join(h.DataDir, "operator.token"))
	if err != nil {
		t.Fatal(err)
	}
	secrets := []string{strings.TrimSpace(string(token))}
	for _, key := range []uint64{mKey, smKey, saKey} {
		secrets = append(secrets, fmt.Sprintf("%x", key), fmt.Sprintf("%X", key), fmt.Sprint(key),
			string(binary.BigEndian.AppendUint64(nil, key)), string(binary.LittleEndian.AppendUint64(nil, key)))
	}
	for name, content := range contents {
		for _, secret := range secrets {
			if strings.Contains(content, secret) {
				t.Errorf("%s holds %q", name, secret)
			}
		}
	}

	decoded, err := exec.Command(tshark, "-n", "-r", filepath.Join(dir, "packets.pcap")).Output()
	if err != nil || strings.Contains(string(decoded), "Malformed") {
		t.Fatalf("tshark: %v\n%s", err, decoded)
	}
	for _, want := range []string{"SubnSet(PortInfo)", "SubnSet(LinearForwardingTable)", "SubnGetResp(SMInfo)", "SubnTrap(Notice)", "(PortInfoRecord)", "(SMInfoRecord)"} {
		if !strings.Contains(string(decoded), want) {
			t.Errorf("tshark shows no %s:\n%.1000s", want, decoded)
		}
	}
}
