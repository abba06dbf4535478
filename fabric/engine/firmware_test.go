package engine

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// askingForEverything has the manager write every optional field and table.
var askingForEverything = with(func(c *Config) {
	c.SubnetPrefix = 0xfe80_0000_0000_0007
	c.QoS = fabric.QoS{SLToVL: []uint8{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3}, Low: []fabric.LaneWeight{{Lane: 0, Weight: 64}, {Lane: 1, Weight: 32}}}
})

func (m *manager) sweepNow() {
	m.lab.Helper()
	if _, err := m.Sweep(m.lab.Context()); err != nil {
		m.lab.Fatal(err)
	}
}

func (l *lab) registersOf(id fabric.PortID) sim.PortRegisters {
	return l.Registers()[id.Node].Ports[id.Number]
}

func TestASwitchWithAHabitServesAllItsHosts(t *testing.T) {
	type story struct {
		habits   sim.Habits
		reported string // empty if nothing is amiss
	}
	stories := map[string]story{
		"has no SL2VL":            {habits: sim.Habits{Lacks: sim.SLToVL}},
		"has no arbitration":      {habits: sim.Habits{Lacks: sim.VLArbitration}},
		"has no MFT":              {sim.Habits{Lacks: sim.MFT}, "has no MFT"},
		"has no description":      {habits: sim.Habits{Lacks: sim.Description}},
		"has no P_Key table":      {sim.Habits{Lacks: sim.PKeyTable}, "P_Keys"},
		"starts with a junk top":  {habits: sim.Habits{JunkTop: true}},
		"has junk on port 0":      {habits: sim.Habits{JunkOnPort0: true}},
		"echoes ClientReregister": {habits: sim.Habits{EchoesReregister: true}},
		"keeps PortStateChange":   {habits: sim.Habits{KeepsPortStateChange: true}},
		"refuses to reregister":   {sim.Habits{ReregistersPort0: true, Refuses: sim.ClientReregister}, "ClientReregister"},
	}
	for name, feature := range map[string]sim.Features{
		"MulticastFDBTop": sim.MFTTop, "LifeTimeValue": sim.SwitchLifetime, "HOQLife": sim.HOQLife, "GIDPrefix": sim.GIDPrefix,
		"OperationalVLs": sim.OperationalVLs, "SL2VL": sim.SLToVL, "VL arbitration": sim.VLArbitration, "MFT": sim.MFT,
	} {
		stories["refuses "+name] = story{sim.Habits{Refuses: feature}, name}
		stories["ignores "+name] = story{sim.Habits{Ignores: feature}, name}
	}
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			inLab(t, "leafspine:3,2,2,1", func(l *lab) {
				l.SetHabits(l.guid("leaf0001"), s.habits)
				m := l.up(askingForEverything)
				l.join(m, "node00002")
				l.join(m, "node00004")
				settled := m.healthy
				if s.reported != "" {
					settled = func() error { return cmp.Or(m.has(fabric.SettingRefused, "leaf0001", s.reported)(), m.whole()) }
				}
				l.await(settled)
				l.pass(time.Second)
				before := l.Counts()
				m.sweepNow()
				l.pass(time.Minute)
				if sets := l.Counts().Sets - before.Sets; sets > 0 && !s.habits.KeepsPortStateChange {
					l.Errorf("%d more Sets, when nothing had changed", sets)
				}
				if err := settled(); err != nil {
					l.Error(err)
				}
			})
		})
	}
}

func TestARefusedFieldCostsNoOther(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		l.SetHabits(l.guid("leaf0001"), sim.Habits{Refuses: sim.HOQLife})
		l.up()
		if port := l.Snapshot().Topology.Port(l.port("leaf0001/1")); port.MTU != 4096 || port.VLs != 8 {
			l.Errorf("the port has MTU %d and %d VLs", port.MTU, port.VLs)
		}
	})
}

func TestAPortIsTunedWhetherOrNotArmingCanDoIt(t *testing.T) {
	// Such a port starts with the only MTU and VLs that it has, and so lacks nothing but its timers and limits.
	plan := edited(t, topologyOf(t, "leafspine:2,1,1,1"), func(n *fabric.Node) {
		for i := range n.Ports {
			n.Ports[i].MTUCap, n.Ports[i].VLCap = 256, 1
		}
	})
	sets := map[bool]int{}
	for _, stateAlone := range []bool{false, true} {
		inLabOf(t, plan, func(l *lab) {
			l.SetHabits(l.guid("leaf0001"), sim.Habits{TakesStateAlone: stateAlone})
			l.up()
			sets[stateAlone] = l.Counts().Sets
			if life := l.registersOf(l.port("leaf0001/2")).HOQLife; life != 18 {
				l.Errorf("takes its state alone: %v; HOQLife is %d", stateAlone, life)
			}
		})
	}
	if extra := sets[true] - sets[false]; extra != 2 {
		t.Errorf("%d more Sets, for two ports that each need one", extra)
	}
}

