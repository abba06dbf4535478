package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

func TestACutCostsWorkInProportion(t *testing.T) {
	inLab(t, "fattree:8", func(l *lab) {
		m := l.up()
		whole, bringUp := m.Snapshot(), m.Status().LastSweep.Packets.Sent
		l.Unplug(l.port("leaf0013/5"))
		if took := l.await(m.whole); took > 0 {
			l.Errorf("the repair waited %v for a timer", took)
		}
		if repair := m.Status().LastSweep; repair.Packets.Sent > bringUp/20 || !strings.HasPrefix(repair.Cause, "trap from") {
			l.Errorf("bring-up took %d packets, and the repair %+v", bringUp, repair)
		}
		events := m.disk.logged(fabric.LinkDown)
		if len(events) != 1 || !slices.Contains([]string{events[0].PortName, events[0].PeerName}, "leaf0013/5") {
			l.Errorf("events %+v", events)
		}
		l.Replug(l.port("leaf0013/5"))
		l.await(m.healthy)
		graph := whole.Topology.Graph(fabric.Classes{})
		if was, is := routing.Measure(graph, whole.Tables), routing.Measure(graph, m.Snapshot().Tables); is.MaxLinkLoad != was.MaxLinkLoad || is.ShiftCongestion != 1 {
			l.Errorf("mending made %+v of %+v", is, was)
		}
		if c := l.Counts(); c.TrapsRepressed == 0 || len(m.disk.logged(fabric.LinkUp)) != 1 {
			l.Errorf("%d traps were repressed; events %+v", c.TrapsRepressed, m.disk.logged(fabric.LinkUp))
		}
	})
}

func TestEverySwitchAndCableCanBeLost(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m := l.up()
		lids := m.lids()
		for n := range l.plan.Switches() {
			l.PowerOff(n.GUID)
			if n.Description != "leaf0000" {
				l.await(m.whole)
			}
			l.PowerOn(n.GUID)
			l.await(m.healthy)
		}
		for end := range l.plan.Cables() {
			l.Unplug(end)
			l.pass(2 * tick)
			l.Replug(end)
			l.await(m.healthy)
		}
		if !maps.Equal(lids, m.lids()) {
			l.Errorf("LIDs %v became %v", lids, m.lids())
		}
	})
}

func TestNoLoopFormsOnTheWay(t *testing.T) {
	for _, shape := range []string{"fattree:4", "torus:3,3,2,1", "random:12,2,1"} {
		t.Run(shape, func(t *testing.T) {
			inLab(t, shape, func(l *lab) {
				m := l.up()
				var once sync.Once
				l.OnSet(func() {
					truth := l.Snapshot()
					verdict := routing.Verify(truth.Topology.Graph(fabric.Classes{}), truth.Tables)
					loops := func(b routing.BrokenRoute) bool { return b.Cause == routing.ForwardingLoop }
					if len(verdict.CreditLoop) > 0 || slices.ContainsFunc(verdict.Broken, loops) {
						once.Do(func() { l.Errorf("between two Sets: %+v", verdict) })
					}
				})
				for _, end := range trunks(l.plan)[:12] {
					l.Unplug(end)
					l.await(m.whole)
					l.Replug(end)
					l.await(m.whole)
				}
			})
		})
	}
}

func trunks(t *fabric.Topology) (ends []fabric.PortID) {
	for a, b := range t.Cables() {
		if t.Node(a.Node).Type == fabric.Switch && t.Node(b.Node).Type == fabric.Switch {
			ends = append(ends, a)
		}
	}
	return ends
}

func TestPollingCatchesLostTraps(t *testing.T) {
	inLab(t, "fattree:8", func(l *lab) {
		m := l.up()
		l.SetFaults(sim.Faults{LoseTraps: true})
		l.PowerOff(l.guid("spine0009"))
		if took := l.await(m.whole); took > DefaultSettings().PollInterval {
			l.Errorf("it took %v", took)
		}
		l.Describe(l.guid("node00050"), "renamed mlx5_0")
		l.await(func() error { _, err := m.Snapshot().Topology.Find("renamed"); return err })
	})
}

