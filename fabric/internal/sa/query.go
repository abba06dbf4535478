package sa

import (
	"context"
	"crypto/subtle"
	"encoding/binary"
	"iter"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	maxReplySize  = 64 << 20
	keptReplySize = 64 << 10 // a worker lets go of a larger buffer

	// silence is the status of a request that gets no reply.
	silence mad.Status = 0xFFFF
)

// A query is a request being answered. Each worker reuses one.
type query struct {
	*View
	*request
	ended     <-chan struct{}
	aliases   *alias.Registry
	requester fabric.Endpoint // zero if no port owns the sender's LID
	trusted   bool
	omniPath  bool        // the form of the request
	layout    *mad.Layout // of the reply's records
	want      mad.Record
	mask      mad.Mask // the components that offer still has to match
	records   int
	limit     int // more records than this are an error
	reply     []byte
	draft     [mad.MaxRecordSize]byte
	scratch   [mad.MaxRecordSize]byte // holds want, which operations change, while a refusal needs the request as it came
}

func (a *Administrator) work(ctx context.Context, requests *queue) {
	q, packet := &query{ended: ctx.Done()}, new(transport.Packet)
	for r := requests.pop(ctx); r != nil; r = requests.pop(ctx) {
		*q = query{request: r, ended: q.ended, aliases: a.config.Aliases, reply: append(q.reply[:0], make([]byte, mad.SAHeaderSize)...)}
		status := a.answer(q)
		if status == silence {
			a.dropped.Add(1)
		} else {
			if status != 0 {
				a.refused.Add(1)
			}
			*packet = transport.Packet{Address: r.address, MAD: q.finish(status)}
			a.send(packet)
		}
		q.View = nil
		if cap(q.reply) > keptReplySize {
			q.reply, packet.MAD = nil, nil
		}
	}
}

func (a *Administrator) answer(q *query) mad.Status {
	m, h := &q.mad, q.handler
	if h == nil {
		a.unsupported.Add(1)
	} else {
		h.requests.Add(1)
	}
	q.identify(a.view.Load())
	q.trusted, q.omniPath = m.SAKey() != 0, a.inOmniPathForm(m)
	switch method := m.Method(); {
	case q.View == nil, q.trusted && !sameKey(m.SAKey(), a.config.SAKey):
		return silence
	case method != mad.Get && method != mad.Set && method != mad.Delete && !q.wantsTable():
		return mad.StatusUnsupportedMethod
	case h == nil || h.operation(m) == nil:
		return mad.StatusUnsupportedAttribute
	case !q.omniPath && (m.BaseVersion() != 1 || m.ClassVersion() != mad.ClassSubnAdm.Version()):
		return mad.StatusBadVersion
	case !q.knowsSender() && h.trace == nil && m.Attribute() != mad.AttrClassPortInfo:
		return silence // its retransmission may find a newer view, whereas a refusal makes it back off
	}
	mask, matchable := h.layout.Components(m.ComponentMask())
	if !matchable {
		return mad.StatusRequestInvalid
	}
	copy(q.scratch[:], q.record().Bytes)
	q.layout, q.want, q.mask, q.limit = h.layout, h.layout.View(q.scratch[:]), mask, 1
	if q.wantsTable() {
		q.limit = (maxReplySize - mad.SAHeaderSize) / h.layout.Size()
	}
	status := h.operation(m)(q)
	if status != 0 {
		return status
	}
	return q.outcome()
}

func sameKey(a, b uint64) bool {
	return subtle.ConstantTimeCompare(binary.BigEndian.AppendUint64(nil, a), binary.BigEndian.AppendUint64(nil, b)) == 1
}

// identify sets the view to answer from, and finds the sender in it.
func (q *query) identify(v *View) {
	q.View, q.requester = v, fabric.Endpoint{}
	if v != nil {
		q.requester, _ = v.Topology.ByLID(fabric.LID(q.address.LID))
	}
}

func (q *query) knowsSender() bool { return q.requester.Node != nil }

func (q *query) wantsTable() bool { return q.mad.Method().WantsTable() }

func (q *query) outcome() mad.Status {
	switch {
	case q.full() && q.wantsTable():
		return mad.StatusNoResources
	case q.full():
		return mad.StatusTooManyRecords
	case q.records == 0 && !q.wantsTable():
		return mad.StatusNoRecords
	}
	return 0
}

