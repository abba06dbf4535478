package acceptance

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
	"github.com/heddle-sm/heddle/routing"
)

func TestWhatIsUnknownIsNeitherPassedNorAFault(t *testing.T) {
	c := plain().trial(t)
	if r := c.expect("loop_test", Skipped); r.Verdict != Fit || len(r.Findings) > 0 || !strings.Contains(r.Summary, "Not checked: rails; cabling plan; loop test") {
		t.Fatalf("a clean fabric: %v, %s %+v", r.Verdict, r.Summary, r.Findings)
	}
	c.counters("leaf1/3").Failure = "no answer"
	c.counters("leaf1/4").Read = noon.Add(-time.Minute)
	*c.device("leaf2") = fabric.Device{Node: c.device("leaf2").Node, Unknown: "no answer"}
	c.expect("firmware", Partial)
	c.expect("bit_errors", Partial)
	if r := c.expect("errors", Partial); r.Verdict != Incomplete || !strings.Contains(fmt.Sprint(r.Subjects), "2 of 48 ports could not be read: leaf1/3, leaf1/4") {
		t.Errorf("%v: %+v", r.Verdict, r.Subjects)
	}
	c.Counters, c.Rises, c.Devices = nil, nil, nil
	delete(c.Status.Snapshot.Tables, c.port("leaf0/1").Node)
	for _, subject := range []string{"errors", "bit_errors", "firmware", "routing"} {
		c.expect(subject, Unknown)
	}
}

func TestEveryKindOfProblemFailsASubjectWithAdviceOfItsOwn(t *testing.T) {
	c := plain().trial(t)
	for _, kind := range append(fabric.ProblemKinds(), "of_a_later_release") {
		c.Status.Problems = []fabric.Problem{{Kind: kind, Message: "it is so"}}
		_, subject := causeOf(kind)
		if r := c.expect(subject, Failed, string(kind)+": it is so"); r.Verdict != Unfit || len(r.Findings) != 1 {
			t.Errorf("%s: %+v", kind, r.Findings)
		}
		if _, treated := treatments[kind]; !treated && kind != "of_a_later_release" {
			t.Errorf("%s has no treatment", kind)
		}
	}
}

func TestErrors(t *testing.T) {
	c := plain().trial(t)
	c.rise("leaf0/3", fabric.Counts{fabric.SymbolErrors: 2})
	c.counters("leaf0/3").Shown[fabric.SymbolErrors] = 500
	c.rise("leaf0/4", fabric.Counts{fabric.SymbolErrors: 9, fabric.LinkDowned: 30}) // a host's reboots
	c.rise("leaf0/5", fabric.Counts{fabric.XmitDiscards: 900, fabric.RcvRemotePhysicalErrors: 50})
	c.rise("leaf1/1", fabric.Counts{fabric.LinkDowned: 10})
	c.counters("leaf2/1").Shown[fabric.RcvErrors] = 9
	c.counters("leaf2/2").Shown[fabric.RcvErrors] = 10
	c.counters("leaf2/3").Cleared = &fabric.Counts{fabric.SymbolErrors: 65535}
	c.Status.Problems = []fabric.Problem{
		{Kind: fabric.LinkErrors, Port: c.port("a0/1"), Peer: c.port("leaf0/3"), Message: "twice"},
		{Kind: fabric.LinkErrors, Port: c.port("leaf3/3"), Peer: c.port("d0/1"), Message: "before since"},
	}
	c.expect("errors", Failed,
		"errors_rose: leaf0/3 to a0 mlx5_0/1: SymbolErrorCounter rose by 2 at leaf0/3", "errors_rose: leaf1/1 to spine0/2: LinkDownedCounter rose by 10",
		"errors_shown: leaf2/2 to spine1/3: PortRcvErrors is 10", "errors_shown: leaf2/3 to c0 mlx5_0/1: SymbolErrorCounter is 65535", "link_errors: before since")
	c.Thresholds, c.Status.Problems = fabric.Counts{fabric.XmitDiscards: 900}, nil
	c.expect("errors", Failed, "errors_rose: leaf0/5 to a2 mlx5_0/1: PortXmitDiscards rose by 900")
}

