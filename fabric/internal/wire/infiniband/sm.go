package infiniband

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

func (b *batch) ReadSMInfo(to wire.Target, self wire.SMInfo, reply func(wire.SMInfo, error)) {
	b.jobs.One(agent(to), mad.Get, mad.AttrSMInfo, 0, encodeSMInfo(self), func(data *mad.Data, err error) {
		reply(decodeSMInfo(data), err)
	})
}

func (b *batch) ControlSM(to wire.Target, control wire.SMControl, self wire.SMInfo, reply func(error)) {
	b.jobs.Set(agent(to), mad.AttrSMInfo, uint32(control), encodeSMInfo(self), func(_ *mad.Data, err error) { reply(err) })
}

func encodeSMInfo(s wire.SMInfo) mad.Data {
	var info mad.SMInfo
	info.SetGUID(uint64(s.GUID))
	info.SetSMKey(s.Key)
	info.SetActCount(s.ActCount)
	info.SetPriority(s.Priority)
	info.SetState(mad.SMState(s.Role))
	return mad.Data(info)
}

func decodeSMInfo(data *mad.Data) wire.SMInfo {
	info := (*mad.SMInfo)(data)
	return wire.SMInfo{
		GUID: fabric.GUID(info.GUID()), Key: info.SMKey(), ActCount: info.ActCount(), Priority: info.Priority(), Role: fabric.Role(info.State()),
	}
}

func (c *conn) AnnouncePriority(master, self fabric.LID, mkey uint64) {
	notice := mad.NewNotice(mad.TrapLocalChange, mad.NoticeInfo, uint8(fabric.Adapter), uint16(self))
	notice.SetLocalChange(mad.CapIsSM, mad.ChangedSMPriority)
	var trap mad.MAD
	trap.Reset(mad.ClassLIDRouted)
	trap.Ask(mad.Trap, mad.AttrNotice, 0)
	trap.SetMKey(mkey)
	*trap.Data() = mad.Data(notice)
	c.mux.Post(transport.Address{LID: uint16(master)}, &trap)
}

func (c *conn) Respond(ctx context.Context, responder wire.Responder) {
	for {
		select {
		case r := <-c.mux.Inbox():
			wanted := answer(r, responder)
			if wanted {
				c.mux.Post(r.From, &r.MAD)
			}
		case <-ctx.Done():
			return
		}
	}
}

// answer turns a request into its reply, and reports whether it should have one.
func answer(r *smp.Request, responder wire.Responder) bool {
	m := &r.MAD
	switch {
	case m.Method() == mad.Trap:
		mkey, repress := responder.TakeTrap(decodeTrap(r))
		m.SetMethod(mad.TrapRepress)
		m.SetMKey(mkey)                   // which also ends the lease that a wrong key started
		return repress && r.From.LID != 0 // zero is the local node, before it has a LID to be answered at
	case m.Method() != mad.Get && m.Method() != mad.Set:
		return false
	case m.BaseVersion() != 1 || m.ClassVersion() != m.Class().Version():
		m.Answer(mad.StatusBadVersion)
	case m.Attribute() == mad.AttrSMInfo:
		answerSM(m, responder)
	default:
		m.Answer(mad.StatusUnsupportedAttribute)
	}
	return true
}

func answerSM(m *mad.MAD, responder wire.Responder) {
	self, accepted := responder.AnswerSM(wire.SMRequest{
		Sender: decodeSMInfo(m.Data()), MKey: m.MKey(), Set: m.Method() == mad.Set, Control: wire.SMControl(m.Modifier()),
	})
	*m.Data() = encodeSMInfo(self)
	if accepted {
		m.Answer(0)
	} else {
		m.Answer(mad.StatusInvalidValue)
	}
}

func decodeTrap(r *smp.Request) wire.Trap {
	trap, notice := wire.Trap{From: fabric.LID(r.From.LID)}, (*mad.Notice)(r.MAD.Data())
	if r.MAD.Attribute() != mad.AttrNotice || !notice.IsGeneric() {
		return trap
	}
	trap.Raw = wire.Raw(notice[:])
	switch notice.TrapNumber() {
	case mad.TrapLinkStateChange:
		trap.Kind = wire.TrapLinkChanged
	case mad.TrapLocalChange, mad.TrapSystemImageChange:
		trap.Kind = wire.TrapNodeChanged
	case mad.TrapLinkIntegrity, mad.TrapBufferOverrun, mad.TrapFlowControlWatchdog:
		trap.Kind, trap.Port = wire.TrapLinkErrors, notice.PortNumber()
	}
	return trap
}
