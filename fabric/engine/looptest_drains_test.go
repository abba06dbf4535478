package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

func TestALoopTestCoversADrainedCableButNoDrainedSwitch(t *testing.T) {
	inLab(t, "leafspine:3,3,1,1", func(l *lab) {
		m, cable, spine := l.up(), l.port("leaf0002/2"), l.port("spine0002/0")
		m.apply(AddDrain(fabric.Drain{Port: cable}), AddDrain(fabric.Drain{Port: spine}))
		before := l.Snapshot().Tables
		l.Corrupt(cable, 1e-7)
		for _, c := range m.runLoops(2 * time.Second).Cables {
			d, want, reason := c.Directions[0], fabric.Passed, ""
			switch {
			case d.From.Node == spine.Node || d.To.Node == spine.Node:
				want, reason = fabric.Untested, "a drain has taken spine0002 out of service"
			case d.From == cable || d.To == cable:
				want = fabric.Failed
			}
			if c.Verdict != want || !strings.Contains(c.Reason, reason) {
				l.Errorf("%s has verdict %d, not %d: %s", l.plan.PortName(d.From), c.Verdict, want, c.Reason)
			}
		}
		l.requireTables(before)
	})
}

func TestLoopsNeverTakeTheLIDOfADrainedHost(t *testing.T) {
	inLab(t, "leafspine:3,2,1,1", func(l *lab) {
		host := l.port("node00002/1")
		m := l.up(with(func(c *Config) { c.LIDs = map[fabric.GUID]fabric.LID{l.plan.Port(host).GUID: 64} }))
		m.apply(AddDrain(fabric.Drain{Port: host, Force: true}))
		if first := m.runLoops(time.Second).FirstLID; first <= 64 {
			l.Errorf("the loops start at LID %d", first)
		}
	})
}

func TestADrainOrARebootEndsALoopTest(t *testing.T) {
	for name, disturb := range map[string]func(*manager){
		"a drained cable":  func(m *manager) { m.apply(AddDrain(fabric.Drain{Port: m.lab.port("leaf0003/3")})) },
		"a drained switch": func(m *manager) { m.apply(AddDrain(fabric.Drain{Port: m.lab.port("spine0004/0")})) },
		"a drain's end":    func(m *manager) { m.apply(RemoveDrain(m.lab.port("leaf0002/3"))) },
		"a reboot": func(m *manager) {
			m.lab.PowerOff(m.lab.guid("node00009"))
			m.lab.PowerOn(m.lab.guid("node00009"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:4", func(l *lab) {
				m := l.up()
				m.apply(AddDrain(fabric.Drain{Port: l.port("leaf0002/3")}))
				m.startLoops(time.Hour)
				disturb(m)
				test := m.awaitLoops(fabric.LoopsAborted)
				l.await(m.whole)
				if l.Circulating() > 0 || hasStrayEntries(l.Snapshot(), test.FirstLID) {
					l.Errorf("loops outlived a test that ended because %s", test.EndReason)
				}
			})
		})
	}
}

func TestCountersSayThatASwitchIsDrained(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m, spine, ports := l.up(), l.port("spine0004/0"), []fabric.PortID{l.port("spine0004/1")}
		failure := func() string {
			l.pass(time.Second)
			if m.ReadCounters(l.Context(), ports) != nil {
				l.Fatal("the reading was cut short")
			}
			return m.Counters(ports)[0].Failure
		}
		m.apply(AddDrain(fabric.Drain{Port: spine}))
		if !strings.Contains(failure(), "drain") {
			l.Errorf("while drained: %q", failure())
		}
		m.apply(RemoveDrain(spine))
		if failure() != "" {
			l.Errorf("afterwards: %q", failure())
		}
	})
}