func TestBothEndsUseTheVLsThatOneKeeps(t *testing.T) {
	for _, habits := range []sim.Habits{{Refuses: sim.OperationalVLs}, {Ignores: sim.OperationalVLs}} {
		inLab(t, "leafspine:2,1,1,1", func(l *lab) {
			l.SetHabits(l.guid("leaf0001"), habits)
			l.up(askingForEverything)
			host := l.port("node00001/1")
			if vls, lanes := l.Snapshot().Topology.Port(host).VLs, l.Lanes(host, 0); vls != 1 || lanes != [16]uint8{} {
				l.Errorf("the host has %d VLs, and maps its SLs to %v", vls, lanes)
			}
		})
	}
}

func TestPartitionsKeepOutAHostWithNoPKeyTable(t *testing.T) {
	inLab(t, "leafspine:2,1,2,1", func(l *lab) {
		host := l.port("node00003/1")
		l.SetHabits(host.Node, sim.Habits{Lacks: sim.PKeyTable})
		m := l.start(file(tenant(0x10, "node00001")))
		l.await(m.reports(fabric.FaultyNode, "node00003"))
		if l.registersOf(host).State == fabric.Active {
			l.Error("it is Active")
		}
	})
}

// With eight LIDs for each host, the last host takes the top into a new block.
func TestOldEntriesAboveTheTopCloseNoLoop(t *testing.T) {
	inLab(t, "leafspine:2,2,4,1", func(l *lab) {
		late, leaf, spine := l.port("node00007/1"), l.port("leaf0000/5"), l.plan.Port(l.port("leaf0000/5")).Peer
		l.Unplug(late)
		m := l.up(with(func(c *Config) { c.LMC = 3 }))
		top := len(l.Registers()[leaf.Node].LFT) - 1
		for lid := fabric.LID(top/64+1) * 64; int(lid) < top+128; lid++ {
			l.Tamper(leaf.Node, lid, leaf.Number)
			l.Tamper(spine.Node, lid, spine.Number)
		}
		l.OnSet(func() {
			all := l.Registers()
			up, down := all[leaf.Node].LFT, all[spine.Node].LFT
			for lid := range min(len(up), len(down)) {
				if up[lid] == leaf.Number && down[lid] == spine.Number {
					l.Errorf("LID %d goes round", lid)
					return
				}
			}
		})
		l.Replug(late)
		l.await(m.healthy)
		if now := len(l.Registers()[leaf.Node].LFT) - 1; now/64 == top/64 {
			l.Errorf("the top went from %d to %d, which uncovers no block", top, now)
		}
	})
}

func TestPortsReregisterAfterAnotherManagerHeldThem(t *testing.T) {
	inLab(t, "leafspine:2,1,2,1", func(l *lab) {
		own, host, other := l.plan.Node(l.guid("leaf0001")).PortID(0), l.port("node00002/1"), l.port("node00003/1")
		l.SetHabits(own.Node, sim.Habits{ReregistersPort0: true})
		m := l.up()
		expect := func(want ...int) {
			l.Helper()
			got := []int{l.registersOf(own).Reregistrations, l.registersOf(host).Reregistrations, l.registersOf(other).Reregistrations}
			if !slices.Equal(got, want) {
				l.Errorf("port 0 and two hosts were asked %v times, not %v", got, want)
			}
		}
		expect(1, 1, 1)
		l.TamperSMLID(own, 999)
		l.TamperSMLID(host, 999)
		m.sweepNow()
		expect(2, 2, 1)
	})
}

func TestAdaptiveRoutingIsReportedAndItsTablesRewritten(t *testing.T) {
	inLab(t, "leafspine:2,2,2,1", func(l *lab) {
		l.up().stop()
		l.SetHabits(l.guid("spine0001"), sim.Habits{RoutesAdaptively: true})
		before := l.Counts().BlocksSet
		m := l.up()
		l.await(m.reports(fabric.AdaptiveRouting, "spine0001"))
		m.sweepNow()
		if blocks := l.Counts().BlocksSet - before; blocks != 1 {
			l.Errorf("%d blocks were written, and the switch has one", blocks)
		}
		l.SetHabits(l.guid("spine0001"), sim.Habits{})
		l.pass(10 * time.Minute) // the audit
		l.await(m.healthy)
	})
}

