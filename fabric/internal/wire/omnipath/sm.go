package omnipath

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

func (b *batch) ReadSMInfo(to wire.Target, self wire.SMInfo, reply func(wire.SMInfo, error)) {
	r := request{mad.Get, mad.AttrSMInfo, 0, encodeSMInfo(self), opa.SMInfoSize}
	b.add(agent(to), r, func(info []byte, err error) { reply(decodeSMInfo(info), err) })
}

func (b *batch) ControlSM(to wire.Target, control wire.SMControl, self wire.SMInfo, reply func(error)) {
	b.add(agent(to), set(mad.AttrSMInfo, uint32(control), encodeSMInfo(self)), func(_ []byte, err error) { reply(err) })
}

func encodeSMInfo(s wire.SMInfo) []byte {
	info := make([]byte, opa.SMInfoSize)
	opa.SMGUID.Put(info, uint64(s.GUID))
	opa.SMKey.Put(info, s.Key)
	opa.SMActCount.Put(info, s.ActCount)
	opa.SMPriority.Put(info, s.Priority)
	opa.SMInitialPriority.Put(info, s.Priority)
	opa.SMState.Put(info, uint8(s.Role))
	return info
}

func decodeSMInfo(info []byte) wire.SMInfo {
	return wire.SMInfo{
		GUID: fabric.GUID(opa.SMGUID.Of(info)), Key: opa.SMKey.Of(info), ActCount: opa.SMActCount.Of(info),
		Priority: opa.SMPriority.Of(info), Role: fabric.Role(opa.SMState.Of(info)),
	}
}

func (c *conn) AnnouncePriority(master, self fabric.LID, mkey uint64) {
	notice := opa.NewNotice(mad.TrapLocalChange, mad.NoticeInfo, uint8(fabric.Adapter), uint16(self))
	opa.NoticeCapabilities.Put(notice, mad.CapIsSM)
	var trap mad.MAD
	opa.Reset(trap[:], mad.ClassLIDRouted)
	trap.Ask(mad.Trap, mad.AttrNotice, 0)
	trap.SetMKey(mkey)
	copy(dataOf(&trap), notice)
	c.mux.Post(transport.Address{LID: uint16(master), PKeyIndex: opa.FullKeyIndex}, &trap)
}

// dataOf returns what there is of an SMP's data in its first 256 bytes. That is all of an SMInfo, and of a trap's Notice.
func dataOf(m *mad.MAD) []byte { return m[opa.DataOffset(m.Class()):] }

func (c *conn) Respond(ctx context.Context, responder wire.Responder) {
	for {
		select {
		case r := <-c.mux.Inbox():
			wanted := answer(r, responder)
			if wanted {
				r.From.PKeyIndex = opa.FullKeyIndex // a trap comes with the limited key, and its repress needs the full one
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
	case m.BaseVersion() != opa.Version || m.ClassVersion() != opa.Version: // the kernel passes on no such thing
		return false
	case m.Method() == mad.Trap:
		mkey, repress := responder.TakeTrap(decodeTrap(r))
		m.SetMethod(mad.TrapRepress)
		m.SetMKey(mkey)
		return repress && r.From.LID != 0
	case m.Method() != mad.Get && m.Method() != mad.Set:
		return false
	case m.Attribute() == mad.AttrSMInfo:
		answerSM(m, responder)
	default:
		m.Answer(mad.StatusUnsupportedAttribute)
	}
	return true
}

func answerSM(m *mad.MAD, responder wire.Responder) {
	self, accepted := responder.AnswerSM(wire.SMRequest{
		Sender: decodeSMInfo(dataOf(m)), MKey: m.MKey(), Set: m.Method() == mad.Set, Control: wire.SMControl(m.Modifier()),
	})
	copy(dataOf(m), encodeSMInfo(self))
	if accepted {
		m.Answer(0)
	} else {
		m.Answer(mad.StatusInvalidValue)
	}
}

func decodeTrap(r *smp.Request) wire.Trap {
	trap, notice := wire.Trap{From: fabric.LID(r.From.LID)}, make([]byte, opa.NoticeSize)
	copy(notice, dataOf(&r.MAD))
	if r.MAD.Attribute() != mad.AttrNotice || !opa.NoticeIsGeneric.Of(notice) {
		return trap
	}
	switch opa.NoticeTrap.Of(notice) {
	case mad.TrapLinkStateChange:
		trap.Kind = wire.TrapLinkChanged
	case mad.TrapLocalChange, mad.TrapSystemImageChange, opa.TrapLinkWidthChange:
		trap.Kind = wire.TrapNodeChanged
	case mad.TrapLinkIntegrity, mad.TrapBufferOverrun, mad.TrapFlowControlWatchdog:
		trap.Kind, trap.Port = wire.TrapLinkErrors, opa.NoticePort.Of(notice)
	case mad.TrapBadMKey:
		opa.NoticeMKey.Put(notice, 0)
	}
	trap.Raw = wire.Raw(notice)
	return trap
}
