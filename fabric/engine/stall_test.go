package engine

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func TestAStalledSwitchKeepsItsTablesAndItsHosts(t *testing.T) {
	for _, name := range []string{"leaf0000", "leaf0003", "spine0000"} { // the first is the manager's own
		for _, stall := range []time.Duration{4 * time.Second, 2 * time.Minute} {
			t.Run(fmt.Sprint(name, "/", stall), func(t *testing.T) {
				inLab(t, sim.Demo, func(l *lab) {
					m := l.up(file(tenant(0x10, "node00018", "node00030")))
					sets := l.Counts().BlocksSet
					l.Silence(l.guid(name), true)
					l.pass(stall)
					if err := m.has(fabric.SilentNode, name, "keeps")(); stall > time.Minute && (err != nil || len(m.Status().Problems) != 1) {
						l.Errorf("problems %v", m.Status().Problems)
					}
					l.Silence(l.guid(name), false)
					l.await(m.healthy)
					l.pass(time.Minute)
					if blocks, lost := l.Counts().BlocksSet-sets, m.disk.logged(fabric.LinkDown); blocks+len(lost) > 0 || !l.reaches("node00018", "node00030", 0x8010) {
						l.Errorf("%d blocks were written; %v", blocks, lost)
					}
				})
			})
		}
	}
}

func TestTheRestIsRepairedBesideAStalledLeaf(t *testing.T) {
	for _, wait := range []time.Duration{0, 10 * time.Second} { // with none, it is a Set that finds it silent
		t.Run(wait.String(), func(t *testing.T) {
			inLab(t, "leafspine:4,2,3,1", func(l *lab) {
				m := l.up()
				l.watched()
				l.Silence(l.guid("leaf0002"), true)
				l.pass(wait)
				l.Unplug(l.port("leaf0001/4"))
				l.await(m.has(fabric.LinkLost))
				if !l.reaches("node00004", "node00007", 0xffff) || !l.reaches("node00007", "node00010", 0xffff) || !l.reaches("node00010", "node00003", 0xffff) {
					l.Errorf("hosts have lost their routes: %v", m.Status().Problems)
				}
				if o := m.Snapshot().Outcome.Of(fabric.Item{Port: l.node("leaf0002"), Kind: fabric.ItemLFT}); o.State != fabric.Pending {
					l.Errorf("its LFT is said to be %v", o.State)
				}
				l.Silence(l.guid("leaf0002"), false)
				l.await(m.only(fabric.LinkLost))
			})
		})
	}
}

func TestAStalledLeafThatLosesItsLinksOrAKeyIsLeftOut(t *testing.T) {
	for name, event := range map[string]func(*lab, *manager){
		"links": func(l *lab, _ *manager) { l.PowerOff(l.guid("leaf0003")) },
		"key": func(l *lab, m *manager) {
			if _, err := m.Apply(l.Context(), put(tenant(0x10, "node00004"))); err != nil {
				l.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "leafspine:4,2,3,1", func(l *lab) {
				m := l.up()
				m.apply(put(tenant(0x10, "node00004", "node00010")))
				l.Silence(l.guid("leaf0003"), true)
				l.await(m.has(fabric.SilentNode))
				event(l, m)
				l.await(m.reports(fabric.SwitchLost, "leaf0003"))
				if m.lab.Registers()[l.guid("spine0000")].Ports[4].State == fabric.Active {
					l.Error("its links still carry traffic")
				}
			})
		})
	}
}

func TestAMasterThatStallsIsNotDeposed(t *testing.T) {
	for _, stalled := range []string{"node00000", "leaf0000"} {
		t.Run(stalled, func(t *testing.T) {
			inLab(t, sim.Demo, func(l *lab) {
				master, standby := l.up(priority(9)), l.start(at(l.port("node00030/1")))
				l.await(standby.is(fabric.Standby))
				l.pass(tick)
				sets := l.Counts().BlocksSet
				l.Silence(l.guid(stalled), true)
				for range 30 {
					l.pass(time.Second)
					if standby.Status().Self.Role == fabric.Master {
						l.Fatalf("deposed: %s", standby.Status().RoleReason)
					}
				}
				l.Silence(l.guid(stalled), false)
				l.await(master.healthy)
				l.await(standby.is(fabric.Standby))
				if blocks := l.Counts().BlocksSet - sets; blocks > 0 {
					l.Errorf("%d blocks were written", blocks)
				}
			})
		})
	}
}

