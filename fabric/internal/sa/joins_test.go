package sa_test

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/routing"
)

var broadcast = parseGID("ff12:401b:ffff::ffff:ffff")

// membership is Linux's first join (mask 0x10083), or without the P_Key its leave.
func membership(method mad.Method, mgid, port fabric.GID, state int) *mad.MAD {
	f := fields{mad.MemberMGID: mgid, mad.MemberPortGID: port, mad.MemberJoinState: state}
	if key, _ := mgid.IPoIBPartition(); method == mad.Set {
		f[mad.MemberPKey] = int(key | fabric.FullMember)
	}
	return memberRecord.request(method, f)
}

// creation is Linux's later join, with the values of a default broadcast group.
func creation(mgid, port fabric.GID, state int) *mad.MAD {
	m := membership(mad.Set, mgid, port, state)
	copy(m[56+32:], []byte{0, 0, 0x0b, 0x1b, 0, 0, 0x84, 0, 0xff, 0xff, 0x83})
	m.SetComponentMask(0x173f7)
	return m
}

func (r *rig) mlid(from fabric.Endpoint, m *mad.MAD) fabric.LID {
	r.Helper()
	return fabric.LID(r.table(1, from, m, mad.MCMemberRecord)[0].Get(mad.MemberMLID))
}

func (r *rig) wantChanges(want map[fabric.LID][]routing.Member) {
	r.Helper()
	told := r.changes.Swap(0) > 0
	if got := r.TakeChanges(); len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) || told != (len(want) > 0) {
		r.Errorf("got changes %v (told: %t), want %v", got, told, want)
	}
}

func TestLinuxJoinsTheBroadcastGroupWhileArmed(t *testing.T) {
	run(t, 0, func(r *rig) {
		host := r.hosts[1]
		host.Port().State = fabric.Armed
		r.publish()
		port := gid(host)
		want := fmt.Sprintf("%x%x", broadcast[:], port[:]) + "00000b1bc0008400ffff8392000000002100"
		for try := range 3 {
			if reply := r.exchange(host, membership(mad.Set, broadcast, port, 1)); reply[3] != 0x81 || hex.EncodeToString(reply[56:106]) != want {
				r.Fatalf("got\n%x, want\n%s", reply[56:106], want)
			}
			r.wantChanges([]map[fabric.LID][]routing.Member{{0xC000: {{LID: host.LID}}}, nil, nil}[try])
		}
		if reply := r.exchange(host, pathRecord.request(mad.Get, between(host, r.hosts[2], nil))); reply != nil {
			r.Error("a path query that outran the view was refused, not left to be repeated")
		}
		if reply := r.exchange(host, membership(mad.Delete, broadcast, port, 1)); reply[3] != 0x95 || header(reply).Status() != 0 {
			r.Errorf("the leave got %x", reply[:8])
		}
		r.wantChanges(map[fabric.LID][]routing.Member{0xC000: nil})
		if groups := r.Groups(); len(groups) != 1 || !groups[0].Static {
			r.Errorf("the broadcast group did not outlive its member: %v", groups)
		}
	})
}

func TestEachJoinStateBitIsTrackedAndTheMLIDFreed(t *testing.T) {
	run(t, 0, func(r *rig) {
		host, listener, mgid := r.hosts[1], r.hosts[2], parseGID("ff12:601b:ffff::16")
		r.expect(mad.StatusRequestInvalid, listener, creation(mgid, gid(listener), 2), nil)
		r.expect(mad.StatusInsufficientComponents, host, membership(mad.Set, mgid, gid(host), 1), nil)
		r.mlid(host, creation(mgid, gid(host), 9))
		r.mlid(listener, creation(mgid, gid(listener), 2))
		r.mlid(host, membership(mad.Delete, mgid, gid(host), 1))
		r.wantChanges(map[fabric.LID][]routing.Member{0xC001: {{LID: host.LID, SendOnly: true}, {LID: listener.LID}}})
		r.expect(mad.StatusRequestInvalid, host, membership(mad.Delete, mgid, gid(host), 1), nil)
		r.mlid(host, membership(mad.Delete, mgid, gid(host), 8))
		r.wantChanges(map[fabric.LID][]routing.Member{0xC001: nil})
		if got := r.mlid(host, creation(fabric.GID{}, gid(host), 8)); got != 0xC001 || r.Groups()[1].MGID.String() != "ff12:a01b:fe80::1" {
			r.Errorf("the next group got MLID %#x: %v", got, r.Groups())
		}
	})
}

func TestSolicitedNodeGroupsShareAnMLID(t *testing.T) {
	run(t, 0, func(r *rig) {
		a, b := r.hosts[1], r.hosts[2]
		first, second := parseGID("ff12:601b:ffff::1:ff00:1"), parseGID("ff12:601b:ffff::1:ff00:2")
		r.mlid(a, creation(first, gid(a), 1))
		r.mlid(b, creation(second, gid(b), 1))
		r.mlid(a, creation(second, gid(a), 8))
		r.wantChanges(map[fabric.LID][]routing.Member{0xC001: {{LID: a.LID}, {LID: b.LID}}})
		r.mlid(a, membership(mad.Delete, first, gid(a), 1))
		r.wantChanges(map[fabric.LID][]routing.Member{0xC001: {{LID: a.LID, SendOnly: true}, {LID: b.LID}}})
		if got := r.mlid(a, creation(parseGID("ff12:601b:ffff::1"), gid(a), 1)); got != 0xC002 {
			r.Errorf("another group got MLID %#x", got)
		}
	})
}

