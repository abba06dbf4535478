package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// A site is cabled by name. A name with a space is an adapter's, and what follows a # only tells namesakes apart.
type site struct {
	nodes  []*fabric.Node
	byName map[string]*fabric.Node
}

func (s *site) node(name string) *fabric.Node {
	if s.byName == nil {
		s.byName = map[string]*fabric.Node{}
	}
	if s.byName[name] == nil {
		description, _, _ := strings.Cut(name, "#")
		number := len(s.nodes) + 1
		n := &fabric.Node{GUID: fabric.GUID(number << 8), Type: fabric.Adapter, DeviceID: 0x101b, Description: description, Ports: make([]fabric.Port, 1)}
		if !strings.Contains(name, " ") {
			n.Type, n.DeviceID, n.Ports[0] = fabric.Switch, 0xd2f0, fabric.Port{GUID: n.GUID, LID: fabric.LID(number)}
		}
		s.nodes, s.byName[name] = append(s.nodes, n), n
	}
	return s.byName[name]
}

func (s *site) link(a, b string) *site {
	x, y := s.node(a), s.node(b)
	ends := [2]fabric.PortID{x.PortID(uint8(len(x.Ports))), y.PortID(uint8(len(y.Ports)))}
	for i, n := range []*fabric.Node{x, y} {
		p := fabric.Port{Peer: ends[1-i], State: fabric.Active, Speed: fabric.HDR, Width: 4}
		if n.Type != fabric.Switch {
			p.GUID, p.LID = n.GUID+1, fabric.LID(n.GUID>>8)
		}
		n.Ports = append(n.Ports, p)
	}
	return s
}

// host takes ADAPTER:LEAF items. A new leaf gets a link to each of two spines.
func (s *site) host(name, cables string) *site {
	for cable := range strings.FieldsSeq(cables) {
		adapter, leaf, _ := strings.Cut(cable, ":")
		if s.byName[leaf] == nil {
			s.link(leaf, "spine0").link(leaf, "spine1")
		}
		s.link(leaf, name+" "+adapter)
	}
	return s
}

func (s *site) hosts(prefix string, count int, cables string) *site {
	for i := range count {
		s.host(fmt.Sprint(prefix, i), cables)
	}
	return s
}

// plain has leaf0 to leaf3, each with uplinks on ports 1 and 2, and four hosts.
func plain() *site {
	s := new(site)
	for leaf, prefix := range []string{"a", "b", "c", "d"} {
		s.hosts(prefix, 4, fmt.Sprint("mlx5_0:leaf", leaf))
	}
	return s
}

// A trial is the evidence of a fabric on which all answered and nothing is wrong, for a test to spoil.
type trial struct {
	*testing.T
	*Evidence
	topology *fabric.Topology
}

func (s *site) trial(t *testing.T) trial {
	t.Helper()
	topology, err := fabric.NewTopology(fabric.PortID{}, s.nodes)
	if err != nil {
		t.Fatal(err)
	}
	topology = topology.Renamed(nil)
	routed, err := routing.Route(topology.Graph(fabric.Classes{}), routing.Options{})
	if err != nil {
		t.Fatal(err)
	}
	e := &Evidence{Time: noon, Since: noon.Add(-time.Hour), Tiers: topology.Tiers(fabric.Classes{}, nil), Thresholds: fabric.DefaultErrorThresholds()}
	e.Status = fabric.Status{Self: fabric.Manager{Name: "sm", Role: fabric.Master}, Snapshot: &fabric.Snapshot{Topology: topology, Tables: routed.Tables}}
	for _, id := range topology.CabledPorts() {
		e.Counters, e.Rises = append(e.Counters, fabric.PortCounters{Port: id, Read: noon}), append(e.Rises, fabric.CounterSample{Port: id, Watched: time.Hour})
	}
	for _, n := range topology.Nodes() {
		d := &fabric.Device{Node: n, Firmware: fabric.Firmware{Version: fabric.FirmwareVersion{20, 1, 1}, PSID: n.Type.String()}}
		for number := 1; number < len(n.Ports); number++ {
			d.Ports = append(d.Ports, fabric.DevicePort{Number: uint8(number), Mode: fabric.ReedSolomon544, Shown: new(fabric.FECCounts), Rise: fabric.FECCounts{Interval: time.Second}})
		}
		e.Devices = append(e.Devices, d)
	}
	return trial{t, e, topology}
}

func (t trial) port(name string) fabric.PortID {
	t.Helper()
	id, err := t.topology.FindPort(name)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func (t trial) counters(port string) *fabric.PortCounters {
	return &t.Counters[slices.Index(t.topology.CabledPorts(), t.port(port))]
}

func (t trial) rise(port string, counts fabric.Counts) {
	t.Rises[slices.Index(t.topology.CabledPorts(), t.port(port))].Errors = &fabric.ErrorRise{Counts: counts}
}

func (t trial) device(name string) *fabric.Device {
	return t.Devices[slices.Index(t.topology.Nodes(), t.topology.Node(t.port(name+"/1").Node))]
}

func (t trial) fec(port string) *fabric.DevicePort {
	return &t.device(port[:strings.LastIndex(port, "/")]).Ports[t.port(port).Number-1]
}

// expect wants one subject to have that outcome, and exactly these items, each given as the start of "KIND: MESSAGE".
func (t trial) expect(subject string, outcome Outcome, items ...string) *Report {
	t.Helper()
	r := Check(t.Evidence)
	var found []string
	for _, f := range r.Findings {
		for i := 0; f.Subject == subject && i < len(f.Items); i++ {
			found = append(found, f.Kind+": "+f.Items[i].Message)
		}
		if f.Advice == "" {
			t.Errorf("%s has no advice", f.Kind)
		}
	}
	slices.Sort(found)
	s := r.Subjects[slices.IndexFunc(r.Subjects, func(s Subject) bool { return s.Name == subject })]
	if s.Outcome != outcome || !slices.EqualFunc(found, items, strings.HasPrefix) {
		t.Errorf("%+v, with\n%s\nwant %v, with\n%s", s, strings.Join(found, "\n"), outcome, strings.Join(items, "\n"))
	}
	return r
}
