package cabling_test

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rack is a switch with a host on each of its first ports, and an aggregation node on its last.
func rack(hosts ...*fabric.Node) *fabric.Topology {
	leaf := &fabric.Node{GUID: 0x10, Type: fabric.Switch, Description: "MF0;leaf:MQM9701/U1", Ports: make([]fabric.Port, 10)}
	nodes := []*fabric.Node{leaf}
	hosts = append(append(hosts, make([]*fabric.Node, 8-len(hosts))...), host(0x99, "Mellanox Technologies Aggregation Node"))
	for i, h := range hosts {
		if h != nil {
			h.Ports[1].Peer, leaf.Ports[i+1] = leaf.PortID(uint8(i+1)), fabric.Port{Peer: h.PortID(1), Speed: fabric.EDR, Width: h.Ports[1].Width}
			nodes = append(nodes, h)
		}
	}
	return must(fabric.NewTopology(fabric.PortID{}, nodes))
}

func host(guid fabric.GUID, description string) *fabric.Node {
	return &fabric.Node{GUID: guid, Type: fabric.Adapter, Description: description, Ports: []fabric.Port{{}, {GUID: guid + 0x100, Speed: fabric.EDR, Width: 4}}}
}

func read(text string) (cabling.Plan, error) { return cabling.ReadPlan("p", strings.NewReader(text)) }

func findings(plan cabling.Plan, t *fabric.Topology) string {
	var lines []string
	for _, f := range cabling.Check(plan, t) {
		lines = append(lines, string(f.Kind)+": "+strings.ReplaceAll(f.Message, "MF0;leaf:MQM9701/U1", "leaf"))
	}
	return strings.Join(lines, "\n")
}

