package subnet

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

// Topology returns the subnet as an immutable value. It shares every unchanged
// node with the previous one, and is the previous one if nothing changed.
func (s *Subnet) Topology() (_ *fabric.Topology, err error) {
	s.Prune()
	var changed []*fabric.Node
	for _, n := range s.stale {
		if n.stale, n.attributes, s.attributes = false, nil, nil; s.nodes[n.GUID] != n {
			continue
		}
		n.forgetCheckups()
		if view := n.makeView(); n.view == nil || !view.Equal(n.view) {
			n.view, changed = view, append(changed, view)
		}
	}
	switch s.stale = nil; {
	case s.topology == nil: // nodes have come or gone
		views := make([]*fabric.Node, 0, len(s.nodes))
		for _, n := range s.nodes {
			views = append(views, n.view)
		}
		s.topology, err = fabric.NewTopology(s.Local.ID(), views)
	case len(changed) > 0:
		s.topology, err = s.topology.With(changed...)
	}
	return s.topology, err
}

// Tables returns what the switches are known to hold.
func (s *Subnet) Tables() routing.Tables {
	tables := make(routing.Tables, len(s.Switches()))
	for _, n := range s.Switches() {
		if n.Switch.Table != nil {
			tables[n.GUID] = n.Switch.Table
		}
	}
	return tables
}

func (n *Node) makeView() *fabric.Node {
	view := &fabric.Node{
		GUID: n.GUID, System: fabric.GUID(n.info.SystemImageGUID()), Type: n.Type, Description: n.description,
		VendorID: n.info.VendorID(), DeviceID: n.info.DeviceID(), Ports: make([]fabric.Port, len(n.Ports)),
	}
	if n.Switch != nil {
		view.EnhancedPort0, view.TableCapacity = n.Switch.Info.EnhancedPort0(), int(n.Switch.Info.LinearFDBCap())
	}
	for i := range n.Ports {
		view.Ports[i] = n.Ports[i].makeView()
	}
	return view.Renamed(n.subnet.names)
}

func (p *Port) makeView() fabric.Port {
	view := fabric.Port{State: p.State(), MTUCap: mad.MTUBytes(p.info.MTUCap()), VLCap: mad.DataVLs(p.info.VLCap())}
	if p.IsAddressable() {
		view.GUID, view.PKeys = p.GUID, p.pkeys
		if lid := fabric.LID(p.info.LID()); lid.IsUnicast() {
			view.LID, view.LMC = lid, p.info.LMC()
		}
	}
	if p.Peer != nil {
		view.Peer, view.Speed, view.Width = p.Peer.ID(), p.Speed(), p.Width()
		view.MTU, view.VLs = mad.MTUBytes(p.info.NeighborMTU()), mad.DataVLs(p.info.OperationalVLs())
	}
	return view
}
