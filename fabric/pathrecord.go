package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// PacketLifetime is the lifetime of every path that crosses a link, as the
// exponent in 4.096 µs × 2^n: about a second. Hosts derive their timeouts from it.
const PacketLifetime = 18

// maxPathRate is the most, in Gb/s, that a PathRecord can state. An XDR link of 8x or 12x is faster.
const maxPathRate = 1200

// A PathQuery asks how one port can send to another.
type PathQuery struct {
	Source, Destination Endpoint
	PKey                PKey     // zero for the first of the source's that will do
	Requester           Endpoint // zero for a trusted one, which sees every port
	SL                  uint8    // zero for the partition's, unless HasSL
	HasSL               bool
	Reversible          bool // refuse a path that has no way back
	MinMTU              int  // refuse a path that has less
	MinRate             float64

	// These matter only to a QoS policy.
	ServiceID                 uint64
	QoSClass                  uint16
	HasServiceID, HasQoSClass bool
}

// A PathRecord is what a host needs to know to send to another.
type PathRecord struct {
	SGID, DGID GID
	SLID, DLID LID
	PKey       PKey // as the source holds it
	SL         uint8
	// The least along the path, and along the way back if there is one.
	MTU        uint16
	Rate       float64
	Lifetime   uint8
	Reversible bool
	// QoSLevel names the level that a policy gave it, and QoSRule is the rule that matched, or nil.
	QoSLevel string
	QoSRule  *QoSRule
}

// A Refusal is why a PathQuery has no answer.
type Refusal struct {
	Cause   RefusalCause
	Message string
	Break   *Break // with BrokenPath and NoWayBack
}

func (r *Refusal) Error() string { return r.Message }

// A RefusalCause is a stable name that programs can match on.
type RefusalCause string

// The causes of a refusal.
const (
	HiddenFromRequester RefusalCause = "hidden_from_requester"
	NotAMember          RefusalCause = "not_a_member"
	BothLimited         RefusalCause = "both_limited"
	NoSharedPartition   RefusalCause = "no_shared_partition"
	BrokenPath          RefusalCause = "broken_path"
	MTUTooSmall         RefusalCause = "mtu_too_small"
	RateTooLow          RefusalCause = "rate_too_low"
	NoWayBack           RefusalCause = "no_way_back"
	ForbiddenByPolicy   RefusalCause = "forbidden_by_policy"
)

