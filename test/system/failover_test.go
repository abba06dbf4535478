package system

import (
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func hasProblem(kind, words string) func(peers.Status) bool {
	return func(s peers.Status) bool {
		return s.Up && slices.ContainsFunc(s.Problems, func(p struct{ Kind, Message string }) bool {
			return p.Kind == kind && strings.Contains(p.Message, words)
		})
	}
}

// firstPKeys asks a host itself.
func (s site) firstPKeys(t *testing.T, host string) string {
	t.Helper()
	table := s.host(t, host).Run(t, "smpquery", "-D", "pkeys", "0")
	return strings.Join(strings.Fields(table)[1:4], " ")
}

func closeFabric(t *testing.T, h *peers.Heddle) {
	t.Helper()
	h.Run(t, "partitions", "set", "0x7fff", "all=limited")
	h.Run(t, "partitions", "set", "0x10", "node00004", "node00007")
}

func (s site) requireClosed(t *testing.T) {
	t.Helper()
	if member, other := s.firstPKeys(t, "node00004"), s.firstPKeys(t, "node00005"); member != "0x7fff 0x8010 0x0000" || other != "0x7fff 0x0000 0x0000" {
		t.Fatalf("a member holds %s, and another host %s", member, other)
	}
}

func TestAManagerWithAnEmptyDataFolderWidensNoAccess(t *testing.T) {
	s := newSite(t, "fattree:4")
	first := s.StartHeddle(t)
	first.AwaitUp(t)
	closeFabric(t, first)
	second := s.host(t, "node00012").StartHeddle(t, "--priority", "9")
	second.AwaitStatus(t, "a hold", hasProblem("intent_unconfirmed", "heddle partitions adopt"))
	s.requireClosed(t)
	first.Stop()

	if out := second.Run(t, "partitions", "replace", "--dry-run"); !strings.Contains(out, "connected") {
		t.Errorf("the dry run does not say who could then talk:\n%s", out)
	}
	second.Run(t, "partitions", "adopt")
	second.Run(t, "partitions", "add", "0x10", "node00001")
	second.Run(t, "status")
	s.requireClosed(t)
}

func TestAFailoverWithEtcdKeepsLossesAndHoldsWithoutAQuorum(t *testing.T) {
	s, cluster := newSite(t, "fattree:4"), peers.StartEtcdCluster(t, 3)
	etcd := "--etcd=" + cluster[0].Endpoint + "," + cluster[1].Endpoint + "," + cluster[2].Endpoint
	first := s.StartHeddle(t, etcd, "--priority", "9")
	first.AwaitUp(t)
	closeFabric(t, first)
	s.Console(t, "Unlink %s", s.cable(t, "leaf0003", 3))
	first.AwaitStatus(t, "the loss", hasProblem("link_lost", "leaf0003/3"))

	second := s.host(t, "node00012").StartHeddle(t, etcd, "--priority", "5", "--poll-interval", "100ms")
	third := s.host(t, "node00013").StartHeddle(t, etcd, "--poll-interval", "100ms")
	second.AwaitRole(t, "ROLE_STANDBY")
	third.AwaitRole(t, "ROLE_STANDBY")
	cluster[0].Kill()
	first.Stop()
	if status := second.AwaitStatus(t, "the loss that it never saw", hasProblem("link_lost", "leaf0003/3")); !status.Up {
		t.Fatal(status)
	}

	cluster[1].Kill()
	third.AwaitStatus(t, "etcd to be missed", func(s peers.Status) bool {
		return slices.ContainsFunc(s.Problems, func(p struct{ Kind, Message string }) bool { return strings.Contains(p.Message, "etcd is unavailable") })
	})
	second.Stop()
	third.AwaitStatus(t, "a hold", hasProblem("intent_unconfirmed", ""))
	s.requireClosed(t)

	cluster[1].Start(t)
	third.AwaitStatus(t, "the hold to end", func(s peers.Status) bool { return len(s.Problems) == 1 && hasProblem("link_lost", "leaf0003/3")(s) })
	s.requireClosed(t)
}
