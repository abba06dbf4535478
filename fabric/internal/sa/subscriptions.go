package sa

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	maxSubscriptionsPerPort = 32
	anyValue                = 0xFFFF // of a LID, a type or a trap number
	anyProducer             = 0xFF_FFFF

	// namesSubscription are the components that tell one port's subscriptions apart.
	namesSubscription = mad.InformGID | mad.InformLIDBegin | mad.InformLIDEnd | mad.InformIsGeneric |
		mad.InformType | mad.InformTrapNumber | mad.InformProducer
)

type subscription struct {
	info    mad.Record
	address transport.Address // that it came from, and that reports go to
	trusted bool
}

// subscriptions holds each port's. The Administrator's lock guards it.
type subscriptions map[fabric.GUID][]subscription

// An event is a notice, and what decides who may hear of it.
type event struct {
	notice  mad.Notice
	issuer  fabric.GID
	subject fabric.GID       // the port or group that it concerns
	lid     fabric.LID       // of the subject
	keys    fabric.PKeyTable // of the subject, which may be gone by now
}

func (ss subscriptions) reconcile(v *View) {
	maps.DeleteFunc(ss, func(port fabric.GUID, _ []subscription) bool {
		_, present := v.byGUID(port)
		return !present
	})
}

// set subscribes or unsubscribes the sender. InformInfo is no record, and has no component mask.
func (ss subscriptions) set(q *query) mad.Status {
	port := q.requester.Port().GUID
	s := subscription{mad.InformInfo.New(), q.address, q.trusted}
	s.info.Take(q.want, namesSubscription|mad.InformSubscribe|mad.InformQPN|mad.InformRespTime)
	i := slices.IndexFunc(ss[port], func(old subscription) bool {
		return old.address.QP == s.address.QP && old.info.Matches(s.info, namesSubscription)
	})
	generic, subscribe := s.info.Get(mad.InformIsGeneric), s.info.Get(mad.InformSubscribe)
	switch {
	case generic > 1 || subscribe > 1 || subscribe == 0 && i < 0:
		return mad.StatusRequestInvalid
	case subscribe == 0:
		ss[port] = slices.Delete(ss[port], i, i+1)
		if len(ss[port]) == 0 {
			delete(ss, port)
		}
	case !q.trusted && generic == 1 && s.info.Get(mad.InformTrapNumber)&^3 == mad.TrapBadMKey:
		return mad.StatusDenied
	case i >= 0:
		ss[port][i] = s
	case len(ss[port]) >= maxSubscriptionsPerPort:
		return mad.StatusNoResources
	default:
		ss[port] = append(ss[port], s)
	}
	q.add(s.info)
	return 0
}

func (ss subscriptions) list(q *query) mad.Status {
	for e := range registrants(q, ss, mad.SubscriberGID) {
		for i, s := range ss[e.Port().GUID] {
			r := q.blank()
			r.SetGID(mad.SubscriberGID, q.GID(e))
			r.Set(mad.SubscriberEnum, uint64(i))
			info := mad.InformInfo.View(r.From(mad.SubscriberInformInfo))
			copy(info.Bytes, s.info.Bytes)
			if !q.trusted {
				info.Set(mad.InformQPN, 0)
			}
			q.offer(r)
		}
	}
	return 0
}

func (s *subscription) wants(e *event) bool {
	allows := func(component mad.Mask, value, wildcard uint64) bool {
		wanted := s.info.Get(component)
		return wanted == wildcard || wanted == value
	}
	n := &e.notice
	return n.IsGeneric() == (s.info.Get(mad.InformIsGeneric) == 1) &&
		allows(mad.InformTrapNumber, uint64(n.TrapNumber()), anyValue) &&
		allows(mad.InformType, uint64(n.Type()), anyValue) &&
		allows(mad.InformProducer, uint64(n.Producer()), anyProducer) &&
		s.covers(e)
}

// covers reports whether the subscription's GID or LID range takes in the event's subject or its issuer.
func (s *subscription) covers(e *event) bool {
	if gid := fabric.GID(s.info.GID(mad.InformGID)); gid != (fabric.GID{}) {
		return gid == e.subject || gid == e.issuer
	}
	first := s.info.Get(mad.InformLIDBegin)
	last := max(first, s.info.Get(mad.InformLIDEnd))
	within := func(lid uint64) bool { return first <= lid && lid <= last }
	return first == anyValue || within(uint64(e.lid)) || within(uint64(e.notice.IssuerLID()))
}

// audience returns where to report an event: once to each port that wants it and may know.
func (a *Administrator) audience(e *event) (addresses []transport.Address) {
	a.mu.Lock()
	defer a.mu.Unlock()
	v := a.view.Load() // nil only when there are no subscriptions
	for port, list := range a.subscriptions {
		subscriber, _ := v.byGUID(port)
		mayKnow := !e.notice.IsSecurity() && (e.subject == v.GID(subscriber) || v.Topology.PKeys(subscriber).Admits(e.keys))
		if i := slices.IndexFunc(list, func(s subscription) bool { return (mayKnow || s.trusted) && s.wants(e) }); i >= 0 {
			address := list[i].address
			address.LID = uint16(subscriber.LID)
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Forward passes a trap from the fabric on to its subscribers. It never blocks.
func (a *Administrator) Forward(trap wire.Raw) {
	var n mad.Notice
	copy(n[:], trap)
	if a.config.OmniPath {
		n = convertNotice(trap)
	}
	if v := a.view.Load(); v != nil {
		if e, ok := v.Topology.ByLID(fabric.LID(n.IssuerLID())); ok {
			a.reports.raise(&event{n.WithoutKey(), v.GID(e), v.GID(e), e.LID, v.Topology.PKeys(e)})
		}
	}
}

// announce raises one of the SA's own traps. The caller holds the lock.
func (a *Administrator) announce(trap uint16, subject fabric.GID, lid fabric.LID, keys fabric.PKeyTable) {
	if len(a.subscriptions) > 0 {
		ownLID, ownGID := a.view.Load().self()
		a.reports.raise(&event{mad.NewGIDNotice(trap, uint16(ownLID), subject), ownGID, subject, lid, keys})
	}
}

func (a *Administrator) announceGroup(trap uint16, g *group) {
	a.announce(trap, g.MGID, g.MLID, fabric.PKeyTable{g.PKey | fabric.FullMember})
}

func (a *Administrator) announcePorts(old, current *View) {
	if len(a.subscriptions) == 0 || old.Topology == current.Topology {
		return
	}
	onlyIn := func(v, other *View, trap uint16) {
		for e := range v.Topology.Endpoints() {
			if same, ok := other.byGUID(e.Port().GUID); inService(e) && (!ok || !inService(same)) {
				a.announce(trap, v.GID(e), e.LID, v.Topology.PKeys(e))
			}
		}
	}
	onlyIn(old, current, mad.TrapGIDOutOfService)
	onlyIn(current, old, mad.TrapGIDInService)
}
