package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A laggingCopy is one manager's of a shared store. It learns nothing until it is refreshed.
type laggingCopy struct {
	*disk
	origin *disk
}

func (c laggingCopy) Refresh(ctx context.Context) {
	c.fill(c.origin.Err())
	_ = c.SaveIntent(ctx, c.origin.Intent())
}

func TestATakeoverDoesNotTrustAnOldReadingOfEtcd(t *testing.T) {
	for name, away := range map[string]error{"which has changed since": nil, "which has lost its quorum since": errors.New("no quorum")} {
		t.Run(name, func(t *testing.T) {
			inLab(t, fourLeaves, func(l *lab) {
				etcd := &disk{shared: true}
				first := l.tenantLab(sharing(etcd), priority(9))
				lagging := laggingCopy{disk: &disk{shared: true, intent: etcd.Intent()}, origin: etcd}
				second := l.start(at(l.port("node00001/1")), with(func(c *Config) { c.Intents = lagging }))
				l.await(second.is(fabric.Standby))
				first.apply(put(tenant(0x20, "node00004")))
				l.freezeKeys()
				etcd.fill(away)
				first.kill()
				if away == nil {
					l.await(second.whole)
				} else {
					l.await(second.reports(fabric.IntentUnconfirmed))
				}
			})
		})
	}
}

func TestAFileDoesNotVouchForAStaleCopyOfEtcd(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd, same, port := &disk{shared: true}, file(tenant(0x30, "node00003", "node00008")), l.port("leaf0003/5")
		first := l.tenantLab(sharing(etcd), priority(9), same)
		first.apply(AddDrain(fabric.Drain{Port: port, Disable: true, Until: time.Now().Add(time.Minute)}))
		cache := &disk{shared: true, intent: etcd.Intent(), full: errors.New("no quorum")}
		first.apply(put(tenant(0x20, "node00004")), AddDrain(fabric.Drain{Port: port, Disable: true}))
		second := l.start(at(l.port("node00001/1")), sharing(cache), same)
		l.await(second.is(fabric.Standby))
		l.pass(2 * time.Minute)
		l.freezeKeys()
		first.kill()
		l.await(second.reports(fabric.IntentUnconfirmed))
		l.pass(time.Minute)
		if !l.registersOf(port).Disabled {
			l.Error("the drained port was enabled")
		}

		cache.fill(nil)
		_ = cache.SaveIntent(l.Context(), etcd.Intent())
		l.await(second.healthy)
	})
}

func TestAStaleDrainThatExpiresAfterATakeoverEnablesNoPort(t *testing.T) {
	for name, partitions := range map[string]option{"with a file": file(tenant(0x30, "node00003", "node00008")), "with none": file()} {
		t.Run(name, func(t *testing.T) {
			inLab(t, fourLeaves, func(l *lab) {
				etcd, port := &disk{shared: true}, l.port("leaf0003/5")
				first := l.up(sharing(etcd), priority(9), partitions)
				first.apply(AddDrain(fabric.Drain{Port: port, Disable: true, Until: time.Now().Add(5 * time.Minute)}))
				cache := &disk{shared: true, intent: etcd.Intent(), full: errors.New("no quorum")}
				first.apply(AddDrain(fabric.Drain{Port: port, Disable: true}))
				second := l.start(at(l.port("node00001/1")), sharing(cache), partitions)
				l.await(second.is(fabric.Standby))
				first.kill()
				l.await(second.is(fabric.Master))
				l.pass(6 * time.Minute)
				if !l.registersOf(port).Disabled {
					l.Error("the port that was disabled for good was enabled")
				}
			})
		})
	}
}

func TestAnEditOfTheFileDoesNotVouchForABackup(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m := l.tenantLab(file(tenant(0x30, "node00003", "node00008")))
		l.pass(time.Minute)
		backup := l.backUp(m)
		m.apply(put(tenant(0x20, "node00004")))
		m.stop()
		l.freezeKeys()
		l.await(l.up(on(backup), file(tenant(0x30, "node00003", "node00009"))).only(fabric.IntentUnconfirmed))
	})
}

func TestARestartWithAnEditedFileNeedsNoHold(t *testing.T) {
	for name, prepare := range map[string]func(*lab, *disk){
		"etcd is current":       func(*lab, *disk) {},
		"etcd is away":          func(_ *lab, etcd *disk) { etcd.fill(errors.New("no quorum")) },
		"etcd was written back": func(l *lab, etcd *disk) { _ = etcd.SaveCaveats(l.Context(), fabric.IntentCaveats{Unconfirmed: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, fourLeaves, func(l *lab) {
				etcd := &disk{shared: true}
				m := l.tenantLab(sharing(etcd), file(tenant(0x30, "node00003", "node00008")))
				for i, edited := range []option{file(tenant(0x30, "node00003", "node00009")), file(tenant(0x31, "node00003")), file()} {
					l.pass(5 * time.Second)
					m.kill()
					prepare(l, etcd)
					m = l.up(on(m.disk), sharing(etcd), edited)
					if h := m.intents.holds.current(); h != nil {
						l.Fatalf("edit %d: %s", i, h.Reason)
					}
				}
			})
		})
	}
}

