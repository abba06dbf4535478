package plan

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// planPorts decides the settings and states of a node's ports, which have their LIDs.
func (p *Plan) planPorts(n *Node) {
	view := n.Observed.View
	for i := range n.Ports {
		port, info := &n.Ports[i], n.Observed.Ports[i].Info
		lid, addressable, linked := port.Settings.LID, n.Observed.IsAddressable(uint8(i)), !view.Ports[i].Peer.IsZero()
		port.HasSettings, port.Settings = addressable || linked, info.Settings
		if addressable {
			p.address(&port.Settings, lid, p.lmcOf(n))
			port.Reregister = info.CanReregister
			if view.Type != fabric.Router {
				port.Congestion = p.Settings.Congestion
			}
		}
		switch {
		case linked:
			port.State = fabric.Active
			p.link(n, uint8(i))
		case i == 0 && view.EnhancedPort0:
			port.State = fabric.Active
			if info.State != fabric.Active {
				port.Settings.MTU = info.MTUCap
			}
		case i != 0 && n.Observed.Switch != nil && info.State > fabric.Init && p.Enforces():
			// Whatever is behind it could not be given its keys, and so may hold any.
			port.State = fabric.Down
		}
	}
	n.view = n.plannedView()
}

func (p *Plan) address(s *wire.PortSettings, lid fabric.LID, lmc uint8) {
	s.LID, s.LMC = lid, lmc
	if origin := p.Observed.Topology.Origin(); !origin.IsZero() {
		s.SMLID = p.Port(origin).Settings.LID
	}
	s.SMSL, s.GIDPrefix, s.SubnetTimeout = 0, p.Settings.SubnetPrefix, p.Settings.Timers.OrDefault().SubnetTimeout
	s.MKey, s.MKeyProtection, s.MKeyLease = p.Settings.MKey, p.Settings.MKeyProtection, 0
	if s.MKey != 0 {
		s.MKeyLease = p.Settings.MKeyLease
	}
}

func (p *Plan) link(n *Node, number uint8) {
	const leastMTU = 256
	s, view := &n.Ports[number].Settings, n.Observed.View
	near, far := &n.Observed.Ports[number], p.Observed.Port(view.Ports[number].Peer)
	best := LinkParameters{
		MTU: max(min(near.Info.MTUCap, far.Info.MTUCap), leastMTU),
		VLs: max(min(near.Info.VLCap, far.Info.VLCap, p.Settings.MaxVLs), 1),
	}
	if n.Observed.Info.DividesBuffers {
		best.VLs = min(best.VLs, vlsNeeded(&p.Settings.QoS))
	}
	if held := &far.Info.Settings; far.KeepsLinkParameters { // which would drop what came on any other VL
		best.VLs = max(min(best.VLs, held.VLs), 1)
	}
	switch {
	case near.Info.State != fabric.Active && far.Info.State != fabric.Active:
		s.MTU, s.VLs = best.MTU, best.VLs
	case best != LinkParameters{s.MTU, max(s.VLs, 1)} && !near.KeepsLinkParameters && !far.KeepsLinkParameters:
		n.Ports[number].AfterReset = best
	}
	p.Settings.limitLink(s, near.Info)
	timers := p.Settings.Timers.OrDefault()
	s.PhyErrorThreshold, s.OverrunThreshold = timers.PhyErrorThreshold, timers.OverrunThreshold
	if qos := p.Settings.QoS.For(view.Type, number); qos.Arbitrates() {
		s.VLHighLimit = qos.HighLimit
	}
	if view.Type == fabric.Router {
		s.HOQLife = timers.LeafHOQLife
	}
	sw := n.Observed.Switch
	if sw == nil {
		return
	}
	s.VLStallCount, s.HOQLife = timers.VLStallCount, timers.HOQLife
	enforce := false
	if p.facesEndPort(view, number) {
		s.VLStallCount, s.HOQLife = timers.LeafVLStallCount, timers.LeafHOQLife
		enforce = p.Enforces() && sw.PKeyCapacity > 0
	}
	s.EnforceInbound, s.EnforceOutbound = enforce && sw.EnforcesInbound, enforce && sw.EnforcesOutbound
	if sw.ChecksSourceLIDs {
		s.LID, s.LMC = p.sourceLIDs(view, number)
	}
}

// sourceLIDs returns those of the host that a switch's port faces, or none.
func (p *Plan) sourceLIDs(view *fabric.Node, number uint8) (_ fabric.LID, lmc uint8) {
	if !p.facesEndPort(view, number) {
		return 0, 0
	}
	host := view.Ports[number].Peer
	return p.Port(host).Settings.LID, p.lmcOf(p.Node(host.Node))
}

// limitLink decides what a port enables. One that supports none of the widths that are allowed keeps all its own.
func (settings *Settings) limitLink(s *wire.PortSettings, info *wire.PortInfo) {
	if !settings.KeepLinkLimits {
		s.DisabledWidths, s.DisabledSpeeds, s.LimitsFDR10, s.SleepsWhenDown = 0, 0, false, false
	}
	if info.Widths&settings.LinkWidths != 0 {
		s.DisabledWidths = info.Widths &^ settings.LinkWidths
	}
	if allowed := settings.LinkSpeeds; allowed != 0 {
		s.DisabledSpeeds = (info.EnabledSpeeds | info.Settings.DisabledSpeeds) &^ (allowed | 1<<fabric.SDR) // every link trains at SDR first
		s.LimitsFDR10 = allowed&(1<<fabric.FDR10) == 0 && (info.Speed == fabric.FDR10 || info.Settings.LimitsFDR10)
	}
}

// plannedView returns the observed view itself if the node has its LIDs, and its links are Active.
func (n *Node) plannedView() *fabric.Node {
	view := n.Observed.View
	for i := range n.Ports {
		port := view.Ports[i]
		if n.Observed.IsAddressable(uint8(i)) {
			port.LID, port.LMC = n.Ports[i].Settings.LID, n.Ports[i].Settings.LMC
		}
		if !port.Peer.IsZero() {
			port.State = fabric.Active
		}
		if port.Equal(&view.Ports[i]) {
			continue
		}
		if view == n.Observed.View {
			view = new(*view)
			view.Ports = slices.Clone(view.Ports)
		}
		view.Ports[i] = port
	}
	return view
}

func (p *Plan) planTopology(last *Plan) {
	if last != nil && last.Observed.Topology == p.Observed.Topology {
		p.Topology = last.Topology // neither LIDs nor links can have changed
		return
	}
	var changing []*fabric.Node
	for _, n := range p.Nodes {
		if n.view != n.Observed.View {
			changing = append(changing, n.view)
		}
	}
	p.Topology = p.Observed.Topology
	if len(changing) > 0 {
		p.Topology, _ = p.Topology.With(changing...) // the same nodes, with the same links
	}
}
