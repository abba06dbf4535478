package engine

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func TestTheLoopTestJudgesByFEC(t *testing.T) {
	for _, speed := range []fabric.Speed{fabric.FDR, fabric.EDR, fabric.HDR} {
		t.Run(speed.String(), func(t *testing.T) {
			inLabOf(t, atSpeed(t, "leafspine:3,2,1,1", speed), func(l *lab) {
				strained, lossy, sound, old := l.port("leaf0000/2"), l.port("leaf0000/3"), l.port("leaf0001/2"), l.port("leaf0001/3")
				l.Strain(strained, 5e-5)
				l.Strain(sound, 1e-9)
				l.CountUncorrectable(old, math.MaxUint32)
				l.SetHabits(l.guid("leaf0002"), sim.Habits{Lacks: sim.FECCounters})
				m := l.up()
				m.startLoops(10 * time.Second)
				l.pass(5 * time.Second)
				l.CountUncorrectable(lossy, 2)
				test := m.awaitLoops(fabric.LoopsCompleted)
				for end, reason := range map[fabric.PortID]string{strained: "FEC corrected 5.0e-05", lossy: "could not correct 2 blocks"} {
					if c := resultAt(test, end); c.Verdict != fabric.Failed || !strings.Contains(c.Reason, reason) {
						l.Errorf("%s has verdict %d: %s", l.plan.PortName(end), c.Verdict, c.Reason)
					}
				}
				for _, end := range []fabric.PortID{sound, old, l.port("leaf0002/2")} {
					c := resultAt(test, end)
					if c.Verdict != fabric.Passed {
						l.Errorf("%s has verdict %d: %s", l.plan.PortName(end), c.Verdict, c.Reason)
					}
					for _, d := range c.Directions {
						if (d.FEC.Interval == 0) != (d.To.Node == l.guid("leaf0002")) || (d.FEC.Corrected > 0) != (d.To == sound) {
							l.Errorf("%s has %+v", l.plan.PortName(d.To), d.FEC)
						}
					}
				}
			})
		})
	}
}

func TestARedirectedAgentIsFollowedOrNamed(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		followed, lost := l.port("leaf0001/1"), l.port("spine0000/1")
		l.SetHabits(followed.Node, sim.Habits{CounterSL: 3})
		l.SetHabits(lost.Node, sim.Habits{CounterQP: 9})
		l.Count(followed, fabric.SymbolErrors, 7)
		m, ports := l.up(), []fabric.PortID{followed, lost}
		if err := m.ReadCounters(l.Context(), ports); err != nil {
			l.Fatal(err)
		}
		series := m.Counters(ports)
		if series[0].Totals[fabric.SymbolErrors] != 7 || !strings.Contains(series[1].Failure, "redirects to QP 9") {
			l.Errorf("%+v", series)
		}
	})
}