func TestAStandbyWaitsNoLongerThanItIsToldAndTheOldMasterAsksFirst(t *testing.T) {
	for _, stalled := range []string{"node00000", "leaf0000"} {
		t.Run(stalled, func(t *testing.T) {
			inLab(t, sim.Demo, func(l *lab) {
				impatient := with(func(c *Config) { c.MasterTimeout = 10 * time.Second })
				home := l.port("node00030/1")
				var next *manager
				var deposed atomic.Bool
				old := l.up(priority(9), impatient, tapped(func(m *mad.MAD) time.Duration {
					if deposed.Load() && m.Method() == mad.Set && m.Attribute() != mad.AttrSMInfo && next.Status().Self.Role == fabric.Master {
						l.Errorf("the old master set %s", m.AttributeName())
					}
					return 0
				}))
				next = l.start(at(home), impatient)
				l.await(next.is(fabric.Standby))
				l.pass(tick)
				l.Silence(l.guid(stalled), true)
				if took := l.await(next.sound); took < 9*time.Second || took > 20*time.Second {
					l.Errorf("it took over after %v", took)
				}
				deposed.Store(true)
				l.Unplug(l.port("leaf0002/8"))
				l.pass(time.Second)
				l.Silence(l.guid(stalled), false)
				l.await(next.is(fabric.Standby))
				l.await(old.whole)
			})
		})
	}
}

func TestAStandbyThatWaitedReadsTheFabricAgainBeforeItWrites(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		old := l.up(priority(9))
		next := l.start(at(l.port("node00030/1")))
		l.await(next.is(fabric.Standby))
		l.pass(tick)
		l.Silence(l.guid("node00000"), true)
		old.kill()
		l.pass(defaultMasterTimeout / 2)
		changed := l.guid("node00020")
		l.Describe(changed, "renamed mlx5_0") // whose trap goes to the old master
		l.await(next.sound)
		if name := next.Snapshot().Topology.Node(changed).Description; name != "renamed mlx5_0" {
			l.Errorf("it took over believing in %q", name)
		}
	})
}

func TestAManagerWhoseFirstLookOutlivesTheMasterLooksAgain(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		old, changed, home := l.up(priority(9)), l.guid("node00020"), l.port("node00030/1")
		habits := l.HabitsOf(l.guid("node00000"))
		habits.AnswerTime = 300 * time.Millisecond // so that the master's port is read last
		l.SetHabits(l.guid("node00000"), habits)
		next := l.start(at(home))
		l.pass(500 * time.Millisecond)
		l.Describe(changed, "renamed mlx5_0")
		old.kill()
		l.await(next.sound)
		if name := next.Snapshot().Topology.Node(changed).Description; name != "renamed mlx5_0" {
			l.Errorf("it took over believing in %q", name)
		}
	})
}

func TestAStandbyWhoseLookMetAStallLooksAgain(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		old, changed := l.up(priority(9)), l.guid("node00031")
		next := l.start(at(l.port("node00030/1")))
		l.await(next.is(fabric.Standby))
		l.pass(tick)
		// To the standby, a stall on the way is like the master's death.
		stalled := l.guid("leaf0000")
		l.Silence(stalled, true)
		l.await(next.is(fabric.Discovering))
		l.pass(tick / 20)
		l.Describe(changed, "renamed mlx5_0") // whose trap goes to the old master
		old.kill()
		l.Silence(stalled, false)
		l.await(next.sound)
		if name := next.Snapshot().Topology.Node(changed).Description; name != "renamed mlx5_0" {
			l.Errorf("it took over believing in %q", name)
		}
	})
}

func TestTwoManagersBehindOneSlowSwitchElectAMaster(t *testing.T) {
	inLab(t, "leafspine:4,2,3,2", func(l *lab) {
		l.up(at(l.port("node00003/1"))).kill()
		l.SetHabits(l.guid("leaf0000"), sim.Habits{AnswerTime: 345 * time.Millisecond})
		first, second := l.start(at(l.port("node00000/1")), priority(9)), l.start(at(l.port("node00001/1")))
		l.await(first.whole)
		l.await(second.is(fabric.Standby))
	})
}

func TestAMasterThatWasBehindAStalledSwitchReadsWhatAnotherWrote(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		old := l.up(priority(9), file(tenant(0x10, "node00018", "node00030")))
		next := l.start(at(l.port("node00031/1")), file(tenant(0x10, "node00018", "node00030", "node00020")))
		l.await(next.is(fabric.Standby))
		l.pass(tick)
		l.Silence(l.guid("leaf0000"), true)
		l.await(next.sound)
		next.kill()
		l.Silence(l.guid("leaf0000"), false)
		l.await(func() error {
			if status := old.Status(); !status.Up || old.has(fabric.SilentNode)() == nil {
				return fmt.Errorf("it has %v", status.Problems)
			}
			return nil
		})
		if err := old.sound(); err != nil || l.reaches("node00020", "node00030", 0x8010) {
			l.Errorf("it says that the fabric is up, with what the other wrote: %v", err)
		}
	})
}

func TestAMasterWhoseLinkIsDownIsSucceededAtOnce(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		l.up(priority(9))
		standby := l.start(at(l.port("node00030/1")))
		l.await(standby.is(fabric.Standby))
		l.pass(tick)
		l.PowerOff(l.guid("node00000"))
		if took := l.await(standby.sound); took > 4*time.Second {
			l.Errorf("it took %v", took)
		}
	})
}
