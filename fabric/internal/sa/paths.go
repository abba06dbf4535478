package sa

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// maxPaths bounds the work of one query: every pair among 1,024 LIDs.
const maxPaths = 1 << 20

// echoed are the components of a path that the requester chooses.
const echoed = mad.PathServiceIDHigh | mad.PathServiceIDLow | mad.PathQoSClass | mad.PathFlowLabel | mad.PathHopLimit | mad.PathTClass

// An end is the two components that can name one end of a path.
type end struct{ gid, lid mad.Mask }

var (
	sourceEnd      = end{mad.PathSGID, mad.PathSLID}
	destinationEnd = end{mad.PathDGID, mad.PathDLID}
)

func (e end) components() mad.Mask { return e.gid | e.lid }

// checkForm refuses an address that could be no port's.
func (q *query) checkForm(side end) mad.Status {
	if lid, ok := q.given(side.lid); ok && !lidOf(lid).IsUnicast() {
		return mad.StatusRequestInvalid
	}
	if q.mask.Has(side.gid) && !q.isLocal(q.want.GID(side.gid)) {
		return mad.StatusInvalidGID
	}
	return 0
}

// find returns the port that one end names. A GID and a LID must agree.
func (q *query) find(side end) (_ fabric.Endpoint, ok bool) {
	lid, hasLID := q.given(side.lid)
	if !hasLID {
		return q.byGID(q.want.GID(side.gid))
	}
	e, ok := q.Topology.ByLID(lidOf(lid))
	if !ok || !q.mask.Has(side.gid) {
		return e, ok
	}
	named, ok := q.byGID(q.want.GID(side.gid))
	return e, ok && named.ID() == e.ID()
}

// candidates appends to ports the visible ones that an end allows, and counts their LIDs.
func (q *query) candidates(side end, ports []fabric.Endpoint) (_ []fabric.Endpoint, lids int) {
	if !q.mask.HasAny(side.components()) {
		ports = slices.Collect(q.visible)
	} else if e, ok := q.find(side); ok && q.sees(e) {
		ports = append(ports, e)
	}
	for _, e := range ports {
		lids += q.lidCount(side, e)
	}
	return ports, lids
}

func (q *query) lidCount(side end, e fabric.Endpoint) int {
	if q.mask.Has(side.lid) {
		return 1
	}
	return 1 << e.Port().LMC
}

func leadsToGroup(path mad.Record, mask mad.Mask) bool {
	return mask.Has(mad.PathDGID) && fabric.GID(path.GID(mad.PathDGID)).IsMulticast() ||
		mask.Has(mad.PathDLID) && lidOf(path.Get(mad.PathDLID)) >= fabric.FirstMLID
}

func (a *Administrator) paths(q *query) mad.Status {
	if !q.want.IsWellFormed(q.mask) {
		return mad.StatusRequestInvalid
	}
	if status := q.checkForm(sourceEnd); status != 0 {
		return status
	}
	if leadsToGroup(q.want, q.mask) {
		return a.locked(a.groups.paths)(q)
	}
	if status := q.checkForm(destinationEnd); status != 0 {
		return status
	}
	var room [2]fabric.Endpoint
	sources, sourceLIDs := q.candidates(sourceEnd, room[:0:1])
	destinations, destinationLIDs := q.candidates(destinationEnd, room[1:1])
	if len(sources)*len(destinations) > maxPaths || q.pathsPerPair() > 1 && sourceLIDs*destinationLIDs > maxPaths {
		q.records = q.limit + 1
		return 0
	}
	budget := maxPaths
	for _, from := range sources {
		for _, to := range destinations {
			budget -= q.pathsBetween(from, to)
			if budget < 0 {
				return mad.StatusNoResources
			}
			if q.hopeless() {
				return 0
			}
		}
	}
	if q.records == 0 && q.requester.Port().State == fabric.Armed {
		return silence // it could not have sent unless it were active, so a newer view is on its way
	}
	return 0
}

func (q *query) pathsPerPair() int {
	if !q.wantsTable() {
		return 1
	}
	count, _ := q.given(mad.PathNumbPath)
	return cmp.Or(int(count), maxPaths)
}

// pathsBetween adds the paths from one port to another, and returns how many it traced.
func (q *query) pathsBetween(from, to fabric.Endpoint) (traced int) {
	enough := q.records + q.pathsPerPair()
	return q.tracePaths(from, to, func(r mad.Record) bool {
		q.add(r)
		return q.records < enough
	})
}

// tracePaths passes on each path that satisfies the request, for as long as more are wanted.
func (q *query) tracePaths(from, to fabric.Endpoint, take func(mad.Record) (more bool)) (traced int) {
	const overlapping = 2 // the Preference of a path that shares a LID with a better one, as OpenSM ranks it
	base := q.pathQuery(from, to)
	if q.mask.Has(mad.PathPKey) && base.PKey.Partition() == 0 {
		return 0
	}
	for i, j := range offsets(q.lidCount(sourceEnd, from), q.lidCount(destinationEnd, to)) {
		ask := base
		ask.Source.LID += fabric.LID(i)
		ask.Destination.LID += fabric.LID(j)
		traced++
		path, err := q.PathRecord(ask)
		if refusal, refused := errors.AsType[*fabric.Refusal](err); refused && refusal.Break == nil {
			break // other LIDs would be refused alike
		} else if refused {
			continue
		}
		path.Reversible = path.Reversible && q.allowsWayBack(ask)
		r := q.shape(q.blank(), &path)
		if i != j {
			r.Set(mad.PathPreference, overlapping)
		}
		if !q.satisfiedBy(r, &ask) {
			continue
		}
		more := take(r)
		if !more {
			break
		}
	}
	return traced
}

