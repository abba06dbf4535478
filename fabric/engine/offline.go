package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/routing"
)

// Routed is what a first sweep would make of a fabric.
type Routed struct {
	Snapshot  *fabric.Snapshot // with the LIDs and the LFTs
	HostOrder []routing.HostSlot
	// Rejection is why the verifier would let no table be written, or nil.
	Rejection error
}

// Route plans and verifies a topology, such as one from a file, as a sweep would. It sends nothing.
func Route(t *fabric.Topology, settings Settings) (*Routed, error) {
	p, err := planOffline(t.Renamed(settings.NodeNames), settings)
	if err != nil {
		return nil, err
	}
	f := p.Forwarding()
	if f.Err != nil {
		return nil, f.Err
	}
	return &Routed{
		Snapshot:  &fabric.Snapshot{Topology: p.Topology, Tables: f.LFTs, Routing: routingOf(f)},
		HostOrder: f.Result.HostOrder, Rejection: rejectionOf(p),
	}, nil
}

// AssignLIDs returns the topology with the LIDs that a sweep would give it: its
// own where they are valid, and new ones elsewhere.
func AssignLIDs(t *fabric.Topology, lmc uint8) (*fabric.Topology, error) {
	settings := DefaultSettings()
	settings.LMC = lmc
	p, err := planOffline(t, settings)
	if err != nil {
		return nil, err
	}
	nodes := make([]*fabric.Node, len(t.Nodes()))
	for i, n := range t.Nodes() {
		nodes[i] = new(*n)
		nodes[i].Ports = slices.Clone(n.Ports)
		for number, planned := range p.Topology.Nodes()[i].Ports {
			nodes[i].Ports[number].LID, nodes[i].Ports[number].LMC = planned.LID, planned.LMC
		}
	}
	return fabric.NewTopology(t.Origin(), nodes)
}

func planOffline(t *fabric.Topology, settings Settings) (*plan.Plan, error) {
	if settings.LMC > lids.MaxLMC {
		return nil, fmt.Errorf("lmc is %d: want 0 to %d", settings.LMC, lids.MaxLMC)
	}
	return plan.Make(plan.Inputs{Observed: subnet.FromTopology(t), Intent: inForce(new(fabric.Intent), settings.Partitions, settings.AvoidPorts), Settings: settings.forPlanning()})
}

// rejectionOf puts a plan that is not going to be written through the whole of the verifier.
func rejectionOf(p *plan.Plan) error {
	verified, err := verify.Check(p, nil)
	if err == nil {
		_, err = verified.Tables()
	}
	return err
}

func routingOf(f *plan.Forwarding) fabric.Routing {
	return fabric.Routing{Engine: f.Result.Engine, Reason: f.Result.Reason}
}
