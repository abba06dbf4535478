package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

func tenant(key fabric.PKey, hosts ...string) fabric.Partition {
	p := fabric.Partition{Key: key, Name: "tenant"}
	for _, host := range hosts {
		p.Members = append(p.Members, fabric.Member{Host: host, Full: true})
	}
	return p
}

func put(p fabric.Partition) Change {
	return EditPartition(p.Key, func(into *fabric.Partition, _ bool) error { *into = p; return nil })
}

func file(partitions ...fabric.Partition) option {
	for i := range partitions {
		partitions[i].FromFile = true
	}
	return with(func(c *Config) { c.Partitions = partitions })
}

// apply makes changes, and waits until the fabric has them.
func (m *manager) apply(changes ...Change) {
	m.lab.Helper()
	revision, err := m.Apply(m.lab.Context(), changes...)
	if err := cmp.Or(err, m.AwaitRevision(m.lab.Context(), revision)); err != nil {
		m.lab.Fatal(err)
	}
}

// reaches reports whether a packet with that key, which may be forged, gets from one host to another.
func (l *lab) reaches(from, to string, key fabric.PKey) bool {
	target := l.port(to + "/1")
	return slices.Contains(l.Ping(l.port(from+"/1"), l.Snapshot().Topology.Port(target).LID, key, 0), target)
}

func (l *lab) keys(host string) []fabric.PKey {
	return l.Snapshot().Topology.Port(l.port(host + "/1")).PKeys
}

func TestPartitionsAreInPlaceBeforeAPortIsActive(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.OnSet(func() {
			if l.reaches("node00002", "node00004", 0xFFFF) || l.reaches("node00002", "node00004", 0x8010) {
				l.Error("a stranger got through")
			}
		})
		m := l.up(file(tenant(0x10, "node00001", "node00004")))
		l.PowerOff(l.guid("node00002"))
		l.await(m.whole)
		l.PowerOn(l.guid("node00002"))
		l.await(m.healthy)
		if !l.reaches("node00001", "node00004", 0x8010) || !l.reaches("node00002", "node00000", 0x7FFF) {
			l.Error("members cannot talk, or a host cannot reach the manager")
		}
	})
}

func TestIndexesNeverMove(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		m.apply(put(tenant(0x30, "node00004")))
		m.apply(put(tenant(0x20, "node00004")), put(tenant(0x10, "node00004")))
		first := tenant(0x40, "node00004")
		first.Index0 = true
		m.apply(DeletePartition(0x10), put(first))
		want := []fabric.PKey{0x8040, 0x8030, 0xFFFF, 0x8020}
		if got := l.keys("node00004"); !slices.Equal(got, want) {
			l.Errorf("got %v", got)
		}
		m.kill()
		l.PowerOff(l.guid("node00004"))
		l.PowerOn(l.guid("node00004"))
		l.up(on(m.disk))
		if !slices.Equal(l.keys("node00004"), want) {
			l.Errorf("after a restart and a reboot, got %v", l.keys("node00004"))
		}
	})
}

func TestAHostJoinsItsPartitionWhenItLearnsItsName(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.up(file(tenant(0x10, "node00001", "gpu7")))
		l.Describe(l.guid("node00004"), "gpu7 mlx5_0")
		l.pass(0)
		if !l.reaches("node00001", "node00004", 0x8010) {
			l.Errorf("it has %v", l.keys("node00004"))
		}
	})
}

func TestAHostThatWillNotGiveUpAKeyIsShutOut(t *testing.T) {
	for name, fault := range map[string]func(*sim.Fabric, fabric.GUID, bool){"refusing": (*sim.Fabric).Refuse, "silent": (*sim.Fabric).Silence} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "leafspine:2,1,3,1", func(l *lab) {
				m := l.up(file(tenant(0x20, "node00002")))
				m.apply(put(tenant(0x10, "node00001", "node00004")))
				fault(l.Fabric, l.guid("node00004"), true)
				m.apply(put(tenant(0x10, "node00001")))
				if state := l.Snapshot().Topology.Port(l.port("leaf0001/2")).State; l.reaches("node00004", "node00001", 0x8010) || state != fabric.Init {
					l.Errorf("its link is %v", state)
				}
				fault(l.Fabric, l.guid("node00004"), false)
				l.await(m.healthy)
				if l.reaches("node00004", "node00001", 0x8010) {
					l.Error("it came back with the key")
				}
			})
		})
	}
}