func refuse(cause RefusalCause, format string, args ...any) *Refusal {
	return &Refusal{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// TracePath is Trace for a query: it also returns the key that the source would
// use, and why the path is of no use, if it is not. A broken path has its Break's
// cause. Nothing of the path is shown to a requester that may not see its ends.
func (s *Snapshot) TracePath(q PathQuery) (Path, PKey, *Refusal) {
	key, err := s.SharedPartition(q)
	refusal, _ := errors.AsType[*Refusal](err)
	if refusal != nil && refusal.Cause == HiddenFromRequester {
		return Path{}, 0, refusal
	}
	path := s.Trace(q.Source, q.Destination)
	if b := path.Break; b != nil {
		return path, key, &Refusal{Cause: RefusalCause(b.Cause), Message: b.Message, Break: b}
	}
	return path, key, cmp.Or(refusal, q.tooWeak(path.MTU, path.Rate))
}

func (q PathQuery) tooWeak(mtu uint16, rate float64) *Refusal {
	switch {
	case mtu != 0 && int(mtu) < q.MinMTU:
		return refuse(MTUTooSmall, "the path's MTU is %d bytes, not %d", mtu, q.MinMTU)
	case rate != 0 && rate < q.MinRate:
		return refuse(RateTooLow, "the path's rate is %g Gb/s, not %g", rate, q.MinRate)
	}
	return nil
}

// PathRecord answers q from the acknowledged tables. Its error is a *Refusal.
func (s *Snapshot) PathRecord(q PathQuery) (PathRecord, error) {
	level, rule := s.qosLevel(&q)
	key, err := s.partitionAt(level, q)
	if err != nil {
		return PathRecord{}, err
	}
	there := s.Trace(q.Source, q.Destination)
	if there.Break != nil {
		return PathRecord{}, &Refusal{BrokenPath, there.Break.Message, there.Break}
	}
	r := PathRecord{
		SGID: s.GID(q.Source), DGID: s.GID(q.Destination), SLID: q.Source.LID, DLID: q.Destination.LID,
		PKey: key, SL: s.serviceLevel(q, key), MTU: there.MTU, Rate: there.Rate, QoSRule: rule,
	}
	if back := s.Trace(q.Destination, q.Source); back.Break == nil {
		r.Reversible, r.MTU, r.Rate = true, leastKnown(r.MTU, back.MTU), leastKnown(r.Rate, back.Rate)
	} else if q.Reversible {
		return PathRecord{}, &Refusal{NoWayBack, "there is no way back: " + back.Break.Message, back.Break}
	}
	// The ends count too: a switch's own port is on no link, and a loopback crosses none.
	for _, end := range []*Port{q.Source.Port(), q.Destination.Port()} {
		r.MTU, r.Rate = leastKnown(r.MTU, end.MTUCap), leastKnown(r.Rate, end.Rate())
	}
	if len(there.Hops) > 1 {
		r.Lifetime = s.Policy.PacketLifetime()
	}
	if level != nil {
		if err := level.apply(&r, &q); err != nil {
			return PathRecord{}, err
		}
		if err := s.checkWayBack(q); err != nil && q.Reversible {
			return PathRecord{}, refuse(NoWayBack, "there is no way back: %v", err)
		} else if err != nil {
			r.Reversible = false
		}
	}
	r.Rate = s.Policy.CapRate(min(r.Rate, maxPathRate))
	if refusal := q.tooWeak(r.MTU, r.Rate); refusal != nil {
		return PathRecord{}, refusal
	}
	return r, nil
}

// serviceLevel is the SL asked for, or else the partition's. A snapshot without an Intent knows of none.
func (s *Snapshot) serviceLevel(q PathQuery, key PKey) uint8 {
	if q.HasSL || q.SL != 0 {
		return q.SL
	}
	return s.partition(key).Multicast.SL
}

// GID returns a port's address in this subnet.
func (s *Snapshot) GID(e Endpoint) GID {
	return NewGID(cmp.Or(s.SubnetPrefix, DefaultSubnetPrefix), e.Port().GUID)
}

// SharedPartition returns the key, as the source holds it, under which the ends
// of q may talk. It looks at no route. Its error is a *Refusal.
func (s *Snapshot) SharedPartition(q PathQuery) (PKey, error) {
	t := s.Topology
	for _, end := range []Endpoint{q.Source, q.Destination} {
		if q.Requester.Node != nil && !t.Sees(q.Requester, end) {
			return 0, refuse(HiddenFromRequester, "the requester, %v, may not talk to %v in any partition", q.Requester, end)
		}
	}
	ours, theirs, wanted := t.PKeys(q.Source), t.PKeys(q.Destination), q.PKey.Partition()
	if wanted != 0 {
		own := ours.Find(wanted)
		switch {
		case own == 0:
			return 0, refuse(NotAMember, "%v is not a member of %v", q.Source, wanted)
		case theirs.Find(wanted) == 0:
			return 0, refuse(NotAMember, "%v is not a member of %v", q.Destination, wanted)
		}
		ours = PKeyTable{own}
	}
	usable, limited := ours.shared(theirs)
	switch {
	case usable != 0:
		return usable, nil
	case limited == 0, limited == DefaultPartition && wanted == 0: // which says nothing: every port is in it
		return 0, refuse(NoSharedPartition, "%v and %v share no partition in which either is a full member", q.Source, q.Destination)
	}
	return 0, refuse(BothLimited, "%v and %v cannot talk: both are limited members of %v", q.Source, q.Destination, limited)
}

// Sees reports whether the SA tells one port about another: it is
// the same port, or the two may talk.
func (t *Topology) Sees(requester, other Endpoint) bool {
	return requester.ID() == other.ID() || t.PKeys(requester).Admits(t.PKeys(other))
}

// PKeys returns the keys that a port holds. A topology with none at all comes
// from a file, and there every port is a full member of the default partition.
func (t *Topology) PKeys(e Endpoint) PKeyTable {
	if keys := e.Port().PKeys; keys != nil || t.hasPKeys() {
		return keys
	}
	return PKeyTable{DefaultPartition | FullMember}
}

func (t *Topology) hasPKeys() bool {
	return slices.ContainsFunc(t.nodes, func(n *Node) bool {
		for i := range n.Ports {
			if n.Ports[i].PKeys != nil {
				return true
			}
		}
		return false
	})
}

// A PKeyTable is one port's keys, by index.
type PKeyTable []PKey

// Find returns the table's best key of a partition, or zero.
func (t PKeyTable) Find(partition PKey) (best PKey) {
	for _, key := range t {
		if key.Partition() == partition.Partition() && key.Partition() != 0 {
			best = max(best, key)
		}
	}
	return best
}

// Admits reports whether the ports that hold two tables may talk.
func (t PKeyTable) Admits(other PKeyTable) bool {
	usable, _ := t.shared(other)
	return usable != 0
}

// shared returns the first key of t that can reach other. Failing that, it
// returns the lowest partition in which both are limited.
func (t PKeyTable) shared(other PKeyTable) (usable, limited PKey) {
	for _, key := range t {
		switch theirs := other.Find(key); {
		case theirs == 0:
		case key.IsFull() || theirs.IsFull():
			return key, 0
		default:
			limited = min(cmp.Or(limited, key), key)
		}
	}
	return 0, limited
}
