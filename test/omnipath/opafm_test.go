package omnipath

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

func requireNoComplaint(t *testing.T, fm *peers.OPAFM) {
	t.Helper()
	complaints := regexp.MustCompile(`.*(ERROR|WARN )\[.*`).FindAllString(fm.Log(), -1)
	complaints = slices.DeleteFunc(complaints, func(line string) bool { return strings.Contains(line, "Sweep Engine not ready") }) // it was asked too soon
	if len(complaints) > 0 {
		t.Errorf("opa-fm complains:\n%s", strings.Join(complaints, "\n"))
	}
}

func TestOPAFMBringsTheFabricUpWhileHeddleWatches(t *testing.T) {
	s := serve(t, "--read-only", "--sm-key", "0")
	fm := s.At("").StartOPAFM(t, "Pm/SweepInterval", "1")
	fm.AwaitSweep(t, 0)
	// These come from its SA, in segments of its own making.
	s.shows(t, "opareport -q -o links", fmt.Sprint(links, " Links in Fabric"))
	s.shows(t, "opareport -q -o validateroutes -o validatecreditloops", "756 Analyzed Routes 0 Incomplete", "No credit loops detected")

	s.heddle.Run(t, "sweep")
	status := s.heddle.AwaitStatus(t, "Heddle to see the master", func(s peers.Status) bool { return len(s.OtherManagers) == 1 && len(s.Problems) == 0 })
	if status.Summary.Links != links || status.OtherManagers[0].Role != "ROLE_MASTER" {
		t.Errorf("Heddle sees %+v", status)
	}
	seen := s.topology(t)
	host := endpoint(t, seen, "node00013")
	s.shows(t, fmt.Sprint("opasmaquery -o desc -l ", host.LID), "node00013 hfi1_0")
	if trace := s.heddle.Run(t, "trace", "node00006", "node00013"); !regexp.MustCompile(`(?s)leaf0001.*spine000.*leaf0003.*node00013`).MatchString(trace) {
		t.Errorf("by opa-fm's tables, Heddle traces:\n%s", trace)
	}
	peers.Await(t, "its performance manager to read the ports", func() bool {
		_, err := s.Try(t, "opapaquery", "-o", "imageInfo")
		return err == nil
	})
	s.shows(t, "opapaquery -o imageInfo", "SW Ports: 88 HFI Ports: 20 ", "NoResp Nodes: 0 NoResp Ports: 0 ")
	requireNoComplaint(t, fm)

	t.Run("its snapshot is the same fabric", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "snapshot.xml")
		if err := os.WriteFile(file, []byte(s.Run(t, "opareport", "-q", "-o", "snapshot", "-r")), 0o600); err != nil {
			t.Fatal(err)
		}
		copied := serve(t, "--fabric", "opasim:"+file)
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

	// It hears of each by a trap.
	for _, step := range []struct {
		action string
		links  int
	}{{"unplug", links - 1}, {"replug", links}} {
		sweeps := fm.Sweeps()
		s.heddle.Run(t, "sim", step.action, "leaf0003/5")
		fm.AwaitSweep(t, sweeps)
		s.shows(t, "opareport -q -o links", fmt.Sprint(step.links, " Links in Fabric"))
	}
}

// held returns each node's LID, each switch's LFT and how often each of its links has gone down, as the vendor's tools read them.
func (s site) held(t *testing.T) (lids, routes, restarts string) {
	t.Helper()
	for e := range s.topology(t).Endpoints() {
		lid := fmt.Sprint(e.LID)
		lids += lid + " " + s.Run(t, "opasmaquery", "-o", "desc", "-l", lid)
		if e.Number == 0 {
			routes += e.Node.Name() + "\n" + s.Run(t, "opasmaquery", "-o", "linfdb", "-l", lid)
			counters := s.Run(t, "opapmaquery", "-o", "geterrorcounters", "-l", lid, "-n", "0x7fe")
			restarts += strings.Join(regexp.MustCompile(`Link Downed +\d+\n`).FindAllString(counters, -1), "")
		}
	}
	if strings.Count(routes, "-> Port") < 8*20 || strings.Count(restarts, "\n") != 8*10 {
		t.Fatalf("the switches show:\n%s%s", routes, restarts)
	}
	return lids, routes, restarts
}

