package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// closed makes hosts limited members of the default partition, so that only a tenant's can talk.
func closed() Change {
	return put(fabric.Partition{Key: fabric.DefaultPartition, Members: []fabric.Member{{Set: fabric.AllPorts}}})
}

// tenantLab brings up a closed fabric with one tenant, whose key comes first in its ports.
func (l *lab) tenantLab(options ...option) *manager {
	m, p := l.up(options...), tenant(0x10, "node00004", "node00007")
	p.Index0 = true
	m.apply(closed(), put(p), put(tenant(0x20, "node00004", "node00005")))
	return m
}

// hostKeys returns the P_Key tables of the hosts that run no SM.
func (l *lab) hostKeys() map[string]string {
	keys := map[string]string{}
	for host := 3; host < 12; host++ {
		if name := fmt.Sprintf("node%05d", host); l.Snapshot().Topology.Node(l.guid(name)) != nil {
			keys[name] = fmt.Sprint(l.keys(name))
		}
	}
	return keys
}

// freezeKeys fails the test if any Set changes those, until it is told to stop.
func (l *lab) freezeKeys() (stop func()) {
	before := l.hostKeys()
	l.OnSet(func() {
		if now := l.hostKeys(); !maps.Equal(now, before) {
			l.Errorf("the P_Keys were %v, and are %v", before, now)
			before = now
		}
	})
	return func() { l.OnSet(nil) }
}

func TestAManagerWithNoIntentKeepsTheAccessThatItFinds(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		first := l.tenantLab()
		first.apply(AddDrain(fabric.Drain{Port: l.port("leaf0003/5"), Disable: true}))
		l.PowerOff(l.guid("node00009"))
		l.await(first.has(fabric.HostAbsent))
		thaw, home := l.freezeKeys(), at(l.port("node00001/1"))
		second := l.up(home, priority(9))
		l.await(second.has(fabric.IntentUnconfirmed, "another manager has been master"))
		first.stop()
		second.kill()
		second = l.up(home, on(second.disk))
		l.await(second.only(fabric.IntentUnconfirmed))
		thaw()

		before := l.keys("node00004")
		l.PowerOff(l.guid("node00004"))
		l.await(second.has(fabric.HostAbsent))
		l.PowerOn(l.guid("node00004"))
		l.PowerOn(l.guid("node00009"))
		l.await(second.only(fabric.IntentUnconfirmed))
		if !slices.Equal(l.keys("node00004"), before) || !slices.Equal(l.keys("node00009"), []fabric.PKey{0x7fff}) || l.reaches("node00009", "node00004", 0xffff) {
			l.Errorf("a rebooted host has %v of %v, and a new one %v", l.keys("node00004"), before, l.keys("node00009"))
		}
		for _, change := range []Change{put(tenant(0x30, "node00003")), EnablePort(l.port("leaf0003/5"))} {
			if _, err := second.Apply(l.Context(), change); !errors.Is(err, ErrRefused) {
				l.Errorf("a change on hold gave %v", err)
			}
		}

		thaw = l.freezeKeys()
		second.apply(AdoptPartitions())
		l.await(second.healthy)
		second.kill()
		second = l.up(home, on(second.disk))
		l.await(second.healthy)
		thaw()
		if !l.Registers()[l.guid("leaf0003")].Ports[5].Disabled || !l.reaches("node00004", "node00007", 0x8010) {
			l.Error("the disabled port was enabled, or the tenant was lost")
		}
	})
}

func (l *lab) backUp(m *manager) *disk {
	records, _ := m.disk.Records(l.Context(), "")
	return &disk{intent: m.disk.Intent(), lids: maps.Clone(m.disk.lids), records: memoryRecords{records: records}}
}

func TestAStaleIntentWaitsToBeConfirmed(t *testing.T) {
	for _, home := range []string{"node00000/1", "node00001/1"} { // the last master's own port, and another
		t.Run(home, func(t *testing.T) {
			inLab(t, fourLeaves, func(l *lab) {
				m := l.tenantLab()
				backup := l.backUp(m)
				m.apply(put(tenant(0x20, "node00004")))
				m.stop()

				thaw := l.freezeKeys()
				m = l.up(at(l.port(home)), on(backup))
				l.await(m.only(fabric.IntentUnconfirmed))
				if p, err := m.Preview("", ReplacePartitions()); err != nil || p.PairsConnected == 0 {
					l.Errorf("the dry run connects %d pairs; %v", p.PairsConnected, err)
				}
				thaw()
				m.apply(ReplacePartitions())
				if !l.reaches("node00005", "node00004", 0x8020) {
					l.Error("the replaced partitions are not in force")
				}
				l.await(m.healthy)
			})
		})
	}
}

