package engine

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
)

// respond answers what comes unasked. It waits for no sweep.
func (s *session) respond() {
	for {
		select {
		case r := <-s.client.Mux.Inbox():
			if s.answer(r) {
				s.client.Mux.Post(r.From, &r.MAD)
			}
		case <-s.life.Done():
			return
		}
	}
}

// answer turns a request into its reply, and reports whether it should have one.
func (s *session) answer(r *smp.Request) bool {
	m := &r.MAD
	switch {
	case s.config.ReadOnly:
		return false
	case m.Method() == mad.Trap:
		return s.repress(r)
	case m.Method() != mad.Get && m.Method() != mad.Set:
		return false
	case m.BaseVersion() != 1 || m.ClassVersion() != m.Class().Version():
		m.Answer(mad.StatusBadVersion)
	case m.Attribute() == mad.AttrSMInfo:
		s.elector.Answer(m)
	default:
		m.Answer(mad.StatusUnsupportedAttribute)
	}
	return true
}

// repress acknowledges a trap, and has the sweep look at its sender. A trap is
// only ever a reason to look: nothing that it says is believed.
func (s *session) repress(r *smp.Request) bool {
	m := &r.MAD
	if s.elector.Role() != fabric.Master {
		return false
	}
	if notice := (*mad.Notice)(m.Data()); m.Attribute() == mad.AttrNotice && notice.IsGeneric() {
		s.agenda.trap(fabric.LID(r.From.LID), notice)
		s.administrator.Forward(*notice)
	}
	m.SetMethod(mad.TrapRepress)
	m.SetMKey(s.config.MKey) // which also ends the lease that a wrong key started
	return r.From.LID != 0   // zero is the local node, before it has a LID to be answered at
}