func TestBadChangesAreRefusedWhole(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up(file(tenant(0x10, "node00001")))
		huge := tenant(0x30)
		huge.Multicast.MTU = 9000
		for want, change := range map[string]Change{
			"refused: the partitions file defines 0x0010": DeletePartition(0x8010),
			"not found: no partition 0x0044":              DeletePartition(0x44),
			"invalid change: a partition's key":           put(tenant(0x8000)),
			"the MTU is 9000":                             put(huge),
			"is not a host name":                          put(tenant(0x30, "two words")),
		} {
			if _, err := m.Apply(l.Context(), put(tenant(0x20, "node00002")), change); !strings.Contains(fmt.Sprint(err), want) {
				l.Errorf("got %v, want %s", err, want)
			}
		}
		m.disk.fill(errors.New("no space left on device"))
		if _, err := m.Apply(l.Context(), put(tenant(0x20, "node00002"))); !errors.Is(err, ErrUnavailable) {
			l.Errorf("with a full disk: %v", err)
		}
		l.pass(tick)
		if m.Intent().Revision != 0 || len(l.keys("node00002")) != 1 {
			l.Errorf("revision %d, and keys %v", m.Intent().Revision, l.keys("node00002"))
		}
	})
}

func TestABadFileLeavesTheLastGoodPartitions(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up(file(tenant(0x10, "node00001", "node00004")))
		_ = m.ReloadPartitions(func() ([]fabric.Partition, error) { return nil, errors.New("partitions.conf:3: typo") })
		l.await(m.reports(fabric.PartitionFailed, "partitions.conf:3"))
		if !l.reaches("node00001", "node00004", 0x8010) || l.reaches("node00002", "node00004", 0xFFFF) {
			l.Error("the partitions changed")
		}
	})
}

func TestStatusWarnsOfAStandbyWithOtherPartitions(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		master := l.up(priority(1))
		standby := l.start(at(l.port("node00005/1")))
		l.await(standby.is(fabric.Standby))
		l.await(master.healthy)
		master.apply(put(tenant(0x10, "node00001", "node00004")))
		l.await(master.has(fabric.IntentNotShared, "--etcd"))
		l.await(standby.has(fabric.IntentNotShared, "2 ports", "wait for an operator"))
	})
}

