package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// directedRouteFault says why the kernel would refuse to send m from local, if it would.
func directedRouteFault(m *mad.MAD, lid uint16, local *port) string {
	switch returning := m.Returning(); {
	case (lid != transport.PermissiveLID) != startsByLID(m) || returning && startsByLID(m) || m.DrDLID() != transport.PermissiveLID:
		return "with a LID that is not permissive"
	case m.HopCount() > mad.MaxHops:
		return "of more than 63 hops"
	case returning != m.Method().IsResponse():
		return "whose direction does not suit its method"
	case returning && m.HopPointer() != m.HopCount()+1, !returning && m.HopPointer() != 0:
		return "with the wrong hop pointer"
	case m.HopCount() == 0 || local.node.isSwitch() || startsByLID(m):
		return ""
	case returning && m.ReturnPath()[m.HopCount()] != local.number, !returning && m.InitialPath()[1] != local.number:
		return "that does not leave by the local port"
	}
	return ""
}

// carry takes m from an agent towards a destination, and notes its sender in it.
// It returns the port by which m arrives, or nil if it does not.
func (f *Fabric) carry(m *message, from *agent, to transport.Address) *port {
	lost := f.chance(f.faults.Loss)
	if lost {
		return nil
	}
	at := f.route(m, from, to)
	if at != nil && at.omni != nil && m.Class().IsSMP() {
		m.from.PKeyIndex = at.agent.port.arrivalIndex(from.port.pkey(int(to.PKeyIndex)))
	}
	return at
}

func (f *Fabric) route(m *message, from *agent, to transport.Address) *port {
	if m.Class() == mad.ClassDirectedRoute {
		m.from = transport.Address{LID: transport.PermissiveLID}
		if startsByLID(&m.MAD) {
			return f.followMixedRoute(m, from.port, to.LID)
		}
		if m.Returning() {
			return followReturnPath(&m.MAD, from.port)
		}
		return followInitialPath(&m.MAD, from.port)
	}
	h := from.port.headerTo(to.LID, from.port.pkey(int(to.PKeyIndex)), to.SL)
	h.isSMP = m.Class().IsSMP()
	at := f.followLFTs(from.port, h)
	if at == nil {
		return nil
	}
	m.from = transport.Address{
		LID: from.port.sourceLID(to.PathBits),
		QP:  to.QP, SL: to.SL, PathBits: uint8(to.LID - at.agent.port.info.LID()),
	}
	if !h.isSMP {
		index, member := at.agent.port.matchPKey(h.pkey)
		if !member {
			return nil
		}
		m.from.PKeyIndex = index
	}
	return at
}

func (p *port) sourceLID(pathBits uint8) uint16 {
	return p.info.LID() | uint16(pathBits)&(1<<p.info.LMC()-1)
}

func saturatingIncrement(counter uint16) uint16 { return max(counter, counter+1) }

// startsByLID reports whether a directed route begins at a switch that is reached by its LID.
func startsByLID(m *mad.MAD) bool { return m.DrSLID() != transport.PermissiveLID }

// followMixedRoute carries such a request by way of lid, or its reply back to the sender that it names.
func (f *Fabric) followMixedRoute(m *message, at *port, lid uint16) *port {
	if m.Returning() {
		at = followReturnPath(&m.MAD, at)
		if at == nil {
			return nil
		}
		m.from.LID = at.agent.port.info.LID()
		return f.followLFTs(at.agent.port, header{dlid: m.DrSLID(), isSMP: true})
	}
	at = f.followLFTs(at, header{dlid: lid, isSMP: true})
	if at == nil || m.HopCount() > 0 && (!at.node.isSwitch() || at.node.silent) {
		return nil
	}
	return followInitialPath(&m.MAD, at)
}

func followInitialPath(m *mad.MAD, at *port) *port {
	for hop := uint8(1); hop <= m.HopCount(); hop++ {
		at = at.relay(m.InitialPath()[hop], hop == 1)
		if at == nil {
			return nil
		}
		m.ReturnPath()[hop] = at.number
	}
	m.SetHopPointer(m.HopCount() + 1)
	return at
}

func followReturnPath(m *mad.MAD, at *port) *port {
	for hop := m.HopCount(); hop > 0; hop-- {
		at = at.relay(m.ReturnPath()[hop], hop == m.HopCount())
		if at == nil {
			return nil
		}
		m.SetHopPointer(hop - 1)
	}
	return at
}

// relay takes a directed route one hop on from p's node. Any link that is up will
// do, but only a switch passes on a packet that it did not start.
func (p *port) relay(exit uint8, starting bool) *port {
	n := p.node
	if !starting && (!n.isSwitch() || n.silent) {
		return nil
	}
	if out := n.port(uint32(exit)); out != nil && out.isUp() {
		return out.peer
	}
	return nil
}

// followLFTs forwards a packet over active links, by what the switches
// hold. One that comes round to a switch again goes on circulating, unless it is
// an SMP, whose VL15 has no flow control to keep it.
func (f *Fabric) followLFTs(at *port, h header) *port {
	lid := h.dlid
	if at.owns(lid) {
		return at
	}
	at = f.inject(at, h)
	if at == nil {
		return nil
	}
	f.walks++
	for at.node.isSwitch() {
		admitted := at.admit(h)
		if !admitted {
			return nil
		}
		out := at.node.lftPort(lid)
		if out != nil && out.number == 0 {
			break
		}
		if out == nil || out == at { // no packet leaves by the port it came in
			at.counters.add(fabric.RcvSwitchRelayErrors, 1)
			return nil
		}
		queued := out.enqueue(at, h)
		if !queued {
			return nil
		}
		if at.node.lastWalk == f.walks {
			if !h.isSMP {
				f.circulate(out, lid)
			}
			return nil
		}
		at.node.lastWalk = f.walks
		at = f.cross(out)
		if at == nil {
			return nil
		}
	}
	if !at.agent.port.owns(lid) {
		return nil
	}
	return at
}

// lftPort returns nil if the switch has no route to lid.
func (n *node) lftPort(lid uint16) *port {
	if lid > n.switchInfo.LinearFDBTop() {
		return nil
	}
	return n.port(uint32(n.lft.port(lid)))
}
