package fabric_test

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func TestCompare(t *testing.T) {
	old := &fabric.Snapshot{Topology: newSketch().topology(t), Tables: tables(), Intent: &fabric.Intent{
		Partitions: []fabric.Partition{{Key: 1, Members: []fabric.Member{{Host: "alpha"}, {GUID: beta}}}, {Key: 2, Name: "gone"}, {Key: 4}},
		Drains:     []fabric.Drain{{Port: fabric.PortID{Node: top}, Name: "top"}},
	}}
	if d := fabric.Compare(old, old); !d.IsEmpty() {
		t.Errorf("a snapshot differs from itself: %+v", d)
	}

	s := newSketch()
	s.unplug(left, 2)
	now := &fabric.Snapshot{Topology: s.topology(t), Tables: tables(), Intent: &fabric.Intent{
		Partitions: []fabric.Partition{{Key: 1, Members: []fabric.Member{{GUID: beta}}, IPoIB: true}, {Key: 3, Name: "new\x1b"}, {Key: 4, Groups: []fabric.StaticGroup{}}},
		Drains:     []fabric.Drain{{Port: fabric.PortID{Node: right, Number: 3}, Name: "right/3", Reason: "errors"}},
	}}
	e := now.Tables[left].Edit()
	e.Set(2, 3)
	e.Set(6, 3)
	e.Set(5, 3)               // a new route
	e.Set(7, routing.NoRoute) // and a lost one
	now.Tables[left] = e.Table()

	d := fabric.Compare(old, now)
	var got []string
	for _, e := range d.Events {
		got = append(got, e.Message)
	}
	want := []string{
		"the cable from MF0;left:MQM9701/U1/2 to right/2 is down",
		"partition 0x0001 has other members: 0 added, 1 removed",
		"partition 0x0001 has other settings",
		`partition 0x0003 (new\x1b) was created`,
		"partition 0x0002 (gone) was deleted",
		"right/3 is drained (errors)",
		"top is no longer drained",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if d.RoutesMoved != 2 || d.SwitchesRerouted != 1 || fabric.RoutesMoved(old.Tables, now.Tables) != 2 {
		t.Errorf("%d routes moved on %d switches, want 2 on 1", d.RoutesMoved, d.SwitchesRerouted)
	}

	now.Intent = nil // a standby's
	if d := fabric.Compare(old, now); len(d.Events) != 1 {
		t.Errorf("an unknown Intent is compared: %+v", d.Events)
	}
}