func TestLaneTablesAreWrittenOrRefused(t *testing.T) {
	lanes := []uint8{0, 1, 2, 9, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
	inLab(t, "fattree:4", func(l *lab) {
		m := l.up(with(func(c *Config) { c.QoS = fabric.QoS{SLToVL: lanes, Low: []fabric.LaneWeight{{Lane: 0, Weight: 64}}} }))
		for level, arrives := range map[uint8]int{0: 1, 3: 1, 4: 0} {
			if got := l.Ping(l.port("node00001/1"), m.lids()[l.port("node00014/1")], 0xFFFF, level); len(got) != arrives {
				l.Errorf("service level %d reached %v", level, got)
			}
		}
		for level, want := range map[uint8]string{4: "drops service level 4", 1: "has no weight"} {
			p := tenant(0x10)
			p.IPoIB, p.Multicast.SL = true, level
			if _, err := m.Apply(l.Context(), put(p)); !strings.Contains(fmt.Sprint(err), want) {
				l.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

// ask sends the administrator a request from a host, and returns the reply. Like Linux it sends it
// four times, a second apart, since a route may be blank for a moment while it moves.
func (l *lab) ask(m *manager, id fabric.PortID, request *mad.MAD) *mad.MAD {
	l.Helper()
	port, err := l.Open(id)
	if err != nil {
		l.Fatal(err)
	}
	defer port.Close()
	topology := m.Snapshot().Topology
	p := transport.Packet{Address: transport.Address{LID: uint16(topology.Port(topology.Origin()).LID), QP: 1}, MAD: request[:], Timeout: time.Second}
	if l.IsOmniPath() {
		p.PKeyIndex = 1 // the limited management key
	}
	replied := make(chan *mad.MAD, 1)
	go func() {
		reply := transport.Packet{MAD: make([]byte, mad.Size)}
		if err := port.Receive(&reply); err == nil && !reply.Lost {
			replied <- (*mad.MAD)(reply.MAD)
		}
	}()
	for range 4 {
		if err := port.Send(&p); err != nil {
			l.Fatal(err)
		}
		select {
		case reply := <-replied:
			return reply
		case <-time.After(p.Timeout):
		}
		// The request may have been lost in a repair, and the master may have handed over since.
		p.LID = uint16(l.registersOf(id).SMLID)
	}
	l.Fatal("no reply")
	return nil
}

// joinBroadcast asks for a partition's broadcast group as Linux does.
func (l *lab) joinBroadcast(m *manager, id fabric.PortID, key fabric.PKey) (fabric.LID, mad.Status) {
	l.Helper()
	var request mad.MAD
	request.Reset(mad.ClassSubnAdm)
	request.Ask(mad.Set, mad.AttrMCMemberRecord, 0)
	request.SetComponentMask(mad.MemberMGID | mad.MemberPortGID | mad.MemberJoinState)
	record := request.Record(mad.MCMemberRecord)
	record.SetGID(mad.MemberMGID, fabric.BroadcastGID(key, fabric.LinkLocalScope))
	record.SetGID(mad.MemberPortGID, fabric.NewGID(fabric.DefaultSubnetPrefix, m.Snapshot().Topology.Port(id).GUID))
	record.Set(mad.MemberJoinState, uint64(fabric.JoinFull))
	reply := l.ask(m, id, &request)
	return fabric.LID(reply.Record(mad.MCMemberRecord).Get(mad.MemberMLID)), reply.Status()
}

// join joins the default broadcast group, and returns its LID.
func (l *lab) join(m *manager, host string) fabric.LID {
	l.Helper()
	mlid, status := l.joinBroadcast(m, l.port(host+"/1"), fabric.DefaultPartition)
	if status != 0 {
		l.Fatal(status)
	}
	return mlid
}

func TestMulticastFollowsJoinsAndRepairs(t *testing.T) {
	for _, shape := range []string{"fattree:4", "torus:3,3,1,2"} {
		t.Run(shape, func(t *testing.T) {
			inLab(t, shape, func(l *lab) {
				m := l.up()
				if l.Counts().TilesSet > 0 {
					l.Error("multicast tables were written with no member")
				}
				var mlid fabric.LID
				for _, host := range []string{"node00001", "node00006", "node00011", "node00014"} {
					mlid = l.join(m, host)
				}
				l.OnSet(func() { l.Ping(l.port("node00001/1"), mlid, 0xFFFF, 0) }) // a cycle would count as a violation
				heard := func(hosts int) func() error {
					return func() error {
						if got := l.Ping(l.port("node00001/1"), mlid, 0xFFFF, 0); len(got) != hosts {
							return fmt.Errorf("a broadcast reached %v", got)
						}
						return m.whole()
					}
				}
				l.await(heard(3))
				for _, end := range trunks(l.plan) {
					l.Unplug(end)
					l.await(heard(3))
					l.Replug(end)
					l.await(heard(3))
				}
				leaf := l.plan.Port(l.port("node00006/1")).Peer
				for _, live := range []bool{false, true} {
					if table, err := m.MulticastTable(l.Context(), leaf.Node, live); err != nil || !table[mlid].Has(leaf.Number) {
						l.Errorf("live %v: %v, %v", live, table, err)
					}
				}
				l.Unplug(l.port("node00014/1"))
				l.await(heard(2))

				// A restart leaves the tree until a host registers again.
				m.kill()
				before := l.Counts().Reregistrations
				m = l.up(on(m.disk))
				if asked, err := l.Counts().Reregistrations-before, heard(2)(); err != nil || asked != l.plan.Summary().EndPorts-1 {
					l.Errorf("%d hosts were asked to register again; %v", asked, err)
				}
			})
		})
	}
}

// uses counts the entries, in the switches themselves, that lead over a cable or into a switch.
func (l *lab) uses(id fabric.PortID) (entries int) {
	truth := l.Snapshot()
	for guid, table := range truth.Tables {
		for _, exit := range table.Entries() {
			near := fabric.PortID{Node: guid, Number: exit}
			far := truth.Topology.Port(near).Peer
			if exit != 0 && (near == id || far == id || id.Number == 0 && (far.Node == id.Node || guid == id.Node)) {
				entries++
			}
		}
	}
	return entries
}

func TestADrainEmptiesACableOrASwitchUntilItEnds(t *testing.T) {
	for _, name := range []string{"leaf0003/3", "spine0004/0"} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:4", func(l *lab) {
				m, id := l.up(), l.port(name)
				preview, err := m.Preview("", AddDrain(fabric.Drain{Port: id}))
				before := m.Snapshot().Tables
				m.apply(AddDrain(fabric.Drain{Port: id, Reason: "ticket 7", Until: time.Now().Add(time.Minute)}))
				if l.uses(id) > 0 {
					l.Errorf("%d routes still use it", l.uses(id))
				}
				if moved := fabric.RoutesMoved(before, m.Snapshot().Tables); err != nil || preview.RoutesMoved != moved || moved == 0 ||
					preview.PairsCutOff > 0 || preview.After.MaxLinkLoad <= preview.Before.MaxLinkLoad {
					l.Errorf("%d routes moved, after a preview of %+v, %v", moved, preview, err)
				}
				m.kill()
				blocks := l.Counts().BlocksSet
				m = l.up(on(m.disk))
				if l.uses(id) > 0 || l.Counts().BlocksSet != blocks {
					l.Errorf("after a restart %d routes use it, and %d blocks were written", l.uses(id), l.Counts().BlocksSet-blocks)
				}
				l.pass(time.Minute + tick)
				if l.uses(id) == 0 || m.healthy() != nil {
					l.Errorf("after it expired: %v", m.healthy())
				}
			})
		})
	}
}

func TestADrainNeverCutsHostsOffUnlessForced(t *testing.T) {
	inLab(t, "leafspine:3,2,2,1", func(l *lab) {
		m := l.up()
		m.apply(AddDrain(fabric.Drain{Port: l.port("leaf0002/3")}))
		l.pass(tick)
		last := fabric.Drain{Port: l.port("spine0001/3")}
		if _, err := m.Apply(l.Context(), AddDrain(last)); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "node00004 mlx5_0/1, node00005") {
			l.Errorf("got %v", err)
		}
		if p, err := m.Preview("", AddDrain(last)); err != nil || p.Refusal == nil || len(p.HostsCutOff) != 2 || p.PairsCutOff != 9 {
			l.Errorf("got %+v, %v", p, err)
		}
		if _, err := m.Apply(l.Context(), AddDrain(fabric.Drain{Port: l.port("node00000/1"), Force: true, Disable: true})); !errors.Is(err, ErrRefused) {
			l.Errorf("disabling the manager's own port gave %v", err)
		}

		l.Unplug(last.Port)
		l.await(m.reports(fabric.DrainSuspended, "leaf0002/3"))
		if !l.reaches("node00001", "node00005", 0xFFFF) {
			l.Error("a drain and a cut together cut hosts off")
		}
		l.Replug(last.Port)
		l.await(m.healthy)

		last.Force = true
		m.apply(AddDrain(last))
		if l.reaches("node00001", "node00005", 0xFFFF) || m.sound() != nil {
			l.Errorf("after forcing: %v", m.sound())
		}
		m.apply(RemoveDrain(l.port("leaf0002/4")))
		if !l.reaches("node00001", "node00005", 0xFFFF) {
			l.Error("undraining by the other end did nothing")
		}
	})
}

