package sim

import (
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// transmit carries a client's packet, and acts on it where it arrives. It
// reports whether a Set took effect.
func (f *Fabric) transmit(c *client, m *message, p *transport.Packet) (applied bool) {
	if m.isOmniPath() && m.Class().IsSMP() && !f.admitsSMP(c.agent.port, m, p.Address) {
		return false
	}
	at := f.carry(m, c.agent, p.Address)
	switch {
	case at == nil || at.node.silent:
	case m.Method() == mad.TrapRepress:
		f.repress(at.agent, m)
	case m.Method().IsResponse():
		f.deliverReply(at.agent, m)
	case m.Class().IsSMP() && m.Method() != mad.Trap && m.Attribute() != mad.AttrSMInfo:
		return f.serve(c, at, m, p.Timeout)
	case m.Class() == mad.ClassPerformance && m.isOmniPath():
		f.serveOmniPerformance(at, m)
	case m.Class() == mad.ClassPerformance:
		f.servePerformance(at, m)
	case m.Class() == mad.ClassCongestion:
		f.serveCongestion(at, m)
	case m.Class() == mad.ClassMellanox:
		f.serveVendor(at, m)
	default:
		f.offerToSM(at.agent, m)
	}
	return false
}

// deliverReply finds the requester as the kernel does, by the transaction id.
func (f *Fabric) deliverReply(a *agent, m *message) (place uint64) {
	if a.adapter != nil {
		a.adapter.receive(m)
	} else if c := f.clients[uint32(m.TID()>>32)]; c != nil && c.agent == a {
		return f.deliver(c, m)
	}
	return 0
}

// answer turns m into its response, and sends it back from a.
func (f *Fabric) answer(a *agent, m *message, status mad.Status) (place uint64) {
	if status != 0 {
		f.counts.Refused++
	}
	m.Answer(status)
	if m.isOmniPath() {
		m.from.PKeyIndex = a.port.arrivalIndex(opa.LimitedKey)
	} else {
		m.whole = nil
	}
	at := f.carry(m, a, m.from)
	if at != nil {
		return f.deliverReply(at.agent, m)
	}
	return 0
}

// offerToSM passes on a request that only software can answer.
func (f *Fabric) offerToSM(a *agent, m *message) {
	class, method := m.Class(), m.Method()
	if class.IsSMP() && method != mad.Trap {
		access := f.checkMKey(a, &m.MAD)
		if access == denied {
			return
		}
	}
	switch server := a.server(&m.MAD); {
	case a.adapter != nil:
		a.adapter.receive(m)
	case server != nil:
		f.deliver(server, m)
	case (method == mad.Get || method == mad.Set) && len(m.whole) <= opa.Size:
		f.answer(a, m, mad.StatusUnsupportedAttribute)
	}
}

// speaks reports whether a request has the versions that an SM on the port registers.
func (p *port) speaks(m *mad.MAD) bool {
	if p.omni != nil && m.BaseVersion() == opa.Version {
		return m.ClassVersion() == opa.Version || m.Class() == mad.ClassSubnAdm && m.ClassVersion() == m.Class().Version()
	}
	return m.BaseVersion() == 1 && m.ClassVersion() == m.Class().Version() && (p.omni == nil || !m.Class().IsSMP())
}

// serve is a node's subnet management agent.
func (f *Fabric) serve(c *client, at *port, m *message, timeout time.Duration) (applied bool) {
	if at.node.habits.AnswerTime > 0 {
		f.serveSlowly(at, m, timeout)
		return false
	}
	a, set := at.agent, m.Method() == mad.Set
	var held *buffer
	// NodeInfo takes no buffer: until it is answered, no SM can know whom it is asking.
	if m.Attribute() != mad.AttrNodeInfo {
		held = a.freeBuffer(c)
		if held == nil {
			f.counts.Overflows++
			return false
		}
	}
	status, allowed := f.performEither(at, m)
	if !allowed {
		return false
	}
	place := f.answer(a, m, status)
	if held != nil {
		*held = buffer{c, place, time.Now().Add(timeout)}
	}
	return set && status == 0 && !at.node.garbled
}

func (f *Fabric) performEither(at *port, m *message) (_ mad.Status, allowed bool) {
	if m.isOmniPath() {
		return f.performOmniPath(at, m)
	}
	return f.perform(at, &m.MAD)
}

// receiveSMP counts a request, and checks its M_Key.
func (f *Fabric) receiveSMP(at *port, m *mad.MAD) access {
	if m.Method() == mad.Set {
		f.counts.Sets++
	} else {
		f.counts.Gets++
	}
	return f.checkMKey(at.agent, m)
}

// perform acts on a request if its M_Key allows, and leaves the reply's data in it.
func (f *Fabric) perform(at *port, m *mad.MAD) (_ mad.Status, allowed bool) {
	access := f.receiveSMP(at, m)
	if access == denied {
		return 0, false
	}
	f.showWatcher(at, m)
	status := f.execute(at, m)
	at.tellDriver()
	if access == keyHidden && m.Attribute() == mad.AttrPortInfo {
		(*mad.PortInfo)(m.Data()).SetMKey(0)
	}
	if at.node.garbled {
		status = 0
		f.garble(m.Data()[:])
	}
	return status, true
}

func (f *Fabric) garble(data []byte) {
	for i := range data {
		data[i] = uint8(f.random.Uint32())
	}
}

// A buffer stands for one request that a node is working on. Answers are instant
// here, so it is held until the requester reads the reply or gives up on it.
type buffer struct {
	requester *client
	reply     uint64 // its place in the requester's inbox
	until     time.Time
}

// freeBuffer counts only c's own requests, because SMs cannot pace each other.
func (a *agent) freeBuffer(c *client) *buffer {
	for i := range a.buffers {
		if b := &a.buffers[i]; b.requester != c || c.inbox.hasRead(b.reply) || !time.Now().Before(b.until) {
			return b
		}
	}
	return nil
}

// An access is what a packet's M_Key entitles it to.
type access uint8

const (
	denied access = iota
	keyHidden
	granted
)

func (f *Fabric) checkMKey(a *agent, m *mad.MAD) access {
	info := &a.port.info
	if !a.leaseEnd.IsZero() && !time.Now().Before(a.leaseEnd) {
		a.leaseEnd = time.Time{}
		info.SetMKeyProtectBits(0)
	}
	switch get := m.Method() == mad.Get; {
	case info.MKey() == 0 || info.MKey() == m.MKey():
		a.leaseEnd = time.Time{}
		return granted
	case get && info.MKeyProtectBits() == 0:
		return granted
	case get && info.MKeyProtectBits() == 1:
		return keyHidden
	}
	info.SetMKeyViolations(saturatingIncrement(info.MKeyViolations()))
	if lease := info.MKeyLeasePeriod(); lease != 0 && a.leaseEnd.IsZero() {
		a.leaseEnd = time.Now().Add(time.Duration(lease) * time.Second)
	}
	if m.Method() != mad.TrapRepress { // or an SM without the key would never hear the end of it
		f.raise(a, mad.TrapBadMKey, 0)
	}
	return denied
}
