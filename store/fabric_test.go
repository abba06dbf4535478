package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

var epoch = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)

// forever keeps the snapshots that tests date from epoch.
var forever = Retention{MaxBytes: 1 << 30, MaxAge: 200 * 365 * 24 * time.Hour}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// small is a switch and a host, with every field set.
func small() *fabric.Snapshot {
	cabled := fabric.Port{State: fabric.Active, Speed: fabric.NDR, Width: 4, MTU: 2048, MTUCap: 4096, VLs: 4, VLCap: 8}
	down, up := cabled, cabled
	down.Peer, up.Peer = fabric.PortID{Node: 0x20, Number: 1}, fabric.PortID{Node: 0x10, Number: 1}
	up.GUID, up.LID, up.LMC, up.PKeys = 0x21, 4, 1, []fabric.PKey{0xffff, 0x10}
	nodes := []*fabric.Node{
		{
			GUID: 0x10, System: 0x1f, Type: fabric.Switch, Description: "leaf", VendorID: 0x2c9, DeviceID: 54002,
			EnhancedPort0: true, TableCapacity: 49152, Ports: []fabric.Port{{GUID: 0x10, LID: 1}, down, {State: fabric.Down}},
		},
		{GUID: 0x20, System: 0x2f, Type: fabric.Adapter, Description: "host \x1b", Ports: []fabric.Port{{}, up}},
	}
	table := (*routing.Table)(nil).Edit()
	table.Set(1, 0)
	table.Set(4, 1)
	table.Set(5, 1)
	return &fabric.Snapshot{
		Generation: 1, Time: epoch, Cause: "start", SubnetPrefix: fabric.DefaultSubnetPrefix,
		Topology: must(fabric.NewTopology(down.Peer, nodes)), Tables: routing.Tables{0x10: table.Table()},
		Routing:  fabric.Routing{Engine: routing.FatTree, Reason: "a tree"},
		Problems: []fabric.Problem{{Kind: fabric.SilentNode, Port: fabric.PortID{Node: 0x10, Number: 2}, Message: "quiet", Since: epoch}},
	}
}

func following(s *fabric.Snapshot) *fabric.Snapshot {
	next := *s
	next.Generation, next.Time, next.Tables = s.Generation+1, s.Time.Add(time.Minute), maps.Clone(s.Tables)
	return &next
}

// mutate adds, changes and drops nodes and tables at random.
func mutate(s *fabric.Snapshot, random *rand.Rand) *fabric.Snapshot {
	next := following(s)
	guid := fabric.GUID(0x100 + random.IntN(6))
	nodes := slices.DeleteFunc(slices.Clone(s.Topology.Nodes()), func(n *fabric.Node) bool { return n.GUID == guid })
	if random.IntN(4) == 0 {
		delete(next.Tables, guid)
		next.Problems = nil
	} else {
		nodes = append(nodes, &fabric.Node{GUID: guid, Type: fabric.Switch, Description: fmt.Sprint(random.IntN(3)), Ports: make([]fabric.Port, 3)})
		table := s.Tables[guid].Edit()
		for range random.IntN(400) {
			table.Set(fabric.LID(random.IntN(3000)), uint8(random.Uint32()))
		}
		if random.IntN(3) == 0 {
			table.SetTop(fabric.LID(random.IntN(3000)))
		}
		next.Tables[guid] = table.Table()
	}
	next.Topology = must(fabric.NewTopology(s.Topology.Origin(), nodes))
	return next
}

func requireSame(t testing.TB, got, want *fabric.Snapshot) {
	t.Helper()
	plain := func(s *fabric.Snapshot) string {
		return fmt.Sprint(s.Generation, s.Time.UTC(), s.Cause, s.SubnetPrefix, s.Routing.Engine, s.Routing.Reason, s.Problems, s.Topology.Origin())
	}
	if plain(got) != plain(want) {
		t.Fatalf("read %s, want %s", plain(got), plain(want))
	}
	if !slices.EqualFunc(got.Topology.Nodes(), want.Topology.Nodes(), (*fabric.Node).Equal) {
		t.Fatalf("generation %d has other nodes", want.Generation)
	}
	if !maps.EqualFunc(got.Tables, want.Tables, func(a, b *routing.Table) bool {
		return a.Top() == b.Top() && slices.Collect(a.ChangedBlocks(b)) == nil
	}) {
		t.Fatalf("generation %d has other tables", want.Generation)
	}
}

// eventually waits for the writer.
func eventually(t testing.TB, h *History, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the writer did not get there; its error is %v", h.Err())
		}
	}
}

func recordAndWait(t testing.TB, h *History, s *fabric.Snapshot) {
	t.Helper()
	h.Record(s)
	eventually(t, h, func() bool {
		_, queued := h.contents()
		return len(queued) == 0
	})
}

func generations(h *History) (list []uint64) {
	for info := range h.Snapshots() {
		list = append(list, info.Generation)
	}
	return list
}
