package sim_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func shape(t testing.TB, spec string) *fabric.Topology {
	topology, err := sim.Shape(spec)
	must(t, err)
	return topology
}

func TestShapes(t *testing.T) {
	type size struct{ switches, hosts, cables, radix int }
	for spec, want := range map[string]size{
		sim.Demo:              {9, 36, 72, 12},
		"fattree:4":           {20, 16, 48, 4},
		"FatTree: 12":         {180, 432, 1296, 12},
		"torus:4,3,1,2":       {12, 24, 48, 6},
		"dragonfly:4,2,3":     {36, 108, 108 + 9*6 + 36, 8},
		"dragonflyplus:3,2,4": {12, 24, 24 + 3*4 + 3*2, 6},
		"directors:2,3,6,4,2": {6 + 6 + 8, 24, 24 + 24 + 24, 8},
		"random:10,3,1":       {10, 10, 40, 7},
		"random:1,1,1":        {1, 1, 2, 3},
	} {
		topology := shape(t, spec)
		var got size
		for n := range topology.Switches() {
			got.switches++
			got.radix = max(got.radix, len(n.Ports)-1)
		}
		for range topology.Cables() {
			got.cables++
		}
		got.hosts = len(topology.Nodes()) - got.switches
		equal(t, spec, got, want)
		equal(t, spec+" is a shape", sim.IsShape(spec), true)
		equal(t, spec+" origin", topology.PortName(topology.Origin()), "node00000 mlx5_0/1")
		equal(t, spec+" is the same twice", slices.EqualFunc(topology.Nodes(), shape(t, spec).Nodes(), (*fabric.Node).Equal), true)
		equal(t, spec+" connected nodes", len(sim.New(topology, 1).Snapshot().Topology.Nodes()), len(topology.Nodes()))
	}
	equal(t, "a file is a shape", sim.IsShape("site:a.topology") || sim.IsShape("fattree"), false)
}

func TestBadShapes(t *testing.T) {
	for spec, want := range map[string]string{
		"ring:4":                       "unknown shape",
		"torus:4,4":                    "want X,Y,Z,HOSTS",
		"fattree:7":                    "must be even",
		"fattree:x":                    "RADIX must be a number",
		"leafspine:2,0,1,1":            "SPINES must be a number",
		"fattree:74":                   "nodes, and the limit is 100000",
		"leafspine:255,1,1,1":          "255 ports",
		"directors:1,2,64,8,2":         "512 ports",
		"random:20000,100,1":           "cables, and the limit",
		"torus:100000,100000,100000,1": "nodes, and the limit",
	} {
		if _, err := sim.Shape(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", spec, err, want)
		}
	}
}

func FuzzShape(f *testing.F) {
	for _, spec := range []string{"fattree:4", "leafspine:2,1,2,1", " Torus: 3, 3 ", "ring:0"} {
		f.Add(spec)
	}
	large := regexp.MustCompile(`\d\d`)
	f.Fuzz(func(t *testing.T, spec string) {
		if large.MatchString(spec) {
			t.Skip("too slow to build")
		}
		if topology, err := sim.Shape(spec); err == nil && (!sim.IsShape(spec) || topology.Port(topology.Origin()) == nil) {
			t.Error("it is built, but is no shape or has no port for the SM")
		}
	})
}
