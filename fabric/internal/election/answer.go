package election

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Answer replies to another manager's SMInfo request.
func (e *Elector) Answer(r wire.SMRequest) (self wire.SMInfo, accepted bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// OpenSM's Gets carry no SM_Key, yet it ignores a manager that does not show
	// one. So, as with OpenSM, it is the M_Key that guards it.
	authentic := e.config.MKey == 0 || r.MKey == e.config.MKey
	switch guid := r.Sender.GUID; {
	case !r.Set:
		accepted = true
		if guid != 0 && guid != e.state.GUID && e.known[guid] == nil {
			e.config.Recheck(guid)
		}
	case authentic && r.Sender.Key == e.config.SMKey:
		accepted = e.obey(r.Control, r.Sender)
	}
	return e.info(e.state.Role, authentic), accepted
}

func (e *Elector) obey(control wire.SMControl, sender wire.SMInfo) bool {
	from := fabric.Manager{GUID: sender.GUID, Priority: sender.Priority, Role: sender.Role}
	a := e.known[from.GUID]
	if a != nil {
		from.Name = a.Name
	}
	next, ok := e.state.obey(control, from)
	if !ok {
		return false
	}
	if control == wire.SMHandover && a != nil {
		a.Role = fabric.Standby
		e.owe(message{a.Contact, wire.SMAcknowledge, fabric.Standby})
	}
	// Whoever hands over may have written anything until now.
	e.enter(next, control == wire.SMHandover)
	return true
}

// info returns this manager's SMInfo.
func (e *Elector) info(role fabric.Role, withKey bool) wire.SMInfo {
	if role == fabric.Observer {
		return wire.SMInfo{}
	}
	info := wire.SMInfo{GUID: e.state.GUID, Priority: e.state.Priority, Role: role, ActCount: uint32(e.config.Client.Conn.Counts().Sent)}
	if withKey {
		info.Key = e.config.SMKey
	}
	return info
}
