package sa

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// trace answers GetTraceTable, whose request is a PathRecord, with one record
// for each node of the path. A path that is broken has none.
func (a *Administrator) trace(q *query) mad.Status {
	q.want = q.mad.Record(mad.PathRecord)
	from, status := q.traceSource()
	if status != 0 {
		return status
	}
	if status := q.checkForm(destinationEnd); status != 0 {
		return status
	}
	to, ok := q.find(destinationEnd)
	if !ok || !inService(to) {
		return 0
	}
	ask := q.pathQuery(from, to)
	if !q.knowsSender() || !q.sees(from) || !q.sees(to) || q.mask.Has(mad.PathPKey) && ask.PKey.Partition() == 0 {
		return mad.StatusRequestInvalid
	}
	path, err := q.PathRecord(ask)
	if refusal, refused := errors.AsType[*fabric.Refusal](err); refused {
		a.config.Log.Debug("a trace has no path", "from", from, "to", to, "cause", err)
		if refusal.Break == nil {
			return mad.StatusRequestInvalid
		}
		return 0
	}
	if q.satisfiedBy(q.shape(mad.PathRecord.New(), &path), &ask) {
		for _, hop := range q.Trace(from, to).Hops {
			q.add(encodeHop(q.blank(), q.TraceRecord(from, hop)))
		}
	}
	return 0
}

// traceSource checks the form of the request, and then its source.
func (q *query) traceSource() (from fabric.Endpoint, _ mad.Status) {
	if !q.mask.HasAny(sourceEnd.components()) || !q.mask.HasAny(destinationEnd.components()) {
		return from, mad.StatusInsufficientComponents
	}
	if !q.want.IsWellFormed(q.mask) || q.checkForm(destinationEnd) == mad.StatusRequestInvalid {
		return from, mad.StatusRequestInvalid
	}
	if status := q.checkForm(sourceEnd); status != 0 {
		return from, status
	}
	from, ok := q.find(sourceEnd)
	switch {
	case ok && inService(from):
		return from, 0
	case ok && from.Port().State == fabric.Armed:
		return from, mad.StatusBusy
	case q.mask.Has(mad.PathSLID):
		return from, mad.StatusRequestInvalid
	}
	return from, mad.StatusInvalidGID
}

func encodeHop(r mad.Record, hop fabric.TraceRecord) mad.Record {
	r.Set(mad.TraceGIDPrefix, hop.GIDPrefix^mad.TraceIDMask)
	r.Set(mad.TraceIDGeneration, uint64(hop.IDGeneration))
	r.Set(mad.TraceNodeType, uint64(hop.NodeType))
	r.Set(mad.TraceNodeID, uint64(hop.NodeID)^mad.TraceIDMask)
	r.Set(mad.TraceChassisID, uint64(hop.ChassisID)^mad.TraceIDMask)
	r.Set(mad.TraceEntryPortID, uint64(hop.EntryPortID)^mad.TraceIDMask)
	r.Set(mad.TraceExitPortID, uint64(hop.ExitPortID)^mad.TraceIDMask)
	r.Set(mad.TraceEntryPort, uint64(hop.EntryPort))
	r.Set(mad.TraceExitPort, uint64(hop.ExitPort))
	return r
}
