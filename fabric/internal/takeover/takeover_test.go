package takeover

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	leaf, manager, host = 1, 2, 3 // each is a node's GUID and its LID
	anotherSM           = 9
)

// A scene is a switch with the manager and one host on it, and the manager's own partitions.
type scene struct {
	master          fabric.LID
	hostKeys        []fabric.PKey // nil if it has restarted
	enforced        []fabric.PKey
	switchIsLimited bool
	own             []fabric.Partition
	shared          bool
	unwritten       fabric.PKey
	predecessor     Predecessor
}

func (s scene) build(t *testing.T) *Case {
	t.Helper()
	sw := &fabric.Node{GUID: leaf, Type: fabric.Switch, TableCapacity: 64, Ports: []fabric.Port{{GUID: leaf, LID: leaf, PKeys: []fabric.PKey{0xffff}}}}
	if s.switchIsLimited {
		sw.Ports[0].PKeys[0] = 0x7fff
	}
	nodes := []*fabric.Node{sw}
	for i, keys := range [][]fabric.PKey{{0xffff}, s.hostKeys} {
		guid, state := fabric.GUID(manager+i), fabric.Active
		if keys == nil {
			state = fabric.Init
		}
		up := fabric.Port{GUID: guid, LID: fabric.LID(guid), State: state, PKeys: keys, Peer: sw.PortID(uint8(i + 1))}
		nodes = append(nodes, &fabric.Node{GUID: guid, Type: fabric.Adapter, Ports: []fabric.Port{{}, up}})
		sw.Ports = append(sw.Ports, fabric.Port{State: state, Peer: fabric.PortID{Node: guid, Number: 1}})
	}
	topology, err := fabric.NewTopology(fabric.PortID{Node: manager, Number: 1}, nodes)
	if err != nil {
		t.Fatal(err)
	}
	o := subnet.FromTopology(topology)
	for _, n := range o.Nodes {
		n.Info.PKeyCapacity = 4
		for i := range n.Ports {
			n.Ports[i].Info = &wire.PortInfo{Settings: wire.PortSettings{SMLID: s.master, EnforceInbound: s.enforced != nil}}
		}
	}
	o.Node(leaf).Ports[2].PKeys = s.enforced
	made, err := plan.Make(plan.Inputs{Observed: o, Intent: &fabric.Intent{Partitions: partition.Effective(nil, s.own)}, Settings: &plan.Settings{MaxVLs: 1}})
	if err != nil {
		t.Fatal(err)
	}
	return &Case{Observed: o, Plan: made, Shared: s.shared, Unwritten: map[fabric.PKey]bool{s.unwritten: true}, Predecessor: s.predecessor}
}

var (
	open, limited = []fabric.PKey{0xffff}, []fabric.PKey{0x7fff}
	closed        = []fabric.Partition{{Key: fabric.DefaultPartition, Members: []fabric.Member{{Set: fabric.AllPorts}}}}
)

func TestDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		want string
	}{
		"an open fabric":                {scene{master: anotherSM, hostKeys: open}, ""},
		"its own work":                  {scene{master: manager, hostKeys: limited, own: closed}, ""},
		"its own change, half done":     {scene{master: manager, hostKeys: open, own: closed, unwritten: 0x7fff}, ""},
		"a change of another partition": {scene{master: manager, hostKeys: open, own: closed, unwritten: 0x10}, "did not give them"},
		"a shared Intent that agrees":   {scene{master: anotherSM, hostKeys: limited, own: closed, shared: true}, ""},
		"a difference that has ended":   {scene{master: anotherSM, hostKeys: open, predecessor: Differed}, ""},
		"an open fabric that restarted": {scene{predecessor: Agreed}, ""},
		"another's keys":                {scene{master: anotherSM, hostKeys: limited}, "1 ports hold other P_Keys"},
		"an empty shared Intent":        {scene{master: anotherSM, hostKeys: limited, shared: true}, "1 ports hold other P_Keys"},
		"a copy that happens to agree":  {scene{master: anotherSM, hostKeys: limited, own: closed}, "may have changed"},
		"a restored backup":             {scene{master: manager, hostKeys: limited}, "did not give them"},
		"a host that wrote its own key": {scene{master: anotherSM, hostKeys: open, enforced: limited}, "1 ports hold other P_Keys"},
		"only the switch's keys":        {scene{master: anotherSM, switchIsLimited: true}, "1 ports hold other P_Keys"},
		"only a memory":                 {scene{predecessor: Differed, shared: true}, "hosts have restarted"},
		"a copy, after a power failure": {scene{predecessor: Agreed, own: closed}, "may have changed"},
	} {
		if got := c.build(t).Doubt(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the doubt is %q, want %q", name, got, c.want)
		}
	}
}

func TestAStandbyForgetsADifferenceOnlyOnAHostsWord(t *testing.T) {
	for want, scenes := range map[Predecessor][]scene{
		"":       {{}},
		Agreed:   {{master: anotherSM, hostKeys: open, predecessor: Differed}, {predecessor: Agreed}},
		Differed: {{master: anotherSM, hostKeys: limited}, {master: anotherSM, predecessor: Differed}},
	} {
		for _, s := range scenes {
			if got := s.build(t).Witness(); got != want {
				t.Errorf("of %+v it remembers %q, want %q", s, got, want)
			}
		}
	}
}

func TestFoundGivesAHostNoMoreThanItsSwitchAllows(t *testing.T) {
	c := scene{master: anotherSM, hostKeys: []fabric.PKey{0xffff, 0x8010, 0x8020, 0x8030}, enforced: []fabric.PKey{0x7fff, 0x8010, 0x0020}}.build(t)
	var got []string
	for _, p := range Found(c.Observed, []fabric.Partition{{Key: 0x10, Name: "blue", Members: []fabric.Member{{Set: fabric.AllPorts, Full: true}}}}) {
		for _, m := range p.Members {
			if m.GUID == host || m.Set != "" {
				got = append(got, fmt.Sprintf("%v %s %s full=%v", p.Key, p.Name, m.Set, m.Full))
			}
		}
	}
	if want := []string{"0x0010 blue  full=true", "0x0020   full=false", "0x7fff  all full=false"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
