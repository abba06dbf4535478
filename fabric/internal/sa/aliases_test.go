package sa_test

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

// setAliases asks as mlx4 does: by LID and block, with a mask bit for each entry.
func setAliases(host fabric.Endpoint, block int, entries map[int]int) *mad.MAD {
	f := fields{mad.RecordLID: host.LID, mad.GUIDBlock: block}
	for i, guid := range entries {
		f[1<<(4+i)] = guid
	}
	return guidRecord.request(mad.Set, f)
}

func deleteAlias(host fabric.Endpoint, i int) *mad.MAD {
	m := setAliases(host, 0, map[int]int{i: -1})
	m.Ask(mad.Delete, mad.AttrGUIDInfoRecord, 0)
	return m
}

func (r *rig) guids(from fabric.Endpoint, m *mad.MAD) (block [8]uint64) {
	r.Helper()
	record := r.table(1, from, m, mad.GUIDInfoRecord)[0]
	for i := range block {
		block[i] = record.Get(1 << (4 + i))
	}
	return block
}

func (r *rig) wantGUIDs(from fabric.Endpoint, m *mad.MAD, want [8]uint64) {
	r.Helper()
	if got := r.guids(from, m); got != want {
		r.Errorf("got %#x, want %#x", got, want)
	}
}

func aliasGID(guid fabric.GUID) fabric.GID { return fabric.NewGID(fabric.DefaultSubnetPrefix, guid) }

func TestAnAliasNamesOnePlace(t *testing.T) {
	run(t, 0, func(r *rig) {
		a, b := r.hosts[1], r.hosts[2]
		ownA, ownB := uint64(a.Port().GUID), uint64(b.Port().GUID)
		for range 2 { // hosts retransmit
			r.wantGUIDs(a, setAliases(a, 0, map[int]int{1: 0xA1, 2: 0xA2, 3: 0xA1, 4: int(ownB), 5: -1}), [8]uint64{ownA, 0xA1, 0xA2})
		}
		r.wantGUIDs(b, setAliases(b, 0, map[int]int{1: 0xA1, 2: 0xB2}), [8]uint64{ownB, 0, 0xB2})
		r.wantGUIDs(b, setAliases(b, 0, map[int]int{2: 0xA2}), [8]uint64{ownB, 0, 0xB2})
		r.wantGUIDs(b, setAliases(b, 1, map[int]int{0: 0xB8, 3: 0xBB, 4: 0xBC}), [8]uint64{0xB8, 3: 0xBB}) // it has room for 12
		r.wantGUIDs(a, guidRecord.request(mad.Get, fields{1 << 7: 0xBB}), [8]uint64{0xB8, 3: 0xBB})

		r.wantGUIDs(a, deleteAlias(a, 1), [8]uint64{ownA, 0, 0xA2})
		r.unplug(a)
		r.publish()
		r.wantGUIDs(b, setAliases(b, 0, map[int]int{1: 0xA1, 2: 0xA2}), [8]uint64{ownB, 0xA1, 0xA2})

		r.hosts[3].Port().GUID = 0xA2
		r.publish()
		r.wantGUIDs(b, setAliases(b, 0, nil), [8]uint64{ownB, 0xA1})
	})
}

func TestEveryManagerAssignsTheSameAliases(t *testing.T) {
	var assigned [2][8]uint64
	for i := range assigned {
		run(t, 0, func(r *rig) {
			other, host := r.hosts[2+i], r.hosts[1]
			r.guids(other, setAliases(other, 0, map[int]int{1: 0}))
			assigned[i] = r.guids(host, setAliases(host, 0, map[int]int{1: 0, 2: 0}))
			r.wantGUIDs(host, setAliases(host, 0, map[int]int{1: 0, 2: 0}), assigned[i])
		})
	}
	if got := assigned[0]; got != assigned[1] || got[1] == got[2] || got[1]>>40 != 0x1405 || got[2]>>40 != 0x1405 {
		t.Errorf("got %#x", assigned)
	}
}

func TestOnlyItsOwnerGivesAPortAliases(t *testing.T) {
	run(t, 0, func(r *rig) {
		a, b := r.hosts[1], r.hosts[2]
		r.guids(b, trusted(setAliases(a, 0, map[int]int{1: 0xA1})))
		r.expect(mad.StatusDenied, b, setAliases(a, 0, map[int]int{1: 0xB1}), nil)
		r.expect(mad.StatusDenied, b, deleteAlias(a, 1), nil)
		r.expect(mad.StatusDenied, b, membership(mad.Set, broadcast, aliasGID(0xA1), 1), nil)
		r.expect(mad.StatusRequestInvalid, a, setAliases(a, 0, map[int]int{0: 0xA0, 1: 0xB1}), nil)
		r.expect(mad.StatusRequestInvalid, a, deleteAlias(a, 0), nil)
		r.expect(mad.StatusNoRecords, a, setAliases(a, 2, map[int]int{0: 0xB1}), nil)
		r.expect(mad.StatusNoRecords, a, trusted(setAliases(fabric.Endpoint{LID: 99}, 0, nil)), nil)
		r.expect(mad.StatusInsufficientComponents, a, guidRecord.request(mad.Set, fields{mad.RecordLID: a.LID}), nil)
		r.wantGUIDs(a, setAliases(a, 0, nil), [8]uint64{uint64(a.Port().GUID), 0xA1})
	})
}

func TestAnAliasServesAsAGID(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.publish()
		a, b, stranger := r.hosts[1], r.hosts[2], r.hosts[3]
		r.guids(a, setAliases(a, 0, map[int]int{1: 0xA1, 2: 0xA2}))
		toGuest := pathRecord.request(mad.GetTable, fields{mad.PathSGID: gid(b), mad.PathDGID: aliasGID(0xA1), mad.PathDLID: a.LID})
		if path := r.table(1, b, toGuest, mad.PathRecord)[0]; path.GID(mad.PathDGID) != aliasGID(0xA1) {
			r.Errorf("got %x", path.Bytes)
		}
		r.table(0, stranger, toGuest, mad.PathRecord)

		for _, member := range []fabric.GID{gid(a), aliasGID(0xA1), aliasGID(0xA2)} {
			r.mlid(a, membership(mad.Set, broadcast, member, 1))
		}
		if members := r.Groups()[0].Members; len(members) != 1 || members[0].Port != a.Port().GUID {
			r.Errorf("got members %v", members)
		}
		r.mlid(a, membership(mad.Delete, broadcast, gid(a), 1))
		r.mlid(a, membership(mad.Delete, broadcast, aliasGID(0xA2), 1))
		r.publish()
		r.wantChanges(map[fabric.LID][]routing.Member{0xC000: {{LID: a.LID}}})

		r.expect(mad.StatusDenied, a, deleteAlias(a, 1), nil)
		r.guids(a, deleteAlias(a, 2))
		r.guids(a, setAliases(a, 0, map[int]int{1: 0xA3}))
		r.wantChanges(map[fabric.LID][]routing.Member{0xC000: nil})
		r.table(0, b, toGuest, mad.PathRecord)
	})
}
