package engine

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func TestAStandbyWritesNothingAndSaysWhoIsMaster(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		master := l.up(priority(9))
		sets := l.Counts().Sets
		standby := l.start(at(l.port("node00030/1")), priority(3))
		l.await(standby.is(fabric.Standby))
		l.pass(time.Minute)
		if reason := standby.Status().RoleReason; l.Counts().Sets != sets || !strings.Contains(reason, "node00000") || !strings.Contains(reason, "priority is 9") {
			l.Errorf("%d Sets; standby because %q", l.Counts().Sets-sets, reason)
		}
		if others := master.Status().Others; len(others) != 1 || others[0].Role != fabric.Standby || others[0].Priority != 3 {
			l.Errorf("the master sees %+v", others)
		}
		if path := standby.trace("node00001", "node00031"); path.Break != nil {
			l.Error(path.Break)
		}
	})
}

func TestFailoverDisturbsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(*lab, *manager)
		within time.Duration
	}{
		"stop": {func(_ *lab, m *manager) { m.stop() }, tick / 2},
		"kill": {func(_ *lab, m *manager) { m.kill() }, 2 * time.Second},
		"hang": {func(l *lab, m *manager) { l.Silence(l.guid("node00000"), true); m.kill() }, defaultMasterTimeout + 5*time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, sim.Demo, func(l *lab) {
				master := l.up(priority(9))
				second, third := l.start(at(l.port("node00030/1")), priority(5)), l.start(at(l.port("node00020/1")), priority(1))
				l.await(func() error { return cmp.Or(second.is(fabric.Standby)(), third.is(fabric.Standby)()) })
				l.pass(tick)
				lids, blocks := master.lids(), l.Counts().BlocksSet
				c.end(l, master)
				if took := l.await(second.sound); took > c.within {
					l.Errorf("it took %v", took)
				}
				l.await(third.is(fabric.Standby))
				if name != "hang" && (l.Counts().BlocksSet != blocks || !maps.Equal(lids, second.lids())) {
					l.Errorf("%d blocks were written, or LIDs changed", l.Counts().BlocksSet-blocks)
				}
				l.Unplug(l.port("leaf0002/8"))
				if took := l.await(second.sound); took > 0 {
					l.Errorf("traps do not reach the new master: a repair took %v", took)
				}
			})
		})
	}
}

func TestTheBetterManagerIsHandedTheFabric(t *testing.T) {
	for name, faults := range map[string]sim.Faults{"with traps": {}, "without": {LoseTraps: true}} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:8", func(l *lab) {
				first := l.up(priority(1))
				l.SetFaults(faults)
				better := l.start(at(l.port("node00100/1")), priority(2))
				if took := l.await(better.healthy); took > 2*time.Second {
					l.Errorf("it took %v", took)
				}
				l.await(first.is(fabric.Standby))
			})
		})
	}
}

func TestManagersThatStartTogetherElectOne(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		a, b := l.start(), l.start(at(l.port("node00030/1")))
		if l.plan.Port(l.port("node00030/1")).GUID < l.plan.Port(l.port("node00000/1")).GUID {
			a, b = b, a
		}
		l.await(func() error { return cmp.Or(a.healthy(), b.is(fabric.Standby)()) })
	})
}

func TestTwoMastersMeetAndOneYieldsAtOnce(t *testing.T) {
	inLab(t, "torus:4,1,1,2", func(l *lab) {
		// Each half has never known the other, so their LIDs collide.
		seams := []fabric.PortID{l.port("sw0001/4"), l.port("sw0003/4")}
		for _, seam := range seams {
			l.Unplug(seam)
		}
		worse, better := l.up(priority(1)), l.up(at(l.port("node00005/1")), priority(2))
		if got := better.Snapshot().Topology.Summary().Switches; got != 2 {
			l.Fatalf("one half has %d switches", got)
		}
		for _, seam := range seams {
			l.Replug(seam)
		}
		if took := l.await(func() error { return cmp.Or(better.healthy(), worse.is(fabric.Standby)()) }); took > time.Second {
			l.Errorf("it took %v", took)
		}
	})
}

