package cabling_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
	"github.com/heddle-sm/heddle/fabric/files"
)

// hall has a host with two rails, and a cable into the second chip of a director's blade.
func hall(torPorts int) *fabric.Topology {
	return must(files.ReadTopology("hall", strings.NewReader(fmt.Sprintf(`
Switch %d "t" # "MF0;tor:MQM9700/U1"
[1] "a"[1] # 4xHDR
[3] "b"[1] # 4xHDR
[7] "d2"[9] # 4xHDR
Switch 40 "d1" # "MF0;core:MCS8500/L05/U1"
Switch 40 "d2" # "MF0;core:MCS8500/L05/U2"
[9] "t"[7]
Hca 1 "a" # "gpu1.lab mlx5_0"
[1] "t"[1]
Hca 1 "b" # "gpu1.lab mlx5_1"
[1] "t"[3]
`, torPorts))))
}

const (
	ndtPlan = `rack #,U height,#Fields:StartDevice,StartPort,StartDeviceLocation,EndDevice,EndPort,LinkType,Speed,State
,,GPU1,gpu1.lab mlx5_0,R1,TOR,Port 1,Data,200000,Active
,,gpu1,gpu1 mlx5_1,R1,TOR,Port 3,Data,200000,Active
,,TOR,Port 7,R1,core,Blade 5_Port 2/9,Data,200000,Active
,,TOR,Port 8,,,,,,Disabled
,,TOR,mgmt0,R1,oob1,Eth1/1,Mgmt,1000,Active
`
	ibdmPlan = `# as ibdiagnet writes it
MQM9700 tor CFG: main=4x
   P1 -4x-50G-> HCA_2 gpu1 mlx5_0/P1
   U1/P3 -> HCA_2 gpu1 U2/P1
   P7 -4x-> MCS8500 core L05/U2/P9

MCS8500 core
   L05/U2/P9 -> MQM9700 tor P7
`
)

func TestPlansAsSitesHaveThem(t *testing.T) {
	const headings = "From,From port,To,To port\n"
	for text, torPorts := range map[string]int{
		ndtPlan: 40, ibdmPlan: 40,
		headings + "tor,1/1/1,gpu1,mlx5_0\ntor,2/1,gpu1,mlx5_1:1\ntor,sw4p1,core,l5/u2/9":      65,
		headings + "tor,IB1/1,gpu1,mlx5_0\ntor,1/2/1,gpu1,mlx5_1\ntor,IB1/4,core,L05/U2/P9":    81,
		headings + "tor,1/1/1/1,gpu1,mlx5_0\ntor,1/1/2,gpu1,mlx5_1\ntor,1/2/2,core,L05/U2/P9":  129,
		"From,To\ntor/U1/P1,gpu1/mlx5_0/P1\ntor/3,gpu1.lab mlx5_1\ntor/1/4/1,core/L05/U2/P9\n": 64,
	} {
		if plan := must(read(text)); len(plan.Cables) != 3 || findings(plan, hall(torPorts)) != "" {
			t.Errorf("%s\nhas %d cables, and gives\n%s", text, len(plan.Cables), findings(plan, hall(torPorts)))
		}
	}
}

func TestAPartIsNotGuessed(t *testing.T) {
	for row, want := range map[string]string{
		"tor,7,core,Blade 5_Port 1/9": "missing: ", "tor,7,core,L5/P9": "invalid: ", "tor,1/4/2,core,L5/U2/P9": "missing: ",
		"tor,1,gpu1,mlx5_1": "missing: ", "tor,1,gpu1,mlx5_2": "missing: ", "tor,1,gpu1,ib0": "invalid: ",
	} {
		if got := findings(must(read("From,Port,To,Port\n"+row)), hall(40)); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %s", row, got, want)
		}
	}
	for text, want := range map[string]string{
		"From,Port,To,Port\ntor,1/4/2001,gpu1,1": "p:2: \"1/4/2001\" is not a port of tor: the spreadsheet has made a date",
		ibdmPlan + "  P2 -> MQM9700 tor":         "p:9: \"P2 -> MQM9700 tor\" is not a whole cable",
		"P2 -> MQM9700 tor P1":                   "p:1: this cable is under no system",
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSpeedsAsPeopleWriteThem(t *testing.T) {
	for want, cells := range map[float64][]string{
		0: {"auto", "TBD"}, 40: {"FDR-10", "QDR"}, 56: {"FDR14", "FDR 56G", "4X 14.0625 Gbps"},
		100: {"100GbE", "4x25G", "HDR-100", "100 Gb/sec (4X EDR)", "InfiniBand EDR", "ＥＤＲ", "EDR.", "EDR x4", "2x100G", "2 × HDR", "100,000", "100000 Mbps"},
		400: {"NDR", "IB NDR 400Gbit/s", "4x100G", "0.4 Tb/s"},
	} {
		for _, text := range cells {
			if plan, err := read("From;To;Speed\na/1;b/1;" + text); err != nil || plan.Cables[0].Rate != want {
				t.Errorf("%s: got %v and %v, want %g", text, plan.Cables, err, want)
			}
		}
	}
	for _, text := range []string{"EDR/HDR", "100/200", "ZDR", "3xEDR"} {
		if _, err := read("From;To;Speed\na/1;b/1;" + text); err == nil {
			t.Errorf("%s was read", text)
		}
	}
}

func TestFindingsSayWhereTheCableIs(t *testing.T) {
	plan := must(read("Label,Source Rack,Source,Source Port,Destination,Destination Port,Note\nK1,R7,tor,1,gpu1,mlx5_1,\nK2,R7,tor,3,gpu1,mlx5_0,\nK3,,tor,8,core,L5/U2/P1,\"a\n\x1b[2J\"\n"))
	got := cabling.Check(plan, hall(40))
	want := []cabling.Detail{{Line: 2, Heading: "Label", Value: "K1"}, {Line: 2, Heading: "Source Rack", Value: "R7"}, {Line: 3, Heading: "Label", Value: "K2"}, {Line: 3, Heading: "Source Rack", Value: "R7"}}
	if diff := cmp.Diff(want, got[0].Details); diff != "" || !strings.HasSuffix(got[0].Message, " [Label: K1, Source Rack: R7] [Label: K2, Source Rack: R7]") {
		t.Errorf("%s\n%s", got[0].Message, diff)
	}
	if !strings.HasSuffix(got[1].Message, `is missing [Label: K3, Note: a \x1b[2J]`) {
		t.Error(got[1].Message)
	}
}

func FuzzReadPlan(f *testing.F) {
	f.Add(ndtPlan)
	f.Add(ibdmPlan)
	f.Add("Label;From;To;Speed;Width\n\"K\n1\";tor/1/4/1;0x100001;EDR;2x\n")
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := read(text)
		if err != nil {
			if message := err.Error(); !strings.HasPrefix(message, "p:") || fabric.Printable(message) != message {
				t.Fatalf("the error is %q", message)
			}
			return
		}
		for _, f := range cabling.Check(plan, hall(81)) {
			if f.Message == "" || fabric.Printable(f.Message) != f.Message {
				t.Fatalf("a finding is %q", f.Message)
			}
		}
	})
}
