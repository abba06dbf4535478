package engine

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func TestLinksTrainToNoMoreThanIsAllowed(t *testing.T) {
	for _, c := range []struct {
		best, want fabric.Speed
		speeds     []fabric.Speed
		widths     []uint8
		width      uint8
	}{
		{fabric.HDR, fabric.FDR, []fabric.Speed{fabric.QDR, fabric.FDR}, nil, 4},
		{fabric.EDR, fabric.DDR, []fabric.Speed{fabric.DDR}, nil, 4},
		{fabric.EDR, fabric.EDR, nil, []uint8{1}, 1},
		{fabric.FDR10, fabric.QDR, []fabric.Speed{fabric.DDR, fabric.QDR}, []uint8{12}, 4},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			inLabOf(t, atSpeed(t, "leafspine:2,1,1,1", c.best), func(l *lab) {
				m := l.up(with(func(config *Config) { config.LinkSpeeds, config.LinkWidths = c.speeds, c.widths }))
				end := l.port("node00001/1")
				l.Retrain(end, 0, 0)
				l.pass(time.Minute)
				l.await(m.healthy)
				if port := l.Snapshot().Topology.Port(end); port.Speed != c.want || port.Width != c.width {
					l.Errorf("it trained to %dx %v", port.Width, port.Speed)
				}
			})
		})
	}
}

func TestAnAvoidedPortCarriesNoRouteUntilTheFileLetsItGo(t *testing.T) {
	inLab(t, "leafspine:2,2,4,1", func(l *lab) {
		port := l.port("leaf0001/5")
		routes := func() (count int) {
			for _, exit := range l.Snapshot().Tables[port.Node].Entries() {
				if exit == port.Number {
					count++
				}
			}
			return count
		}
		m := l.up(with(func(c *Config) { c.AvoidPorts = []fabric.PortID{port} }))
		l.await(m.healthy)
		if routes() != 0 {
			l.Errorf("%d routes use it", routes())
		}
		if _, err := m.Apply(l.Context(), RemoveDrain(port)); !errors.Is(err, ErrRefused) {
			l.Errorf("an undrain: %v", err)
		}
		if err := m.Reload(l.Context(), File{Read: func(s *Settings) error { s.AvoidPorts = nil; return nil }}); err != nil {
			l.Fatal(err)
		}
		l.pass(time.Second)
		if routes() == 0 {
			l.Error("no route came back")
		}
	})
}

func TestALongerMADTimeoutAdmitsASlowerAgent(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		l.SetHabits(l.guid("node00001"), sim.Habits{AnswerTime: 2 * time.Second})
		m := l.up(with(func(c *Config) { c.MADTimeout = 3 * time.Second }))
		if timeouts := m.Status().Packets.Timeouts; timeouts != 0 {
			l.Errorf("%d timeouts", timeouts)
		}
	})
}

func TestANodeWithoutCongestionControlIsServedAndNamed(t *testing.T) {
	cc := &fabric.CongestionControl{
		Key: 7, Table: []fabric.CongestionDelay{0, 5}, CA: fabric.CACongestion{PerSL: true},
		Switch: fabric.SwitchCongestion{Given: fabric.CongestionThreshold, Threshold: 9},
	}
	for _, habits := range []sim.Habits{{Lacks: sim.CongestionControl}, {Refuses: sim.CongestionControl}, {Ignores: sim.CongestionControl}} {
		for _, name := range []string{"leaf0001", "node00002"} {
			inLab(t, "leafspine:3,2,2,1", func(l *lab) {
				l.SetHabits(l.guid(name), habits)
				m := l.up(with(func(c *Config) { c.Congestion = cc }))
				l.await(m.only(fabric.SettingRefused, name, "congestion control"))
			})
		}
	}
}

func TestSilentCongestionAgentsHoldUpNoRepair(t *testing.T) {
	inLab(t, "fattree:12", func(l *lab) {
		for _, n := range l.plan.Nodes() {
			l.SetHabits(n.GUID, sim.Habits{Lacks: sim.CongestionControl})
		}
		m := l.up(with(func(c *Config) { c.Congestion = new(fabric.CongestionControl) }))
		l.Unplug(l.port("leaf0003/9"))
		if took := l.await(m.whole); took > time.Second {
			l.Errorf("the repair took %v", took)
		}
		l.await(func() error { return cmp.Or(m.has(fabric.SettingRefused, "congestion control")(), m.whole()) })
	})
}
