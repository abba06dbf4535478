package system

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/test/peers"
)

// awaitMaster waits until sminfo, which asks the SM that a host was told of, names the node as master.
func (s site) awaitMaster(t *testing.T, name string) {
	t.Helper()
	want := fmt.Sprintf("sm guid %#x,", uint64(s.node(t, name).GUID+1))
	peers.Await(t, name+" to be master", func() bool {
		out, err := s.host(t, "node00009").Try(t, "sminfo")
		return err == nil && strings.Contains(out, want) && strings.Contains(out, "SMINFO_MASTER")
	})
}

// requireUndisturbed fails if any LID or any route that existed has moved.
func (s site) requireUndisturbed(t *testing.T, was *fabric.Topology, tables routing.Tables) {
	t.Helper()
	is, now := s.inspect(t)
	for e := range was.Endpoints() {
		if lid := is.Port(e.ID()).LID; lid != e.LID {
			t.Errorf("%v had LID %d, and has %d", e, e.LID, lid)
		}
	}
	for guid, table := range tables {
		for lid, port := range table.Entries() {
			if moved := now[guid].Port(lid); moved != port {
				t.Fatalf("%s sent LID %d to port %d, and now to %d", was.Node(guid).Name(), lid, port, moved)
			}
		}
	}
}

func hasStandby(s peers.Status) bool {
	return len(s.OtherManagers) == 1 && s.OtherManagers[0].Role == "ROLE_STANDBY"
}

func TestHandsOverToOpenSMAndBack(t *testing.T) {
	s := newSite(t, "fattree:4")
	h := s.StartHeddle(t, "--priority", "5")
	h.AwaitUp(t)
	s.awaitMaster(t, "node00000")

	opensm := s.host(t, "node00012").StartOpenSM(t, "--priority", "9", "-R", "ftree")
	s.awaitMaster(t, "node00012")
	if status := h.AwaitRole(t, "ROLE_STANDBY"); !strings.Contains(status.RoleReason, "node00012") {
		t.Errorf("standby because %q", status.RoleReason)
	}
	opensm.AwaitUp(t)
	topology, tables := s.inspect(t)

	// OpenSM hands over to a better SM, which moves nothing.
	h.Stop()
	h = s.StartHeddle(t, "--priority", "12", "--data-dir", h.DataDir)
	s.awaitMaster(t, "node00000")
	h.AwaitUp(t)
	s.requireUndisturbed(t, topology, tables)
	s.requireSound(t)

	// And is handed the fabric again on a clean stop.
	h.AwaitStatus(t, "OpenSM to stand by", hasStandby)
	h.Stop()
	s.awaitMaster(t, "node00012")
}

func TestAStandbyTakesOver(t *testing.T) {
	for name, end := range map[string]func(*peers.Process){"stop": (*peers.Process).Stop, "kill": (*peers.Process).Kill} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "fattree:4")
			master := s.StartHeddle(t, "--priority", "1")
			master.AwaitUp(t)
			standby := s.host(t, "node00012").StartHeddle(t)
			standby.AwaitRole(t, "ROLE_STANDBY")
			master.AwaitStatus(t, "the master to know its standby", hasStandby)
			topology, tables := s.inspect(t)

			ended := time.Now()
			end(master.Process)
			standby.AwaitUp(t)
			t.Log("the standby was master, with the fabric up, after", time.Since(ended))
			s.awaitMaster(t, "node00012")
			s.requireUndisturbed(t, topology, tables)

			s.Console(t, "Unlink %s", s.cable(t, "leaf0003", 3))
			standby.AwaitStatus(t, "the repair", func(status peers.Status) bool { return status.Summary.Links == s.plan.Summary().Cables-1 })
			s.requireSound(t)
		})
	}
}

func TestObservesBesideOpenSM(t *testing.T) {
	s := newSite(t, "fattree:4")
	s.host(t, "node00012").StartOpenSM(t).AwaitUp(t)
	h := s.StartHeddle(t, "--read-only", "--priority", "15")
	if status := h.AwaitRole(t, "ROLE_OBSERVER"); len(status.OtherManagers) != 1 || status.OtherManagers[0].Role != "ROLE_MASTER" {
		t.Errorf("status %+v", status)
	}
	topology, _ := s.inspect(t)
	lid := func(name string) fabric.LID { return topology.Node(s.node(t, name).GUID).Ports[1].LID }
	compareTrace(t, s, h, lid("node00001"), lid("node00014"))
	s.awaitMaster(t, "node00012")
}

func TestARestartAfterAKillWritesNoBlockAndStillHearsTraps(t *testing.T) {
	s := newSite(t, "fattree:4")
	h := s.StartHeddle(t)
	first := h.AwaitUp(t)
	h.Kill()
	h = s.StartHeddle(t, "--data-dir", h.DataDir, "--poll-interval", "1h")
	if again := h.AwaitUp(t); again.LastSweep.BlocksWritten > 0 || again.Generation <= first.Generation {
		t.Errorf("status %+v", again)
	}
	s.awaitMaster(t, "node00000")
	s.Console(t, "Unlink %s", s.cable(t, "leaf0003", 3))
	h.AwaitStatus(t, "the repair", func(status peers.Status) bool { return status.Summary.Links == first.Summary.Links-1 })
	if events := h.Run(t, "events"); !strings.Contains(events, "leaf0003/3") {
		t.Errorf("no event names the port:\n%s", events)
	}
	s.requireSound(t)
}
