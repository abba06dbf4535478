package sa

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	neededToJoin   = mad.MemberPortGID | mad.MemberJoinState
	neededToCreate = mad.MemberQKey | mad.MemberPKey | mad.MemberSL | mad.MemberFlowLabel | mad.MemberTClass
	// notOfTheGroup are the components of a join that the group's values need not match.
	notOfTheGroup = neededToJoin | mad.MemberMGID | mad.MemberMLID | mad.MemberScope | mad.MemberProxyJoin
)

// join is idempotent, because hosts retransmit.
func (gs *groups) join(q *query) mad.Status {
	port, state, status := q.member()
	if status != 0 {
		return status
	}
	own := port.Port().GUID
	var mgid fabric.GID
	if q.mask.Has(mad.MemberMGID) {
		mgid = q.want.GID(mad.MemberMGID)
	}
	g, exists := gs.byMGID[mgid]
	if !exists {
		g, status = gs.propose(q, mgid, port, state)
		if status != 0 {
			return status
		}
	}
	old := g.members[q.memberGUID()]
	switch {
	case !q.isMember(port, g.PKey), !g.encode(q.blank()).Matches(q.want, q.mask&^notOfTheGroup):
		return mad.StatusRequestInvalid
	case !g.suits(port.Port()):
		gs.turnAway(g, own)
		return mad.StatusRequestInvalid
	case old.state == 0 && (gs.joins[own] >= maxJoinsPerPort || gs.totalJoins >= maxJoins):
		return mad.StatusNoResources
	}
	if !exists {
		placed := gs.create(q.View, g)
		if !placed {
			return mad.StatusNoResources
		}
	}
	m := membership{port: own, lid: port.LID, state: old.state | state, proxy: port.ID() != q.requester.ID()}
	gs.setMembership(g, q.memberGUID(), m)
	q.add(m.encode(g.encode(q.blank()), q.want.GID(mad.MemberPortGID)))
	return 0
}

// memberGUID is the one that the request names its port by.
func (q *query) memberGUID() fabric.GUID { return fabric.GID(q.want.GID(mad.MemberPortGID)).GUID() }

// member returns who joins or leaves, and how.
func (q *query) member() (port fabric.Endpoint, state fabric.JoinState, status mad.Status) {
	state = fabric.JoinState(q.want.Get(mad.MemberJoinState))
	switch {
	case !q.mask.Has(neededToJoin):
		status = mad.StatusInsufficientComponents
	case state == 0 || !q.want.IsWellFormed(q.mask):
		status = mad.StatusRequestInvalid
	default:
		port, status = q.subject(mad.MemberPortGID)
	}
	return port, state, status
}

// propose returns the group that a join would create.
func (gs *groups) propose(q *query, mgid fabric.GID, port fabric.Endpoint, state fabric.JoinState) (*group, mad.Status) {
	key := fabric.PKey(q.want.Get(mad.MemberPKey)).Partition()
	embedded, isIP := mgid.IPoIBPartition()
	switch {
	case !state.Sustains():
		return nil, mad.StatusRequestInvalid
	case !q.mask.Has(neededToCreate):
		return nil, mad.StatusInsufficientComponents
	case mgid == fabric.GID{}:
		scope, _ := q.given(mad.MemberScope)
		mgid = gs.inventMGID(cmp.Or(uint8(scope), fabric.LinkLocalScope), q.GID(port).Prefix())
	case !mgid.IsMulticast(), isIP && embedded != key: // or one tenant could take another's addresses
		return nil, mad.StatusRequestInvalid
	}
	// A creator that sets no bounds gets values that other ports can meet too.
	mtu, rate := limits(port.Port())
	if !q.mask.Has(mad.MemberMTU) {
		mtu = min(mtu, fabric.DefaultGroupMTU)
	}
	if !q.mask.Has(mad.MemberRate) {
		rate = min(rate, fabric.DefaultGroupRate)
	}
	r := q.blank()
	r.SetExactly(mad.MemberMTU, mad.MTUCode(mtu))
	r.SetExactly(mad.MemberRate, mad.RateCode(rate))
	r.SetExactly(mad.MemberLifetime, q.Policy.PacketLifetime())
	r.Take(q.want, q.mask&(neededToCreate|mad.MemberHopLimit))
	r.Lower(q.want, q.mask)
	return &group{
		MulticastGroup: fabric.MulticastGroup{MGID: mgid, PKey: key, GroupParameters: fabric.GroupParameters{
			MTU: mad.MTUBytes(uint8(r.Get(mad.MemberMTU))), Rate: q.Policy.CapRate(mad.RateGbps(uint8(r.Get(mad.MemberRate)))),
			SL: uint8(r.Get(mad.MemberSL)), Scope: mgid.Scope(), QKey: uint32(r.Get(mad.MemberQKey)),
			TrafficClass: uint8(r.Get(mad.MemberTClass)), FlowLabel: uint32(r.Get(mad.MemberFlowLabel)),
		}},
		hopLimit: uint8(r.Get(mad.MemberHopLimit)), lifetime: uint8(r.Get(mad.MemberLifetime)),
	}, 0
}

