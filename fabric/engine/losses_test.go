package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

const fourLeaves = "leafspine:4,2,3,1" // ports 1 to 3 of a leaf have hosts, and 4 and 5 go to the spines

func (m *manager) forget(id fabric.PortID) Forgotten {
	m.lab.Helper()
	forgotten, err := m.Forget(m.lab.Context(), id)
	if err != nil {
		m.lab.Fatal(err)
	}
	return forgotten
}

func (l *lab) node(name string) fabric.PortID { return fabric.PortID{Node: l.guid(name)} }

func (m *manager) problem(kind fabric.ProblemKind) fabric.Problem {
	m.lab.Helper()
	m.lab.await(m.has(kind))
	problems := m.Status().Problems
	return problems[slices.IndexFunc(problems, func(p fabric.Problem) bool { return p.Kind == kind })]
}

func TestALostLeafIsOneProblemUntilItReturnsOrIsForgotten(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m := l.up()
		l.PowerOff(l.guid("leaf0002"))
		l.await(m.only(fabric.SwitchLost, "leaf0002", "3 hosts", "spine0000/3"))
		l.PowerOn(l.guid("leaf0002"))
		l.await(m.healthy)

		l.pass(time.Minute)
		lost := time.Now()
		l.PowerOff(l.guid("leaf0002"))
		l.pass(time.Minute)
		m.kill()
		m = l.up(on(m.disk))
		if p := m.problem(fabric.SwitchLost); p.Since.Sub(lost).Abs() > time.Second {
			l.Errorf("after a restart it has been lost since %v, and not %v", p.Since, lost)
		}
		if got := m.forget(l.node("leaf0002")); got.Nodes != 4 {
			l.Errorf("forgot %+v", got)
		}
		if err := m.healthy(); err != nil {
			l.Error(err)
		}
		m.kill()
		l.await(l.up(on(m.disk)).healthy)
	})
}

func TestWhatWasLostWhileTheManagerWasOffHasASpan(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m := l.up()
		l.pass(10 * time.Minute)
		m.stop()
		stopped := time.Now()
		l.pass(time.Hour)
		l.Unplug(l.port("leaf0001/5"))
		l.pass(time.Hour)
		m = l.up(on(m.disk))
		l.await(m.only(fabric.LinkLost, "leaf0001/5", "spine0001/2", "between"))
		if p := m.problem(fabric.LinkLost); stopped.Sub(p.After).Abs() > 2*time.Second || time.Since(p.Since) > time.Second {
			l.Errorf("it was lost between %v and %v, and the manager stopped at %v", p.After, p.Since, stopped)
		}
	})
}

func TestWhatWasLostOutOfReachIsFoundOnTheWayBack(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m, cut := l.up(), time.Now()
		l.Unplug(l.port("leaf0002/4"))
		l.Unplug(l.port("leaf0002/5"))
		l.pass(time.Hour)
		l.PowerOff(l.guid("node00007"))
		l.Replug(l.port("leaf0002/4"))
		l.await(m.reports(fabric.LinkLost, "leaf0002/5", "lost at"))
		if p := m.problem(fabric.HostAbsent); p.After.After(cut) || time.Since(p.Since) > time.Second || len(m.Status().Problems) != 2 {
			l.Errorf("problems %v", m.Status().Problems)
		}
	})
}

func TestALossEndsWhenItIsDrainedOrReplaced(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m := l.up()
		l.Unplug(l.port("leaf0001/5"))
		l.await(m.only(fabric.LinkLost))
		m.apply(AddDrain(fabric.Drain{Port: l.port("leaf0001/5")}))
		l.await(m.healthy)
		m.apply(RemoveDrain(l.port("leaf0001/5")))
		l.await(m.only(fabric.LinkLost))

		// The new spine is given all the old one's cables, but one is still broken.
		spine := l.guid("spine0001")
		l.PowerOff(spine)
		l.await(m.only(fabric.SwitchLost, "spine0001", "0 hosts"))
		l.SetGUID(spine, 0xabcd00)
		l.PowerOn(spine)
		l.await(m.has(fabric.LinkLost, "leaf0001/5", "spine0001/2"))
		l.Replug(l.port("leaf0001/5"))
		l.await(m.healthy)

		host := l.guid("node00004")
		l.PowerOff(host)
		l.await(m.only(fabric.HostAbsent, "node00004", "leaf0001/2"))
		l.SetGUID(host, 0xabce00)
		l.PowerOn(host)
		l.await(m.healthy)
	})
}

