package opensm

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// documentedKeys returns the status that the manual's table gives each key.
func documentedKeys(t *testing.T) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../../../../docs/migrating.md")
	if err != nil {
		t.Fatal(err)
	}
	statuses := map[string]string{}
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \| (Carried over|No meaning|Unsupported) \|`).FindAllStringSubmatch(string(page), -1) {
		for key := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
			if statuses[key] != "" {
				t.Errorf("%s is listed twice", key)
			}
			statuses[key] = row[2]
		}
	}
	return statuses
}

func TestTheManualSaysWhichKeysAreCarriedOver(t *testing.T) {
	var conf strings.Builder
	for key, value := range defaults() {
		conf.WriteString(key + " " + value + "\n")
	}
	conf.WriteString("qos TRUE\ncongestion_control TRUE\nperfmgr TRUE\nrouting_engine file\n")
	dir := t.TempDir()
	im := newImporter(filepath.Join(dir, "opensm.conf"))
	if err := os.WriteFile(im.path, []byte(conf.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := im.readOptions(); err != nil {
		t.Fatal(err)
	}
	im.carryOver(dir)
	statuses := documentedKeys(t)
	for key, o := range im.byKey {
		if status := statuses[key]; status == "" || o.handled != (status == "Carried over") {
			t.Errorf("%s: the manual says %q, and the import reads it: %v", key, status, o.handled)
		}
	}
	if len(statuses) != len(im.byKey) {
		t.Errorf("the manual has %d keys, and the import knows %d", len(statuses), len(im.byKey))
	}
}

func TestTheManualHasEveryKeyThatOpenSMWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "defaults")
	if output, err := exec.Command(peers.Need(t, "opensm", "opensm"), "--config", os.DevNull, "--create-config", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	conf, err := os.ReadFile(path)
	keys := regexp.MustCompile(`(?m)^\w+`).FindAllString(string(conf), -1)
	if err != nil || len(keys) < 100 {
		t.Fatalf("%d keys, %v", len(keys), err)
	}
	statuses := documentedKeys(t)
	for _, key := range keys {
		if statuses[key] == "" {
			t.Errorf("%s is not in the table", key)
		}
	}
}
