package engine

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/expected"
)

// The fixture has records as state.db and etcd hold them, and may not change. Gob and JSON
// drop a renamed field silently, so each stored field has a value of its own below.
func fixtureRecords(t *testing.T) *memoryRecords {
	t.Helper()
	text, err := os.ReadFile("testdata/records.json")
	if err != nil {
		t.Fatal(err)
	}
	store := new(memoryRecords)
	if err := json.Unmarshal(text, &store.records); err != nil {
		t.Fatal(err)
	}
	return store
}

func storedMinute(n int) time.Time { return time.Date(2026, 3, 1, 3, n, 7, 0, time.UTC) }

var (
	storedLeaf = &fabric.ExpectedNode{GUID: 0xa0, Type: 2, Description: "leaf", Ports: []fabric.ExpectedPort{{GUID: 0xa1}, {
		Peer: fabric.PortID{Node: 0xb0, Number: 1}, Lost: fabric.Span{From: storedMinute(1), To: storedMinute(2)}, Failure: "errors", FailedAt: storedMinute(3),
	}}}
	storedHost = &fabric.ExpectedNode{
		GUID: 0xb0, Type: 1, Description: "host", Lost: fabric.Span{From: storedMinute(4), To: storedMinute(5)}, OutOfReach: true,
		Ports: []fabric.ExpectedPort{{}, {GUID: 0xb1, Peer: fabric.PortID{Node: 0xa0, Number: 1}}},
	}
	storedHold = &hold{
		Reason: "another has been master", Since: storedMinute(6), ID: 7,
		Found: []fabric.Partition{{
			Key: 0x10, Name: "blue", Index0: true, IPoIB: true, Members: []fabric.Member{{GUID: 0xb1, Full: true}, {Set: "all"}},
			Multicast: fabric.GroupParameters{MTU: 4096, Rate: 2.5, SL: 3, Scope: 5, QKey: 0xb1b, TrafficClass: 7, FlowLabel: 9},
			Groups:    []fabric.StaticGroup{{MGID: fabric.GID{0xff, 0x12, 15: 0x16}, GroupParameters: fabric.GroupParameters{MTU: 1024}}},
		}},
	}
)

func TestTheStoredHoldIsStillRead(t *testing.T) {
	k, err := openHoldKeeper(fixtureRecords(t))
	if err != nil || !reflect.DeepEqual(k.current(), storedHold) || k.predecessor() != "differed" {
		t.Errorf("read %+v; %v", k.state, err)
	}
	if len(k.unwritten(storedHold.Found)) > 0 || !k.unwritten(nil)[0x10] {
		t.Error("the digest of the partitions has changed")
	}
}

func TestTheStoredExpectedFabricIsStillRead(t *testing.T) {
	r := &expectedRecords{store: fixtureRecords(t)}
	if err := r.read(t.Context()); err != nil {
		t.Fatal(err)
	}
	f := r.parts.Join()
	if !reflect.DeepEqual(f.Losses(), fabric.Losses{storedLeaf, storedHost}) || !r.head.Seen.Equal(storedMinute(8)) {
		t.Errorf("read %+v and %+v, seen at %v", f.Node(0xa0), f.Node(0xb0), r.head.Seen)
	}
	if !reflect.DeepEqual(*f.Split(), r.parts) {
		t.Error("a node belongs to another part than it is stored in")
	}
}

// A standby writes its own copy of each part whose nodes are new to it.
func TestAReaderKeepsThePartsThatHaveNotChanged(t *testing.T) {
	store := fixtureRecords(t)
	writer, reader := &expectedRecords{store: store}, &expectedRecords{store: store}
	for _, r := range []*expectedRecords{writer, reader} {
		if err := r.read(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	leaf, renamed := reader.parts.Join().Node(0xa0), *storedHost
	renamed.Description = "renamed"
	next := expected.Parts{{writer.parts.Join().Node(0xa0), &renamed}}
	if err := writer.write(t.Context(), next.Join(), storedMinute(9), false); err != nil {
		t.Fatal(err)
	}
	if err := reader.read(t.Context()); err != nil {
		t.Fatal(err)
	}
	if f := reader.parts.Join(); f.Node(0xa0) != leaf || f.Node(0xb0).Description != "renamed" {
		t.Errorf("the leaf was decoded again, or the host is %+v", f.Node(0xb0))
	}
}
