package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// directedRouteFault says why the kernel would refuse to send m from local, if it would.
func directedRouteFault(m *mad.MAD, lid uint16, local *port) string {
	switch returning := m.Returning(); {
	case lid != transport.PermissiveLID || m.DrSLID() != transport.PermissiveLID || m.DrDLID() != transport.PermissiveLID:
		return "with a LID that is not permissive"
	case m.HopCount() > mad.MaxHops:
		return "of more than 63 hops"
	case returning != m.Method().IsResponse():
		return "whose direction does not suit its method"
	case returning && m.HopPointer() != m.HopCount()+1, !returning && m.HopPointer() != 0:
		return "with the wrong hop pointer"
	case m.HopCount() == 0 || local.node.isSwitch():
		return ""
	case returning && m.ReturnPath()[m.HopCount()] != local.number, !returning && m.InitialPath()[1] != local.number:
		return "that does not leave by the local port"
	}
	return ""
}

// carry takes m from an agent towards a destination, and notes its sender in it.
// It returns the port by which m arrives, or nil if it does not.
func (f *Fabric) carry(m *message, from *agent, to transport.Address) *port {
	if f.chance(f.faults.Loss) {
		return nil
	}
	if m.Class() == mad.ClassDirectedRoute {
		m.from = transport.Address{LID: transport.PermissiveLID}
		if m.Returning() {
			return followReturnPath(&m.MAD, from.port)
		}
		return followInitialPath(&m.MAD, from.port)
	}
	at := f.followTables(from.port, to.LID, m.Class().IsSMP())
	if at == nil {
		return nil
	}
	source, destination := &from.port.info, &at.agent.port.info
	m.from = transport.Address{
		LID: source.LID() | uint16(to.PathBits)&(1<<source.LMC()-1),
		QP:  to.QP, SL: to.SL, PathBits: uint8(to.LID - destination.LID()),
	}
	if !m.Class().IsSMP() {
		index, member := at.agent.port.matchPKey(from.port.pkey(int(to.PKeyIndex)))
		if !member {
			return nil
		}
		m.from.PKeyIndex = index
	}
	return at
}

// matchPKey finds the entry that admits a packet: two limited members cannot talk.
func (p *port) matchPKey(key uint16) (index uint16, ok bool) {
	const full = 0x8000
	for i := range max(1, len(p.pkeys)) {
		if own := p.pkey(i); key&^full != 0 && own&^full == key&^full && (own|key)&full != 0 {
			return uint16(i), true
		}
	}
	p.info.SetPKeyViolations(saturatingIncrement(p.info.PKeyViolations()))
	return 0, false
}

func saturatingIncrement(counter uint16) uint16 { return max(counter, counter+1) }

func followInitialPath(m *mad.MAD, at *port) *port {
	for hop := uint8(1); hop <= m.HopCount(); hop++ {
		if at = at.relay(m.InitialPath()[hop], hop == 1); at == nil {
			return nil
		}
		m.ReturnPath()[hop] = at.number
	}
	m.SetHopPointer(m.HopCount() + 1)
	return at
}

func followReturnPath(m *mad.MAD, at *port) *port {
	for hop := m.HopCount(); hop > 0; hop-- {
		if at = at.relay(m.ReturnPath()[hop], hop == m.HopCount()); at == nil {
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

// followTables forwards a packet for lid over active links, by what the switches
// hold. One that comes round to a switch again goes on circulating, unless it is
// an SMP, whose lane has no flow control to keep it.
func (f *Fabric) followTables(at *port, lid uint16, isSMP bool) *port {
	if at.owns(lid) {
		return at
	}
	if !at.node.isSwitch() {
		if !at.isActive() || !f.cross(at) {
			return nil
		}
		at = at.peer
	}
	for f.walks++; at.node.isSwitch(); {
		out := at.node.exitFor(lid)
		if out != nil && out.number == 0 {
			break
		}
		switch {
		case out == nil || out == at: // no packet leaves by the port it came in
			at.meter.add(fabric.RcvSwitchRelayErrors, 1)
			return nil
		case !out.isActive():
			out.meter.add(fabric.XmitDiscards, 1)
			return nil
		case at.node.lastWalk == f.walks:
			if !isSMP {
				f.circulate(out, lid)
			}
			return nil
		case !f.cross(out):
			return nil
		}
		at.node.lastWalk, at = f.walks, out.peer
	}
	if !at.agent.port.owns(lid) {
		return nil
	}
	return at
}

// exitFor returns nil if the switch has no route to lid.
func (n *node) exitFor(lid uint16) *port {
	if lid > n.switchInfo.LinearFDBTop() {
		return nil
	}
	return n.port(uint32(n.table.port(lid)))
}
