package plan

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Drains is what the Intent's drains come to, on the fabric as it stands.
type Drains struct {
	// InService is the part of Plan.Topology that is routed.
	InService *fabric.Topology
	// Suspended are the drains that are not obeyed, because they would cut hosts off.
	Suspended []fabric.Drain
	// Physical says which switch ports are to be off, and which are to be on again.
	Physical map[fabric.PortID]wire.Physical
}

func (p *Plan) planDrains(last *Plan) {
	if last != nil && last.Topology == p.Topology && last.Intent == p.Intent {
		p.Drains = last.Drains
		return
	}
	d := &p.Drains
	d.InService, d.Suspended = p.Topology.InService(p.Intent.Drains)
	d.Physical = map[fabric.PortID]wire.Physical{}
	want := func(id fabric.PortID, state wire.Physical) {
		if id.Number != 0 && p.Topology.Port(id) != nil && p.Topology.Node(id.Node).Type == fabric.Switch {
			d.Physical[id] = state
		}
	}
	for _, id := range p.Intent.Enable {
		want(id, wire.Enable)
	}
	for _, drain := range p.Intent.Drains {
		switch {
		case !drain.Disable:
		case slices.Contains(d.Suspended, drain):
			want(drain.Port, wire.Enable)
		default:
			want(drain.Port, wire.Disable)
		}
	}
}