func TestSeverityFollowsHowMuchIsLost(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m := l.up()
		is := func(want fabric.Severity) func() error {
			return func() error {
				if problems := m.Status().Problems; fabric.WorstSeverity(problems) != want {
					return fmt.Errorf("not %v: %v", want, problems)
				}
				return nil
			}
		}
		l.PowerOff(l.guid("node00001"))
		l.await(is(fabric.Info))
		for host := 2; host < 8; host++ {
			l.PowerOff(l.guid(fmt.Sprintf("node%05d", host)))
		}
		l.await(m.has(fabric.MostHostsAbsent, "7 of 12"))
		l.await(is(fabric.Warning))
		for host := 1; host < 8; host++ {
			l.PowerOn(l.guid(fmt.Sprintf("node%05d", host)))
		}
		l.await(m.healthy)
		l.Unplug(l.port("leaf0000/4"))
		l.Unplug(l.port("leaf0000/5"))
		l.await(m.only(fabric.CutOff, "leaf0003", "9 hosts", "leaf0000/4"))
		l.await(is(fabric.Critical))
	})
}

func TestLossesAndForgettingSurviveAFailover(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := &disk{shared: true}
		first := l.up(sharing(etcd), priority(5))
		l.PowerOff(l.guid("leaf0002"))
		l.Unplug(l.port("leaf0001/5"))
		lost := first.problem(fabric.SwitchLost).Since
		l.pass(time.Minute)

		second := l.start(at(l.port("node00001/1")), sharing(etcd)) // it never sees either
		l.await(second.has(fabric.LinkLost))
		if _, err := second.Forget(l.Context(), l.port("leaf0001/5")); !errors.Is(err, ErrRefused) {
			l.Errorf("a standby's forgetting gave %v", err)
		}
		first.forget(l.port("spine0001/2"))
		first.kill()
		l.await(second.only(fabric.SwitchLost, "leaf0002", "3 hosts"))

		third := l.up(at(l.port("node00002/1")), sharing(etcd), priority(9))
		l.await(third.only(fabric.SwitchLost, "leaf0002"))
		if since := third.problem(fabric.SwitchLost).Since; !since.Equal(lost) {
			l.Errorf("lost since %v, and not %v", since, lost)
		}
	})
}

func TestAnObserverKeepsAndForgetsItsOwnLosses(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		l.up()
		observer := l.start(at(l.port("node00001/1")), with(func(c *Config) { c.ReadOnly = true }))
		l.await(observer.is(fabric.Observer))
		l.Unplug(l.port("leaf0001/5"))
		l.await(observer.has(fabric.LinkLost, "leaf0001/5"))
		if _, err := observer.Forget(l.Context(), l.port("leaf0001/4")); !errors.Is(err, ErrNotFound) {
			l.Errorf("forgetting a link that is up gave %v", err)
		}
		observer.forget(l.node("leaf0001"))
		if problems := observer.Status().Problems; len(problems) > 0 {
			l.Error(problems)
		}
	})
}

func TestABounceOfTheManagersOwnLinkMakesFewEvents(t *testing.T) {
	inLab(t, "fattree:6", func(l *lab) {
		m := l.up()
		count := func() int { return read(m.disk, func() int { return len(m.disk.events) }) }
		before := count()
		l.Unplug(l.port("node00000/1"))
		l.await(m.has(fabric.LocalPortDown))
		l.Replug(l.port("node00000/1"))
		l.await(m.healthy)
		if made := count() - before; made > 12 {
			l.Errorf("%d events: %v", made, m.disk.events[before:])
		}
	})
}

func TestRisingErrorsAreAProblemForAnHour(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		l.Count(l.port("leaf0003/4"), fabric.SymbolErrors, 5000) // long ago
		m := l.up(with(func(c *Config) { c.PollInterval = time.Minute }))
		l.pass(2 * time.Minute)
		l.Count(l.port("leaf0001/5"), fabric.RcvErrors, 6)
		l.Count(l.port("leaf0002/1"), fabric.LinkDowned, 12) // a host that reboots
		l.pass(2 * time.Minute)
		if err := m.healthy(); err != nil {
			l.Error(err)
		}
		l.Count(l.port("leaf0001/5"), fabric.RcvErrors, 6)
		l.await(m.only(fabric.LinkErrors, "leaf0001/5", "spine0001/2", "PortRcvErrors"))
		l.pass(55 * time.Minute)
		if took := l.await(m.healthy); took == 0 {
			l.Error("it cleared within the hour")
		}

		l.Count(l.port("leaf0001/5"), fabric.SymbolErrors, 50)
		l.await(m.only(fabric.LinkErrors))
		m.forget(l.port("spine0001/2"))
		if err := m.healthy(); err != nil {
			l.Error(err)
		}
	})
}