func TestPlansAsPeopleSaveThem(t *testing.T) {
	const clean = "From,From port,To,To port,Speed\nleaf,1,a,1,EDR\nleaf,2,b,1,100\n"
	want := []cabling.Cable{
		{A: cabling.End{Name: "leaf", Port: 1}, B: cabling.End{Name: "a", Port: 1}, Rate: 100},
		{A: cabling.End{Name: "leaf", Port: 2}, B: cabling.End{Name: "b", Port: 1}, Rate: 100},
	}
	for _, text := range []string{
		clean,
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))),
		"sep=;\nHall 2, \"final;;;\n\n;;;\nSOURCE;SrcPort;Dest. Device;Destination Port #;Rate (Gb/s)\nleaf;1,0;a;1;100,0\n;;;;\nRack 2\nleaf;P2;b;01;1.00E+02\nleaf;3;;;\nTotal;2\n",
		"#,Port B,Notes,Node B,Port A,Node A,Link speed\n#1,1,\"two\nlines\",a,1,leaf,4xEDR\n#2,1,,b,2,leaf,HDR100\n",
		"from, to, speed, width\nleaf/1, a/1, HDR, 2x\n# leaf/3, c/1\nleaf[2], b/1, 100 Gb/s\nb/1, leaf/2\n",
		"Switch,Port,Host,Port,Speed\nleaf,1,a,1,edr\nleaf,2,b,1,100G",
		"Node,Port,Peer,Peer port,Speed\nleaf,1,a,1,edr\nleaf,2,b,1,100G",
		"Device,Port,Device,Port,Speed\nleaf,1,a,1,edr\nDevice,Port,Device,Port,Speed\nleaf,2,b,1,100G",
		"Source port,Destination port,Speed\nleaf/1,a/1,EDR\nleaf/2,b/1,EDR",
	} {
		plan, err := read(text)
		for i := range plan.Cables {
			plan.Cables[i].Line = 0
		}
		if diff := cmp.Diff(want, plan.Cables); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestBadPlans(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "p: no row of headings",
		"PK\x03\x04":                           "save its sheet as CSV",
		"from,to\n":                            "p:1: no cable",
		"title\n\nfrom,to\na/1,b/1\n\nA/1,c/1": "p:6: A/1 already has a cable, on line 4",
		"from,to\na/1,b/1\na/1,b/1":            "p:3: a/1 already",
		"from,to\na/300,b/1":                   `p:2: "300" is not a port of a`,
		"from,port,to,port\n,2,b,1":            "p:2: a port has no node",
		"from,to,speed\na/1,b/1,fast":          `p:2: "fast" is not a speed`,
		"from,to,to guid\na/1,b/1,7.8E+14":     "p:2: \"7.8E+14\" is not a GUID",
		"from,source,to\n":                     "p:1: the headings \"from\" and \"source\" mean the same",
		"from,to\na/1,\"b/1\nc/1,d/1\n":        "p:2: a quotation mark is never closed",
		"Switch 8 \"edge\"\n[1] \"one\"[1]":    "p:2: port 1 is cabled",
		"from,to\n" + strings.Repeat("x", 1e5): "p:2: the row is longer",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestFindings(t *testing.T) {
	a, b, c := host(1, "a mlx5_0"), host(2, "b mlx5_0"), host(3, "c mlx5_0")
	narrow := host(2, "b mlx5_0")
	narrow.Ports[1].Width = 1
	plans := []cabling.Plan{cabling.PlanOf(rack(a, b, c)), must(read("from,to,speed\nleaf/1,A,EDR\nleaf/2,b mlx5_0/1,EDR\n0x10/3,c/1,"))}
	for want, hosts := range map[string][]*fabric.Node{
		`^$`: {a, host(7, "b mlx5_0"), c}, // replaced
		`^slow: the cable from leaf/2 to b mlx5_0/1 is slow: it runs at 25 Gb/s, and the plan has 100$`:                                                       {a, narrow, c},
		`^missing: the cable from leaf/2 to b mlx5_0/1 is missing: b mlx5_0 .*is not in the fabric.*$`:                                                        {a, nil, c},
		`^extra: the cable from leaf/4 to d/1 is not in the plan$`:                                                                                            {a, b, c, host(4, "d")},
		`^missing: .*leaf/3 .*; c mlx5_0/1 leads to leaf/4\nextra: .*leaf/4 to c.*$`:                                                                          {a, b, nil, c},
		`^swapped: 2 cables are swapped: leaf/1 leads to b mlx5_0/1 and should lead to a mlx5_0/1; leaf/2 leads to a mlx5_0/1 and should lead to b mlx5_0/1$`: {b, a, c},
		`^swapped: 3 cables.*$`: {b, c, a},
	} {
		for i, plan := range plans {
			if got := findings(plan, rack(hosts...)); !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("plan %d: got %q, want %s", i, got, want)
			}
		}
	}
}

func TestErrorsThatOnlyTheFabricShows(t *testing.T) {
	for rows, want := range map[string]string{
		"leaf/1,a/1\nleaf/2,a mlx5_1/1":                  `^invalid: p:2: ambiguous name: "a" could be .*$`,
		"leaf/1,a mlx5_0/2\nleaf/2,a mlx5_1":             `^invalid: p:2: a mlx5_0 has no port 2.*$`,
		"leaf/1,a mlx5_0\nleaf/2,0x102\n0x10/1,a mlx5_1": `^invalid: p:4: leaf/1 already has a cable, at p:2$`,
		"leaf,a mlx5_0\nleaf/2,a mlx5_1":                 `^invalid: p:2: leaf needs a port number$`,
	} {
		if got := findings(must(read("from,to\n"+rows)), rack(host(1, "a mlx5_0"), host(2, "a mlx5_1"))); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%q: got %q, want %s", rows, got, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	named := func(offset fabric.GUID) *fabric.Topology {
		shape := must(sim.Shape("fattree:12"))
		names := []string{"=1+1", " @x", "+a;-b", "a,\"=b", "\t=c", "", "#7", "x/3", "n/a", "0x10", "two\nlines"}
		var hosts int
		for _, n := range shape.Nodes() {
			n.Description = "the same"
			if n.Type == fabric.Adapter && hosts < len(names) {
				n.Description, hosts = names[hosts], hosts+1
			}
		}
		for _, name := range []string{"=1+1", "the same"} { // these HCAs are replaced
			n := shape.Nodes()[slices.IndexFunc(shape.Nodes(), func(n *fabric.Node) bool { return n.Type == fabric.Adapter && n.Description == name })]
			n.GUID, n.Ports[1].GUID = n.GUID+offset, n.Ports[1].GUID+offset
			shape.Port(n.Ports[1].Peer).Peer.Node = n.GUID
		}
		return must(fabric.NewTopology(fabric.PortID{}, shape.Nodes()))
	}
	var sheet, topology strings.Builder
	must(0, cabling.WriteCSV(&sheet, named(0)))
	must(0, files.WriteTopology(&topology, named(0)))
	for _, text := range []string{sheet.String(), topology.String()} {
		plan := must(read(text))
		if got := findings(plan, named(0)) + findings(plan, named(1<<40)); got != "" || len(plan.Cables) != 1296 {
			t.Errorf("%d cables: %s", len(plan.Cables), got)
		}
	}
	for _, separator := range ",;\t" {
		rows := csv.NewReader(strings.NewReader(sheet.String()))
		rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = separator, -1, true
		for _, cell := range slices.Concat(must(rows.ReadAll())...) {
			if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
				t.Errorf("%q is a formula", cell)
			}
		}
	}
}