func TestJoinsTakeEitherPrefix(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.view.SubnetPrefix = 0xfec0 << 48
		r.publish()
		host := r.hosts[1]
		r.mlid(host, membership(mad.Set, broadcast, gid(host), 1))
		r.mlid(host, membership(mad.Delete, broadcast, fabric.NewGID(r.view.SubnetPrefix, host.Port().GUID), 1))
		r.expect(mad.StatusDenied, host, membership(mad.Set, broadcast, fabric.NewGID(0xfec1<<48, host.Port().GUID), 1), nil)
	})
}

func TestAGroupMTUAboveAPortsIsNamedAndMendedLive(t *testing.T) {
	run(t, 0, func(r *rig) {
		large, small, allHosts := r.hosts[1], r.hosts[2], parseGID("ff12:401b:ffff::1")
		small.Port().MTUCap, r.partitions[0].Multicast.MTU = 2048, 4096
		r.publish()
		jumbo := creation(allHosts, gid(large), 1)
		jumbo.Record(mad.MCMemberRecord).Set(mad.MemberMTU, 5)
		r.mlid(large, jumbo)
		r.expect(mad.StatusRequestInvalid, small, membership(mad.Set, broadcast, gid(small), 1), nil)
		if p := r.Problems(); len(p) != 1 || p[0].Kind != fabric.CannotJoin || p[0].Port != small.ID() ||
			!strings.HasSuffix(p[0].Message, "cannot join: "+small.String()+" (MTU 2048, 100 Gb/s)") {
			r.Errorf("got problems %v", p)
		}
		r.partitions = []fabric.Partition{{Key: fabric.DefaultPartition, IPoIB: true}}
		r.publish()
		r.mlid(small, membership(mad.Set, broadcast, gid(small), 1))
		r.mlid(small, creation(allHosts, gid(small), 1))
		if p := r.Problems(); len(p) != 0 {
			r.Errorf("still %v", p)
		}
	})
}

func TestGroupsStayWithinPartitions(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.publish()
		h, blue := r.hosts, fabric.BroadcastGID(0x10, 2)
		r.mlid(h[1], membership(mad.Set, blue, gid(h[1]), 1))
		r.expect(mad.StatusRequestInvalid, h[3], membership(mad.Set, blue, gid(h[3]), 1), nil)
		r.expect(mad.StatusRequestInvalid, h[3], creation(parseGID("ff12:401b:8010::1"), gid(h[3]), 1), nil)
		r.expect(mad.StatusDenied, h[1], membership(mad.Set, blue, gid(h[2]), 1), nil)
		r.expect(mad.StatusDenied, h[2], membership(mad.Delete, blue, gid(h[1]), 1), nil)
		r.mlid(h[0], trusted(membership(mad.Set, blue, gid(h[2]), 1)))

		for _, g := range r.table(2, h[1], memberRecord.request(mad.GetTable, nil), mad.MCMemberRecord) {
			if g.GID(mad.MemberPortGID) != [16]byte{} || g.Get(mad.MemberPKey) == 0x8020 {
				r.Errorf("a tenant was shown %x", g.Bytes)
			}
		}
		r.table(0, h[1], memberRecord.request(mad.GetTable, fields{mad.MemberPortGID: gid(h[2])}), mad.MCMemberRecord)
		r.table(4, h[1], trusted(memberRecord.request(mad.GetTable, nil)), mad.MCMemberRecord)

		h[1].Port().PKeys, h[2].Port().LID = []fabric.PKey{0x7FFF}, 50
		r.publish()
		r.wantChanges(map[fabric.LID][]routing.Member{0xC001: {{LID: 50}}})
		r.unplug(h[2])
		r.publish()
		r.wantChanges(map[fabric.LID][]routing.Member{0xC001: nil})
		r.partitions = r.partitions[1:]
		r.publish()
		if len(r.Groups()) != 2 {
			r.Errorf("a removed partition left its group: %v", r.Groups())
		}
	})
}

func TestMLIDsAreLimitedOnlyByTheSwitches(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.view.MulticastCapacity = 1024
		r.publish()
		create := func(host fabric.Endpoint, n int) *mad.MAD {
			return creation(parseGID(fmt.Sprintf("ff12:401b:ffff::%x", n+1)), gid(host), 1)
		}
		for n := range 1023 { // the broadcast group has one
			r.mlid(r.hosts[1], create(r.hosts[1], n))
		}
		r.expect(mad.StatusNoResources, r.hosts[2], create(r.hosts[2], 1023), nil)
		if p := r.Problems(); len(p) != 1 || p[0].Kind != fabric.OutOfMLIDs {
			r.Errorf("got problems %v", p)
		}
		r.unplug(r.hosts[1])
		r.publish()
		if r.mlid(r.hosts[2], create(r.hosts[2], 1023)) != 0xC001 || len(r.Problems()) != 0 {
			r.Errorf("a port that left kept its MLIDs: %v", r.Problems())
		}
	})
}

func TestSolicitedNodeGroupsShareAnMLIDUnlessToldNotTo(t *testing.T) {
	for separate, want := range map[bool]fabric.LID{false: 0xC001, true: 0xC002} {
		runWith(t, 0, sa.Config{SeparateSolicitedNodes: separate}, func(r *rig) {
			r.Publish(nil) // the choice outlasts a term
			r.publish()
			r.mlid(r.hosts[1], creation(parseGID("ff12:601b:ffff::1:ff00:1"), gid(r.hosts[1]), 1))
			if got := r.mlid(r.hosts[2], creation(parseGID("ff12:601b:ffff::1:ff00:2"), gid(r.hosts[2]), 1)); got != want {
				r.Errorf("separate %v: the second group has MLID %v", separate, got)
			}
		})
	}
}
