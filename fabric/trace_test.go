package fabric_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func trace(t *testing.T, s *fabric.Snapshot, from, to string) (fabric.Endpoint, fabric.Path) {
	t.Helper()
	source, err1 := s.Topology.FindEndpoint(from)
	destination, err2 := s.Topology.FindEndpoint(to)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	return source, s.Trace(source, destination)
}

func TestTraceRecords(t *testing.T) {
	sketch := newSketch()
	sketch[left].Ports[2].Width, sketch[right].Ports[1].MTU = 1, 2048
	s := &fabric.Snapshot{Generation: 0x10007, SubnetPrefix: fabric.DefaultSubnetPrefix, Topology: sketch.topology(t), Tables: tables()}
	record := func(kind fabric.NodeType, node, port fabric.GUID, entry, exit uint8) fabric.TraceRecord {
		return fabric.TraceRecord{
			GIDPrefix: 0xfe80000000000000, IDGeneration: 7, NodeType: kind, NodeID: node, ChassisID: node + 0xF,
			EntryPortID: port, EntryPort: entry, ExitPort: exit,
		}
	}
	for ends, want := range map[[2]string][]fabric.TraceRecord{
		{"alpha", "lid:7"}: {
			record(fabric.Adapter, alpha, alpha+1, 0, 0), record(fabric.Switch, left, 0, 1, 2),
			record(fabric.Switch, right, 0, 2, 1), record(fabric.Adapter, beta, beta+1, 0, 0),
		},
		{"top", "left"}:    {record(fabric.Switch, top, 0, 0, 1), record(fabric.Switch, left, 0, 3, 0)},
		{"alpha", "alpha"}: {record(fabric.Adapter, alpha, alpha+1, 0, 0)},
		{"lid:8", "lid:9"}: {
			record(fabric.Adapter, dual, dual+1, 0, 0), record(fabric.Switch, left, 0, 4, 2),
			record(fabric.Switch, right, 0, 2, 4), record(fabric.Adapter, dual, dual+2, 0, 0),
		},
	} {
		source, path := trace(t, s, ends[0], ends[1])
		var got []fabric.TraceRecord
		for _, hop := range path.Hops {
			got = append(got, s.TraceRecord(source, hop))
		}
		if path.Break != nil || !slices.Equal(got, want) {
			t.Errorf("%v: %v\n got %+v\nwant %+v", ends, path.Break, got, want)
		}
	}
	if _, path := trace(t, s, "alpha", "lid:6"); path.MTU != 2048 || path.Rate != 25 {
		t.Errorf("the path has MTU %d and rate %g", path.MTU, path.Rate)
	}
}

func TestABrokenPathNamesTheHopAndTheCause(t *testing.T) {
	type entries map[fabric.GUID]uint8 // for LID 9, which is twin mlx5_1/2
	for _, c := range []struct {
		entries entries
		damage  func(sketch)
		cause   fabric.BreakCause
		message string
	}{
		{entries{right: routing.NoRoute}, nil, fabric.NoRoute, "hop 2, right: the table has no entry for LID 9"},
		{entries{right: 5}, nil, fabric.NoCable, "hop 2, right: nothing is cabled to port 5"},
		{entries{right: 77}, nil, fabric.NoCable, "hop 2, right: LID 9 is routed to port 77, which does not exist"},
		{entries{right: 2}, nil, fabric.ForwardingLoop, "hop 2, right: LID 9 is routed back out of port 2, where it came in"},
		{entries{right: 3, top: 1}, nil, fabric.ForwardingLoop, "hop 4, MF0;left:MQM9701/U1: the route to LID 9 comes back to this switch"},
		{entries{right: 0}, nil, fabric.WrongDestination, "hop 2, right: the route ends at port 0, but LID 9 belongs to twin mlx5_1/2"},
		{entries{left: 4}, nil, fabric.WrongDestination, "hop 2, twin mlx5_1: the route ends at port 1, but LID 9 belongs to twin mlx5_1/2"},
		{
			nil, func(s sketch) { s[dual].Ports[2].State = fabric.Armed },
			fabric.PortNotActive, "hop 2, right: the cable from port 4 to twin mlx5_1/2 is armed, not active",
		},
		{nil, func(s sketch) { s[dual].Ports[2].LID = 10 }, fabric.NoRoute, "hop 1, MF0;left:MQM9701/U1: LID 10 is above the top of the table, 9"},
		{nil, func(s sketch) { s[dual].Ports[2].LID = 0 }, fabric.NoLID, "hop 0, alpha mlx5_0: twin mlx5_1/2 has no LID"},
	} {
		sketch, tables := newSketch(), tables()
		if c.damage != nil {
			c.damage(sketch)
		}
		for guid, exit := range c.entries {
			e := tables[guid].Edit()
			e.Set(9, exit)
			tables[guid] = e.Table()
		}
		_, path := trace(t, &fabric.Snapshot{Topology: sketch.topology(t), Tables: tables}, "alpha", "twin mlx5_1/2")
		if path.Break == nil || *path.Break != (fabric.Break{Cause: c.cause, Message: c.message}) {
			t.Errorf("got %+v, want %s", path.Break, c.message)
		}
	}
}