func TestAHoldLastsWhileEtcdIsAway(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := &disk{shared: true}
		first := l.tenantLab(sharing(etcd), priority(9))
		cache := &disk{shared: true, intent: etcd.Intent(), full: errors.New("no quorum")}
		first.apply(put(tenant(0x20, "node00004")))
		second := l.start(at(l.port("node00001/1")), sharing(cache))
		l.await(second.is(fabric.Standby))
		l.freezeKeys()
		first.kill()
		l.await(second.reports(fabric.IntentUnconfirmed))

		cache.fill(nil)
		_ = cache.SaveIntent(l.Context(), etcd.Intent())
		l.await(second.healthy)
	})
}

func TestAFileOrAnOpenFabricNeedsNoHold(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		l.up().stop()
		m := l.up(at(l.port("node00001/1")))
		l.await(m.healthy)
		m.apply(closed())
		m.stop()
		l.await(l.up(file(tenant(0x30, "node00003", "node00008"))).healthy)
		if !l.reaches("node00003", "node00008", 0x8030) {
			l.Error("the file's partition is not in force")
		}
	})
}

func TestARestartFinishesItsOwnChangeAndTrustsNoHost(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m := l.tenantLab()
		m.unplug()
		l.RemoveDevice(l.port("node00000/1"))
		l.pass(0)
		if _, err := m.Apply(l.Context(), put(tenant(0x30, "node00003", "node00008"))); err != nil {
			l.Fatal(err)
		}
		m.stop()
		l.RestoreDevice(l.port("node00000/1"))
		m = l.up(on(m.disk))
		l.await(m.healthy)
		l.pass(time.Second)
		m.stop()

		l.TamperPKeys(l.port("node00006/1"), 0x7fff, 0x8030)
		l.await(l.up(on(m.disk)).healthy)
		if !l.reaches("node00003", "node00008", 0x8030) || len(l.keys("node00006")) != 1 {
			l.Errorf("the change is not in force, or a host kept %v", l.keys("node00006"))
		}
	})
}

func (l *lab) cutOffFirstLeaf() {
	l.Unplug(l.port("leaf0000/4"))
	l.Unplug(l.port("leaf0000/5"))
}

func (l *lab) restartFirstLeaf() {
	for _, node := range []string{"leaf0000", "node00000", "node00001", "node00002"} {
		l.PowerOff(l.guid(node))
		l.PowerOn(l.guid(node))
	}
}

func TestAMasterThatComesToAnothersPartOfTheFabricKeepsItsKeys(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		l.tenantLab(at(l.port("node00003/1"))).stop()
		l.cutOffFirstLeaf()
		l.restartFirstLeaf()
		m := l.up()
		l.Replug(l.port("leaf0000/4"))
		l.await(m.reports(fabric.IntentUnconfirmed))
		l.await(m.whole)
		if l.reaches("node00006", "node00004", 0xffff) || !l.reaches("node00004", "node00007", 0x8010) {
			l.Errorf("the keys are %v", l.hostKeys())
		}
	})
}

// powerCycle restarts the nodes that fit, but for one.
func (l *lab) powerCycle(spared string, fits func(*fabric.Node) bool) {
	nodes := slices.DeleteFunc(slices.Clone(l.plan.Nodes()), func(n *fabric.Node) bool { return n.GUID == l.guid(spared) || !fits(n) })
	for _, n := range nodes {
		l.PowerOff(n.GUID)
	}
	for _, n := range nodes {
		l.PowerOn(n.GUID)
	}
}

func anyNode(*fabric.Node) bool  { return true }
func isHost(n *fabric.Node) bool { return n.Type != fabric.Switch }

func TestAStandbyRemembersPartitionsThatAPowerFailureWiped(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		t.Run(fmt.Sprint("restarts=", restarts), func(t *testing.T) {
			inLab(t, fourLeaves, func(l *lab) {
				first, home := l.tenantLab(priority(9)), at(l.port("node00001/1"))
				second := l.start(home)
				l.await(second.has(fabric.IntentNotShared))
				first.kill()
				if restarts {
					second.kill()
				}
				l.powerCycle("node00001", anyNode)
				if restarts {
					second = l.start(home, on(second.disk))
				}
				l.await(second.only(fabric.IntentUnconfirmed))
				if l.reaches("node00006", "node00004", 0xffff) {
					l.Errorf("the keys are %v", l.hostKeys())
				}
				second.apply(ReplacePartitions())
				l.await(second.healthy)
				second.kill()
				l.powerCycle("node00001", anyNode)
				l.await(l.up(home, on(second.disk)).healthy)
			})
		})
	}
}

