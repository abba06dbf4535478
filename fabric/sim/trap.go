package sim

import (
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// trapInterval is how often a trap is repeated until it is repressed.
const trapInterval = time.Second

// A trap is one that its node is still sending. A node has at most one of each number.
type trap struct {
	agent   *agent
	number  uint16
	changes uint16 // trap 144's flags
	tid     uint64
}

// raise sends a trap to the port's SM, if it has been told of one.
func (f *Fabric) raise(a *agent, number, changes uint16) {
	if info := &a.port.info; info.LID() == 0 || info.MasterSMLID() == 0 || a.port.node.off || f.closed {
		return
	}
	i := slices.IndexFunc(f.traps, func(t *trap) bool { return t.agent == a && t.number == number })
	if i < 0 {
		i, f.traps = len(f.traps), append(f.traps, &trap{agent: a, number: number})
	}
	// A new id, so that the repress of an earlier event does not silence this one.
	f.lastTrap++
	t := f.traps[i]
	t.tid, t.changes = uint64(f.lastTrap), t.changes|changes
	f.sendTrap(t)
	if f.trapTimer == nil {
		f.trapTimer = time.AfterFunc(trapInterval, f.repeatTraps)
	}
}

func (f *Fabric) repeatTraps() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || len(f.traps) == 0 {
		f.trapTimer = nil
		return
	}
	for _, t := range f.traps {
		f.sendTrap(t)
	}
	f.trapTimer.Reset(trapInterval)
}

func (f *Fabric) sendTrap(t *trap) {
	p := t.agent.port
	if f.faults.LoseTraps || p.node.silent || p.omni != nil && !p.node.isSwitch() && p.state() != fabric.Active {
		return
	}
	var m message
	to := transport.Address{LID: p.info.MasterSMLID(), SL: p.info.MasterSMSL()}
	if p.omni != nil {
		packet := make([]byte, opa.DataOffset(mad.ClassLIDRouted))
		opa.Reset(packet, mad.ClassLIDRouted)
		m.enclose(append(packet, t.omniNotice()...))
		to.PKeyIndex = p.arrivalIndex(opa.LimitedKey)
	} else {
		m.Reset(mad.ClassLIDRouted)
		*m.Data() = mad.Data(t.notice())
	}
	m.Ask(mad.Trap, mad.AttrNotice, 0)
	m.SetTID(t.tid)
	at := f.carry(&m, t.agent, to)
	switch {
	case at == nil:
	case at.agent.adapter != nil:
		at.agent.adapter.receive(&m)
	case at.agent.server(&m.MAD) != nil:
		f.deliver(at.agent.server(&m.MAD), &m)
	}
}

func (t *trap) notice() mad.Notice {
	p := t.agent.port
	producer, lid := uint8(p.node.spec.Type), p.info.LID()
	switch t.number {
	case mad.TrapLinkStateChange:
		return mad.NewNotice(t.number, mad.NoticeUrgent, producer, lid)
	case mad.TrapBadMKey:
		return mad.NewNotice(t.number, mad.NoticeSecurity, producer, lid)
	}
	notice := mad.NewNotice(t.number, mad.NoticeInfo, producer, lid)
	notice.SetLocalChange(p.info.CapabilityMask(), t.changes)
	return notice
}

func (f *Fabric) repress(a *agent, m *message) {
	if m.TID()>>32 != 0 { // the trap came from a program, not from the node
		f.deliverReply(a, m)
		return
	}
	access := f.checkMKey(a, &m.MAD)
	if access == denied {
		return
	}
	f.counts.TrapsRepressed++
	f.traps = slices.DeleteFunc(f.traps, func(t *trap) bool { return t.agent == a && t.tid == m.TID() })
}