func TestHeddleTakesOverFromOPAFMAndGivesItBack(t *testing.T) {
	s := serve(t, "--priority", "1", "--sm-key", "0")
	s.heddle.AwaitUp(t)
	_, own, _ := s.held(t)
	fm := s.At("").StartOPAFM(t, "Priority", "8", "Pm/Start", "0")
	fm.AwaitSweep(t, 0)
	s.heddle.AwaitRole(t, "ROLE_STANDBY")
	// Its first sweep has routed afresh. A host's link restarts, so that one link is its own work too.
	sweeps := fm.Sweeps()
	for _, action := range []string{"unplug", "replug"} {
		s.heddle.Run(t, "sim", action, "node00009/1")
	}
	fm.AwaitSweep(t, sweeps)
	peers.Await(t, "opa-fm to bring the host back", func() bool {
		out, _ := s.At("node00009").Try(t, "opasmaquery", "-o", "portinfo")
		return regexp.MustCompile(`PortState: +Active`).MatchString(out)
	})
	s.heddle.Run(t, "sweep")
	lids, routes, restarts := s.held(t)
	if routes == own {
		t.Fatal("opa-fm has kept Heddle's routes, so a takeover that moves none would prove nothing")
	}

	fm.Kill()
	if status := s.heddle.AwaitUp(t); len(status.Problems) > 0 {
		t.Errorf("after the takeover: %+v", status.Problems)
	}
	if nowLIDs, nowRoutes, nowRestarts := s.held(t); nowLIDs != lids || nowRoutes != routes || nowRestarts != restarts {
		t.Errorf("opa-fm left\n%s%s%s\nand Heddle made\n%s%s%s", lids, routes, restarts, nowLIDs, nowRoutes, nowRestarts)
	}

	fm = s.At("").StartOPAFM(t, "Priority", "8", "Pm/Start", "0")
	fm.AwaitSweep(t, 0)
	s.heddle.AwaitRole(t, "ROLE_STANDBY")
	s.shows(t, "opareport -q -o links -o validateroutes", fmt.Sprint(links, " Links in Fabric"), " 0 Incomplete")
	if nowLIDs, _, nowRestarts := s.held(t); nowLIDs != lids || nowRestarts != restarts {
		t.Errorf("Heddle left\n%s%s\nand opa-fm made\n%s%s", lids, restarts, nowLIDs, nowRestarts)
	}
}

func TestHeddleTakesOverWhatOPAFMBroughtUpAndHandsItBackAsItStops(t *testing.T) {
	plan, err := sim.OmniPathShape(shape)
	if err != nil {
		t.Fatal(err)
	}
	simulator, host := simulate(t, plan)
	fm := host.StartOPAFM(t, "Pm/Start", "0")
	fm.AwaitSweep(t, 0)
	left, activations := simulator.Snapshot(), simulator.Counts().Activations
	requireUnmoved := func(who string, routesToo bool) {
		t.Helper()
		now := simulator.Snapshot()
		for e := range left.Topology.Endpoints() {
			if lid := now.Topology.Port(e.ID()).LID; lid != e.LID || routesToo && !now.Tables[e.Node.GUID].Equal(left.Tables[e.Node.GUID]) {
				t.Errorf("%s has moved the LID or the routes of %v", who, e)
			}
		}
		if again := simulator.Counts().Activations - activations; again > 0 {
			t.Errorf("%s has had to make %d ports Active again", who, again)
		}
	}

	e, stop := startEngine(t, host.At("node00000"), 9)
	peers.Await(t, "Heddle to stand by", func() bool { return e.Status().Self.Role == fabric.Standby && e.Snapshot() != nil })
	fm.Kill()
	peers.Await(t, "Heddle to take over", func() bool { return e.Status().Up })
	if problems := e.Status().Problems; len(problems) > 0 {
		t.Errorf("after the takeover: %v", problems)
	}
	requireUnmoved("Heddle", true)

	fm = host.StartOPAFM(t, "Pm/Start", "0")
	peers.Await(t, "opa-fm to stand by", func() bool {
		return slices.ContainsFunc(e.Status().Others, func(m fabric.Manager) bool { return m.Role == fabric.Standby })
	})
	stop()
	fm.AwaitSweep(t, 0)
	if !strings.Contains(fm.Log(), "HANDOVER") {
		t.Error("opa-fm was not handed the fabric")
	}
	requireUnmoved("opa-fm", false)
}