func TestBitErrors(t *testing.T) {
	c := plain().trial(t)
	c.fec("leaf0/1").Rise.Corrected = 1_900_000 // of 2e11 bits
	c.fec("leaf0/2").Rise.Corrected = 4_000_000
	c.fec("leaf1/1").Rise.Uncorrectable = 2
	c.fec("leaf2/1").Shown.Uncorrectable = 9
	c.fec("leaf2/2").Shown.Uncorrectable = 10
	c.expect("bit_errors", Failed, "blocks_lost: leaf1/1 to spine0/2: leaf1/1 lost 2 in 1.0 s, a bit error rate of 1.0e-11",
		"blocks_shown: leaf2/2", "high_bit_error_rate: leaf0/2 to spine1/1: leaf0/2 receives 2.0e-05")
}

func TestSpeed(t *testing.T) {
	s := plain()
	set := func(host string, edit func(*fabric.Port)) {
		p := &s.node(host + " mlx5_0").Ports[1]
		edit(p)
		edit(&s.nodes[p.Peer.Node>>8-1].Ports[p.Peer.Number])
	}
	set("a1", func(p *fabric.Port) { p.Speed = fabric.EDR })
	set("b1", func(p *fabric.Port) { p.Speed = fabric.EDR })
	s.node("b1 mlx5_0").DeviceID = 0x1017 // which can do no more
	s.hosts("e", 4, "mlx5_0:leaf2")
	set("c0", func(p *fabric.Port) { p.Width = 2 }) // two halves of a split port
	set("c1", func(p *fabric.Port) { p.Width = 2 })
	set("d0", func(p *fabric.Port) { p.State = fabric.Init })
	s.trial(t).expect("speed", Failed, "link_not_active: leaf3/3 to d0 mlx5_0/1 is in state init", "slow_host_link: leaf0/4 to a1 mlx5_0/1 runs at 4x EDR")
}

func TestUplinks(t *testing.T) {
	s := plain().hosts("e", 1, "mlx5_0:short").hosts("f", 1, "mlx5_0:tapered")
	for leaf := range 4 {
		s.link(fmt.Sprint("leaf", leaf), "spine0").link(fmt.Sprint("leaf", leaf), "spine1")
	}
	s.link("short", "spine0")
	s.node("short").Ports = append(s.node("short").Ports, fabric.Port{})
	c := s.trial(t)
	c.expect("uplinks", Failed, "missing_uplinks: short has 3 uplinks, and 4 like it have 4: it lacks 1 to spine1")
	ports := make([]fabric.ExpectedPort, 6)
	ports[5] = fabric.ExpectedPort{Peer: fabric.PortID{Node: s.node("spine1").GUID, Number: 40}, Lost: fabric.Span{To: noon}}
	c.Status.Snapshot.Losses = fabric.Losses{{GUID: s.node("short").GUID, Type: fabric.Switch, Ports: ports}}
	c.expect("uplinks", Partial)
}

func TestRouting(t *testing.T) {
	c := plain().link("spine1", "Mellanox Technologies Aggregation Node").trial(t)
	erase := func(at, to string, number uint8) {
		guid, tables := c.port(at+"/1").Node, c.Status.Snapshot.Tables
		table := tables[guid].Edit()
		table.Set(c.topology.Node(c.port(to + "/1").Node).Ports[number].LID, routing.NoRoute)
		tables[guid] = table.Table()
	}
	erase("spine0", "spine1", 0)
	erase("spine0", "Mellanox", 1)
	if r := c.expect("routing", Passed, "switch_routes: "); r.Verdict != Fit {
		t.Errorf("routes that no host takes: %s", r.Summary)
	}
	erase("leaf0", "b2", 1)
	c.expect("routing", Failed, "broken_routes: 1 broken route from", "broken_routes: from leaf0 to b2 mlx5_0/1: no entry at leaf0")

	ring := new(site)
	for i := range 5 {
		ring.link(fmt.Sprint("sw", i), fmt.Sprint("sw", (i+1)%5)).link(fmt.Sprint("sw", i), fmt.Sprintf("h%d m0", i))
	}
	c = ring.trial(t)
	c.expect("routing", Passed)
	for n := range c.topology.Switches() { // all go the same way round
		table := (*routing.Table)(nil).Edit()
		for end := range c.topology.Endpoints() {
			exit := uint8(len(n.Ports) - 2)
			if n.Description == "sw0" {
				exit = 1
			}
			if end.Node == n {
				exit = 0
			} else if end.Port().Peer.Node == n.GUID {
				exit = end.Port().Peer.Number
			}
			table.Set(end.LID, exit)
		}
		c.Status.Snapshot.Tables[n.GUID] = table.Table()
	}
	c.expect("routing", Failed, "host_credit_loop: a credit loop of 5 links")
}

