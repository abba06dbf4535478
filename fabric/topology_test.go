package fabric_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func TestATopologyMustBeConsistent(t *testing.T) {
	for want, spoil := range map[string]func(sketch){
		"is not cabled back": func(s sketch) { s[left].Ports[1].Peer = fabric.PortID{} },
		"the same GUID":      func(s sketch) { s[top].GUID = left },
		"has 0 ports":        func(s sketch) { s[top].Ports = nil },
		"has no GUID":        func(s sketch) { s[top].GUID = 0 },
	} {
		s := newSketch()
		spoil(s)
		if _, err := s.build(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSummary(t *testing.T) {
	s := newSketch()
	s[alpha].Ports[1].MTUCap, s[top].Ports[1].Speed, s[beta].Ports[1].VLCap, s[left].Ports[1].VLCap = 2048, fabric.FDR, 4, 0
	want := fabric.Summary{Switches: 3, Adapters: 3, EndPorts: 4, Cables: 7, MinMTU: 2048, MinRate: 56, MinVLs: 4}
	if got := s.topology(t).Summary(); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestTheGraphHasOnlyWhatCanCarryTraffic(t *testing.T) {
	s := newSketch()
	s[top].Ports[1].State, s[dual].Ports[2].LID, s[beta].Description = fabric.Init, 0, "Mellanox Technologies Aggregation Node"
	g := s.topology(t).Graph(fabric.Classes{IO: map[fabric.GUID]bool{dual: true}})
	classes := map[fabric.LID]routing.Class{}
	for _, e := range g.EndPorts {
		classes[e.LID] = e.Class
	}
	if got, want := fmt.Sprint(classes), fmt.Sprint(map[fabric.LID]routing.Class{4: routing.Compute, 6: routing.Other, 8: routing.IO}); got != want {
		t.Errorf("classes are %s, want %s", got, want)
	}
	if isls := g.Switches[0].Trunks; isls[3].Cabled() || isls[2] != (routing.Trunk{Peer: 1, PeerPort: 2, Rate: 100}) {
		t.Errorf("the first switch has ISLs %+v", isls)
	}
}

func TestChanges(t *testing.T) {
	old, now := newSketch(), newSketch()
	now.unplug(left, 2)
	now.unplug(beta, 1)
	delete(now, beta)
	now.add(0x400, fabric.Router, "gateway", 1, 0, 20)
	now.link(fabric.PortID{Node: 0x400, Number: 1}, fabric.PortID{Node: top, Number: 5})
	now[alpha].Description, now[dual].Ports[2].LID = "omega", 30
	now[right].Ports[3].Width, now[top].Ports[2].Width = 1, 1

	var got []string
	for _, e := range fabric.Changes(old.topology(t), now.topology(t)) {
		got = append(got, fmt.Sprintf("%s: %s", e.Kind, e.Message))
	}
	slices.Sort(got)
	want := []string{
		"description_changed: alpha mlx5_0 is now called omega",
		"lid_changed: twin mlx5_1/2 has LID 30, and had 9",
		"link_down: the cable from MF0;left:MQM9701/U1/2 to right/2 is down",
		"link_down: the cable from right/1 to twin mlx5_0/1 is down",
		"link_up: the cable from top/5 to gateway/1 is up at 100 Gb/s",
		"node_appeared: router gateway (0x0000000000000400) has appeared",
		"node_vanished: adapter twin mlx5_0 (0x0002c90300000200) is gone",
		"rate_changed: the cable from right/3 to top/2 runs at 25 Gb/s, and ran at 100",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestWithChecksTheCablesThatChange(t *testing.T) {
	old, cut := newSketch().topology(t), newSketch()
	cut.unplug(left, 2)
	if _, err := old.With(cut[left]); !strings.Contains(fmt.Sprint(err), "right/2 is cabled to") {
		t.Errorf("with one end unplugged: %v", err)
	}
	now, err := old.With(cut[left], cut[right])
	if err != nil || now.Summary().Cables != 6 || old.Summary().Cables != 7 || now.Node(top) != old.Node(top) {
		t.Errorf("with both: %v", err)
	}
}

func TestWithFindsTheNewNodesByTheirAddresses(t *testing.T) {
	old, next := newSketch().topology(t), newSketch()
	ownLID, hostLID := next[left].Ports[0].LID, next[alpha].Ports[1].LID
	old.ByLID(ownLID)
	next.unplug(left, 2)
	cut, _ := old.With(next[left], next[right])
	if e, _ := cut.ByLID(ownLID); e.Node != next[left] || e.LID != ownLID {
		t.Errorf("after a cut, LID %d is %v", ownLID, e)
	}
	next[alpha].Ports[1].LID = 100
	moved, _ := cut.With(next[alpha])
	if e, found := moved.ByLID(hostLID); found {
		t.Errorf("LID %d is still %v", hostLID, e)
	}
	if e, _ := moved.ByLID(100); e.Node != next[alpha] {
		t.Errorf("the new LID is %v", e)
	}
}