func TestANewDescriptionIsPickedUpAtOnce(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		l.Describe(l.guid("node00020"), "gpu7\x1b[2J mlx5_0")
		l.Describe(l.guid("spine0002"), "top")
		l.pass(0)
		var messages []string
		for _, e := range m.disk.logged(fabric.DescriptionChanged) {
			messages = append(messages, e.Message)
		}
		slices.Sort(messages)
		if want := []string{`node00020 mlx5_0 is now called gpu7\x1b[2J mlx5_0`, "spine0002 is now called top"}; !slices.Equal(messages, want) {
			l.Errorf("events %q", messages)
		}
	})
}

func TestTheAuditRepairsATamperedTable(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		leaf, lid := l.guid("leaf0003"), m.lids()[l.port("node00001/1")]
		l.Tamper(leaf, lid, 1)
		if live, err := m.ReadTable(l.Context(), leaf); err != nil || live.Port(lid) != 1 || m.Snapshot().Tables[leaf].Port(lid) == 1 {
			l.Errorf("the live table has port %d, %v", live.Port(lid), err)
		}
		l.await(m.reports(fabric.TablesTampered, "leaf0003"))
		l.await(m.healthy)
	})
}

func TestAMovedHostKeepsItsLID(t *testing.T) {
	for name, faults := range map[string]sim.Faults{"with traps": {}, "without": {LoseTraps: true}} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:8", func(l *lab) {
				m := l.up()
				before := m.lids()
				l.SetFaults(faults)
				l.Plug(l.port("node00007/1"), l.port("leaf0025/1"))
				l.Plug(l.port("node00100/1"), l.port("leaf0001/4"))
				l.await(m.healthy)
				if !maps.Equal(before, m.lids()) || len(m.disk.logged(fabric.ProblemRaised)) > 0 {
					l.Errorf("LIDs changed, or problems were raised: %v", m.disk.logged(fabric.ProblemRaised))
				}
			})
		})
	}
}

func TestACloneIsHeldAndTheIncumbentKept(t *testing.T) {
	// The clones are nearer to the manager, and so the first that a restart finds.
	for clone, incumbent := range map[string]string{"node00001": "node00030", "spine0000": "spine0002"} {
		t.Run(clone, func(t *testing.T) {
			inLab(t, sim.Demo, func(l *lab) {
				m := l.up()
				l.PowerOff(l.guid(clone))
				l.await(m.whole)
				before := m.lids()
				l.SetGUID(l.guid(clone), l.guid(incumbent))
				l.PowerOn(l.guid(clone))
				for range 2 {
					l.await(m.reports(fabric.DuplicateGUID, "leaf000", l.guid(incumbent).String()))
					packets := m.Status().Packets.Sent
					l.pass(time.Minute)
					if n := m.Snapshot().Topology.Node(l.guid(incumbent)); n.HostName() != incumbent || !maps.Equal(before, m.lids()) {
						l.Errorf("%s has the GUID now", n.Name())
					}
					if sent := m.Status().Packets.Sent - packets; sent > 10_000 {
						l.Errorf("%d packets in a minute", sent)
					}
					m.stop()
					m = l.start(on(m.disk))
				}
				l.SetGUID(l.guid(clone), l.guid(clone))
				l.await(m.healthy)
			})
		})
	}
}

func TestAFlappingCableIsQuarantinedAndReleased(t *testing.T) {
	for _, cable := range []string{"leaf0003/8", "leaf0003/2"} {
		t.Run(cable, func(t *testing.T) {
			inLab(t, sim.Demo, func(l *lab) {
				m := l.up()
				blocks, generation := 0, uint64(0)
				for flap := range 30 {
					l.Unplug(l.port(cable))
					l.pass(3 * time.Second)
					l.Replug(l.port(cable))
					l.pass(3 * time.Second)
					if flap == 5 {
						blocks, generation = l.Counts().BlocksSet, m.Snapshot().Generation
					}
				}
				if made := m.Snapshot().Generation - generation; made > 0 {
					l.Errorf("24 flaps in quarantine made %d generations", made)
				}
				if err := m.reports(fabric.FlappingCable, cable)(); err != nil || l.Counts().BlocksSet != blocks {
					l.Errorf("%d blocks were written during the quarantine; %v", l.Counts().BlocksSet-blocks, err)
				}
				if took := l.await(m.healthy); took < 50*time.Second {
					l.Errorf("it was released after %v", took)
				}
			})
		})
	}
}

