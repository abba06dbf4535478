package discovery

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/internal/wire/infiniband"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A rig is an explorer on four leaves, each with two hosts and a link to each of two spines.
type rig struct {
	*testing.T
	*sim.Fabric
	*Explorer
	plan *fabric.Topology
}

// An editor changes each packet that arrives.
type editor struct {
	transport.Transport
	edit func(*mad.MAD)
}

func (e editor) Receive(p *transport.Packet) error {
	err := e.Transport.Receive(p)
	if err == nil && e.edit != nil && len(p.MAD) >= mad.Size {
		e.edit((*mad.MAD)(p.MAD))
	}
	return err
}

func onRig(t *testing.T, edit func(*mad.MAD), story func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		plan, err := sim.Shape("leafspine:4,2,2,1")
		if err != nil {
			t.Fatal(err)
		}
		f := sim.New(plan, 1)
		defer f.Close()
		port, err := f.Open(plan.Origin())
		if err != nil {
			t.Fatal(err)
		}
		defer port.Close()
		conn := infiniband.New(editor{port, edit})
		go func() { _ = conn.Receive(func(*transport.Packet) {}) }()
		story(&rig{t, f, New(subnet.New(nil), wire.Client{Conn: conn}), plan})
	})
}

func (r *rig) port(name string) fabric.PortID {
	r.Helper()
	id, err := r.plan.FindPort(name)
	if err != nil {
		r.Fatal(err)
	}
	return id
}

// glance looks at every switch, and returns the troubles that are left.
func (r *rig) glance() []subnet.Fault {
	r.Helper()
	if r.subnet.Local != nil {
		for _, n := range r.subnet.Switches() {
			r.Look(n, Glance)
		}
	}
	if err := r.Explorer.Run(r.Context()); err != nil {
		r.Fatal(err)
	}
	observed, err := r.subnet.Observe()
	if err != nil {
		r.Fatal(err)
	}
	return observed.Faults
}

func TestAQuarantinedCableReturnsWhenItIsTheOnlyWay(t *testing.T) {
	onRig(t, nil, func(r *rig) {
		flapping, other := r.port("leaf0003/3"), r.port("leaf0003/4")
		for range flapLimit {
			r.glance()
			r.Unplug(flapping)
			r.glance()
			r.Replug(flapping)
		}
		if troubles := r.glance(); len(troubles) != 1 || troubles[0].Kind != fabric.FlappingCable {
			r.Fatalf("want a quarantine, got %v", troubles)
		}
		r.Unplug(other)
		if troubles := r.glance(); r.subnet.Len() != len(r.plan.Nodes()) {
			r.Errorf("%d of %d nodes are left: %v", r.subnet.Len(), len(r.plan.Nodes()), troubles)
		}
	})
}

func TestAFullSweepWaitsForASlowNodeThatWasSilent(t *testing.T) {
	onRig(t, nil, func(r *rig) {
		host := r.port("node00005/1").Node
		r.Silence(host, true)
		if troubles := r.glance(); len(troubles) != 1 {
			r.Fatalf("want a silent node, got %v", troubles)
		}
		r.Silence(host, false)
		r.SetFaults(sim.Faults{Delay: 150 * time.Millisecond})
		r.AuditAll()
		if troubles := r.glance(); len(troubles) != 0 {
			r.Errorf("it answers, but: %v", troubles)
		}
	})
}

func TestATopBeyondTheUnicastLIDsIsNotWrittenBack(t *testing.T) {
	spoil := func(m *mad.MAD) {
		if info := (*mad.SwitchInfo)(m.Data()); m.Attribute() == mad.AttrSwitchInfo && info.PortStateChange() {
			info.SetLinearFDBTop(0xC000)
		}
	}
	onRig(t, spoil, func(r *rig) {
		r.glance()
		r.Client.Term = r.Context()
		if !r.Adopt() {
			r.Fatal("no switch has PortStateChange set")
		}
		if troubles := r.glance(); len(troubles) != 0 || r.Counts().Refused != 0 {
			r.Errorf("%d Sets were refused: %v", r.Counts().Refused, troubles)
		}
	})
}
