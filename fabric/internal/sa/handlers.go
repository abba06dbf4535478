package sa

import (
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
)

// An operation adds the records of its reply to the query, or refuses it.
type operation func(*query) mad.Status

// A handler serves one attribute.
type handler struct {
	name             string
	layout           *mad.Layout
	briefByLID       bool // a query that gives the record's LID is quickly answered
	get, set, delete operation
	trace, multi     operation // the only method of their attributes
	requests         atomic.Uint64
}

// handlers are those of one form of request.
type handlers map[mad.Attribute]*handler

func (a *Administrator) newHandlers() handlers {
	return handlers{
		mad.AttrClassPortInfo:   {name: "ClassPortInfo", layout: mad.ClassPortInfo, get: classPortInfo},
		mad.AttrPathRecord:      {name: "PathRecord", layout: mad.PathRecord, get: a.paths},
		mad.AttrTraceRecord:     {name: "TraceRecord", layout: mad.TraceRecord, trace: a.trace},
		mad.AttrMultiPathRecord: {name: "MultiPathRecord", layout: mad.PathRecord, multi: multiPaths},
		mad.AttrGUIDInfoRecord: {
			name: "GUIDInfoRecord", layout: mad.GUIDInfoRecord, briefByLID: true,
			get: guidInfoRecords, set: a.locked(a.setAliases), delete: a.locked(a.deleteAliases),
		},
		mad.AttrMCMemberRecord: {
			name: "MCMemberRecord", layout: mad.MCMemberRecord,
			get: a.locked(a.groups.list), set: a.locked(a.groups.join), delete: a.locked(a.groups.leave),
		},
		mad.AttrServiceRecord: {
			name: "ServiceRecord", layout: mad.ServiceRecord,
			get: a.locked(a.services.list), set: a.locked(a.services.register), delete: a.locked(a.services.withdraw),
		},
		mad.AttrInformInfo:          {name: "InformInfo", layout: mad.InformInfo, set: a.locked(a.subscriptions.set)},
		mad.AttrInformInfoRecord:    {name: "InformInfoRecord", layout: mad.InformInfoRecord, get: a.locked(a.subscriptions.list)},
		mad.AttrNodeRecord:          {name: "NodeRecord", layout: mad.NodeRecord, briefByLID: true, get: nodeRecords(copyNodeInfo)},
		mad.AttrPortInfoRecord:      {name: "PortInfoRecord", layout: mad.PortInfoRecord, briefByLID: true, get: selectingByCapability(portInfoRecords(copyPortInfo))},
		mad.AttrLinkRecord:          {name: "LinkRecord", layout: mad.LinkRecord, briefByLID: true, get: linkRecords},
		mad.AttrSwitchInfoRecord:    {name: "SwitchInfoRecord", layout: mad.SwitchInfoRecord, briefByLID: true, get: switchInfoRecords},
		mad.AttrSMInfoRecord:        {name: "SMInfoRecord", layout: mad.SMInfoRecord, briefByLID: true, get: smInfoRecords},
		mad.AttrLFTRecord:           {name: "LFTRecord", layout: mad.LFTRecord, get: lftRecords},
		mad.AttrMFTRecord:           {name: "MFTRecord", layout: mad.MFTRecord, get: a.mftRecords},
		mad.AttrPKeyTableRecord:     {name: "PKeyTableRecord", layout: mad.PKeyTableRecord, briefByLID: true, get: forTrusted(pkeyRecords)},
		mad.AttrSLToVLRecord:        {name: "SLtoVLRecord", layout: mad.SLToVLRecord, get: slToVLRecords},
		mad.AttrVLArbitrationRecord: {name: "VLArbitrationRecord", layout: mad.VLArbitrationRecord, briefByLID: true, get: arbitrationRecords},
	}
}

// handlerOf returns nil for an attribute that is not served in the request's form.
func (a *Administrator) handlerOf(m *mad.MAD) *handler {
	if a.inOmniPathForm(m) {
		return a.omniPathHandlers[m.Attribute()]
	}
	return a.handlers[m.Attribute()]
}

func (a *Administrator) inOmniPathForm(m *mad.MAD) bool {
	return a.config.OmniPath && m.BaseVersion() == opa.Version && m.ClassVersion() == opa.Version
}

func (h *handler) operation(m *mad.MAD) operation {
	switch method := m.Method(); {
	case method == mad.Get, method == mad.GetTable && m.Attribute() != mad.AttrClassPortInfo:
		return h.get
	case method == mad.Set:
		return h.set
	case method == mad.Delete:
		return h.delete
	case method == mad.GetTraceTable:
		return h.trace
	case method == mad.GetMulti:
		return h.multi
	}
	return nil
}

// locked gives an operation the registrations, and the view that they agree with.
func (a *Administrator) locked(op operation) operation {
	return func(q *query) (status mad.Status) {
		a.edit(func() {
			status = silence
			q.identify(a.view.Load())
			if q.knowsSender() {
				status = op(q)
			}
		})
		return status
	}
}

// queueOf sorts a request by what it may cost, and by whether it takes the lock.
func (a *Administrator) queueOf(r *request) *queue {
	m, h, attribute := &r.mad, r.handler, r.mad.Attribute()
	if h == nil || h.operation(m) == nil || h.trace != nil || attribute == mad.AttrClassPortInfo {
		return a.lookups
	}
	want := r.record()
	mask, _ := h.layout.Components(m.ComponentMask())
	switch {
	case h.multi != nil:
		return a.scans
	case m.Method() == mad.Set, m.Method() == mad.Delete,
		attribute == mad.AttrMCMemberRecord && mask.Has(mad.MemberMGID) && m.SAKey() == 0,
		attribute == mad.AttrServiceRecord && mask.Has(mad.ServiceGID),
		attribute == mad.AttrPathRecord && mask.Has(mad.PathDGID) && leadsToGroup(want, mad.PathDGID):
		return a.changes
	case attribute == mad.AttrPathRecord && mask.HasAny(sourceEnd.components()) && mask.HasAny(destinationEnd.components()) && !leadsToGroup(want, mask),
		attribute == mad.AttrNodeRecord && mask.Has(mad.NodeRecordPortGUID),
		h.briefByLID && mask.Has(mad.RecordLID) && want.Get(mad.RecordLID) != 0:
		return a.lookups
	}
	return a.scans
}

const respTime = 18 // about a second

// classPortInfo does not claim the optional records: that bit promises two
// attributes that are not served, along with some that are.
func classPortInfo(q *query) mad.Status {
	r := q.blank()
	r.Set(mad.ClassBaseVersion, 1)
	r.Set(mad.ClassVersion, uint64(mad.ClassSubnAdm.Version()))
	r.Set(mad.ClassCapabilityMask, mad.SACapMulticast|mad.SACapMultiPath|mad.SACapCapabilityMaskMatch)
	r.Set(mad.ClassCapabilityMask2, mad.SACap2QoS|mad.SACap2MulticastTop|mad.SACap2AliasGUIDs|mad.SACap2FullPortInfo|mad.SACap2ExtendedSpeeds|
		mad.SACap2CapabilityMask2Match|mad.SACap2SendOnlyFullMember|mad.SACap2Width2x|mad.SACap2HDR|mad.SACap2NDR)
	r.Set(mad.ClassRespTime, respTime)
	q.add(r)
	return 0
}
