package view

import (
	"strings"
	"testing"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

func TestFabricTextStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\tb\nc\u009b"
	var out strings.Builder
	p := NewPage(&out)
	p.Nodes(&pb.ListNodesResponse{Nodes: []*pb.Node{{Description: hostile}}})
	p.Node(&pb.Node{Description: hostile})
	p.Event(&pb.Event{Message: hostile})
	p.HostSlots(&pb.HostOrder{Slots: []*pb.HostSlot{{PortGuid: "0x1", Description: hostile}}})
	if err := p.Flush(); err != nil || strings.Count(out.String(), `a\x1b[2J\tb\nc\u009b`) != 4 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestHostfileListsEachHostOnce(t *testing.T) {
	var out strings.Builder
	p := NewPage(&out)
	p.Hostfile(&pb.HostOrder{Slots: []*pb.HostSlot{{Description: "b mlx5_0"}, {}, {Description: "a mlx5_0"}, {Description: "b mlx5_1"}}})
	if err := p.Flush(); err != nil || out.String() != "b\na\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestProgressIsDrawnOnlyOnATerminal(t *testing.T) {
	for _, terminal := range []bool{false, true} {
		var out strings.Builder
		p := NewProgress(&out)
		p.terminal = terminal
		p.Show("discover", 5, 10)
		p.Clear()
		if drawn := strings.Contains(out.String(), "discover"); drawn != terminal {
			t.Errorf("with terminal %t, drew %q", terminal, out.String())
		}
	}
}
