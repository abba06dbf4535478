package engine

import (
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func (m *manager) series(id fabric.PortID) fabric.PortCounters {
	return m.Counters([]fabric.PortID{id})[0]
}

func (m *manager) readNow(id fabric.PortID) fabric.PortCounters {
	m.lab.Helper()
	m.lab.pass(time.Second)
	if err := m.ReadCounters(m.lab.Context(), []fabric.PortID{id}); err != nil {
		m.lab.Fatal(err)
	}
	return m.series(id)
}

func TestEveryPortHasASeriesThatOutlastsSilence(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m, host := l.up(), l.port("node00007/1")
		l.Count(host, fabric.SymbolErrors, 3)
		l.pass(time.Second)
		before := l.Counts().CounterReads
		l.pass(10 * time.Second)
		if reads := l.Counts().CounterReads - before; reads > 2*pollBurst {
			l.Errorf("%d requests in ten seconds: the poll is not spread", reads)
		}
		l.pass(time.Minute)
		all := m.Counters(l.plan.CabledPorts())
		for _, s := range all {
			if s.Read.IsZero() || s.Failure != "" || len(all) != 144 {
				l.Fatalf("of %d: %+v", len(all), s)
			}
		}
		l.Silence(host.Node, true)
		l.pass(time.Minute)
		if m.series(host).Failure == "" || m.series(host).Totals[fabric.SymbolErrors] != 3 {
			l.Errorf("while silent: %+v", m.series(host))
		}
	})
}

func TestTotalsOutlastSaturationAndRestarts(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		host := l.port("node00007/1")
		l.WithholdExtendedCounters(host.Node)
		l.Count(host, fabric.LocalLinkIntegrityErrors, 99) // found stuck at 15
		m := l.up()
		for range 10 {
			m.readNow(host)
			l.Count(host, fabric.LocalLinkIntegrityErrors, 7)
			l.Count(host, fabric.XmitData, 2e9)
		}
		s := m.readNow(host)
		if s.Totals[fabric.LocalLinkIntegrityErrors] != 15+70 || s.Totals[fabric.XmitData]/1e6 != 20e3 || s.Stuck != 0 || int(s.Rate(fabric.XmitData)/1e6) != 2e3 {
			l.Fatalf("%+v", s)
		}
		l.PowerOff(host.Node)
		l.PowerOn(host.Node)
		l.await(m.whole)
		l.Count(host, fabric.LocalLinkIntegrityErrors, 2)
		s = m.readNow(host)
		if s.Totals[fabric.LocalLinkIntegrityErrors] != 87 || s.Resets != 1 {
			l.Errorf("after a restart: %+v", s)
		}
	})
}

func TestAStandbyDoesNotPollAndOnlyAMasterResets(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		l.up(priority(1), with(func(c *Config) { c.CounterInterval = 0 }))
		standby, observer := l.start(at(l.port("node00001/1"))), l.start(at(l.port("node00002/1")), with(func(c *Config) { c.ReadOnly, c.CounterInterval = true, 0 }))
		l.await(standby.is(fabric.Standby))
		l.await(observer.is(fabric.Observer))
		l.pass(2 * time.Minute)
		if l.Counts().CounterReads != 0 {
			l.Errorf("%d reads that nobody asked for", l.Counts().CounterReads)
		}
		port := l.port("spine0001/3")
		l.Count(port, fabric.SymbolErrors, 1e6)
		for _, m := range []*manager{standby, observer} {
			if s := m.readNow(port); !s.Stuck.Has(fabric.SymbolErrors) || l.Counts().CounterResets != 0 {
				l.Errorf("%d resets; %+v", l.Counts().CounterResets, s)
			}
		}
	})
}

func TestAStuckCounterHidesNoFault(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m, port := l.up(), l.port("spine0001/3")
		l.Count(port, fabric.RcvErrors, 1e6)
		l.Refuse(port.Node, true)
		m.readNow(port)
		l.Refuse(port.Node, false)
		l.Corrupt(port, 1e-6)
		if c := resultAt(m.runLoops(time.Second), port); c.Verdict != fabric.Failed || c.Directions[0].Rise[fabric.RcvErrors]+c.Directions[1].Rise[fabric.RcvErrors] == 0 {
			l.Errorf("the counter was not reset for the test: %+v", c)
		}
	})
}

func TestASlowPollHoldsUpNoRepairAndNoShutdown(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up(with(func(c *Config) { c.CounterInterval = 10 * time.Millisecond }))
		for e := range m.Snapshot().Topology.Endpoints() {
			if e.Node.Type == fabric.Adapter && e.ID() != l.plan.Origin() {
				l.Silence(e.Node.GUID, true)
			}
		}
		l.pass(300 * time.Millisecond)
		l.Unplug(l.port("leaf0001/8"))
		if took := l.await(m.whole); took > 100*time.Millisecond {
			l.Errorf("the repair took %v", took)
		}
		began := time.Now()
		m.stop()
		if time.Since(began) > 100*time.Millisecond {
			l.Errorf("the stop took %v", time.Since(began))
		}
	})
}

func TestALoopTestsOwnDiscardsAreNoErrors(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		l.pass(time.Minute)
		m.runLoops(time.Second)
		l.pass(2 * time.Minute)
		var discarded uint64
		for _, s := range m.Counters(l.plan.CabledPorts()) {
			discarded += s.Totals[fabric.XmitDiscards] + s.Totals[fabric.RcvSwitchRelayErrors]
			if s.Errors() != (fabric.Counts{}) {
				l.Errorf("%s: %v", l.plan.PortName(s.Port), s.Errors())
			}
		}
		port := l.port("spine0001/3")
		l.Count(port, fabric.XmitDiscards, 4)
		if s := m.readNow(port); discarded == 0 || s.Errors()[fabric.XmitDiscards] != 4 {
			l.Errorf("the test discarded %d packets, and then %+v", discarded, s)
		}
	})
}

func TestCongestionIsAShareOfTheTime(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m, port := l.up(with(func(c *Config) { c.CounterInterval = 0 })), l.port("spine0001/3")
		m.readNow(port)
		l.Count(port, fabric.XmitWait, 781_250_000) // an EDR lane sends that many bytes in a quarter of a second
		if share := m.readNow(port).WaitShare; share < 0.249 || share > 0.251 {
			l.Errorf("it waited for %v of the time", share)
		}
	})
}
