package fabric

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// The range of multicast LIDs.
const (
	FirstMLID LID = 0xC000
	LastMLID  LID = 0xFFFE
)

// The kinds of problem that multicast has.
const (
	CannotJoin ProblemKind = "cannot_join"  // a group's MTU or rate is above a port's
	OutOfMLIDs ProblemKind = "out_of_mlids" // there are more groups than the switches can forward
)

// What a group has unless it is told otherwise.
const (
	DefaultGroupMTU  = 2048
	DefaultGroupRate = 10
	LinkLocalScope   = 2
	IPoIBQKey        = 0x0B1B
)

// A MulticastGroup is a set of ports that one packet reaches.
type MulticastGroup struct {
	MGID GID
	MLID LID  // IPv6 solicited-node groups of one partition share theirs
	PKey PKey // without the membership bit
	GroupParameters
	Static  bool          // a partition defines it, so it outlives its members
	Members []GroupMember // in GUID order
}

// A GroupMember is a port that has joined a group.
type GroupMember struct {
	Port      GUID
	JoinState JoinState
}

// A JoinState is the set of ways in which a port has joined a group.
type JoinState uint8

// The ways to join.
const (
	JoinFull JoinState = 1 << iota
	JoinNonMember
	JoinSendOnlyNonMember
	JoinSendOnlyFull
)

// Receives reports whether the group's packets are copied to the port.
func (j JoinState) Receives() bool { return j&(JoinFull|JoinNonMember) != 0 }

// Sustains reports whether the port can create the group, and keeps it alive.
func (j JoinState) Sustains() bool { return j&(JoinFull|JoinSendOnlyFull) != 0 }

func (j JoinState) String() string {
	var names []string
	for bit, name := range []string{"full", "non-member", "send-only non-member", "send-only full"} {
		if j&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// IsMulticast reports whether g names a group.
func (g GID) IsMulticast() bool { return g[0] == 0xFF }

// Scope returns how far a group's packets may travel.
func (g GID) Scope() uint8 { return g[1] & 0xF }

// IPoIBPartition returns the partition within the address of an IP group (RFC 4391).
func (g GID) IPoIBPartition() (_ PKey, ok bool) {
	return PKey(binary.BigEndian.Uint16(g[4:])).Partition(), g.IsMulticast() && (g[2] == 0x40 || g[2] == 0x60) && g[3] == 0x1B
}

// BroadcastGID returns the group that every IPoIB interface of a partition joins first.
func BroadcastGID(partition PKey, scope uint8) GID {
	g := GID{0: 0xFF, 1: 0x10 | scope&0xF, 2: 0x40, 3: 0x1B, 12: 0xFF, 13: 0xFF, 14: 0xFF, 15: 0xFF}
	binary.BigEndian.PutUint16(g[4:], uint16(partition|FullMember))
	return g
}

// StaticGroups returns the groups to make in advance, the broadcast group first,
// with every default filled in and no MLID yet.
func (p *Partition) StaticGroups() (groups []MulticastGroup) {
	add := func(mgid GID, given, defaults GroupParameters) {
		given.MTU, given.Rate = cmp.Or(given.MTU, defaults.MTU, DefaultGroupMTU), cmp.Or(given.Rate, defaults.Rate, DefaultGroupRate)
		given.QKey, given.Scope = cmp.Or(given.QKey, defaults.QKey), cmp.Or(given.Scope, mgid.Scope(), LinkLocalScope)&0xF
		mgid[1] = mgid[1]&0xF0 | given.Scope
		groups = append(groups, MulticastGroup{MGID: mgid, PKey: p.Key.Partition(), GroupParameters: given, Static: true})
	}
	ip := p.Multicast
	ip.QKey = cmp.Or(ip.QKey, IPoIBQKey)
	isBroadcast := func(g StaticGroup) bool { return g.MGID == BroadcastGID(p.Key, LinkLocalScope) }
	if p.IPoIB && !slices.ContainsFunc(p.Groups, isBroadcast) { // which then has values of its own
		add(BroadcastGID(p.Key, 0), ip, ip)
	}
	for _, g := range p.Groups {
		if _, isIP := g.MGID.IPoIBPartition(); isIP {
			binary.BigEndian.PutUint16(g.MGID[4:], uint16(p.Key|FullMember))
			add(g.MGID, g.GroupParameters, ip)
		} else if g.MGID.IsMulticast() {
			add(g.MGID, g.GroupParameters, GroupParameters{})
		}
	}
	return groups
}