func TestTheSwitchesShowPartitionsWhenNoHostIsRunning(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		l.tenantLab().kill()
		l.powerCycle("node00001", isHost)
		l.await(l.up(at(l.port("node00001/1"))).only(fabric.IntentUnconfirmed))
		if l.reaches("node00006", "node00004", 0xffff) {
			l.Errorf("the keys are %v", l.hostKeys())
		}
	})
}

func TestAPowerFailureAloneBringsNoHold(t *testing.T) {
	for name, closeIt := range map[string]bool{"open, with a standby": false, "closed, with etcd": true} {
		t.Run(name, func(t *testing.T) {
			inLab(t, fourLeaves, func(l *lab) {
				shared := with(func(*Config) {})
				if closeIt {
					shared = sharing(&disk{shared: true})
				}
				first := l.up(priority(9), shared)
				if closeIt {
					first.apply(closed())
				}
				second := l.start(at(l.port("node00001/1")), shared)
				l.await(second.is(fabric.Standby))
				l.pass(time.Minute)
				first.kill()
				l.powerCycle("node00001", anyNode)
				l.await(second.healthy)
			})
		})
	}
	inLab(t, fourLeaves, func(l *lab) {
		m := l.tenantLab()
		for _, fits := range []func(*fabric.Node) bool{isHost, anyNode} {
			m.kill()
			l.powerCycle("node00000", fits)
			m = l.up(on(m.disk))
			l.await(m.healthy)
		}
	})
}

func TestAdoptLeavesTheFileItsPartitions(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		kept := tenant(0x40, "node00006", "node00009")
		both := file(tenant(0x30, "node00003", "node00008"), kept)
		first := l.tenantLab(both)
		first.stop()
		l.up(at(l.port("node00001/1")), both).stop()
		m := l.up(on(first.disk), both)
		l.await(m.has(fabric.IntentUnconfirmed, "decides the partitions that it defines"))
		m.apply(AdoptPartitions())
		if err := m.ReloadPartitions(func() ([]fabric.Partition, error) { return []fabric.Partition{kept}, nil }); err != nil {
			l.Fatal(err)
		}
		l.pass(time.Minute)
		if l.reaches("node00003", "node00008", 0x8030) || !l.reaches("node00006", "node00009", 0x8040) {
			l.Errorf("the keys are %v", l.hostKeys())
		}
	})
}

func TestAHoldCanBeEndedAfterTheRevisionFalls(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		first, home := l.tenantLab(), at(l.port("node00001/1"))
		first.stop()
		second := l.up(home, on(&disk{intent: &fabric.Intent{Revision: 20}}))
		l.await(second.reports(fabric.IntentUnconfirmed))
		second.stop()

		etcd := &disk{shared: true, intent: first.disk.Intent(), caveats: fabric.IntentCaveats{Unconfirmed: true}}
		second = l.up(home, on(second.disk), sharing(etcd))
		l.await(second.reports(fabric.IntentUnconfirmed))
		second.apply(ReplacePartitions())
		l.await(second.healthy)
	})
}

func TestTheEndOfAnEarlierHoldDoesNotEndALaterOne(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd, closing := &disk{shared: true}, file(tenant(0x30, "node00003", "node00008"))
		first := l.up(sharing(etcd), closing)
		first.apply(put(tenant(0x20, "node00004", "node00005")))
		cache := &disk{shared: true, intent: etcd.Intent(), full: errors.New("no quorum")}
		first.stop()
		_ = etcd.SaveCaveats(l.Context(), fabric.IntentCaveats{Unconfirmed: true})
		second := l.up(at(l.port("node00002/1")), sharing(etcd), closing)
		l.await(second.reports(fabric.IntentUnconfirmed))
		second.apply(ReplacePartitions())
		l.pass(time.Minute)
		second.kill()

		l.freezeKeys()
		third := l.up(at(l.port("node00001/1")), sharing(cache))
		l.await(third.has(fabric.IntentUnconfirmed, "bring etcd back"))
		cache.mu.Lock()
		cache.full, cache.intent, cache.caveats = nil, etcd.Intent(), etcd.Caveats()
		cache.mu.Unlock()
		l.pass(time.Minute)
		l.await(third.only(fabric.IntentUnconfirmed))
	})
}
