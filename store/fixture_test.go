package store

import (
	"errors"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

var writeFixture = flag.Bool("write-fixture", false, "write each fixture that is absent")

// The fixture sets every field, so that renaming any of them fails the test.
var (
	fixtureEvent = fabric.Event{
		Sequence: 1, Time: epoch, Generation: 2, Kind: fabric.LinkDown, Message: "cut",
		Port: fabric.PortID{Node: 0x10, Number: 2}, Peer: fabric.PortID{Node: 0x30, Number: 1}, PortName: "leaf/2", PeerName: "gone/1",
	}
	fixtureGroup  = fabric.GroupParameters{MTU: 4096, Rate: 100, SL: 1, Scope: 2, QKey: 0xb1b, TrafficClass: 3, FlowLabel: 4}
	fixtureIntent = &fabric.Intent{
		Revision: 5,
		Partitions: []fabric.Partition{{
			Key: 0x10, Name: "blue", Index0: true, IPoIB: true, FromFile: true, Multicast: fixtureGroup,
			Members: []fabric.Member{{GUID: 0x21, Full: true}, {Host: "host"}, {Set: "all_switches"}},
			Groups:  []fabric.StaticGroup{{MGID: fabric.GID{0xff, 0x12, 15: 1}, GroupParameters: fixtureGroup}},
		}},
		Drains: []fabric.Drain{{
			Port: fixtureEvent.Port, Peer: fixtureEvent.Peer, Name: "leaf/2", PeerName: "far/1", Reason: "ticket 7",
			Since: epoch, Until: epoch.Add(time.Hour), Force: true, Disable: true,
		}},
	}
	fixtureLoops = &fabric.LoopRecord{Start: epoch, FirstLID: 128, Settings: fabric.LoopSettings{
		Duration: time.Minute, Exhaustive: true, Length: 4, Redundancy: 2, Packets: 3, LinkPackets: 9, SL: 1, EachSweep: true, Tolerance: 6,
	}}
	fixtureIndexes = map[fabric.GUID][]fabric.PKey{0x21: {0x8010, 0, 0xffff}}
)

const fixtureLineage = "cluster 1, revision 5"

func rerouted() *fabric.Snapshot {
	s := following(small())
	table := s.Tables[0x10].Edit()
	table.Set(5, 2)
	s.Tables[0x10], s.Intent = table.Table(), fixtureIntent
	return s
}

// fill writes what the fixture holds.
func fill(t *testing.T, dir string) string {
	t.Helper()
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	history.Record(small())
	history.Record(rerouted())
	history.Record(following(rerouted())) // which does not store the Intent again
	history.Log(fixtureEvent)
	if err := errors.Join(
		state.SaveLIDs(map[fabric.GUID]fabric.LID{0x10: 1, 0x21: 2, 0x31: 3}), state.SaveLIDs(map[fabric.GUID]fabric.LID{0x21: 4, 0x31: 0}),
		state.SaveMKeys([]uint64{9}), state.SaveMKeys([]uint64{7, 8}), state.SaveGeneration(3),
		state.CacheIntent(fixtureIntent, []byte(fixtureLineage)), state.SavePKeyIndexes(fixtureIndexes), state.SaveLoopRecord(fixtureLoops),
		state.Close(), history.Close(),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func requireFilled(t *testing.T, dir string) {
	t.Helper()
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	defer state.Close()
	defer history.Close()
	lids, keys, generation := must(state.LIDs()), must(state.MKeys()), must(state.Generation())
	if !maps.Equal(lids, map[fabric.GUID]fabric.LID{0x10: 1, 0x21: 4}) || !slices.Equal(keys, []uint64{7, 8}) || generation != 3 {
		t.Errorf("read LIDs %v, keys %v and generation %d", lids, keys, generation)
	}
	same := func(got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("read %+v, want %+v", got, want)
		}
	}
	same(state.Intent(), fixtureIntent)
	same(string(must(state.IntentLineage())), fixtureLineage)
	same(must(state.PKeyIndexes()), fixtureIndexes)
	same(must(state.LoopRecord()), fixtureLoops)
	for _, want := range []*fabric.Snapshot{small(), rerouted(), following(rerouted())} {
		got := must(history.Snapshot(t.Context(), want.Generation))
		requireSame(t, got, want)
		same(got.Intent, want.Intent)
	}
	same(must(history.Events(0, 10)), []fabric.Event{fixtureEvent})
}

func TestFormat1IsStillRead(t *testing.T) {
	const fixture = "testdata/format1"
	if _, err := os.Stat(fixture); *writeFixture && err != nil {
		fill(t, fixture)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	requireFilled(t, dir)
}