func TestTheMasterOfAnIslandEndsNoOthersHold(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := sharing(&disk{shared: true})
		first := l.up(at(l.port("node00003/1")), etcd, file(tenant(0x30, "node00006", "node00008")))
		first.apply(put(tenant(0x20, "node00004", "node00005")))
		first.kill()
		second := l.up(at(l.port("node00009/1")), etcd)
		l.await(second.reports(fabric.IntentUnconfirmed))
		l.cutOffFirstLeaf()
		l.restartFirstLeaf()
		l.pass(time.Minute)
		l.freezeKeys()
		l.await(l.start(etcd).is(fabric.Master))
		l.pass(time.Minute)
		l.await(second.reports(fabric.IntentUnconfirmed))
	})
}

func TestAnOperatorSettlesEtcdThoughASwitchIsLost(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := &disk{shared: true}
		l.tenantLab(sharing(etcd)).stop()
		l.PowerOff(l.guid("leaf0003"))
		_ = etcd.SaveCaveats(l.Context(), fabric.IntentCaveats{Unconfirmed: true})
		m := l.start(at(l.port("node00001/1")), sharing(etcd))
		l.await(m.reports(fabric.IntentUnconfirmed))
		m.apply(ReplacePartitions())
		l.pass(time.Minute)
		if etcd.Caveats().Unconfirmed {
			l.Error("the next master would be on hold too")
		}
	})
}

type caveatCounter struct {
	*disk
	writes *atomic.Int64
}

func (c caveatCounter) SaveCaveats(ctx context.Context, caveats fabric.IntentCaveats) error {
	c.writes.Add(1)
	return c.disk.SaveCaveats(ctx, caveats)
}

func TestTheMastersOfASplitFabricLeaveEtcdAtRest(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		counter := caveatCounter{&disk{shared: true}, new(atomic.Int64)}
		etcd := with(func(c *Config) { c.Intents = counter })
		l.up(at(l.port("node00003/1")), etcd, priority(9), file(tenant(0x30, "node00002", "node00008")))
		second := l.start(etcd)
		l.await(second.is(fabric.Standby))
		l.cutOffFirstLeaf()
		l.await(second.is(fabric.Master))
		l.pass(time.Minute)
		counter.writes.Store(0)
		l.pass(time.Minute)
		if writes := counter.writes.Load(); writes > 0 {
			l.Errorf("%d writes in a quiet minute", writes)
		}
	})
}

func TestEtcdDoesNotVouchForTheLastMastersFile(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd, closing := sharing(&disk{shared: true}), file(tenant(0x30, "node00003", "node00008"))
		first := l.up(etcd, priority(9), closing)
		first.apply(put(tenant(0x20, "node00004", "node00005")))
		second := l.start(at(l.port("node00001/1")), etcd)
		l.await(second.has(fabric.IntentNotShared, "wait for an operator"))
		l.freezeKeys()
		first.kill()
		l.await(second.only(fabric.IntentUnconfirmed))
		l.pass(time.Minute)

		second.apply(AdoptPartitions())
		l.await(second.healthy)
		third := l.start(at(l.port("node00002/1")), etcd)
		l.await(third.is(fabric.Standby))
		second.kill()
		l.await(third.healthy)
	})
}

func TestACopyThatWasWrittenBackToEtcdEndsNoHold(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := &disk{shared: true}
		first := l.tenantLab(sharing(etcd))
		cache := &disk{shared: true, intent: etcd.Intent(), full: errors.New("no quorum")}
		first.apply(put(tenant(0x20, "node00004")))
		first.kill()
		thaw := l.freezeKeys()
		second := l.start(at(l.port("node00001/1")), sharing(cache))
		l.await(second.reports(fabric.IntentUnconfirmed))

		cache.mu.Lock()
		cache.full, cache.caveats.Unconfirmed = nil, true
		cache.mu.Unlock()
		l.pass(time.Minute)
		l.await(second.only(fabric.IntentUnconfirmed))
		thaw()
		second.apply(ReplacePartitions())
		l.await(second.healthy)
		l.pass(2 * tick)
		if cache.Caveats().Unconfirmed {
			l.Error("the next master would be on hold too")
		}
	})
}

func TestAChangeThroughAStandbyEndsNoHold(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		l.tenantLab().kill()
		l.freezeKeys()
		etcd := sharing(&disk{shared: true})
		master := l.up(at(l.port("node00001/1")), etcd, priority(9))
		l.await(master.only(fabric.IntentUnconfirmed))
		standby := l.start(at(l.port("node00002/1")), etcd)
		l.await(standby.is(fabric.Standby))
		if _, err := standby.Apply(l.Context(), put(tenant(0x30, "node00003", "node00008"))); err != nil {
			l.Fatal(err)
		}
		l.pass(time.Minute)
		l.await(master.only(fabric.IntentUnconfirmed))
	})
}

func TestAMasterThatLosesItsPortLeavesTheSharedRecordsToTheNext(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := &disk{shared: true}
		first := l.up(sharing(etcd), priority(9))
		second := l.start(at(l.port("node00001/1")), sharing(etcd))
		l.await(second.is(fabric.Standby))
		l.pass(5 * time.Second)
		first.unplug()
		l.RemoveDevice(l.port("node00000/1"))
		l.await(second.is(fabric.Master))
		host := l.guid("node00009")
		l.PowerOff(host)
		l.await(second.has(fabric.HostAbsent, "node00009"))
		if _, err := second.Forget(l.Context(), fabric.PortID{Node: host}); err != nil {
			l.Fatal(err)
		}
		for range 3 * heartbeat / tick {
			l.pass(tick)
			shared := &expectedRecords{store: etcd}
			if err := shared.read(l.Context()); err != nil || shared.parts.Join().Node(host) != nil {
				l.Fatalf("the forgotten host is expected again; %v", err)
			}
		}
	})
}