func TestADisabledPortStaysDownUntilEnabled(t *testing.T) {
	for name, force := range map[string]bool{"leaf0002/3": false, "spine0000/1": false, "node00005/1": true} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "leafspine:3,2,2,1", func(l *lab) {
				m, id := l.up(), l.port(name)
				m.apply(AddDrain(fabric.Drain{Port: id, Disable: true, Force: force}))
				m.kill()
				m = l.up(on(m.disk))
				if cables := l.Snapshot().Topology.Summary().Cables; cables != l.plan.Summary().Cables-1 {
					l.Errorf("%d cables are up", cables)
				}
				m.apply(EnablePort(id))
				l.await(m.healthy)
				if l.uses(id) == 0 {
					l.Error("no route uses it")
				}
			})
		})
	}
}

func TestPreviewOfPartitionsAndEngines(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m := l.up()
		sets := l.Counts().Sets
		closed := fabric.Partition{Key: fabric.DefaultPartition, Members: []fabric.Member{{Set: fabric.AllPorts}}}
		// Of 120 pairs, there remain the manager's 15 and the tenant's 3.
		p, err := m.Preview("", put(closed), put(tenant(0x10, "node00001", "node00002", "node00003")))
		if err != nil || p.PairsCutOff != 102 || p.PortsRekeyed != 15 || p.RoutesMoved != 0 {
			l.Errorf("got %+v, %v", p, err)
		}
		p, err = m.Preview(routing.UpDown)
		if err != nil || p.Routing.Engine != routing.UpDown || p.RoutesMoved == 0 || !p.Verdict.Sound() {
			l.Errorf("got %+v, %v", p, err)
		}
		l.pass(tick)
		if l.Counts().Sets != sets || m.Intent().Revision != 0 {
			l.Error("a preview changed something")
		}
	})
}

