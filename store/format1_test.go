package store

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// Release bbe9947 wrote these files from the literals below, and neither may change.
// Gob and JSON drop a renamed field silently, so each stored field has a value of
// its own somewhere. Constants are spelt out, so that renumbering one fails too.
const releasedFixture = "testdata/format1-bbe9947"

func minute(n int) time.Time { return time.Date(2026, 3, 1, 3, n, 7, 11, time.UTC) }

var (
	releasedLIDs    = map[fabric.GUID]fabric.LID{0xa1: 3, 0xb2: 68, 0xfedc_ba98_7654_3210: 0xbfff}
	releasedMKeys   = []uint64{0x1122_3344_5566_7788, 0x99}
	releasedIndexes = map[fabric.GUID][]fabric.PKey{0xb2: {0x8a10, 0, 0x7fff}, 0xa1: {0xffff}}
	releasedIntent  = &fabric.Intent{
		Revision: 41,
		Partitions: []fabric.Partition{
			{
				Key: 0xa10, Name: "blue", Index0: true,
				Members: []fabric.Member{{GUID: 0xb2}, {Host: "node7", Full: true}, {Set: "all_switches"}},
			},
			{
				Key: 0xa11, Name: "green", IPoIB: true,
				Multicast: fabric.GroupParameters{MTU: 4096, Rate: 2.5, SL: 3, Scope: 5, QKey: 0xb1b, TrafficClass: 7, FlowLabel: 9},
				Groups: []fabric.StaticGroup{{
					MGID:            fabric.GID{0xff, 0x12, 0x40, 0x1b, 15: 0x16},
					GroupParameters: fabric.GroupParameters{MTU: 1024, Rate: 56, SL: 4, Scope: 8, QKey: 0xc2c, TrafficClass: 10, FlowLabel: 12},
				}},
			},
			{Key: 0xa12, Name: "red", FromFile: true},
		},
		Drains: []fabric.Drain{
			{
				Port: fabric.PortID{Node: 0xa0, Number: 2}, Peer: fabric.PortID{Node: 0xc0, Number: 17},
				Name: "leaf/2", PeerName: "spine/17", Reason: "ticket 7", Since: minute(20), Until: minute(21), Disable: true,
			},
			{Port: fabric.PortID{Node: 0xc0}, Name: "spine", Since: minute(22), Force: true},
		},
	}
	releasedLoopRecord = &fabric.LoopRecord{Start: minute(23), FirstLID: 192, Settings: fabric.LoopSettings{
		Duration: 90 * time.Second, Exhaustive: true, Length: 4, Redundancy: 2, Packets: 3, LinkPackets: 9, SL: 5, EachSweep: true, Tolerance: 6,
	}}
	releasedEvents = []fabric.Event{
		{
			Sequence: 1, Time: minute(24), Generation: 12, Kind: "link_down", Message: "leaf/2 lost its link",
			Port: fabric.PortID{Node: 0xa0, Number: 2}, Peer: fabric.PortID{Node: 0xc0, Number: 17}, PortName: "leaf/2", PeerName: "spine/17",
		},
		{Sequence: 2, Time: minute(25), Generation: 13, Kind: "fabric_discovered", Message: "2 nodes"},
	}

	releasedLeaf = &fabric.Node{
		GUID: 0xa0, System: 0xaf, Type: 2, Description: "leaf", Reported: "MF0;sw:MQM9700/U1", Mapped: true,
		VendorID: 0x2c9, DeviceID: 54002, TableCapacity: 49152,
		Ports: []fabric.Port{
			{GUID: 0xa1, LID: 3, PKeys: []fabric.PKey{0xffff}, State: 4},
			{Peer: fabric.PortID{Node: 0xb0, Number: 2}, State: 3, Speed: 7, Width: 12, MTU: 1024, MTUCap: 2048, VLs: 2, VLCap: 15},
			{State: 1},
		},
	}
	releasedCA = &fabric.Node{
		GUID: 0xb0, System: 0xbf, Type: 1, Description: "node7 mlx5_0", VendorID: 0x1175, DeviceID: 4129,
		Ports: []fabric.Port{{}, {}, {
			Peer: fabric.PortID{Node: 0xa0, Number: 1}, GUID: 0xb2, LID: 68, LMC: 1, PKeys: []fabric.PKey{0x8a10, 0, 0x7fff},
			State: 2, Speed: 6, Width: 8, MTU: 512, MTUCap: 4096, VLs: 4, VLCap: 8,
		}},
	}
	releasedSpine = &fabric.Node{GUID: 0xc0, Type: 2, Description: "spine", EnhancedPort0: true, Ports: make([]fabric.Port, 2)}
)

// A plainSnapshot is a snapshot and its entry in the index, as values that compare without the product's help.
type plainSnapshot struct {
	Info         SnapshotInfo
	SubnetPrefix uint64
	Origin       fabric.PortID
	Engine       string
	Reason       string
	Problems     []fabric.Problem
	Intent       *fabric.Intent
	Nodes        map[fabric.GUID]*fabric.Node
	LFTs         map[fabric.GUID]plainLFT
}

type plainLFT struct {
	Top     fabric.LID
	Entries map[fabric.LID]uint8
}