// finish returns the reply: a table at its exact length, anything else as one datagram.
func (q *query) finish(status mad.Status) []byte {
	if status != 0 {
		refusal := q.mad.SARefusal(status)
		if opa.Is(q.mad[:]) {
			clear(refusal[mad.SAHeaderSize:]) // its keys lie elsewhere
		}
		q.matchForm(&refusal)
		q.reply = append(q.reply[:0], refusal[:]...)
		return q.reply
	}
	header := q.mad.SAResponse(0)
	q.matchForm(&header)
	header.SetRecordSize(q.layout.Size())
	if q.wantsTable() {
		header.SetSegmented()
	} else {
		q.reply = append(q.reply, make([]byte, max(mad.Size-len(q.reply), 0))...)
	}
	copy(q.reply, header[:mad.SAHeaderSize])
	return q.reply
}

func (q *query) matchForm(reply *mad.MAD) {
	if q.omniPath {
		opa.SetVersions(reply)
	}
}

// blank returns an empty record, which is good until the next call.
func (q *query) blank() mad.Record {
	r := q.layout.View(q.draft[:])
	clear(r.Bytes)
	return r
}

// offer adds r to the reply if it is what was asked for.
func (q *query) offer(r mad.Record) {
	if r.Matches(q.want, q.mask) {
		q.add(r)
	}
}

func (q *query) add(r mad.Record) {
	q.records++
	if !q.full() {
		q.reply = append(q.reply, r.Bytes...)
	}
}

func (q *query) full() bool { return q.records > q.limit }

// hopeless reports whether a scan may as well stop. It then ends in an error, never in a short table.
func (q *query) hopeless() bool {
	select {
	case <-q.ended:
		q.records = q.limit + 1
	default:
	}
	return q.full()
}

// given returns a component that is in the mask.
func (q *query) given(component mad.Mask) (_ uint64, ok bool) {
	if !q.mask.Has(component) {
		return 0, false
	}
	return q.want.Get(component), true
}

// lidOf turns a LID of more than 16 bits into one that no port has.
func lidOf(component uint64) fabric.LID { return fabric.LID(min(component, 0xFFFF)) }

// excludes reports whether the request rules a value out, so that a scan can skip it.
func (q *query) excludes(component mad.Mask, value int) bool {
	wanted, ok := q.given(component)
	return ok && wanted != uint64(value)
}

func (q *query) sees(e fabric.Endpoint) bool { return q.trusted || q.Topology.Sees(q.requester, e) }

func (q *query) seesPartition(key fabric.PKey) bool { return q.trusted || q.isMember(q.requester, key) }

// subject returns the port that a registration is for: the sender's own, unless the sender is trusted.
func (q *query) subject(component mad.Mask) (fabric.Endpoint, mad.Status) {
	e, ok := q.byGID(q.want.GID(component))
	switch {
	case !q.trusted && (!ok || e.ID() != q.requester.ID()):
		return e, mad.StatusDenied
	case !ok:
		return e, mad.StatusInvalidGID
	}
	return e, 0
}

// visible yields every port that the requester may know of.
func (q *query) visible(yield func(fabric.Endpoint) bool) {
	for e := range q.Topology.Endpoints() {
		if q.hopeless() || e.LID != 0 && q.sees(e) && !yield(e) {
			return
		}
	}
}

// only yields the result of a lookup, if it found something that the requester may know of.
func (q *query) only(e fabric.Endpoint, found bool) iter.Seq[fabric.Endpoint] {
	return func(yield func(fabric.Endpoint) bool) {
		if found && q.sees(e) {
			yield(e)
		}
	}
}

// ports yields the visible ports that the record's LID allows. Any of a port's LIDs names it.
func (q *query) ports() iter.Seq[fabric.Endpoint] {
	q.rebase(mad.RecordLID)
	if lid, ok := q.given(mad.RecordLID); ok {
		return q.only(q.Topology.ByLID(lidOf(lid)))
	}
	return q.visible
}

// rebase replaces a LID in the request by the first of its port's. Zero, as tools send it, means any.
func (q *query) rebase(component mad.Mask) {
	lid, _ := q.given(component)
	if e, ok := q.Topology.ByLID(lidOf(lid)); ok {
		q.want.Set(component, uint64(e.Port().LID))
	} else if lid == 0 {
		q.mask &^= component
	}
}

// about returns a blank record of one port.
func (q *query) about(e fabric.Endpoint) mad.Record {
	r := q.blank()
	r.Set(mad.RecordLID, uint64(e.Port().LID))
	return r
}
