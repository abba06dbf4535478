package sa

import (
	"iter"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// physicalPorts yields the numbers of the ports behind one address: all of a switch's, or just the one.
func physicalPorts(e fabric.Endpoint) iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for number := range e.Node.Ports {
			if (e.Node.Type == fabric.Switch || uint8(number) == e.Number) && !yield(uint8(number)) {
				return
			}
		}
	}
}

func nodeRecords(encode func(mad.Record, wire.Raw)) operation {
	return func(q *query) mad.Status {
		ports := q.ports()
		if guid, ok := q.given(mad.NodeRecordPortGUID); ok {
			ports = q.only(q.byGUID(fabric.GUID(guid)))
		}
		for e := range ports {
			attributes := q.attributes(e.Node)
			if attributes == nil {
				continue
			}
			r := q.about(e)
			encode(r, attributes.Info.Raw)
			r.Set(mad.NodeRecordPortGUID, uint64(e.Port().GUID))
			r.Set(mad.NodeRecordPortNumber, uint64(e.Number))
			(*mad.NodeDescription)(r.From(mad.NodeRecordDescription)).SetText(e.Node.OwnDescription())
			q.offer(r)
		}
		return 0
	}
}

func copyNodeInfo(r mad.Record, info wire.Raw) { copy(r.From(mad.NodeRecordInfo), info) }

func selectingByCapability(op operation) operation {
	const byCapability = 1 << 31 // in the modifier
	return func(q *query) mad.Status {
		if q.mad.Modifier()&byCapability != 0 {
			q.layout = mad.PortInfoRecordByCapability
		}
		return op(q)
	}
}

func portInfoRecords(encode func(mad.Record, *wire.PortInfo)) operation {
	return func(q *query) mad.Status {
		for e := range q.ports() {
			attributes := q.attributes(e.Node)
			for number := range physicalPorts(e) {
				if attributes == nil || int(number) >= len(attributes.Ports) || attributes.Ports[number].Info.Raw == "" {
					continue
				}
				r := q.about(e)
				r.Set(mad.PortRecordNumber, uint64(number))
				encode(r, attributes.Ports[number].Info)
				r.Set(mad.PortRecordMKey, 0)
				q.offer(r)
			}
		}
		return 0
	}
}

func copyPortInfo(r mad.Record, info *wire.PortInfo) { copy(r.From(mad.PortRecordMKey), info.Raw) }

func linkRecords(q *query) mad.Status {
	q.rebase(mad.LinkToLID)
	for e := range q.ports() {
		for number := range physicalPorts(e) {
			peer := e.Node.Ports[number].Peer
			if peer.IsZero() {
				continue
			}
			if far := q.endpointOf(peer); far.LID != 0 && q.sees(far) {
				r := q.about(e)
				r.Set(mad.LinkFromPort, uint64(number))
				r.Set(mad.LinkToPort, uint64(peer.Number))
				r.Set(mad.LinkToLID, uint64(far.LID))
				q.offer(r)
			}
		}
	}
	return 0
}

func switchInfoRecords(q *query) mad.Status {
	for e := range q.ports() {
		if attributes := q.attributes(e.Node); e.Node.Type == fabric.Switch && attributes != nil {
			r := q.about(e)
			copy(r.From(mad.SwitchRecordInfo), attributes.Switch.Raw)
			q.offer(r)
		}
	}
	return 0
}

func smInfoRecords(q *query) mad.Status {
	if q.Managers == nil {
		return 0
	}
	q.rebase(mad.RecordLID)
	for i, m := range q.Managers() {
		if e, ok := q.byGUID(m.GUID); ok && q.sees(e) {
			r := q.about(e)
			r.Set(mad.SMRecordGUID, uint64(m.GUID))
			r.Set(mad.SMRecordPriority, uint64(m.Priority))
			r.Set(mad.SMRecordState, uint64(m.Role))
			if i == 0 && q.Activity != nil {
				r.Set(mad.SMRecordActCount, uint64(q.Activity()))
			}
			q.offer(r)
		}
	}
	return 0
}