// inventMGID returns an unused address with the signature that is reserved for the SA.
func (gs *groups) inventMGID(scope uint8, prefix uint64) fabric.GID {
	mgid := fabric.GID{0xFF, 0x10 | scope, 0xA0, 0x1B}
	binary.BigEndian.PutUint64(mgid[4:], prefix)
	for {
		gs.serial++
		binary.BigEndian.PutUint32(mgid[12:], gs.serial)
		if gs.byMGID[mgid] == nil {
			return mgid
		}
	}
}

// limits returns the most that a port can carry. What is unknown, as on a switch's own port, is no bar.
func limits(p *fabric.Port) (mtu uint16, rate float64) {
	const anyMTU, anyRate = 4096, 1200
	return min(cmp.Or(p.MTU, anyMTU), cmp.Or(p.MTUCap, anyMTU)), cmp.Or(p.Rate(), anyRate)
}

func (g *group) suits(p *fabric.Port) bool {
	mtu, rate := limits(p)
	return g.MTU <= mtu && g.Rate <= rate
}

// leave clears the bits given, and answers with those that it cleared.
func (gs *groups) leave(q *query) mad.Status {
	if !q.mask.Has(mad.MemberMGID) {
		return mad.StatusInsufficientComponents
	}
	_, state, status := q.member()
	if status != 0 {
		return status
	}
	g, guid := gs.byMGID[q.want.GID(mad.MemberMGID)], q.memberGUID()
	if g == nil || g.members[guid].state&state == 0 {
		return mad.StatusRequestInvalid
	}
	left, kept := g.members[guid], g.members[guid]
	left.state &= state
	kept.state &^= state
	if kept.state == 0 {
		kept = membership{}
	}
	gs.setMembership(g, guid, kept)
	gs.retire(g)
	q.add(left.encode(g.encode(q.blank()), q.want.GID(mad.MemberPortGID)))
	return 0
}

// named yields the groups that a component allows and the requester may know of.
func (gs *groups) named(q *query, component mad.Mask) iter.Seq[*group] {
	var found []*group
	if !q.mask.Has(component) {
		found = slices.Collect(maps.Values(gs.byMGID))
	} else if g := gs.byMGID[q.want.GID(component)]; g != nil {
		found = append(found, g)
	}
	found = slices.DeleteFunc(found, func(g *group) bool { return !q.seesPartition(g.PKey) })
	slices.SortFunc(found, func(x, y *group) int { return compareGroups(&x.MulticastGroup, &y.MulticastGroup) })
	return slices.Values(found)
}

// list shows members only to themselves and to a trusted requester. Others get one record for each group.
func (gs *groups) list(q *query) mad.Status {
	for g := range gs.named(q, mad.MemberMGID) {
		r := g.encode(q.blank())
		switch {
		case q.mask.Has(mad.MemberPortGID):
			if _, status := q.subject(mad.MemberPortGID); status == 0 && g.members[q.memberGUID()].state != 0 {
				q.offer(g.members[q.memberGUID()].encode(r, q.want.GID(mad.MemberPortGID)))
			}
		case q.trusted && len(g.members) > 0:
			for _, port := range slices.Sorted(maps.Keys(g.members)) {
				q.offer(g.members[port].encode(r, fabric.NewGID(q.GID(q.requester).Prefix(), port)))
			}
		default:
			q.offer(r)
		}
	}
	return 0
}

func (g *group) encode(r mad.Record) mad.Record {
	r.SetGID(mad.MemberMGID, g.MGID)
	r.Set(mad.MemberQKey, uint64(g.QKey))
	r.Set(mad.MemberMLID, uint64(g.MLID))
	r.SetExactly(mad.MemberMTU, mad.MTUCode(g.MTU))
	r.Set(mad.MemberTClass, uint64(g.TrafficClass))
	r.Set(mad.MemberPKey, uint64(g.PKey|fabric.FullMember))
	r.SetExactly(mad.MemberRate, mad.RateCode(g.Rate))
	r.SetExactly(mad.MemberLifetime, g.lifetime)
	r.Set(mad.MemberSL, uint64(g.SL))
	r.Set(mad.MemberFlowLabel, uint64(g.FlowLabel))
	r.Set(mad.MemberHopLimit, uint64(g.hopLimit))
	r.Set(mad.MemberScope, uint64(g.Scope))
	return r
}

// encode adds a member to its group's record.
func (m membership) encode(r mad.Record, port fabric.GID) mad.Record {
	r.SetGID(mad.MemberPortGID, port)
	r.Set(mad.MemberJoinState, uint64(m.state))
	r.Set(mad.MemberProxyJoin, 0)
	if m.proxy {
		r.Set(mad.MemberProxyJoin, 1)
	}
	return r
}
