package subnet

import (
	"cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

func (n *Node) makeState() *NodeState {
	view := &fabric.Node{
		GUID: n.GUID, System: n.info.System, Type: n.Type, Description: n.description, Namesake: n.namesake,
		VendorID: n.info.VendorID, DeviceID: n.info.DeviceID, Ports: make([]fabric.Port, len(n.Ports)),
	}
	state := &NodeState{Info: n.info, Ports: make([]ObservedPort, len(n.Ports))}
	if n.Switch != nil {
		state.Switch, state.Adaptive = n.Switch.info, n.Switch.adaptive
		view.EnhancedPort0, view.TableCapacity = state.Switch.EnhancedPort0, state.Switch.LFTCapacity
	}
	for i := range n.Ports {
		p := &n.Ports[i]
		view.Ports[i], state.Ports[i] = p.makeView(), ObservedPort{p.info, p.pkeys, p.vlTables, p.KeepsLinkParameters(), p.prepared}
	}
	state.View = view.Renamed(n.subnet.names)
	return state
}

func (p *Port) makeView() fabric.Port {
	info := p.info
	view := fabric.Port{State: info.State, MTUCap: info.MTUCap, VLCap: info.VLCap}
	if p.Trouble != nil && p.Trouble.Kind == fabric.FlappingCable {
		view.State = fabric.Down // or each flap would make a generation
	}
	if p.IsAddressable() {
		view.GUID, view.PKeys = p.GUID, p.pkeys
		view.ManagementAllowed = cmp.Or(p.Peer, p).info.ManagementAllowed // a host's own word does not count
		if info.Settings.LID.IsUnicast() {
			view.LID, view.LMC = info.Settings.LID, info.Settings.LMC
		}
	}
	if p.Peer != nil {
		view.Peer, view.Speed, view.Width = p.Peer.ID(), info.Speed, info.Width
		view.MTU, view.VLs = info.Settings.MTU, info.Settings.VLs
	}
	return view
}

// FromTopology returns what would be observed of a fabric that is known only from a
// file. Whatever the file does not say sets no limit, and no switch holds a table.
func FromTopology(t *fabric.Topology) *Observed {
	o := &Observed{Topology: t}
	o.setNodes(func(view *fabric.Node) *NodeState {
		state := &NodeState{View: view, Info: &wire.NodeInfo{GUID: view.GUID, Type: view.Type}, Ports: make([]ObservedPort, len(view.Ports))}
		if view.Type == fabric.Switch {
			state.Switch = &wire.SwitchInfo{LFTCapacity: cmp.Or(view.TableCapacity, int(routing.MaxUnicastLID)+1), EnhancedPort0: view.EnhancedPort0}
		}
		for i, p := range view.Ports {
			state.Ports[i].Info = &wire.PortInfo{
				State: min(p.State, fabric.Init), Speed: p.Speed, Width: p.Width, MTUCap: p.MTUCap, VLCap: p.VLCap,
				Settings: wire.PortSettings{LID: p.LID, LMC: p.LMC},
			}
		}
		return state
	})
	return o
}
