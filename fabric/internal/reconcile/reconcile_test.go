package reconcile

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/internal/wire/infiniband"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// A rig is a reconciler on a simulated ring of five switches, which has been discovered.
type rig struct {
	*testing.T
	sim        *sim.Fabric
	model      *subnet.Subnet
	explorer   *discovery.Explorer
	reconciler *Reconciler
	client     wire.Client
	in         plan.Inputs
	refused    mad.Attribute // its replies are turned into refusals
}

// refusal is the status for an attribute that is not supported.
const refusal = 0x000c

type refusingPort struct {
	transport.Transport
	attribute *mad.Attribute
}

func (r refusingPort) Receive(p *transport.Packet) error {
	err := r.Transport.Receive(p)
	if err == nil && (*mad.MAD)(p.MAD).Attribute() == *r.attribute {
		p.MAD[5] = refusal
	}
	return err
}

func onRig(t *testing.T, story func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		topology, err := sim.Shape("torus:5,1,1,2")
		if err != nil {
			t.Fatal(err)
		}
		r := &rig{T: t, sim: sim.New(topology, 1), model: subnet.New(nil)}
		defer r.sim.Close()
		port, err := r.sim.Open(topology.Origin())
		r.must(err)
		r.client = wire.Client{Conn: infiniband.New(refusingPort{port, &r.refused}), Term: t.Context()}
		go func() { _ = r.client.Conn.Receive(func(*transport.Packet) {}) }()
		r.explorer = discovery.New(r.model, r.client)
		r.must(r.explorer.Run(t.Context()))
		r.explorer.Adopt()
		r.must(r.explorer.Run(t.Context()))
		r.reconciler = New(r.model)
		r.in = plan.Inputs{Intent: &fabric.Intent{Partitions: partition.Effective(nil, nil)}, Settings: &plan.Settings{MaxVLs: 8, SubnetPrefix: 0xfe80 << 48}}
		story(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// pass plans, verifies and reconciles once.
func (r *rig) pass() (Result, fabric.Outcome) {
	r.Helper()
	observed, err := r.model.Observe()
	r.must(err)
	r.in.Observed, r.in.Installed = observed, r.reconciler.Installed()
	r.in.Last, err = plan.Make(r.in)
	r.must(err)
	verified, err := verify.Check(r.in.Last, nil)
	r.must(err)
	result, err := r.reconciler.Run(r.Context(), &Sweep{Client: r.client, OnStep: func(string) {}, Announce: func() error { return nil }}, verified)
	r.must(err)
	return result, r.reconciler.Outcome(r.in.Last, result.Tables, nil)
}

func (r *rig) host() fabric.PortID {
	r.Helper()
	id, err := r.sim.Snapshot().Topology.FindPort("node00003/1")
	r.must(err)
	return id
}

func (r *rig) registers(id fabric.PortID) sim.PortRegisters {
	return r.sim.Registers()[id.Node].Ports[id.Number]
}

func (r *rig) wantState(outcome fabric.Outcome, port fabric.PortID, kind fabric.ItemKind, want fabric.ItemState) fabric.ItemOutcome {
	r.Helper()
	got := outcome.Of(fabric.Item{Port: port, Kind: kind})
	if got.State != want {
		r.Errorf("%s of %v is %v, want %v", kind, port, got.State, want)
	}
	return got
}

func TestWhatIsInForceIsInTheFabricAndIsNotSentAgain(t *testing.T) {
	onRig(t, func(r *rig) {
		if result, outcome := r.pass(); !result.Complete || len(outcome) > 0 {
			r.Fatalf("%+v, with %v not in force", result, outcome)
		}
		planned := r.in.Last.Port(r.host())
		if held := r.registers(r.host()); held.State != fabric.Active || held.LID != planned.Settings.LID {
			r.Errorf("the host holds %+v, and not %+v", held, planned)
		}
		if got := r.sim.Ping(r.model.Local.ID(), planned.Settings.LID, 0xffff, 0); !slices.Equal(got, []fabric.PortID{r.host()}) {
			r.Errorf("a packet for the host reached %v", got)
		}
		sets := r.sim.Counts().Sets
		if result, _ := r.pass(); !result.Complete || r.sim.Counts().Sets != sets {
			r.Errorf("a second pass sent %d Sets: %+v", r.sim.Counts().Sets-sets, result)
		}
	})
}

func TestASilentHostsItemsArePendingUntilItAnswers(t *testing.T) {
	onRig(t, func(r *rig) {
		host := r.host()
		r.sim.Silence(host.Node, true)
		result, outcome := r.pass()
		if result.Complete || len(result.Failures) != 1 || result.Failures[0].Port.ID() != host {
			r.Errorf("%+v, want the host's failure alone", result)
		}
		r.wantState(outcome, host, fabric.ItemLID, fabric.Pending)
		r.wantState(outcome, host, fabric.ItemPortState, fabric.Pending)

		r.sim.Silence(host.Node, false)
		if result, outcome := r.pass(); !result.Complete || len(outcome) > 0 {
			r.Errorf("once it answers: %+v, with %v not in force", result, outcome)
		}
	})
}

func TestRejectedTablesArePendingAndNoHostIsLetIn(t *testing.T) {
	onRig(t, func(r *rig) {
		r.in.Settings.Routing.Engine = routing.MinHop // which deadlocks a ring
		result, outcome := r.pass()
		if result.Rejection == nil || result.Complete || r.reconciler.Installed() != nil || r.sim.Counts().BlocksSet > 0 {
			r.Errorf("%+v, after %d LFT blocks", result, r.sim.Counts().BlocksSet)
		}
		host := r.registers(r.host())
		if host.State != fabric.Armed {
			r.Errorf("the host is %v", host.State)
		}
		r.wantState(outcome, r.host(), fabric.ItemLID, fabric.InForce)
		r.wantState(outcome, r.host(), fabric.ItemPortState, fabric.Pending)
		r.wantState(outcome, fabric.PortID{Node: host.Peer.Node}, fabric.ItemLFT, fabric.Pending)
	})
}

func TestARefusedOptionalItemHasItsStatusAndKeepsNobodyOut(t *testing.T) {
	onRig(t, func(r *rig) {
		r.in.Settings.QoS.SLToVL, r.refused = make([]uint8, 16), mad.AttrSLToVLTable
		result, outcome := r.pass()
		if got := r.wantState(outcome, r.host(), fabric.ItemSLToVL, fabric.Refused); got.Status != refusal || got.Reason == "" {
			r.Errorf("%+v, want status %#x and a reason", got, refusal)
		}
		if !result.Complete || r.registers(r.host()).State != fabric.Active {
			r.Errorf("the host was kept out: %+v", result)
		}
		sets := r.sim.Counts().Sets
		_, outcome = r.pass()
		r.wantState(outcome, r.host(), fabric.ItemSLToVL, fabric.Refused)
		if again := r.sim.Counts().Sets - sets; again > 0 {
			r.Errorf("it was offered again, in %d Sets", again)
		}
	})
}

func TestALowerTopThatWasNotAcknowledgedIsSentAgain(t *testing.T) {
	onRig(t, func(r *rig) {
		r.pass()
		hosts := slices.Collect(r.in.Last.Topology.Endpoints())
		last := slices.MaxFunc(hosts, func(a, b fabric.Endpoint) int { return int(a.LID) - int(b.LID) })
		r.sim.PowerOff(last.Node.GUID)
		r.explorer.AuditAll()
		r.must(r.explorer.Run(r.Context()))

		r.refused = mad.AttrSwitchInfo
		r.pass()
		for _, n := range r.model.Switches() {
			if top := n.Switch.LFT().Top(); top != last.LID {
				r.Errorf("%s is said to have the top %d, and last acknowledged %d", n.Name(), top, last.LID)
			}
		}
		r.refused = 0
		r.pass()
		for _, n := range r.model.Switches() {
			if top := n.Switch.Info().Settings.LFTTop; top >= last.LID {
				r.Errorf("%s still has the top %d", n.Name(), top)
			}
		}
	})
}

func TestRefusedPKeysStopThePassBeforeAnyPortIsArmed(t *testing.T) {
	onRig(t, func(r *rig) {
		r.joinPartitions(1)
		r.refused = mad.AttrPKeyTable
		result, outcome := r.pass()
		if len(result.Failures) == 0 || result.Failures[0].Item != fabric.ItemPKeys || wire.Status(result.Failures[0].Err) != refusal {
			r.Errorf("%+v, want refusals of P_Keys", result)
		}
		if state := r.registers(r.host()).State; state != fabric.Init || outcome.Of(fabric.Item{Port: r.host(), Kind: fabric.ItemPKeys}).State == fabric.InForce {
			r.Errorf("the host is %v, with the outcome %v", state, outcome)
		}
	})
}

func TestPKeysBeyondAPortsTableDoNotFit(t *testing.T) {
	onRig(t, func(r *rig) {
		capacity := r.model.Port(r.host()).PKeyCapacity()
		r.joinPartitions(capacity) // and the default one
		result, outcome := r.pass()
		r.wantState(outcome, r.host(), fabric.ItemPKeys, fabric.DoesNotFit)
		r.wantState(outcome, r.model.Local.ID(), fabric.ItemPKeys, fabric.InForce)
		if held := r.registers(r.host()); !result.Complete || held.State != fabric.Active || len(held.PKeys) != capacity {
			r.Errorf("%+v; the host is %v with %d of %d keys", result, held.State, len(held.PKeys), capacity)
		}
	})
}

func (r *rig) joinPartitions(count int) {
	var tenants []fabric.Partition
	for i := range count {
		tenants = append(tenants, fabric.Partition{Key: fabric.PKey(i + 1), Members: []fabric.Member{{GUID: r.host().Node, Full: true}}})
	}
	r.in.Intent = &fabric.Intent{Partitions: partition.Effective(nil, tenants)}
}
