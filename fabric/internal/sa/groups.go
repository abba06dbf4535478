package sa

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

const (
	maxJoinsPerPort = 16_384 // an IPv6 host joins a group of each neighbour that it looks for
	maxJoins        = 1 << 21
)

type group struct {
	fabric.MulticastGroup // without Members
	hopLimit, lifetime    uint8
	members               map[fabric.GUID]membership // by the GUID that joined, which may be an alias
	sustainers            int
	turnedAway            map[fabric.GUID]bool // for their MTU or rate
}

type membership struct {
	port  fabric.GUID // the port's own
	lid   fabric.LID
	state fabric.JoinState
	proxy bool
}

// A tree is one MLID in use, and holds the groups that have it.
type tree map[*group]bool

// groups is the multicast registry. The Administrator's lock guards it.
type groups struct {
	byMGID     map[fabric.GID]*group
	trees      []tree                    // by MLID, from the first; nil where free
	shared     map[fabric.GID]fabric.LID // by sharingKey
	joins      map[fabric.GUID]int       // held by each port, with its aliases
	joinsAs    map[fabric.GUID]int       // held under each GUID
	totalJoins int
	serial     uint32 // of the last MGID that was made up

	separateSolicitedNodes bool

	changed  map[fabric.LID]bool
	revision uint64 // counts additions to changed
	announce func(trap uint16, g *group)

	unplaced    []fabric.GID // static groups that found no MLID
	exhaustedBy fabric.GID   // the last join that found none, until one is freed
	diagnosis   []fabric.Problem
	diagnosed   bool
	since       map[problemKey]time.Time
}

func newGroups(separateSolicitedNodes bool, announce func(uint16, *group)) *groups {
	gs := &groups{separateSolicitedNodes: separateSolicitedNodes, announce: announce, changed: map[fabric.LID]bool{}}
	gs.reset()
	return gs
}

func (gs *groups) reset() {
	for mlid := range gs.inUse {
		gs.touch(mlid)
	}
	*gs = groups{
		byMGID: map[fabric.GID]*group{}, shared: map[fabric.GID]fabric.LID{},
		joins: map[fabric.GUID]int{}, joinsAs: map[fabric.GUID]int{}, separateSolicitedNodes: gs.separateSolicitedNodes,
		changed: gs.changed, revision: gs.revision, announce: gs.announce,
	}
}

func (gs *groups) inUse(yield func(fabric.LID) bool) {
	for i, t := range gs.trees {
		if t != nil && !yield(fabric.FirstMLID+fabric.LID(i)) {
			return
		}
	}
}

func (gs *groups) touch(mlid fabric.LID) {
	gs.changed[mlid] = true
	gs.revision++
}

// sharingKey is the same for groups that share an MLID. Every IPv6 address has a
// solicited-node group, and a large subnet has more of those than a switch has entries.
func (gs *groups) sharingKey(mgid fabric.GID) fabric.GID {
	if !gs.separateSolicitedNodes && mgid[2] == 0x60 && mgid[3] == 0x1B && [7]byte(mgid[6:]) == [7]byte{5: 0x01, 6: 0xFF} {
		clear(mgid[13:])
	}
	return mgid
}

// create gives g the lowest free MLID, or the one that it shares.
func (gs *groups) create(v *View, g *group) bool {
	mlid, exists := gs.shared[gs.sharingKey(g.MGID)]
	if !exists {
		free := slices.IndexFunc(gs.trees, func(t tree) bool { return t == nil })
		if free < 0 {
			free = len(gs.trees)
		}
		if free >= v.mlids() {
			gs.exhaustedBy, gs.diagnosed = g.MGID, false
			return false
		}
		if free == len(gs.trees) {
			gs.trees = append(gs.trees, nil)
		}
		mlid = fabric.FirstMLID + fabric.LID(free)
		gs.trees[free], gs.shared[gs.sharingKey(g.MGID)] = tree{}, mlid
	}
	g.MLID, g.members = mlid, map[fabric.GUID]membership{}
	gs.byMGID[g.MGID], gs.trees[mlid-fabric.FirstMLID][g] = g, true
	gs.announce(mad.TrapGroupCreated, g)
	return true
}

// retire deletes g if nothing keeps it alive.
func (gs *groups) retire(g *group) {
	if g.Static || g.sustainers > 0 {
		return
	}
	for port := range g.members {
		gs.setMembership(g, port, membership{})
	}
	t := gs.trees[g.MLID-fabric.FirstMLID]
	delete(gs.byMGID, g.MGID)
	delete(t, g)
	if len(t) == 0 {
		delete(gs.shared, gs.sharingKey(g.MGID))
		gs.trees[g.MLID-fabric.FirstMLID], gs.exhaustedBy = nil, fabric.GID{}
	}
	gs.diagnosed = false
	gs.announce(mad.TrapGroupDeleted, g)
}

func release(held map[fabric.GUID]int, port fabric.GUID) {
	held[port]--
	if held[port] == 0 {
		delete(held, port)
	}
}

// setMembership is the one place where members change. The zero membership removes one.
func (gs *groups) setMembership(g *group, guid fabric.GUID, m membership) {
	old := g.members[guid]
	if old == m {
		return
	}
	if old.state != 0 {
		delete(g.members, guid)
		release(gs.joins, old.port)
		release(gs.joinsAs, guid)
		gs.totalJoins--
	}
	if m.state != 0 {
		g.members[guid] = m
		gs.joins[m.port]++
		gs.joinsAs[guid]++
		gs.totalJoins++
	}
	if old.state.Sustains() {
		g.sustainers--
	}
	if m.state.Sustains() {
		g.sustainers++
	}
	if old.lid != m.lid || old.state.Receives() != m.state.Receives() {
		gs.touch(g.MLID)
	}
}

