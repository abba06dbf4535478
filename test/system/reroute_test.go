package system

import (
	"regexp"
	"testing"
)

func TestRerouteRenewsOpenSMsScatteredTables(t *testing.T) {
	s := newSite(t, "leafspine:8,4,8,2")
	opensm := s.host(t, "node00012").StartOpenSM(t, "-R", "minhop", "--scatter-ports", "8")
	opensm.AwaitUp(t)
	opensm.Stop()
	h := s.StartHeddle(t)
	h.AwaitUp(t)
	expect := func(pattern string, command ...string) {
		t.Helper()
		if out := h.Run(t, command...); !regexp.MustCompile(pattern).MatchString(out) {
			t.Errorf("no %q in\n%s", pattern, out)
		}
	}
	_, adopted := s.inspect(t)
	expect(`Fresh tables: +would move [1-9]\d* entries.* 56`, "routing")
	expect(`Highest link load: +([6-9]\d|\d{3}), then 56`, "reroute", "--dry-run")
	if _, now := s.inspect(t); !now[s.node(t, "leaf0003").GUID].Equal(adopted[s.node(t, "leaf0003").GUID]) {
		t.Error("the dry run wrote tables")
	}
	expect(`Rerouted`, "reroute")
	s.requireSound(t)
	expect(`(?s)at most 56 routes.*Shift congestion: +1\n.*would move no entry`, "routing")
}