func TestANarrowOrSlowCableIsNamedAndCarriesLess(t *testing.T) {
	for _, c := range []struct {
		speed fabric.Speed
		width uint8
	}{{0, 1}, {fabric.SDR, 0}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			inLab(t, "leafspine:8,4,8,1", func(l *lab) {
				m := l.up()
				cable := l.port("leaf0003/9")
				share := func() (entries int) {
					for _, port := range m.Snapshot().Tables[cable.Node].Entries() {
						if port == cable.Number {
							entries++
						}
					}
					return entries
				}
				before := share()
				l.Retrain(cable, c.speed, c.width)
				l.await(m.reports(fabric.DegradedCable, "leaf0003/9"))
				if after := share(); after >= before {
					l.Errorf("it carried %d LIDs, and carries %d", before, after)
				}
				l.Retrain(cable, 0, 0)
				l.await(m.healthy)
			})
		})
	}
}

func TestANodeThatFallsSilentAffectsOnlyItself(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m := l.up()
		l.Silence(l.guid("node00009"), true)
		l.await(m.reports(fabric.SilentNode, "node00009"))
		if path := m.trace("node00000", "node00009"); path.Break != nil {
			l.Errorf("a host whose agent hangs lost its routes: %v", path.Break)
		}
		// The directed routes to most of the fabric lead through this one.
		l.Silence(l.guid("spine0000"), true)
		l.await(m.reports(fabric.SilentNode, "spine0000"))
		l.Unplug(l.port("leaf0001/3")) // which it must route round, and cannot
		l.await(m.reports(fabric.SilentNode, "spine0000", "left out"))
		if s := m.Snapshot().Topology.Summary(); s.Switches != 19 || s.EndPorts != 16 {
			l.Errorf("left with %+v", s)
		}
		l.Silence(l.guid("node00009"), false)
		l.Silence(l.guid("spine0000"), false)
		l.Replug(l.port("leaf0001/3"))
		l.await(m.healthy)
	})
}

func TestATrapStormAffectsOnlyItsSender(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		packets := m.Status().Packets.Sent
		for range 200 {
			l.Storm(l.guid("leaf0004"), 20)
			l.pass(time.Millisecond)
		}
		l.Unplug(l.port("leaf0002/8"))
		if took := l.await(m.whole); took > 0 {
			l.Errorf("a repair waited %v", took)
		}
		l.await(m.reports(fabric.TrapStorm, "leaf0004"))
		if sent := m.Status().Packets.Sent - packets; sent > 500 {
			l.Errorf("4,000 traps cost %d packets", sent)
		}
		l.await(m.only(fabric.LinkLost, "leaf0002/8"))
	})
}

func TestTheManagersOwnCable(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		l.Unplug(l.port("node00000/1"))
		l.await(m.has(fabric.LocalPortDown, "node00000"))
		l.await(m.is(fabric.Discovering))
		blocks := l.Counts().BlocksSet
		l.Replug(l.port("node00000/1"))
		l.await(m.healthy)
		if l.Counts().BlocksSet != blocks {
			l.Errorf("coming back wrote %d blocks", l.Counts().BlocksSet-blocks)
		}
	})
}

func TestARestartOnlyAsksHostsToRegisterAgain(t *testing.T) {
	for _, shape := range []string{"fattree:6", "torus:3,3,3,1"} {
		t.Run(shape, func(t *testing.T) {
			inLab(t, shape, func(l *lab) {
				m := l.up()
				l.Unplug(trunks(l.plan)[5])
				l.await(m.whole)
				m.kill()
				sets, generation := l.Counts().Sets, m.Snapshot().Generation
				m = l.up(on(m.disk))
				if l.Counts().Sets-sets != l.plan.Summary().EndPorts || m.Snapshot().Generation <= generation {
					l.Errorf("%d Sets; generation %d follows %d", l.Counts().Sets-sets, m.Snapshot().Generation, generation)
				}
			})
		})
	}
}

func mkey(key uint64, level uint8) option {
	return with(func(c *Config) { c.MKey, c.MKeyProtection = key, level })
}

