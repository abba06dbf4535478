package system

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// routesOver counts what ibroute shows leaving by either end of the cable at leaf0003/3.
func (s site) routesOver(t *testing.T) (routes int) {
	t.Helper()
	topology, _ := s.inspect(t)
	const number = 3
	near := s.node(t, "leaf0003").PortID(number)
	for _, end := range []struct{ lid, port int }{
		{int(topology.Node(near.Node).Ports[0].LID), number},
		{int(topology.Node(s.plan.Port(near).Peer.Node).Ports[0].LID), int(s.plan.Port(near).Peer.Number)},
	} {
		routes += len(regexp.MustCompile(fmt.Sprintf(`(?m)^0x[0-9a-f]{4} %03d `, end.port)).FindAllString(s.Run(t, "ibroute", fmt.Sprint(end.lid)), -1))
	}
	return routes
}

func TestADrainedCableIsEmptyAcrossAKill(t *testing.T) {
	s := newSite(t, "fattree:4")
	h := s.StartHeddle(t)
	h.AwaitUp(t)
	before := s.routesOver(t)
	h.Run(t, "drain", "leaf0003/3", "--reason", "ticket 7")
	drained := s.routesOver(t)
	h.Kill()
	h = s.StartHeddle(t, "--data-dir", h.DataDir)
	h.AwaitUp(t)
	restarted := s.routesOver(t)
	s.requireSound(t)
	h.Run(t, "undrain", "leaf0003/3")
	if after := s.routesOver(t); before == 0 || drained > 0 || restarted > 0 || after == 0 {
		t.Errorf("%d routes, then %d drained, %d after a restart, and %d undrained", before, drained, restarted, after)
	}
}

func TestAFailoverKeepsATenantAndADrainThroughEtcd(t *testing.T) {
	s := newSite(t, "fattree:4")
	etcd := peers.StartEtcd(t)
	master := s.StartHeddle(t, "--priority", "1", "--etcd", etcd.Endpoint)
	master.AwaitUp(t)
	standby := s.host(t, "node00012").StartHeddle(t, "--etcd", etcd.Endpoint)
	standby.AwaitRole(t, "ROLE_STANDBY")
	master.Run(t, "partitions", "set", "0x10", "node00001", "node00005")
	master.Run(t, "drain", "leaf0003/3")
	peers.Await(t, "the standby to learn of the drain", func() bool { return strings.Contains(standby.Run(t, "drains"), "leaf0003/3") })

	etcd.Kill()
	master.Kill()
	standby.AwaitUp(t)
	if keys := s.Run(t, "smpquery", "-D", "pkeys", "0,1,2"); !strings.Contains(keys, "0x8010") || s.routesOver(t) > 0 {
		t.Errorf("routes use the drained cable, or node00001 has\n%s", keys)
	}
	if _, err := standby.Try("undrain", "leaf0003/3"); !strings.Contains(fmt.Sprint(err), "etcd") {
		t.Errorf("a change while etcd is away: %v", err)
	}
	s.Console(t, "Unlink %s", s.cable(t, "leaf0005", 3))
	standby.AwaitStatus(t, "a repair without etcd", func(status peers.Status) bool { return status.Summary.Links == s.plan.Summary().Cables-1 })
	s.requireSound(t)
}
