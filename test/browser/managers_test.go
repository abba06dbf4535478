package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

// A site is an ibsim, which a server takes for a real fabric.
type site struct {
	*peers.IBSim
	plan *fabric.Topology
}

func newSite(t *testing.T) site {
	t.Helper()
	t.Parallel()
	needChromium(t)
	plan, err := sim.Shape("leafspine:2,2,2,1")
	if err != nil {
		t.Fatal(err)
	}
	return site{peers.StartIBSim(t, plan), plan}
}

func (s site) id(t *testing.T, name string) string {
	t.Helper()
	n, err := s.plan.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return peers.ID(n)
}

func TestARestartKeepsAFaultOnThePage(t *testing.T) {
	s := newSite(t)
	first := s.StartHeddle(t)
	r := startRelay(t, first)
	p := open(t, first, r.origin)
	p.expect("net::ERR_", "status of 503")
	p.see("#health", "Fabric up")
	p.see("#caller", "Viewer")
	s.Console(t, "Unlink %q[3]", s.id(t, "leaf0001"))
	p.press("#problems a", "Link lost")
	p.see("#link-state", "Down")
	p.lacks("#panel", "Simulator")

	r.server.Store(nil)
	first.Stop()
	p.see("#health", "Not live")
	p.heddle = s.StartHeddle(t, "--data-dir", first.DataDir)
	p.heddle.AwaitUp(t)
	r.server.Store(p.heddle)
	p.see("#health.warn", "Link lost")
	p.see("#link-state", "Down")
	p.see("#map .cable.bad.broken", "leaf0001/3")

	p.tab("Events")
	p.press("#events a", "Link down")
	p.see("#past", "in generation")
	p.see("#link-state", "Down")
	p.press("#live", "")
	s.Console(t, "ReLink %q[3]", s.id(t, "leaf0001"))
	p.see("#link-state", "Active")
	p.see("#health.good", "Fabric up")
}

func TestAStandbyTakesOverWithThePageOpen(t *testing.T) {
	s := newSite(t)
	master := s.StartHeddle(t, "--priority", "9")
	master.AwaitUp(t)
	master.Run(t, "partitions", "set", "0x10", "node00001", "node00003")
	standby := s.At(s.id(t, "node00002")).StartHeddle(t, "--poll-interval", "100ms")
	p := open(t, standby, "http://"+standby.HTTP)
	p.see("#health", "Standby")
	p.see("#managers", "This SM Standby")
	p.see("#managers", "Master node00000")
	p.see("#elsewhere", "The master is node00000")
	p.count("#map .switch", 4)
	p.tab("Loop test")
	p.see("#panel", "Only the master")

	p.signIn(p.operatorToken(), "Operator")
	p.find("leaf0001/3")
	p.press("#panel button", "Drain…")
	p.enter("[name=reason]", "on a standby"+kb.Enter)
	p.press("#action .primary", "Drain")
	p.see("#outcome", "Stored, but not in force")
	p.keys(kb.Enter)

	master.Stop()
	p.see("#managers", "This SM Master")
	p.see("#managers", "Master node00002")
	p.count("#elsewhere", 0)
	p.tab("Fabric")
	p.press("#problems a", "Intent unconfirmed")
	p.press("#hold button", "Adopt")
	p.confirm("No host would lose another", "Adopt")
	p.count("#hold", 0)
	p.see("#partitions", "0x0010")
	p.see("#health.good", "Fabric up")
}

func TestAnObserverSaysThatNobodyIsMaster(t *testing.T) {
	observer := newSite(t).StartHeddle(t, "--read-only")
	p := open(t, observer, "http://"+observer.HTTP)
	p.see("#health.bad", "Observer, no master")
	p.see("#managers", "Master none")
	p.count("#map .switch", 4)
}
