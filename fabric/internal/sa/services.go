package sa

import (
	"crypto/subtle"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	maxServicesPerPort = 64
	foreverLease       = math.MaxUint32
	namesService       = mad.ServiceID | mad.ServiceGID
)

type service struct {
	record  mad.Record // without its key
	key     [16]byte
	expires time.Time // zero for never
}

// services holds each port's, in the order that they were registered. The Administrator's lock guards it.
type services map[fabric.GUID][]*service

func (s *service) partition() fabric.PKey {
	return fabric.PKey(s.record.Get(mad.ServicePKey)).Partition()
}

// guid is its port's, or an alias of that.
func (s *service) guid() fabric.GUID { return fabric.GID(s.record.GID(mad.ServiceGID)).GUID() }

// prune forgets a port's services that have expired or that unwanted picks, and returns the rest.
func (ss services) prune(port fabric.GUID, unwanted func(*service) bool) []*service {
	now := time.Now()
	ss[port] = slices.DeleteFunc(ss[port], func(s *service) bool {
		return !s.expires.IsZero() && !now.Before(s.expires) || unwanted != nil && unwanted(s)
	})
	if len(ss[port]) == 0 {
		delete(ss, port)
	}
	return ss[port]
}

func (ss services) reconcile(v *View, aliases *alias.Registry) {
	for port := range ss {
		e, present := v.byGUID(port)
		ss.prune(port, func(s *service) bool {
			lostAlias := s.guid() != port && aliases.Owner(s.guid()) != port
			return !present || lostAlias || s.partition() != 0 && !v.isMember(e, s.partition())
		})
	}
}

// find returns the port that a Set or Delete is about, and the service if it exists.
func (ss services) find(q *query, identity mad.Record, by mad.Mask) (port fabric.Endpoint, _ *service, status mad.Status) {
	if !q.mask.Has(namesService) {
		return port, nil, mad.StatusInsufficientComponents
	}
	port, status = q.subject(mad.ServiceGID)
	if status != 0 {
		return port, nil, status
	}
	for _, s := range ss.prune(port.Port().GUID, nil) {
		if !s.record.Matches(identity, by) || s.guid() != fabric.GID(q.want.GID(mad.ServiceGID)).GUID() {
			continue
		}
		if key := q.serviceKey(); !q.trusted && s.key != [16]byte{} && subtle.ConstantTimeCompare(key[:], s.key[:]) != 1 {
			return port, nil, mad.StatusDenied
		}
		return port, s, 0
	}
	return port, nil, 0
}

func (q *query) serviceKey() (key [16]byte) {
	if q.mask.Has(mad.ServiceKey) {
		key = q.want.GID(mad.ServiceKey)
	}
	return key
}

// register adds a service, or replaces it and renews its lease.
func (ss services) register(q *query) mad.Status {
	fresh := &service{record: mad.ServiceRecord.New(), key: q.serviceKey()}
	fresh.record.Set(mad.ServiceLease, foreverLease)
	fresh.record.Take(q.want, q.mask&^mad.ServiceKey)
	if lease := fresh.record.Get(mad.ServiceLease); lease != foreverLease {
		fresh.expires = time.Now().Add(time.Duration(lease) * time.Second)
	}
	port, old, status := ss.find(q, fresh.record, mad.ServiceID|mad.ServicePKey)
	if status != 0 {
		return status
	}
	switch guid := port.Port().GUID; {
	case fresh.partition() != 0 && !q.isMember(port, fresh.partition()):
		return mad.StatusRequestInvalid
	case old != nil:
		*old = *fresh
	case len(ss[guid]) >= maxServicesPerPort:
		return mad.StatusNoResources
	default:
		ss[guid] = append(ss[guid], fresh)
	}
	q.add(fresh.record)
	return 0
}

func (ss services) withdraw(q *query) mad.Status {
	port, found, status := ss.find(q, q.want, q.mask&(mad.ServiceID|mad.ServicePKey))
	if found != nil {
		ss.prune(port.Port().GUID, func(s *service) bool { return s == found })
		q.add(found.record)
	}
	return status
}

func (ss services) list(q *query) mad.Status {
	for e := range registrants(q, ss, mad.ServiceGID) {
		for _, s := range ss.prune(e.Port().GUID, nil) {
			if s.partition() != 0 && !q.seesPartition(s.partition()) {
				continue
			}
			r := q.blank()
			copy(r.Bytes, s.record.Bytes)
			if !s.expires.IsZero() {
				r.Set(mad.ServiceLease, uint64(max(0, math.Ceil(time.Until(s.expires).Seconds()))))
			}
			q.offer(r)
		}
	}
	return 0
}

// registrants yields the visible ports of a registry that a GID component allows, in GUID order.
func registrants[T any](q *query, registry map[fabric.GUID]T, component mad.Mask) func(func(fabric.Endpoint) bool) {
	if q.mask.Has(component) {
		q.mask &^= component // either prefix names the port
		return q.only(q.byGID(q.want.GID(component)))
	}
	return func(yield func(fabric.Endpoint) bool) {
		for _, port := range slices.Sorted(maps.Keys(registry)) {
			if e, ok := q.byGUID(port); q.hopeless() || ok && q.sees(e) && !yield(e) {
				return
			}
		}
	}
}