// allowsWayBack reports whether the QoS level of the other direction has the MTU, rate and lifetime asked for.
func (q *query) allowsWayBack(ask fabric.PathQuery) bool {
	const selected = mad.PathMTUSelector | mad.PathMTU | mad.PathRateSelector | mad.PathRate | mad.PathLifetimeSelector | mad.PathLifetime
	if q.Policy == nil || q.Policy.QoS == nil || !q.mask.HasAny(selected) {
		return true
	}
	ask.Source, ask.Destination = ask.Destination, ask.Source
	back, err := q.PathRecord(ask)
	return err == nil && q.shape(q.blank(), &back).Matches(q.want, q.mask&selected)
}

// offsets yields each pair of LID offsets once. Early pairs differ in both, so
// that a host that asks for a few paths gets different routes in both directions.
func offsets(sources, destinations int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for shift := range min(sources, destinations) {
			for n := range max(sources, destinations) {
				i, j := (n+shift)%sources, n
				if sources > destinations {
					i, j = n, (n+shift)%destinations
				}
				if !yield(i, j) {
					return
				}
			}
		}
	}
}

// pathQuery is what the request asks of the path between two ports.
func (q *query) pathQuery(from, to fabric.Endpoint) fabric.PathQuery {
	key, _ := q.given(mad.PathPKey)
	sl, hasSL := q.given(mad.PathSL)
	high, hasHigh := q.given(mad.PathServiceIDHigh)
	low, hasLow := q.given(mad.PathServiceIDLow)
	class, hasClass := q.given(mad.PathQoSClass)
	return fabric.PathQuery{
		Source: from, Destination: to, PKey: fabric.PKey(key), SL: uint8(sl), HasSL: hasSL,
		ServiceID: high<<56 | low, HasServiceID: hasHigh && hasLow, QoSClass: uint16(class), HasQoSClass: hasClass,
	}
}

// settled are the components that need no matching once a path is found. They go back as they were spelt.
const settled = echoed | mad.PathSGID | mad.PathDGID | mad.PathPKey

// shape writes a unicast path into r, lowered to what the request asks for.
func (q *query) shape(r mad.Record, path *fabric.PathRecord) mad.Record {
	encodePath(r, path).Take(q.want, q.mask&settled)
	r.Lower(q.want, q.mask&^settled)
	r.Set(mad.PathRate, uint64(mad.RateCode(q.Policy.CapRate(mad.RateGbps(uint8(r.Get(mad.PathRate)))))))
	return r
}

func (q *query) satisfiedBy(r mad.Record, ask *fabric.PathQuery) bool {
	return r.Matches(q.want, q.mask&^settled) && (!ask.HasSL || q.carries(ask, ask.SL))
}

// carries reports whether no port on the way maps an SL to VL15, which discards it.
func (v *View) carries(ask *fabric.PathQuery, sl uint8) bool {
	const discard = 15
	return v.SLToVL == nil || !slices.ContainsFunc(v.Trace(ask.Source, ask.Destination).Hops, func(h fabric.Hop) bool {
		table, known := v.SLToVL(h.Node.PortID(h.Exit), h.Entry)
		return h.Exit != 0 && known && table[sl/2]>>(4-sl%2*4)&0xF == discard
	})
}

func encodePath(r mad.Record, p *fabric.PathRecord) mad.Record {
	r.SetGID(mad.PathDGID, p.DGID)
	r.SetGID(mad.PathSGID, p.SGID)
	r.Set(mad.PathDLID, uint64(p.DLID))
	r.Set(mad.PathSLID, uint64(p.SLID))
	if p.Reversible {
		r.Set(mad.PathReversible, 1)
	}
	r.Set(mad.PathPKey, uint64(p.PKey))
	r.Set(mad.PathSL, uint64(p.SL))
	r.SetExactly(mad.PathMTU, mad.MTUCode(p.MTU))
	r.SetExactly(mad.PathRate, mad.RateCode(p.Rate))
	r.SetExactly(mad.PathLifetime, p.Lifetime)
	return r
}

// paths answers a path query whose destination is a group.
func (gs *groups) paths(q *query) mad.Status {
	from, ok := q.requester, true
	if q.mask.HasAny(sourceEnd.components()) {
		from, ok = q.find(sourceEnd)
	}
	if !ok || !q.sees(from) {
		return 0
	}
	for g := range gs.named(q, mad.PathDGID) {
		if !q.isMember(from, g.PKey) {
			continue
		}
		r := encodePath(q.blank(), &fabric.PathRecord{
			SGID: q.GID(from), DGID: g.MGID, SLID: from.LID, DLID: g.MLID, PKey: g.PKey | fabric.FullMember,
			SL: g.SL, MTU: g.MTU, Rate: g.Rate, Lifetime: g.lifetime, Reversible: true,
		})
		r.Set(mad.PathFlowLabel, uint64(g.FlowLabel))
		r.Set(mad.PathHopLimit, uint64(g.hopLimit))
		r.Set(mad.PathTClass, uint64(g.TrafficClass))
		r.Take(q.want, q.mask&(mad.PathServiceIDHigh|mad.PathServiceIDLow|mad.PathQoSClass|mad.PathSGID))
		q.offer(r)
	}
	return 0
}