func TestAReturningMasterDoesNotTrustItsOldTables(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		first := l.up(priority(1))
		second := l.up(at(l.port("node00030/1")), priority(2))
		l.await(first.is(fabric.Standby))
		l.Tamper(l.guid("leaf0003"), second.lids()[l.port("node00001/1")], 1)
		second.stop()
		if took := l.await(first.whole); took >= tick/2 {
			l.Errorf("the table stayed wrong for %v", took)
		}
	})
}

func TestAManagerWithAnotherSMKeyIsNeverHandedTheFabric(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		master := l.up()
		stranger := l.start(at(l.port("node00030/1")), priority(15), with(func(c *Config) { c.SMKey = 2 }))
		l.await(master.reports(fabric.ManagerConflict, "node00030", "SM_Key"))
		l.pass(time.Minute)
		if err := cmp.Or(master.sound(), stranger.is(fabric.Standby)(), stranger.has(fabric.ManagerConflict, "node00000")()); err != nil {
			l.Error(err)
		}
		stranger.stop()
		l.await(master.healthy)
	})
}

func TestReadOnlySendsNoSet(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		observer := l.start(with(func(c *Config) { c.ReadOnly, c.Priority = true, 15 }))
		l.await(observer.is(fabric.Observer))
		if _, err := observer.Sweep(l.Context()); err != nil {
			l.Error(err)
		}
		l.pass(time.Minute)
		if path := observer.trace("node00001", "node00031"); l.Counts().Sets > 0 || path.Break == nil {
			l.Errorf("%d Sets; the trace on a fabric with no master gave %+v", l.Counts().Sets, path)
		}

		master := l.up() // on the same port
		l.PowerOff(l.guid("spine0001"))
		l.await(master.whole)
		l.pass(DefaultSettings().PollInterval + tick)
		if path := observer.trace("node00001", "node00031"); path.Break != nil || observer.Snapshot().Topology.Node(l.guid("spine0001")) != nil {
			l.Errorf("the observer has not followed: %v", path.Break)
		}
		leaf := l.guid("leaf0003")
		if live, err := observer.ReadTable(l.Context(), leaf); err != nil || !live.Equal(master.Snapshot().Tables[leaf]) {
			l.Errorf("the live table differs: %v", err)
		}
	})
}

func TestAnObserverFindsTheMasterOnItsOwnPort(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		master, observer := l.up(), l.start(with(readOnly))
		l.await(observer.is(fabric.Observer))
		l.pass(time.Minute)
		if s := observer.Status(); len(s.Problems) > 0 || len(s.Others) != 1 || s.Others[0].Role != fabric.Master {
			l.Errorf("it sees %v, with problems %v", s.Others, s.Problems)
		}
		if s := master.Status(); !s.Up || len(s.Others) > 0 {
			l.Errorf("the master is up: %v, and sees %v", s.Up, s.Others)
		}
		master.kill()
		l.await(observer.has(fabric.NoMaster))
	})
}

func TestAnObserverSaysWhenNobodyIsMaster(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		observer := l.start(at(l.port("node00030/1")), with(func(c *Config) { c.ReadOnly = true }))
		l.await(observer.has(fabric.NoMaster))
		master := l.up()
		l.await(func() error {
			if problems := observer.Status().Problems; len(problems) > 0 {
				return fmt.Errorf("problems %v", problems)
			}
			return nil
		})
		master.kill()
		l.await(observer.has(fabric.NoMaster))
	})
}

func TestAnObserverWhoseLinkRestartsTrustsNoOldLink(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		l.up().stop()
		home, cut := l.port("node00001/1"), l.port("leaf0006/3")
		observer := l.start(at(home), with(func(c *Config) { c.ReadOnly = true }))
		l.await(observer.is(fabric.Observer))
		l.Unplug(cut)
		l.Unplug(home)
		l.Replug(home)
		l.pass(2 * tick)
		if peer := observer.Snapshot().Topology.Port(cut).Peer; !peer.IsZero() {
			l.Errorf("it still shows the link to %s", l.plan.PortName(peer))
		}
	})
}