func TestActiveLinksGetOtherVLsOnlyByAReset(t *testing.T) {
	inLab(t, "leafspine:3,2,2,1", func(l *lab) {
		having := func(vls uint8) (cables int) {
			truth := l.Snapshot().Topology
			for a, b := range truth.Cables() {
				if truth.Port(a).VLs == vls && truth.Port(b).VLs == vls {
					cables++
				}
			}
			return cables
		}
		l.up().stop()
		m := l.up(with(func(c *Config) { c.MaxVLs = 2 }))
		l.await(m.reports(fabric.SettingRefused, "8 VLs", "reset-links"))
		if kept := having(8); kept != 12 {
			l.Errorf("%d of 12 links kept their VLs", kept)
		}
		m.stop()

		l.OnSet(func() {
			all, down := l.Registers(), 0
			for a, b := range l.plan.Cables() {
				if all[a.Node].Ports[a.Number].State == fabric.Active {
					continue
				}
				down++
				if all[a.Node].IsSwitch && all[b.Node].IsSwitch && slices.Contains(all[a.Node].LFT, a.Number) {
					l.Errorf("%s is routed, and is not Active", l.plan.PortName(a))
				}
			}
			if down > 1 {
				l.Errorf("%d links are down at once", down)
			}
		})
		m = l.start(with(func(c *Config) { c.MaxVLs, c.ResetLinks = 2, true }))
		l.await(func() error {
			if renewed := having(2); renewed != 11 { // all but the manager's own
				return fmt.Errorf("%d links have 2 VLs", renewed)
			}
			return m.whole()
		})
	})
}

func TestALinkThatKeepsItsVLsIsResetOnce(t *testing.T) {
	inLab(t, "leafspine:2,2,1,1", func(l *lab) {
		l.SetHabits(l.guid("spine0001"), sim.Habits{Ignores: sim.OperationalVLs})
		l.up().stop()
		m := l.up(with(func(c *Config) { c.ResetLinks = true }))
		l.await(m.reports(fabric.SettingRefused, "spine0001", "OperationalVLs"))
		l.pass(time.Minute)
		before := l.Counts().Sets
		l.pass(time.Minute)
		if err := m.whole(); err != nil || l.Counts().Sets != before {
			l.Errorf("%d more Sets; %v", l.Counts().Sets-before, err)
		}
	})
}

func atSpeed(t *testing.T, shape string, speed fabric.Speed) *fabric.Topology {
	t.Helper()
	return edited(t, topologyOf(t, shape), func(n *fabric.Node) {
		for i := range n.Ports {
			n.Ports[i].Speed = speed
		}
	})
}

func TestOldLimitsAreLiftedUnlessTheyAreKept(t *testing.T) {
	for _, c := range []struct {
		best, limit fabric.Speed
		keep        bool
	}{{fabric.EDR, fabric.DDR, false}, {fabric.XDR, fabric.FDR, false}, {fabric.FDR10, fabric.QDR, false}, {fabric.EDR, fabric.DDR, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			inLabOf(t, atSpeed(t, "leafspine:2,1,1,1", c.best), func(l *lab) {
				end := l.port("leaf0001/1")
				l.Limit(end, c.limit, 1)
				m := l.up(with(func(config *Config) { config.KeepLinkLimits = c.keep }))
				if sleeps := l.registersOf(end).SleepsWhenDown; sleeps != c.keep {
					l.Errorf("it sleeps when down: %v", sleeps)
				}
				l.Retrain(end, 0, 0)
				l.await(m.whole)
				speed, width := c.best, uint8(4)
				if c.keep {
					speed, width = c.limit, 1
				}
				if port := l.Snapshot().Topology.Port(end); port.Speed != speed || port.Width != width {
					l.Errorf("it trained to %dx %v", port.Width, port.Speed)
				}
			})
		})
	}
}

func TestSplitPortsAreNotDegraded(t *testing.T) {
	inLabOf(t, atSpeed(t, "leafspine:3,4,4,1", fabric.HDR), func(l *lab) {
		// On one leaf both ends enable 4x, and only the pair gives it away. On another, a lone uplink enables 2x.
		l.Retrain(l.port("leaf0000/2"), 0, 2)
		l.Retrain(l.port("leaf0000/3"), 0, 2)
		l.SetHabits(l.guid("leaf0001"), sim.Habits{Ignores: sim.EnabledLinkModes})
		l.Limit(l.port("leaf0001/5"), 0, 2)
		m := l.up()
		l.await(m.healthy)

		l.Retrain(l.port("leaf0000/3"), 0, 1)
		l.await(m.reports(fabric.DegradedCable, "leaf0000/3", "1x"))
		l.Retrain(l.port("leaf0002/1"), 0, 2)
		l.await(m.reports(fabric.DegradedCable, "leaf0002/1", "2x"))
	})
}

func TestARoutersPortGetsTheLeafHOQLife(t *testing.T) {
	plan := edited(t, topologyOf(t, "leafspine:2,1,1,1"), func(n *fabric.Node) {
		if n.HostName() == "node00001" {
			n.Type = fabric.Router
		}
	})
	inLabOf(t, plan, func(l *lab) {
		l.up()
		if life := l.registersOf(l.port("node00001/1")).HOQLife; life != 16 {
			l.Errorf("HOQLife is %d", life)
		}
	})
}