func TestAFailedLoopTestIsAProblemUntilTheLinkPassesOrIsCleared(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		noThresholds := with(func(c *Config) { c.ErrorThresholds = fabric.Counts{} })
		m, link := l.up(noThresholds), l.port("leaf0001/5")
		for _, clear := range []func(){func() { m.runLoops(2 * time.Second) }, func() { m.forget(link) }} {
			l.Corrupt(link, 1e-7)
			m.runLoops(2 * time.Second)
			l.Corrupt(link, 0)
			l.pass(0)
			m.kill()
			m = l.up(on(m.disk), noThresholds)
			l.await(m.only(fabric.LoopTestFailed, "leaf0001/5", "spine0001/2"))
			clear()
			l.await(m.healthy)
		}
	})
}

func TestTheErrorsOfAHostsRestartAreNoRise(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m, port := l.up(), l.port("node00004/1")
		l.Count(port, fabric.XmitData, 1_000_000)
		l.pass(2 * time.Minute)
		l.PowerOff(port.Node)
		l.PowerOn(port.Node)
		l.Count(port, fabric.SymbolErrors, 50) // while the link trained; its LinkDownedCounter starts at zero
		l.pass(2 * time.Minute)
		if err := m.healthy(); err != nil {
			l.Error(err)
		}
		l.Count(port, fabric.SymbolErrors, 50)
		l.await(m.only(fabric.LinkErrors, "node00004"))
	})
}

func TestCountersWithNoThresholdAreNotKept(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m, port := l.up(), l.port("leaf0001/5")
		l.pass(2 * time.Minute)
		l.Count(port, fabric.RcvSwitchRelayErrors, 50) // as on every port that carries multicast
		l.pass(2 * time.Minute)
		if forgotten, err := m.Forget(l.Context(), port); !errors.Is(err, ErrNotFound) {
			l.Errorf("%+v was forgotten; %v", forgotten, err)
		}
	})
}

func TestOrdinaryOperationRaisesNoWarning(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd, home := sharing(&disk{shared: true}), at(l.port("node00001/1"))
		first := l.tenantLab(etcd, priority(9))
		second := l.start(etcd, home)
		for _, step := range []func(){
			func() { l.PowerOff(l.guid("node00004")) },
			func() { l.PowerOn(l.guid("node00004")) },
			func() { first.apply(put(tenant(0x30, "node00003", "node00008"))) },
			func() { second.stop(); second = l.start(etcd, home, on(second.disk)) },
			func() { first.kill() },
			func() { first = l.start(etcd, priority(9), on(first.disk)) },
			func() { first.stop() },
		} {
			l.pass(time.Minute)
			step()
		}
		l.await(second.healthy)
		for _, e := range slices.Concat(first.disk.logged(fabric.ProblemRaised), second.disk.logged(fabric.ProblemRaised)) {
			if !strings.Contains(e.Message, "node00004 mlx5_0 was last seen") {
				l.Errorf("at %v: %s", e.Time, e.Message)
			}
		}
	})
}

func TestAStandbyThatLooksDuringASharedChangeRaisesNoWarning(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		etcd := sharing(&disk{shared: true})
		l.tenantLab(etcd, priority(9), with(func(c *Config) { c.PollInterval = time.Minute }))
		standby := l.start(etcd, at(l.port("node00001/1")))
		l.await(standby.is(fabric.Standby))
		l.pass(1100 * time.Millisecond)
		if _, err := standby.Apply(l.Context(), put(tenant(0x30, "node00003", "node00008"))); err != nil {
			l.Fatal(err)
		}
		if _, err := standby.Sweep(l.Context()); err != nil { // before the master's next tick
			l.Fatal(err)
		}
		l.pass(time.Minute)
		if raised := standby.disk.logged(fabric.ProblemRaised); len(raised) > 0 {
			l.Error(raised)
		}
	})
}

func TestANewMasterPlansFromWhatWasStoredWhileItReadTheFabric(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		const key = 0x30
		shared := &disk{shared: true, intent: &fabric.Intent{Revision: 1, Partitions: []fabric.Partition{tenant(key, "node00003", "node00008")}}}
		removed := l.port("node00008/1")
		l.OnSet(func() {
			if keys := registers(l.Registers()).port(removed).PKeys; slices.Contains(keys, key|fabric.FullMember) {
				l.Errorf("a former member was given %v", keys)
			}
		})
		l.SetHabits(l.guid("leaf0001"), sim.Habits{AnswerTime: 20 * time.Millisecond})
		m := l.start(sharing(shared))
		l.pass(50 * time.Millisecond)
		if err := shared.SaveIntent(l.Context(), &fabric.Intent{Revision: 2, Partitions: []fabric.Partition{tenant(key, "node00003")}}); err != nil {
			l.Fatal(err)
		}
		l.await(m.whole)
	})
}
