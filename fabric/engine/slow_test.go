package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// slowHost delays each request to the host on the second port of the manager's leaf.
func slowHost(by time.Duration) option {
	return tapped(func(m *mad.MAD) time.Duration {
		if m.HopCount() == 2 && m.InitialPath()[2] == 2 {
			return by
		}
		return 0
	})
}

func TestASlowHostThatWasOnceSilentComesUp(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.Silence(l.guid("node00001"), true)
		m := l.start(slowHost(150 * time.Millisecond))
		l.await(m.reports(fabric.SilentNode))
		l.Silence(l.guid("node00001"), false)
		l.await(m.healthy)
	})
}

// OpenSM's four attempts of 200 ms share a transaction id, so it takes a reply for 800 ms.
func TestAHostThatAnswersInHalfASecondComesUp(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.await(l.start(slowHost(500 * time.Millisecond)).healthy)
	})
}

func TestAnySlowAgentComesUpAndHoldsNoRepairForLong(t *testing.T) {
	for _, node := range []string{"node00001", "leaf0000", "leaf0003", "spine0001"} {
		for _, each := range []time.Duration{60 * time.Millisecond, 200 * time.Millisecond, 450 * time.Millisecond} {
			t.Run(fmt.Sprint(node, "/", each), func(t *testing.T) {
				inLab(t, sim.Demo, func(l *lab) {
					l.SetHabits(l.guid(node), sim.Habits{AnswerTime: each})
					m := l.start()
					if took := l.await(m.healthy); took > 250*each {
						l.Errorf("it took %v", took)
					}
					events := len(m.disk.logged(fabric.ProblemRaised))
					l.pass(3 * time.Minute)
					l.Unplug(l.port("leaf0002/8"))
					l.await(m.only(fabric.LinkLost))
					if raised := m.disk.logged(fabric.ProblemRaised)[events:]; len(raised) != 1 {
						l.Errorf("once it was up: %v", raised)
					}
				})
			})
		}
	}
}

func TestASilentNodeIsRetriedWithoutHoldingUpARepair(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		l.Silence(l.guid("node00030"), true)
		m := l.start()
		l.await(m.reports(fabric.SilentNode))
		for range 150 {
			began := time.Now()
			if _, err := m.pending.await(l.Context(), anySweep); err != nil || time.Since(began) > 150*time.Millisecond {
				l.Fatalf("a sweep waited %v: %v", time.Since(began), err)
			}
			l.pass(1010 * time.Millisecond)
		}
	})
}