func TestNames(t *testing.T) {
	s := plain().host("e", "m0:twin#1").host("f", "m0:TWIN#2").host("a0", "mlx5_0#2:leaf1").host("localhost", "m0:leaf2")
	s.link("spine0", "Mellanox Technologies Aggregation Node#0").link("spine1", "Mellanox Technologies Aggregation Node#1")
	s.trial(t).expect("names", Failed, "duplicate_host_name: leaf0/3 leads to a0 mlx5_0@0x", "duplicate_host_name: leaf1/7",
		"duplicate_switch_name: TWIN@0x", "duplicate_switch_name: twin@0x", "unnamed_adapter: leaf2/7 leads to localhost m0")
}

func TestFirmware(t *testing.T) {
	c := plain().trial(t)
	c.device("a1").Firmware = fabric.Firmware{Version: fabric.FirmwareVersion{20, 9, 9}, PSID: "OEM"}
	c.expect("firmware", Passed, "firmware_by_board: OEM runs 20.9.0009")
	c.device("leaf2").Version[2]++
	c.expect("firmware", Failed, "firmware_by_board", "mixed_firmware: leaf2 runs 20.1.0002, and 5 of switch run 20.1.0001")
}

func TestManagers(t *testing.T) {
	c := plain().trial(t)
	c.Status.Self.Role = fabric.Observer
	c.expect("managers", Failed, "no_master")
	c.Status.Others = []fabric.Manager{{Name: "first", Role: fabric.Master}, {Name: "second", Role: fabric.Standby}}
	c.expect("managers", Passed)
	c.Status.Others[1].Role = fabric.Master
	c.expect("managers", Failed, "several_masters: first (master", "several_masters: second")
}

func TestThePlanAndTheLoopTest(t *testing.T) {
	c := plain().trial(t)
	plan := cabling.PlanOf(c.topology)
	c.Plan, c.LoopTest = &plan, &fabric.LoopTest{State: fabric.LoopsCompleted}
	for _, id := range c.topology.CabledPorts() {
		if strings.HasPrefix(c.topology.PortName(id), "spine") {
			c.LoopTest.Cables = append(c.LoopTest.Cables, fabric.CableResult{Verdict: fabric.Passed, Directions: [2]fabric.Direction{{From: id, To: c.topology.Port(id).Peer}}})
		}
	}
	c.expect("cabling", Passed)
	c.expect("loop_test", Passed)
	plan.Cables, c.LoopTest.Cables = plan.Cables[1:], c.LoopTest.Cables[1:]
	c.expect("cabling", Failed, "cable_extra: ")
	c.expect("loop_test", Partial)
	c.LoopTest.Cables[0].Verdict, c.LoopTest.Cables[0].Reason = fabric.Failed, "it starved"
	c.expect("loop_test", Failed, "loop_test_failed: spine0/2 to leaf1/1: it starved")
}

func TestTheCSVHasNoFormulaAndSaysWhatWasNotChecked(t *testing.T) {
	c := plain().host("e", "m0:=SUM(A1);@x\x1b").trial(t)
	c.rise("=SUM(A1);@x\x1b/3", fabric.Counts{fabric.SymbolErrors: 1})
	var text strings.Builder
	if err := Check(c.Evidence).WriteCSV(&text); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || rows[1][4] != `'=SUM(A1);'@x\x1b/3` || !strings.HasPrefix(rows[1][6], "'=") || rows[len(rows)-1][2] != "not_checked" {
		t.Errorf("%v:\n%s", err, &text)
	}
}

func TestNamesSortByNumber(t *testing.T) {
	want := []string{"leaf", "leaf2", "leaf2/9", "leaf2/10", "leaf10", "leaf19", "leaf100", "leafA", "spine1"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, CompareNames)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