func TestANameMapRenamesNodesButChangesNoMembership(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		names := map[fabric.GUID]string{l.guid("node00004"): "rack7-u3", l.guid("node00005"): "node00001", l.guid("leaf0001"): "rack7-top"}
		m := l.up(file(tenant(0x10, "node00001", "node00004")), with(func(c *Config) { c.NodeNames = names }))
		if path := m.trace("node00004", "rack7-u3"); len(path.Hops) != 1 || len(l.keys("node00004")) != 2 || len(l.keys("node00005")) != 1 {
			l.Errorf("path %v, keys %v and %v", path, l.keys("node00004"), l.keys("node00005"))
		}
		l.Silence(l.guid("node00004"), true)
		l.await(m.has(fabric.SilentNode, "rack7-u3, cabled to rack7-top/2"))
	})
}

func TestLIDsAreInheritedFromAnotherManager(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		host := l.port("node00004/1")
		m := l.up(with(func(c *Config) { c.LIDs = map[fabric.GUID]fabric.LID{l.plan.Port(host).GUID: 77, 0xDEAD: 1} }))
		if _, reused := m.Snapshot().Topology.ByLID(1); m.lids()[host] != 77 || reused {
			l.Errorf("LIDs %v", m.lids())
		}
	})
}

func TestHostsRegisterAgainWhenAGroupChanges(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		before := l.Counts().Reregistrations
		m.apply(put(tenant(0x10, "node00001")))
		if l.Counts().Reregistrations > before {
			l.Error("a new partition disturbed every host")
		}
		m.apply(EditPartition(fabric.DefaultPartition, func(p *fabric.Partition, _ bool) error { p.Multicast.MTU = 1024; return nil }))
		if groups := m.MulticastGroups(); l.Counts().Reregistrations-before != 6 || groups[0].MTU != 1024 {
			l.Errorf("%d hosts were asked; groups %+v", l.Counts().Reregistrations-before, groups)
		}
	})
}

func TestADisabledPortComesBackIfItsDrainEndsBetweenTerms(t *testing.T) {
	inLab(t, "leafspine:3,2,2,1", func(l *lab) {
		m := l.up()
		m.apply(AddDrain(fabric.Drain{Port: l.port("leaf0002/3"), Disable: true, Until: time.Now().Add(time.Minute)}))
		m.kill()
		l.pass(2 * time.Minute)
		m = l.up(on(m.disk))
		l.pass(m.config.PollInterval)
		if cables := l.Snapshot().Topology.Summary().Cables; cables != l.plan.Summary().Cables {
			l.Errorf("%d of %d cables are up, with drains %v and problems %v", cables, l.plan.Summary().Cables, m.Intent().Drains, m.Status().Problems)
		}
	})
}