func TestMKeysAreStoredBeforeTheyAreSent(t *testing.T) {
	for level := range uint8(4) {
		t.Run(fmt.Sprint("level ", level), func(t *testing.T) {
			inLab(t, "leafspine:3,2,2,1", func(l *lab) {
				d, host := new(disk), l.port("node00005/1")
				l.OnSet(func() {
					if keys, _ := d.MKeys(); l.MKey(host) != 0 && !slices.Contains(keys, l.MKey(host)) {
						l.Errorf("a port holds a key that is not among %x", keys)
					}
				})
				for _, key := range []uint64{0xA, 0xB, 0} {
					m := l.up(on(d), mkey(key, min(level, uint8(key))))
					for e := range l.plan.Endpoints() {
						if got := l.MKey(e.ID()); got != key {
							l.Errorf("%v holds %x, want %x", e, got, key)
						}
					}
					l.Unplug(l.port("leaf0002/3"))
					l.await(m.whole)
					l.Replug(l.port("leaf0002/3"))
					l.await(m.healthy)
					m.stop()
				}
			})
		})
	}
}

func TestALostMKeyIsRecoveredWhenItsLeaseRunsOut(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		l.up(mkey(0xA, 2), with(func(c *Config) { c.MKeyLease = 5 * time.Second })).stop()
		locked := l.start(mkey(0xB, 2))
		l.pass(5 * time.Second)
		if err := read(locked.disk, func() error { return locked.disk.exited }); !strings.Contains(fmt.Sprint(err), "M_Key") {
			l.Errorf("a manager that is locked out of its own port ended with %v", err)
		}
		l.pass(time.Second)
		l.up(mkey(0xB, 2))
		if got := l.MKey(l.port("node00001/1")); got != 0xB {
			l.Errorf("a host holds %x", got)
		}
	})
}

func TestTheManagersOwnSwitchRefusingIsAProblemAndNoSpin(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		l.Refuse(l.guid("leaf0000"), true)
		m := l.start()
		l.await(m.has(fabric.FaultyNode, "leaf0000"))
		l.pass(time.Minute)
		if m.Status().Up || m.Status().Packets.Sent > 100_000 {
			l.Errorf("up is %v after %+v", m.Status().Up, m.Status().Packets)
		}
		l.Refuse(l.guid("leaf0000"), false)
		l.await(m.healthy)
	})
}

func TestAnotherPortIsNotTakenForTheLostOne(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		m.mu.Lock()
		m.at = l.port("node00030/1")
		m.mu.Unlock()
		m.unplug()
		l.await(m.has(fabric.DeviceLost, "the port is now"))
	})
}

func TestASmallSwitchRenumbersNothingAtARestart(t *testing.T) {
	plan := edited(t, topologyOf(t, sim.Demo), func(n *fabric.Node) {
		if n.Description == "spine0001" {
			n.TableCapacity = 64
		} else if n.Type == fabric.Adapter {
			n.Ports[1].LID = fabric.LID(100 + n.GUID%1024)
		}
	})
	inLabOf(t, plan, func(l *lab) {
		l.PowerOff(l.guid("spine0001"))
		m := l.up()
		before := m.lids()
		m.stop()
		l.PowerOn(l.guid("spine0001"))
		m = l.start(on(m.disk))
		l.await(m.reports(fabric.OutOfLIDs, "spine0001"))
		if !maps.Equal(before, m.lids()) {
			l.Errorf("LIDs %v became %v", before, m.lids())
		}
	})
}

// The traps of one change arrive in any order, and the first may come from beyond it.
func TestARepairWaitsForNoTimerWhicheverTrapComesFirst(t *testing.T) {
	plan := topologyOf(t, "fattree:4")
	tell := func(witness fabric.GUID, change string, breakIt func(*lab)) {
		inLabOf(t, plan, func(l *lab) {
			m := l.up()
			l.SetFaults(sim.Faults{LoseTraps: true})
			breakIt(l)
			m.pending.trap(wire.Trap{From: m.Snapshot().Topology.Node(witness).Ports[0].LID, Kind: wire.TrapLinkChanged})
			if took := l.await(m.whole); took > 0 {
				l.Errorf("told by %s of the loss of %s, the repair waited %v", plan.Node(witness).Name(), change, took)
			}
		})
	}
	for n := range plan.Switches() {
		for _, p := range n.Ports {
			peer := plan.Node(p.Peer.Node)
			if peer == nil || peer.Type != fabric.Switch {
				continue
			}
			tell(n.GUID, plan.PortName(p.Peer), func(l *lab) { l.Unplug(p.Peer) })
			if peer.Description != "leaf0000" { // the manager's own
				tell(n.GUID, peer.Name(), func(l *lab) { l.PowerOff(peer.GUID) })
			}
		}
	}
}
