package system

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// TestMovingFromOpenSMAndBack follows docs/migrating.md.
func TestMovingFromOpenSMAndBack(t *testing.T) {
	s, dir := newSite(t, "fattree:4"), t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	tenants := write("partitions.conf", fmt.Sprintf("Default=0x7fff, ipoib : ALL=full;\nblue=0x10 : %v=full;\n", s.node(t, "node00001").GUID+1))
	conf := write("opensm.conf", "routing_engine ftree\nsm_priority 5\nsm_key 0x1234\npartition_config_file "+tenants+"\n")
	opensm := s.host(t, "node00012").StartOpenSM(t, "-F", conf)
	opensm.AwaitUp(t)
	topology, tables := s.inspect(t)
	pkeys := func() string { return s.Run(t, "smpquery", "-D", "pkeys", "0,1,2") }
	keys := pkeys()
	settings := write("heddle.yaml", s.Run(t, peers.HeddleBinary(), "import", "opensm", conf, "--cache-dir", opensm.Directory))

	h := s.StartHeddle(t, "--config", settings, "--read-only")
	h.AwaitStatus(t, "the fabric to be read", func(status peers.Status) bool { return status.Generation > 0 })
	if report, err := h.Try("routing"); err == nil || !strings.Contains(report, "not sound: 0 host routes and") {
		t.Errorf("of ftree's tables, which leave out routes between switches:\n%s", report)
	}
	h.Stop()

	h = s.StartHeddle(t, "--config", settings, "--data-dir", h.DataDir, "--priority", "0")
	h.AwaitRole(t, "ROLE_STANDBY")
	h.Stop()

	h = s.StartHeddle(t, "--config", settings, "--data-dir", h.DataDir, "--priority", "15")
	h.AwaitUp(t)
	s.awaitMaster(t, "node00000")
	s.requireUndisturbed(t, topology, tables)
	s.requireSound(t)
	if now := pkeys(); now != keys || !strings.Contains(now, "0x8010") {
		t.Errorf("node00001 had the keys\n%sand has\n%s", keys, now)
	}

	h.AwaitStatus(t, "OpenSM to stand by", hasStandby)
	h.Stop()
	s.awaitMaster(t, "node00012")
}