// Generation 12 is stored as a difference, in which a switch goes, an entry moves
// and the Intent is the same. Generation 13 is a checkpoint after a restart.
var releasedSnapshots = []plainSnapshot{
	{
		Info:         SnapshotInfo{Generation: 11, Time: minute(1), Cause: "start", Nodes: 3, Switches: 2, Cables: 1, Problems: 4, Bytes: 1472},
		SubnetPrefix: 0xfe80_0000_0000_0042, Origin: fabric.PortID{Node: 0xb0, Number: 2}, Engine: "fattree", Reason: "two levels",
		Problems: []fabric.Problem{
			{Kind: "silent_node", Port: fabric.PortID{Node: 0xa0, Number: 2}, Message: "no reply", Since: minute(26)},
			{Kind: "cannot_join"},
			{Kind: "credit_loop"},
			{Kind: "routing_failed"},
		},
		Intent: releasedIntent,
		Nodes:  map[fabric.GUID]*fabric.Node{0xa0: releasedLeaf, 0xb0: releasedCA, 0xc0: releasedSpine},
		LFTs: map[fabric.GUID]plainLFT{
			0xa0: {Top: 100, Entries: map[fabric.LID]uint8{3: 0, 68: 1, 69: 2}},
			0xc0: {Top: 3, Entries: map[fabric.LID]uint8{3: 1}},
		},
	},
	{
		Info:         SnapshotInfo{Generation: 12, Time: minute(2), Cause: "trap", Nodes: 2, Switches: 1, Cables: 1, Bytes: 831},
		SubnetPrefix: 0xfe80_0000_0000_0043, Origin: fabric.PortID{Node: 0xb0, Number: 2}, Engine: "updown", Reason: "asked for",
		Intent: releasedIntent,
		Nodes:  map[fabric.GUID]*fabric.Node{0xa0: releasedLeaf, 0xb0: releasedCA},
		LFTs:   map[fabric.GUID]plainLFT{0xa0: {Top: 69, Entries: map[fabric.LID]uint8{3: 0, 68: 1, 69: 1}}},
	},
	{
		Info:         SnapshotInfo{Generation: 13, Time: minute(3), Cause: "restart", Nodes: 2, Switches: 1, Cables: 1, Bytes: 1189},
		SubnetPrefix: 0xfe80_0000_0000_0044, Origin: fabric.PortID{Node: 0xa0}, Engine: "minhop", Reason: "found",
		Nodes: map[fabric.GUID]*fabric.Node{0xa0: releasedLeaf, 0xb0: releasedCA},
		LFTs:  map[fabric.GUID]plainLFT{0xa0: {Top: 68, Entries: map[fabric.LID]uint8{3: 0, 68: 1}}},
	},
}

func TestTheReleasedFilesHoldEveryValue(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(releasedFixture)); err != nil {
		t.Fatal(err)
	}
	requireReleasedState(t, dir, releasedMKeys)
	requireReleasedHistory(t, dir)
}

func TestTheReleasedBackupHoldsEveryValueButTheMKeys(t *testing.T) {
	dir, backup := t.TempDir(), must(os.Open(releasedFixture+"/backup.tar.gz"))
	defer backup.Close()
	if err := Restore(dir, backup); err != nil {
		t.Fatal(err)
	}
	requireReleasedState(t, dir, nil)
	requireReleasedHistory(t, dir)
}

func requireReleasedState(t *testing.T, dir string, mKeys []uint64) {
	t.Helper()
	state := must(OpenState(dir))
	defer state.Close()
	requireValue(t, "LIDs", must(state.LIDs()), releasedLIDs)
	requireValue(t, "M_Keys", must(state.MKeys()), mKeys)
	requireValue(t, "generation", must(state.Generation()), 14)
	requireValue(t, "P_Key indexes", must(state.PKeyIndexes()), releasedIndexes)
	requireValue(t, "Intent", state.Intent(), releasedIntent)
	requireValue(t, "lineage", string(must(state.IntentLineage())), "cluster 8, revision 41")
	requireValue(t, "loop test", must(state.LoopRecord()), releasedLoopRecord)
}

func requireReleasedHistory(t *testing.T, dir string) {
	t.Helper()
	history := must(OpenHistory(dir, forever))
	defer history.Close()
	var snapshots []plainSnapshot
	for info := range history.Snapshots() {
		s := must(history.Snapshot(t.Context(), info.Generation))
		requireValue(t, "header", []any{s.Generation, s.Time, s.Cause}, []any{info.Generation, info.Time, info.Cause})
		snapshots = append(snapshots, flatten(info, s))
	}
	slices.Reverse(snapshots)
	requireValue(t, "snapshots", snapshots, releasedSnapshots)
	requireValue(t, "events", must(history.Events(0, 10)), releasedEvents)
	last, _ := history.LastEvent()
	requireValue(t, "last event", last, 2)
}

func flatten(info SnapshotInfo, s *fabric.Snapshot) plainSnapshot {
	plain := plainSnapshot{
		Info: info, SubnetPrefix: s.SubnetPrefix, Origin: s.Topology.Origin(), Engine: string(s.Routing.Engine), Reason: s.Routing.Reason,
		Problems: s.Problems, Intent: s.Intent, Nodes: map[fabric.GUID]*fabric.Node{}, LFTs: map[fabric.GUID]plainLFT{},
	}
	for _, n := range s.Topology.Nodes() {
		plain.Nodes[n.GUID] = n
	}
	for guid, table := range s.Tables {
		lft := plainLFT{Top: table.Top(), Entries: map[fabric.LID]uint8{}}
		for lid := range table.Top() + 1 {
			if port := table.Port(lid); port != 255 {
				lft.Entries[lid] = port
			}
		}
		plain.LFTs[guid] = lft
	}
	return plain
}

func requireValue[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\nread %s\nwant %s", what, must(json.Marshal(got)), must(json.Marshal(want)))
	}
}
