package plan

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// newInputs returns four leaves, each with two hosts and a link to each of two spines, that no SM has seen.
func newInputs(t *testing.T, partitions ...fabric.Partition) Inputs {
	t.Helper()
	topology, err := sim.Shape("leafspine:4,2,2,1")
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
	return Inputs{Observed: observed, Intent: &fabric.Intent{Partitions: partition.Effective(nil, partitions)}, Settings: &Settings{MaxVLs: 8}}
}

func mustMake(t *testing.T, in Inputs) *Plan {
	t.Helper()
	p, err := Make(in)
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Forwarding().Err; err != nil {
		t.Fatal(err)
	}
	return p
}

func portNamed(t *testing.T, in Inputs, name string) fabric.PortID {
	t.Helper()
	id, err := in.Observed.Topology.FindPort(name)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func tenant(key fabric.PKey, host string) fabric.Partition {
	return fabric.Partition{Key: key, Members: []fabric.Member{{Host: host, Full: true}}}
}

func TestEqualInputsMakeEqualPlansAndAreLeftAsTheyWere(t *testing.T) {
	inputs := func() Inputs {
		in := newInputs(t, tenant(0x10, "node00003"))
		host := in.Observed.Topology.Port(portNamed(t, in, "node00003/1")).GUID
		in.Memory = Memory{LIDs: lids.Memory{host: 77}, PKeys: map[fabric.GUID][]fabric.PKey{host: {0xffff, 0, 0x8010}}}
		in.Intent.Drains = []fabric.Drain{{Port: portNamed(t, in, "leaf0001/3"), Disable: true}}
		return in
	}
	in := inputs()
	a, b := mustMake(t, in), mustMake(t, inputs())
	was := inputs()
	if !reflect.DeepEqual([]any{in.Observed.Nodes, in.Intent, in.Settings, in.Memory}, []any{was.Observed.Nodes, was.Intent, was.Settings, was.Memory}) {
		t.Error("Make changed its inputs")
	}
	if !reflect.DeepEqual(a.Nodes, b.Nodes) || !maps.Equal(a.Drains.Physical, b.Drains.Physical) || !maps.Equal(a.LIDChanges, b.LIDChanges) {
		t.Error("the ports' plans differ")
	}
	if !maps.EqualFunc(a.Forwarding().LFTs, b.Forwarding().LFTs, (*routing.Table).Equal) {
		t.Error("the LFTs differ")
	}
	if port := a.Port(portNamed(t, in, "node00003/1")); port.Settings.LID != 77 || !slices.Equal(port.PKeys, []fabric.PKey{0xffff, 0, 0x8010}) {
		t.Errorf("a host that returns gets LID %d and P_Keys %v", port.Settings.LID, port.PKeys)
	}
}

func TestAPlanSharesWhatDidNotChange(t *testing.T) {
	in := newInputs(t)
	first := mustMake(t, in)
	in.Last, in.Installed = first, first.Forwarding()
	if mustMake(t, in) != first {
		t.Error("the same inputs made a new plan")
	}

	t.Run("a host answers anew", func(t *testing.T) {
		in := in
		in.Observed = new(*in.Observed)
		in.Observed.Nodes = slices.Clone(in.Observed.Nodes)
		host, _ := in.Observed.Index(portNamed(t, in, "node00003/1").Node)
		in.Observed.Nodes[host] = new(*in.Observed.Nodes[host])
		next := mustMake(t, in)
		var changed []string
		for _, n := range next.ChangedSince(first) {
			changed = append(changed, n.Observed.View.Name())
		}
		slices.Sort(changed)
		if &next.Nodes[host].Ports[0] != &first.Nodes[host].Ports[0] {
			t.Error("the host's ports came out the same, and are a copy")
		}
		if want := []string{"leaf0001", "node00003 mlx5_0"}; !slices.Equal(changed, want) || next.Forwarding() != first.Forwarding() {
			t.Errorf("planned %q again, want %q; the same forwarding: %v", changed, want, next.Forwarding() == first.Forwarding())
		}
	})
	t.Run("a partition is added", func(t *testing.T) {
		in := in
		in.Intent = newInputs(t, tenant(0x10, "node00003")).Intent
		next := mustMake(t, in)
		if next.Forwarding() != first.Forwarding() {
			t.Error("it was routed again")
		}
		host := portNamed(t, in, "node00003/1")
		if now, before := next.Port(host).PKeys, first.Port(host).PKeys; !slices.Contains(now, 0x8010) || slices.Contains(before, 0x8010) {
			t.Errorf("its member has %v, and in the earlier plan %v", now, before)
		}
	})
	t.Run("a link is drained", func(t *testing.T) {
		in, link := in, portNamed(t, in, "leaf0001/3")
		in.Intent = &fabric.Intent{Partitions: in.Intent.Partitions, Drains: []fabric.Drain{{Port: link, Disable: true}}}
		next := mustMake(t, in)
		if changed := next.ChangedSince(first); len(changed) > 0 || next.Drains.Physical[link] != wire.Disable {
			t.Errorf("%d nodes were planned again; physical states %v", len(changed), next.Drains.Physical)
		}
		if before, now := routesBy(first, link), routesBy(next, link); before == 0 || now != 0 {
			t.Errorf("%d routes left by it, and %d still do", before, now)
		}
	})
}

func routesBy(p *Plan, exit fabric.PortID) (count int) {
	for _, port := range p.Forwarding().LFTs[exit.Node].Entries() {
		if port == exit.Number {
			count++
		}
	}
	return count
}

func TestASwitchPortHoldsItsHostToTheHostsKeys(t *testing.T) {
	in := newInputs(t, tenant(0x10, "node00003"))
	p := mustMake(t, in)
	for name, want := range map[string][]fabric.PKey{"node00003/1": {0xffff, 0x8010}, "node00004/1": {0xffff}} {
		host := portNamed(t, in, name)
		facing := p.Port(p.Topology.Port(host).Peer)
		if !slices.Equal(p.Port(host).PKeys, want) || !slices.Equal(facing.PKeys, want) || !facing.Settings.EnforceInbound {
			t.Errorf("%s has %v, and its switch's port %+v; want %v, enforced", name, p.Port(host).PKeys, facing, want)
		}
	}
	if isl := p.Port(portNamed(t, in, "leaf0001/3")); isl.PKeys != nil || isl.Settings.EnforceInbound {
		t.Errorf("an ISL filters: %+v", isl)
	}
}

func TestRoutingWaitsUntilAskedForAndItsPanicIsAnError(t *testing.T) {
	in, calls := newInputs(t), 0
	in.Settings.Route = func(*routing.Graph, routing.Options) (*routing.Result, error) {
		calls++
		panic("a bug")
	}
	p, err := Make(in)
	if err != nil || calls != 0 {
		t.Fatalf("Make routed %d times: %v", calls, err)
	}
	p.Forwarding()
	if _, crashed := errors.AsType[*Crash](p.Forwarding().Err); !crashed || calls != 1 {
		t.Errorf("%d routings came to %v", calls, p.Forwarding().Err)
	}
}

// A field that equal overlooked would keep its value from the last plan.
func TestPortsThatDifferInAnyFieldAreNotEqual(t *testing.T) {
	full := reflect.ValueOf(Port{
		Settings: wire.PortSettings{LID: 1}, HasSettings: true, State: fabric.Active, AfterReset: LinkParameters{VLs: 1},
		Reregister: true, OptionalPKeys: true, PKeys: []fabric.PKey{}, NoRoomFor: []fabric.PKey{1},
		VLTables: new(wire.VLTables), Congestion: new(fabric.CongestionControl),
	})
	for i := range full.NumField() {
		var p Port
		reflect.ValueOf(&p).Elem().Field(i).Set(full.Field(i))
		if p.equal(Port{}) {
			t.Errorf("%s makes no difference", full.Type().Field(i).Name)
		}
	}
}
