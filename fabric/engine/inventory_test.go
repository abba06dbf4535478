package engine

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func readOnly(c *Config) { c.ReadOnly, c.CounterInterval = true, 0 }

func (m *manager) inventory(since time.Time) map[fabric.GUID]*fabric.Device {
	m.lab.Helper()
	devices, err := m.Inventory(m.lab.Context(), m.Snapshot().Topology.Nodes(), since)
	if err != nil {
		m.lab.Fatal(err)
	}
	byGUID := map[fabric.GUID]*fabric.Device{}
	for _, d := range devices {
		byGUID[d.Node.GUID] = d
	}
	return byGUID
}

func (l *lab) observer() *manager {
	l.Helper()
	l.up(with(func(c *Config) { c.CounterInterval = 0 }))
	m := l.start(at(l.port("node00001/1")), with(readOnly))
	l.await(m.is(fabric.Observer))
	l.pass(5 * time.Second)
	return m
}

func TestAnObserverTakesAnInventory(t *testing.T) {
	plan := edited(t, topologyOf(t, "leafspine:3,2,2,1"), func(n *fabric.Node) {
		if n.HostName() == "node00004" {
			n.VendorID, n.DeviceID = 0x1175, 0x7322
		}
	})
	inLabOf(t, plan, func(l *lab) {
		own := fabric.Firmware{Version: fabric.FirmwareVersion{28, 39, 3004}, PSID: "SIXTEEN_LETTERS_"}
		l.SetFirmware(l.guid("node00002"), own)
		l.SetHabits(l.guid("leaf0002"), sim.Habits{Lacks: sim.GeneralInfo | sim.FECCounters})
		l.CountUncorrectable(l.port("leaf0000/1"), 7)
		l.CountUncorrectable(l.port("leaf0000/2"), math.MaxUint32)
		m := l.observer()
		l.Strain(l.port("leaf0000/3"), 2e-6)
		devices := m.inventory(time.Now())

		if d := devices[l.guid("node00002")]; d.Firmware != own || d.Unknown != "" || d.Ports[0].Mode != fabric.ReedSolomon || d.Ports[0].Cable != nil {
			l.Errorf("a host: %+v", d)
		}
		if d := devices[l.guid("node00004")]; !strings.Contains(d.Unknown, "no way to ask") {
			l.Errorf("another vendor's: %+v", d)
		}
		if d := devices[l.guid("leaf0002")]; !strings.Contains(d.Unknown, "no answer") || d.Ports[0].Shown != nil || d.Ports[0].Mode != fabric.ReedSolomon {
			l.Errorf("one that does not answer: %+v", d)
		}
		ports := devices[l.guid("leaf0000")].Ports
		raw, effective := ports[2].Rise.BitErrorRates(100)
		if ports[0].Shown.Uncorrectable != 7 || ports[0].Rise.Uncorrectable != 0 || !strings.Contains(ports[1].Unknown, "stuck") || math.Abs(raw/2e-6-1) > 0.01 || effective != 0 {
			l.Errorf("rates of %g and %g, from %+v", raw, effective, ports)
		}
		reads := l.Counts().CounterReads
		m.inventory(time.Now().Add(-time.Minute))
		if c := l.Counts(); c.CounterReads != reads || c.CounterResets != 0 || len(m.Status().Problems) > 0 {
			l.Errorf("%d reads of what was cached, %d resets, and %v", c.CounterReads-reads, c.CounterResets, m.Status().Problems)
		}
	})
}

func TestBothEndsOfACableGiveOneSerialNumber(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		devices := l.up(with(func(c *Config) { c.CableInfo = true })).inventory(time.Now())
		ends := map[string]int{}
		for _, d := range devices {
			for _, p := range d.Ports {
				if p.Cable == nil || p.Cable.Part != "SIM-EDR" || p.Cable.Celsius != 40.5 {
					l.Fatalf("%s has %+v", d.Node.PortName(p.Number), p.Cable)
				}
				ends[p.Cable.Serial]++
			}
		}
		if len(ends) != 4 {
			l.Errorf("four cables have %v", ends)
		}
	})
}

func TestSilentDevicesHoldUpNeitherAnInventoryNorASweep(t *testing.T) {
	inLab(t, "leafspine:10,2,30,1", func(l *lab) {
		for _, n := range l.plan.Nodes() {
			l.SetHabits(n.GUID, sim.Habits{Lacks: sim.GeneralInfo})
		}
		m, start, swept := l.up(), time.Now(), make(chan time.Duration, 1)
		go func() {
			<-time.After(time.Second)
			_, _ = m.Sweep(l.Context())
			swept <- time.Since(start) - time.Second
		}()
		m.inventory(start)
		if took, sweep := time.Since(start), <-swept; took > 15*time.Second || sweep > 100*time.Millisecond {
			l.Errorf("the inventory took %v, and a sweep %v", took, sweep)
		}
	})
}

func TestAnObserverCountsPastTheNarrowLimitsAndAsksForATickOnce(t *testing.T) {
	inLabOf(t, atSpeed(t, "leafspine:2,1,2,1", fabric.HDR), func(l *lab) {
		port := l.port("leaf0001/3")
		l.SetHabits(port.Node, sim.Habits{Tick: 31})
		m := l.observer()
		reads := func() (fabric.PortCounters, int) {
			before := l.Counts().CounterReads
			s := m.readNow(port)
			return s, l.Counts().CounterReads - before
		}
		reads()
		if _, n := reads(); n != 1 {
			l.Errorf("%d requests for a port that has never waited", n)
		}
		l.Count(port, fabric.XmitWait, 1<<33)
		l.Count(port, fabric.SymbolErrors, 1e6)
		if s, n := reads(); n != 2 || s.Shown[fabric.XmitWait] != 1<<33 || s.Recent[fabric.SymbolErrors] != 1e6 || s.Stuck != 0 {
			l.Errorf("%d requests gave %+v", n, s)
		}
		l.Count(port, fabric.XmitWait, 48_828_125) // of 32 bytes at 50 Gb/s: a quarter of a second
		if s, n := reads(); n != 1 || math.Abs(s.WaitShare-0.25) > 0.01 {
			l.Errorf("%d requests gave a share of %g", n, s.WaitShare)
		}
	})
}

func TestAMastersOwnResetHidesNoOldErrors(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		port := l.port("leaf0001/2")
		l.Count(port, fabric.SymbolErrors, 1e6)
		m := l.up()
		m.readNow(port)
		l.Count(port, fabric.SymbolErrors, 2)
		if s := m.readNow(port); s.Shown[fabric.SymbolErrors] != 2 || s.Uncleared()[fabric.SymbolErrors] != 65537 {
			l.Errorf("%+v", s)
		}
		_, err := m.Forget(l.Context(), port)
		if s := m.series(port); err != nil || s.Cleared != nil {
			l.Errorf("once forgotten: %v, %+v", err, s)
		}
	})
}
