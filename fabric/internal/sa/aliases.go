package sa

import (
	"cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// byAnyGUID finds a port by its own GUID or by an alias.
func (v *View) byAnyGUID(guid fabric.GUID, aliases *alias.Registry) (_ fabric.Endpoint, ok bool) {
	if e, found := v.byGUID(guid); found {
		return e, true
	}
	owner := aliases.Owner(guid)
	if owner == 0 {
		return fabric.Endpoint{}, false
	}
	return v.byGUID(owner)
}

// byGID takes the default prefix as well as the subnet's, because hosts use it
// until they have noticed theirs.
func (q *query) byGID(gid fabric.GID) (_ fabric.Endpoint, ok bool) {
	if !q.isLocal(gid) {
		return fabric.Endpoint{}, false
	}
	return q.byAnyGUID(gid.GUID(), q.aliases)
}

// guidCapacity counts the port's own GUID.
func (v *View) guidCapacity(e fabric.Endpoint) int {
	attributes := v.attributes(e.Node)
	if attributes == nil || int(e.Number) >= len(attributes.Ports) {
		return 1
	}
	return cmp.Or(int(attributes.Ports[e.Number].Info.GUIDCapacity), 1)
}

func guidInfoRecords(q *query) mad.Status {
	for e := range q.ports() {
		for number := 0; number*alias.BlockSize < q.guidCapacity(e); number++ {
			q.offer(q.guidRecord(e, uint8(number)))
		}
	}
	return 0
}

func (q *query) guidRecord(e fabric.Endpoint, number uint8) mad.Record {
	block := q.aliases.Table(e.Port().GUID)[number]
	if number == 0 {
		block[0] = e.Port().GUID
	}
	r := q.about(e)
	r.Set(mad.GUIDBlock, uint64(number))
	for i, guid := range block {
		r.Set(mad.GUIDAt(i), uint64(guid))
	}
	return r
}

// An aliasRequest is a Set or a Delete of some entries in one block of a port's GUIDs.
type aliasRequest struct {
	port    fabric.Endpoint
	block   uint8
	entries []aliasEntry
}

type aliasEntry struct {
	at          alias.Place
	held, asked fabric.GUID
}

func (q *query) aliasRequest() (r aliasRequest, _ mad.Status) {
	if !q.mask.Has(mad.RecordLID | mad.GUIDBlock) {
		return r, mad.StatusInsufficientComponents
	}
	port, found := q.Topology.ByLID(fabric.LID(q.want.Get(mad.RecordLID)))
	r = aliasRequest{port: port, block: uint8(q.want.Get(mad.GUIDBlock))}
	first := int(r.block) * alias.BlockSize
	switch {
	case !q.trusted && (!found || port.ID() != q.requester.ID()):
		return r, mad.StatusDenied
	case !found || first >= q.guidCapacity(port):
		return r, mad.StatusNoRecords
	case first == 0 && q.mask.Has(mad.GUIDAt(0)): // the port's own
		return r, mad.StatusRequestInvalid
	}
	own := port.Port().GUID
	for i, held := range q.aliases.Table(own)[r.block] {
		if asked, given := q.given(mad.GUIDAt(i)); given && first+i < q.guidCapacity(port) {
			r.entries = append(r.entries, aliasEntry{alias.Place{Port: own, Index: first + i}, held, fabric.GUID(asked)})
		}
	}
	return r, 0
}

// setAliases answers with the block as it then is, which is how a host learns that an alias was declined.
func (a *Administrator) setAliases(q *query) mad.Status {
	r, status := q.aliasRequest()
	if status != 0 {
		return status
	}
	for _, entry := range r.entries {
		q.aliases.Set(q.Topology, entry.at, entry.asked)
	}
	a.concludeAliases(q, r)
	return 0
}

func (a *Administrator) deleteAliases(q *query) mad.Status {
	r, status := q.aliasRequest()
	if status != 0 {
		return status
	}
	for _, entry := range r.entries {
		if a.groups.joinsAs[entry.held] > 0 {
			return mad.StatusDenied
		}
	}
	for _, entry := range r.entries {
		q.aliases.Delete(entry.at)
	}
	a.concludeAliases(q, r)
	return 0
}

// concludeAliases ends what was registered under the aliases that the request replaced, and replies.
func (a *Administrator) concludeAliases(q *query, r aliasRequest) {
	for _, entry := range r.entries {
		if entry.held != 0 && q.aliases.Owner(entry.held) != entry.at.Port {
			a.groups.expel(entry.held)
			a.services.prune(entry.at.Port, func(s *service) bool { return s.guid() == entry.held })
		}
	}
	a.revision++
	q.add(q.guidRecord(r.port, r.block))
}
