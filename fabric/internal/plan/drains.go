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
	// Reset is the switch port whose link is next to be restarted, for its MTU or VLs, or zero.
	// An ISL is not routed meanwhile, unless hosts have no other way.
	Reset fabric.PortID
}

// nextReset leaves out the manager's own link, whose loss would end its term.
func (p *Plan) nextReset() fabric.PortID {
	if !p.Settings.ResetLinks {
		return fabric.PortID{}
	}
	origin := p.Topology.Origin()
	for _, n := range p.Nodes {
		for i := range n.Ports {
			id, peer := n.view.PortID(uint8(i)), n.view.Ports[i].Peer
			if n.Ports[i].AfterReset == (LinkParameters{}) || id == origin || peer == origin {
				continue
			}
			if n.Observed.Switch == nil {
				return peer
			}
			return id
		}
	}
	return fabric.PortID{}
}

func (p *Plan) planDrains(last *Plan) {
	reset := p.nextReset()
	if last != nil && last.Topology == p.Topology && last.Intent == p.Intent && last.Drains.Reset == reset {
		p.Drains = last.Drains
		return
	}
	d := &p.Drains
	d.InService, d.Suspended = p.Topology.InService(p.Intent.Drains)
	d.Reset = reset
	if port := d.InService.Port(reset); port != nil && !port.Peer.IsZero() && d.InService.Node(port.Peer.Node).Type == fabric.Switch {
		d.InService, _ = d.InService.InService([]fabric.Drain{{Port: reset}})
	}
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
