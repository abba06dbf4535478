package election

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// Answer turns another manager's SMInfo request into its reply, in place.
func (e *Elector) Answer(m *mad.MAD) {
	e.mu.Lock()
	defer e.mu.Unlock()
	sender := mad.SMInfo(*m.Data())
	// OpenSM's Gets carry no SM_Key, yet it ignores a manager that does not show
	// one. So, as with OpenSM, it is the M_Key that guards it.
	authentic := e.config.MKey == 0 || m.MKey() == e.config.MKey
	var status mad.Status
	switch m.Method() {
	case mad.Get:
		if guid := fabric.GUID(sender.GUID()); guid != 0 && guid != e.state.GUID && e.known[guid] == nil {
			e.config.Recheck(guid)
		}
	case mad.Set:
		if !authentic || sender.SMKey() != e.config.SMKey || !e.obey(mad.SMControl(m.Modifier()), &sender) {
			status = mad.StatusInvalidValue
		}
	default:
		status = mad.StatusUnsupportedMethod
	}
	*m.Data() = mad.Data(e.info(e.state.Role, authentic))
	m.Answer(status)
}

func (e *Elector) obey(control mad.SMControl, sender *mad.SMInfo) bool {
	from := fabric.Manager{GUID: fabric.GUID(sender.GUID()), Priority: sender.Priority(), Role: fabric.Role(sender.State())}
	a := e.known[from.GUID]
	if a != nil {
		from.Name = a.Name
	}
	next, ok := e.state.obey(control, from)
	if !ok {
		return false
	}
	if control == mad.SMHandover && a != nil {
		a.Role = fabric.Standby
		e.owe(message{a.Contact, mad.SMAcknowledge, fabric.Standby})
	}
	// Whoever hands over may have written anything until now.
	e.enter(next, control == mad.SMHandover)
	return true
}

// info returns this manager's SMInfo.
func (e *Elector) info(role fabric.Role, withKey bool) (info mad.SMInfo) {
	if role == fabric.Observer {
		return info
	}
	info.SetGUID(uint64(e.state.GUID))
	info.SetPriority(e.state.Priority)
	info.SetState(mad.SMState(role))
	info.SetActCount(uint32(e.config.Client.Mux.Counts().Sent))
	if withKey {
		info.SetSMKey(e.config.SMKey)
	}
	return info
}