// expel ends the memberships of an alias that is no more.
func (gs *groups) expel(guid fabric.GUID) {
	if gs.joinsAs[guid] == 0 {
		return
	}
	for _, g := range gs.byMGID {
		gs.setMembership(g, guid, membership{})
		gs.retire(g)
	}
}

// reconcile brings the groups into line with a new view.
func (gs *groups) reconcile(v *View, aliases *alias.Registry) {
	wanted := staticGroups(v.Intent.Partitions)
	for i := range wanted {
		wanted[i].Rate = v.Policy.CapRate(wanted[i].Rate)
	}
	for _, g := range gs.byMGID {
		g.Static = false
	}
	for _, w := range wanted {
		if g := gs.byMGID[w.MGID]; g != nil && !g.Static {
			g.Static, g.PKey, g.GroupParameters = true, w.PKey, w.GroupParameters
		}
	}
	for _, g := range gs.byMGID {
		gs.followBroadcast(g)
		gs.reconcileMembers(v, aliases, g)
		gs.retire(g)
	}
	exhaustedBy := gs.exhaustedBy
	gs.unplaced = nil
	for _, w := range wanted {
		if gs.byMGID[w.MGID] != nil {
			continue
		}
		placed := gs.create(v, &group{MulticastGroup: w, lifetime: v.Policy.PacketLifetime()})
		if !placed {
			gs.unplaced = append(gs.unplaced, w.MGID)
		}
	}
	gs.exhaustedBy, gs.diagnosed = exhaustedBy, false
}

// staticGroups puts the default partition's first, so that its broadcast group gets the first MLID.
func staticGroups(partitions []fabric.Partition) (all []fabric.MulticastGroup) {
	for i := range partitions {
		if p := &partitions[i]; p.Key == fabric.DefaultPartition {
			all = append(p.StaticGroups(), all...)
		} else {
			all = append(all, p.StaticGroups()...)
		}
	}
	return all
}

// followBroadcast keeps an IP group's values those of its broadcast group, from
// which hosts copy theirs. Otherwise a change there would lock new hosts out here.
func (gs *groups) followBroadcast(g *group) {
	if _, isIP := g.MGID.IPoIBPartition(); isIP && !g.Static {
		if broadcast := gs.byMGID[fabric.BroadcastGID(g.PKey, g.MGID.Scope())]; broadcast != nil && broadcast.Static {
			g.GroupParameters = broadcast.GroupParameters
		}
	}
}

func (gs *groups) reconcileMembers(v *View, aliases *alias.Registry, g *group) {
	for guid, m := range g.members {
		if e, ok := v.byAnyGUID(guid, aliases); !ok || e.Port().GUID != m.port || !v.isMember(e, g.PKey) {
			gs.setMembership(g, guid, membership{})
		} else if e.LID != m.lid {
			m.lid = e.LID
			gs.setMembership(g, guid, m)
		}
	}
}

// Groups returns every group, in order of MLID and then MGID. An alias counts as its port.
func (a *Administrator) Groups() []fabric.MulticastGroup {
	a.mu.Lock()
	all := make([]fabric.MulticastGroup, 0, len(a.groups.byMGID))
	for _, g := range a.groups.byMGID {
		copied := g.MulticastGroup
		for _, m := range g.members {
			copied.Members = append(copied.Members, fabric.GroupMember{Port: m.port, JoinState: m.state})
		}
		all = append(all, copied)
	}
	a.mu.Unlock()
	for i := range all {
		all[i].Members = mergeByPort(all[i].Members)
	}
	slices.SortFunc(all, func(x, y fabric.MulticastGroup) int { return compareGroups(&x, &y) })
	return all
}

func mergeByPort(members []fabric.GroupMember) (merged []fabric.GroupMember) {
	slices.SortFunc(members, func(x, y fabric.GroupMember) int { return cmp.Compare(x.Port, y.Port) })
	for _, m := range members {
		if last := len(merged) - 1; last >= 0 && merged[last].Port == m.Port {
			merged[last].JoinState |= m.JoinState
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

func compareGroups(x, y *fabric.MulticastGroup) int {
	return cmp.Or(cmp.Compare(x.MLID, y.MLID), slices.Compare(x.MGID[:], y.MGID[:]))
}

// TakeChanges returns the members, in LID order, of each MLID whose tree has
// changed since the last call. One with no members is to be cleared.
func (a *Administrator) TakeChanges() map[fabric.LID][]routing.Member {
	a.mu.Lock()
	defer a.mu.Unlock()
	changes := map[fabric.LID][]routing.Member{}
	for mlid := range a.groups.changed {
		changes[mlid] = a.groups.treeMembers(mlid)
	}
	clear(a.groups.changed)
	return changes
}

func (gs *groups) treeMembers(mlid fabric.LID) (members []routing.Member) {
	i := int(mlid - fabric.FirstMLID)
	if i >= len(gs.trees) || gs.trees[i] == nil {
		return nil
	}
	receives := map[fabric.LID]bool{}
	for g := range gs.trees[i] {
		for _, m := range g.members {
			receives[m.lid] = receives[m.lid] || m.state.Receives()
		}
	}
	for _, lid := range slices.Sorted(maps.Keys(receives)) {
		members = append(members, routing.Member{LID: lid, SendOnly: !receives[lid]})
	}
	return members
}
