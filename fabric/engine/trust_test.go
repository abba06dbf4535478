package engine

import (
	"context"
	"errors"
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
