package verify

import (
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// A specimen is a good plan for a ring of five switches, which a test may spoil as a bug in
// package plan would. Each switch has two hosts, and node00003 alone is in partition 0x10.
type specimen struct {
	*testing.T
	*plan.Plan
	in plan.Inputs
}

func newSpecimen(t *testing.T) *specimen {
	t.Helper()
	topology, err := sim.Shape("torus:5,1,1,2")
	if err != nil {
		t.Fatal(err)
	}
	observed := subnet.FromTopology(topology)
	for _, n := range observed.Nodes {
		n.Info.PKeyCapacity = 4
		if n.Switch != nil {
			n.Switch.PKeyCapacity, n.Switch.EnforcesInbound = 4, true
		}
	}
	tenant := fabric.Partition{Key: 0x10, Members: []fabric.Member{{Host: "node00003"}}}
	s := &specimen{T: t, in: plan.Inputs{
		Observed: observed, Intent: &fabric.Intent{Partitions: partition.Effective(nil, []fabric.Partition{tenant})}, Settings: &plan.Settings{MaxVLs: 8},
	}}
	s.replan()
	return s
}

func (s *specimen) replan() {
	s.Helper()
	p, err := plan.Make(s.in)
	if err != nil {
		s.Fatal(err)
	}
	s.Plan = p
}

func (s *specimen) host(name string) fabric.PortID {
	s.Helper()
	id, err := s.Topology.FindPort(name + "/1")
	if err != nil {
		s.Fatal(err)
	}
	return id
}

func (s *specimen) facing(host string) fabric.PortID { return s.Topology.Port(s.host(host)).Peer }

// leaf is the switch whose tables are spoilt.
func (s *specimen) leaf() fabric.GUID { return s.facing("node00003").Node }

func withEntry(table *routing.Table, lid fabric.LID, port uint8) *routing.Table {
	e := table.Edit()
	e.Set(lid, port)
	return e.Table()
}

// addLoop plans a loop test with one entry, for LID 1000.
func (s *specimen) addLoop() {
	s.in.Last, s.in.Installed = s.Plan, s.Forwarding()
	s.in.Loops = &plan.LoopRequest{
		Basis: &fabric.Snapshot{Topology: s.Observed.Topology, Intent: s.Intent}, Entries: routing.Tables{s.leaf(): withEntry(nil, 1000, 3)},
	}
	s.replan()
	if s.Loops.Withdrawn != nil {
		s.Fatal(s.Loops.Withdrawn)
	}
}

// verdict returns the first objection to the plan's ports or its tables.
func (s *specimen) verdict() error {
	v, err := Check(s.Plan, nil)
	if err != nil {
		return err
	}
	tables, err := v.Tables()
	if (tables == nil) == (err == nil) {
		s.Errorf("tables %v were given out with the error %v", tables, err)
	}
	return err
}

// setKeysAside gives a host a table in which indexes 1 and 2 are for management.
func (s *specimen) setKeysAside(host string, keys ...fabric.PKey) {
	s.Observed.Node(s.host(host).Node).Info.ManagementKeys = wire.KeyIndexes{Limited: 1, Full: 2}
	s.Port(s.host(host)).PKeys = keys
}

func TestAGoodPlanPassesWithOrWithoutALoopTest(t *testing.T) {
	s := newSpecimen(t)
	if err := s.verdict(); err != nil {
		t.Error(err)
	}
	s.addLoop()
	if err := s.verdict(); err != nil || s.Forwarding().LFTs[s.leaf()].Port(1000) != 3 {
		t.Errorf("with a loop test: %v", err)
	}
}

func TestASpoiltPlanIsRefused(t *testing.T) {
	for _, c := range []struct {
		name, want string
		spoil      func(*specimen)
	}{
		{"a duplicate LID", "would share LID", func(s *specimen) {
			lid := s.Port(s.host("node00003")).Settings.LID
			s.Port(s.host("node00004")).Settings.LID, s.Topology.Port(s.host("node00004")).LID = lid, lid
		}},
		{"a LID that is not the routed one", "cannot be routed", func(s *specimen) { s.Port(s.host("node00004")).Settings.LID = 500 }},
		{"a stranger's P_Key", "no partition gives node00004", func(s *specimen) { s.Port(s.host("node00004")).PKeys = []fabric.PKey{0xffff, 0x10} }},
		{"a stranger's P_Key on its switch", "no partition gives node00004", func(s *specimen) { s.Port(s.facing("node00004")).PKeys = []fabric.PKey{0xffff, 0x10} }},
		{"a limited member made full", "no partition gives node00003", func(s *specimen) { s.Port(s.host("node00003")).PKeys = []fabric.PKey{0xffff, 0x8010} }},
		{"P_Keys left as found", "whatever P_Keys it has", func(s *specimen) { s.Port(s.host("node00004")).PKeys = nil }},
		{"no enforcement", "would not hold its host", func(s *specimen) { s.Port(s.facing("node00004")).Settings.EnforceInbound = false }},
		{"a host that may send from any LID", "would not hold its host to its LID", func(s *specimen) { s.Observed.Node(s.leaf()).Switch.ChecksSourceLIDs = true }},
		{"a management key lost", "would lose its limited management key", func(s *specimen) { s.setKeysAside("node00004", 0xffff) }},
		{"a management key that the switch forbids", "does not allow node00004", func(s *specimen) { s.setKeysAside("node00004", 0, 0x7fff, 0xffff) }},
		{"a routed port disabled", "disabled while it is routed", func(s *specimen) { s.Drains.Physical[s.facing("node00004")] = wire.Disable }},
		{"a credit loop", "credit loop", func(s *specimen) {
			s.in.Settings.Routing.Engine = routing.MinHop
			s.replan()
		}},
		{"a route that does not arrive, even where credit loops are allowed", "arrive", func(s *specimen) {
			tables := s.Forwarding().LFTs
			tables[s.leaf()] = withEntry(tables[s.leaf()], s.Port(s.host("node00008")).Settings.LID, s.facing("node00003").Number)
			s.in.Settings.Routing, s.in.Settings.AllowCreditLoops = routing.Options{Engine: routing.File, File: tables}, true
			s.replan()
		}},
		{"a multicast tree with a cycle", "with multicast", func(s *specimen) {
			ring := routing.MulticastTree{}
			for n := range s.Topology.Switches() {
				for number, port := range n.Ports {
					if !port.Peer.IsZero() {
						ring[n.GUID] = ring[n.GUID].With(uint8(number))
					}
				}
			}
			s.Forwarding().Multicast.Trees = plan.Trees{fabric.FirstMLID: ring}
		}},
		{"an LFT beyond the switch's capacity", "has room for 8 LIDs", func(s *specimen) { s.Observed.Node(s.leaf()).Switch.LFTCapacity = 8 }},
		{"a loop test's entry on a real LID", "block 0", func(s *specimen) {
			s.addLoop()
			lid, tables := s.Port(s.host("node00003")).Settings.LID, s.Forwarding().LFTs
			s.Loops.Request.Entries[s.leaf()] = withEntry(s.Loops.Request.Entries[s.leaf()], lid, 3)
			tables[s.leaf()] = withEntry(tables[s.leaf()], lid, 3)
		}},
		{"a loop test's entry on the LID of a drained host", "has a loop for LID 1000", func(s *specimen) {
			s.in.Memory.LIDs = map[fabric.GUID]fabric.LID{s.Topology.Port(s.host("node00008")).GUID: 1000}
			s.in.Intent = &fabric.Intent{Partitions: s.Intent.Partitions, Drains: []fabric.Drain{{Port: s.facing("node00008"), Force: true}}}
			s.replan()
			s.addLoop()
		}},
		{"an entry that no loop test declared", "block 15", func(s *specimen) {
			s.addLoop()
			tables := s.Forwarding().LFTs
			tables[s.leaf()] = withEntry(tables[s.leaf()], 999, 3)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSpecimen(t)
			c.spoil(s)
			if err := s.verdict(); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}

func TestNodesThatAPlanSharesAreProvedAgainUnderANewIntent(t *testing.T) {
	s := newSpecimen(t)
	last, err := Check(s.Plan, nil)
	if err != nil {
		t.Fatal(err)
	}
	stale := *s.Plan
	stale.Intent = &fabric.Intent{Partitions: partition.Effective(nil, nil)}
	if _, err := Check(&stale, last); err == nil {
		t.Error("a host keeps the key of a partition that is gone")
	}
}
