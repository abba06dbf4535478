package routing

import (
	"slices"
	"testing"
)

// line is three switches in a row. Each has hosts on ports 1 and 2, with the LIDs
// 4 to 9. The middle one has the first on port 3 and the last on port 4.
func line() *fabric {
	f := newFabric(1)
	f.addSwitches(3, 2)
	f.cable(0, 1)
	f.cable(1, 2)
	for s := range f.Switches {
		f.Switches[s].GUID = GUID(s + 1)
	}
	return f.number(0)
}

func TestVerdictNamesTheEntryAtFault(t *testing.T) {
	f := line()
	tables := f.routeSoundly(t, Options{}).Tables
	for port, want := range map[uint8]BrokenRoute{
		NoRoute: {1, 9, Link{2, NoRoute}, NoEntry},
		40:      {1, 9, Link{2, 40}, DeadPort},
		1:       {1, 9, Link{2, 1}, WrongPort},
		0:       {1, 9, Link{2, 0}, WrongPort},
		3:       {1, 9, Link{1, 3}, ForwardingLoop},
	} {
		if v := Verify(&f.Graph, with(tables, 2, 9, port)); v.BrokenHostRoutes != 2 || v.Broken[0] != want {
			t.Errorf("port %d: got %+v, want %v", port, v, want)
		}
	}
	const want = "2 host routes and 0 switch routes do not arrive " +
		"(first, LID 9 from switch 0x0000000000000001: no entry at 0x0000000000000002)"
	if err := Verify(&f.Graph, with(tables, 2, 9, NoRoute)).Err(); err.Error() != want {
		t.Errorf("got %q", err)
	}
	if v := Verify(&f.Graph, nil); len(v.Broken) != 16 || v.BrokenHostRoutes != 18 || v.BrokenSwitchRoutes != 9 {
		t.Errorf("without tables: %+v", v)
	}
}

func TestMeasure(t *testing.T) {
	f := line()
	r := f.routeSoundly(t, Options{})
	m := f.measure(r)
	if m.Hosts != 6 || m.MaxLinkLoad != 8 || m.MeanLinkLoad != 8 || m.BusiestLink != (Link{1, 3}) || m.ShiftCongestion != 2 ||
		m.MaxHops != 2 || m.MeanHops != 32.0/30 || !slices.Equal(m.HopCounts, []int{6, 16, 8}) ||
		m.RandomBandwidth <= 0.5 || m.RandomBandwidth >= 1 {
		t.Errorf("got %+v", m)
	}
	if m := Measure(&f.Graph, with(r.Tables, 2, 9, 3)); !slices.Equal(m.HopCounts, []int{6, 14, 6}) || m.RandomBandwidth != 0 {
		t.Errorf("with a forwarding loop, got %+v", m)
	}
}

func TestInspect(t *testing.T) {
	f := line()
	report, err := Inspect(&f.Graph, f.routeSoundly(t, Options{}).Tables, 2)
	if err != nil {
		t.Fatal(err)
	}
	const no = Unreachable
	if last := report.Hops[2]; !slices.Equal(report.Paths, []int{0, 1, 1, 2, 2}) ||
		last.Switch != 3 || last.Least != 1 || !slices.Equal(last.ByPort, []uint8{no, no, no, 3, 1}) {
		t.Errorf("got %+v", report)
	}
	if _, err := Inspect(&f.Graph, nil, 99); err == nil {
		t.Error("an unknown switch was inspected")
	}
}
