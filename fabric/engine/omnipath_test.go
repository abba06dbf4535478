package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

const applicationKey fabric.PKey = 0x8001

func inOmniPathLab(t *testing.T, shape string, story func(*lab)) {
	t.Helper()
	plan, err := sim.OmniPathShape(shape)
	if err != nil {
		t.Fatal(err)
	}
	inLabOn(t, sim.NewOmniPath, plan, story)
}

// openPartition is the one in which all hosts talk, unless they are told otherwise.
func (l *lab) openPartition() fabric.PKey {
	if l.IsOmniPath() {
		return applicationKey.Partition()
	}
	return fabric.DefaultPartition
}

func (l *lab) delivers(from, to string, key fabric.PKey, sl uint8) bool {
	destination := l.port(to + "/1")
	return slices.Contains(l.Ping(l.port(from+"/1"), l.Registers()[destination.Node].Ports[1].LID, key, sl), destination)
}

// holdsKeys holds when a host has just that table, and its switch's port the same with one management key.
func (l *lab) holdsKeys(host string, want ...fabric.PKey) func() error {
	return func() error {
		id, want := l.port(host+"/1"), want
		for _, end := range []fabric.PortID{id, l.plan.Port(id).Peer} {
			if keys, _, _ := l.PKeys(end); !slices.Equal(keys, want) {
				return fmt.Errorf("%s holds %v, and not %v", l.plan.PortName(end), keys, want)
			}
			if slices.Contains(want, 0xffff) {
				want = slices.Replace(slices.Clone(want), 1, 2, 0)
			}
		}
		return nil
	}
}

func TestOmniPathComesUpAndCarriesTraffic(t *testing.T) {
	// The last has switches of more than 64 ports, and with its LMC more LFT blocks than one MAD holds.
	for shape, lmc := range map[string]uint8{sim.Demo: 0, "torus:3,3,1,1": 2, "leafspine:2,1,70,1": 4} {
		t.Run(shape, func(t *testing.T) {
			inOmniPathLab(t, shape, func(l *lab) {
				m := l.start(with(func(c *Config) { c.LMC, c.MKey = lmc, 0xBEEF }))
				l.await(m.healthy)
				l.await(l.holdsKeys("node00001", 0x8001, 0x7fff, 0xffff))
				var members []fabric.PortID
				var mlid fabric.LID
				for e := range l.plan.Endpoints() {
					if name := fabric.HostName(e.Node.Description); e.Node.Type == fabric.Adapter && name != "node00001" {
						if !l.delivers(name, "node00001", applicationKey, 0) || !l.delivers("node00001", name, applicationKey, 3) {
							l.Errorf("%s and node00001 cannot talk", name)
						}
						mlid, _ = l.joinBroadcast(m, e.ID(), l.openPartition())
						members = append(members, e.ID())
					}
				}
				l.await(func() error {
					if heard := l.Ping(members[0], mlid, applicationKey, 0); len(heard) != len(members)-1 {
						return fmt.Errorf("%d of %d others heard a broadcast", len(heard), len(members)-1)
					}
					return nil
				})
				sets := l.Counts().Sets
				l.pass(30 * time.Minute)
				if err := m.healthy(); err != nil || l.Counts().Sets != sets {
					l.Errorf("a quiet fabric got %d more Sets: %v", l.Counts().Sets-sets, err)
				}
			})
		})
	}
}

func TestOmniPathGivesTheFullManagementKeyOnlyWhereBothSwitchAndIntentAllow(t *testing.T) {
	inOmniPathLab(t, sim.Demo, func(l *lab) {
		l.AllowManagement(l.plan.Port(l.port("node00007/1")).Peer, false)
		m := l.up()
		apply := func(p fabric.Partition) {
			if _, err := m.Apply(l.Context(), put(p)); err != nil {
				l.Fatal(err)
			}
		}
		apply(tenant(0x10, "node00007", "node00008"))
		apply(fabric.Partition{Key: fabric.DefaultPartition, Members: []fabric.Member{{Set: fabric.AllPorts}, {Host: "node00007", Full: true}, {Host: "node00008", Full: true}}})
		l.await(l.holdsKeys("node00009", 0x8001, 0x7fff))
		l.await(l.holdsKeys("node00008", 0x8001, 0x7fff, 0xffff, 0x8010))
		l.await(l.holdsKeys("node00007", 0x8001, 0x7fff, 0, 0x8010))
		l.await(m.healthy)
		if _, status := l.joinBroadcast(m, l.port("node00007/1"), l.openPartition()); status != 0 {
			l.Errorf("a host with the limited key alone was refused: %v", status)
		}
		if !l.delivers("node00007", "node00008", 0x8010, 0) || l.delivers("node00009", "node00008", 0x8010, 0) || l.delivers("node00007", "node00009", 0xffff, 0) {
			l.Error("the keys are not enforced as they were given")
		}
	})
}

func TestOmniPathGivesEachServiceLevelItsVL(t *testing.T) {
	inOmniPathLab(t, sim.Demo, func(l *lab) {
		m := l.start(with(func(c *Config) {
			c.QoS = fabric.QoS{SLToVL: []uint8{0, 1, 2, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, Low: []fabric.LaneWeight{{Lane: 0, Weight: 200}, {Lane: 2, Weight: 50}}}
		}))
		l.await(m.healthy)
		// VL 1 has no turn, and SL 3 is dropped.
		for sl, want := range []bool{true, false, true, false, true} {
			if got := l.delivers("node00001", "node00030", applicationKey, uint8(sl)); got != want {
				l.Errorf("SL %d arrives: %v", sl, got)
			}
		}
		if port := l.Snapshot().Topology.Port(l.port("leaf0001/8")); port.VLs != 3 || port.MTU != 10240 {
			l.Errorf("a link has %d VLs and MTU %d", port.VLs, port.MTU)
		}
	})
}

func TestOmniPathQuarantinesANodeThatItsSwitchContradicts(t *testing.T) {
	for name, lie := range map[string]func(l *lab, node fabric.GUID, on bool){
		"GUID": func(l *lab, node fabric.GUID, on bool) {
			l.SetGUID(node, map[bool]fabric.GUID{true: l.guid("node00020"), false: node}[on])
		},
		"type": func(l *lab, node fabric.GUID, on bool) {
			l.SetHabits(node, sim.Habits{ClaimsType: map[bool]fabric.NodeType{true: fabric.Switch}[on]})
		},
	} {
		t.Run(name, func(t *testing.T) {
			inOmniPathLab(t, sim.Demo, func(l *lab) {
				liar := l.guid("node00007")
				l.PowerOff(l.guid("node00020")) // so that nothing but its switch can give it away
				m := l.up()
				lie(l, liar, true)
				l.Describe(liar, "node00020 hfi1_0")
				l.await(m.reports(fabric.FalseIdentity, "leaf0001/2", "quarantined", liar.String()))
				l.await(func() error {
					if state := l.Registers()[liar].Ports[1].State; state != fabric.Init || m.Snapshot().Topology.Node(l.guid("node00020")) != nil {
						return fmt.Errorf("it is %v, or was taken at its word", state)
					}
					return nil
				})
				lie(l, liar, false)
				l.await(m.healthy)
			})
		})
	}
}

func TestOmniPathHandsOverWithNothingMoved(t *testing.T) {
	inOmniPathLab(t, sim.Demo, func(l *lab) {
		first := l.up()
		lids, tables, blocks := first.lids(), first.Snapshot().Tables, l.Counts().BlocksSet
		second := l.start(at(l.port("node00030/1")), priority(5))
		l.await(func() error { return cmp.Or(second.healthy(), first.is(fabric.Standby)()) })
		for guid, table := range l.Snapshot().Tables {
			if !table.Equal(tables[guid]) {
				l.Errorf("the LFT of %s moved", l.plan.Node(guid).Name())
			}
		}
		if !maps.Equal(lids, second.lids()) || l.Counts().BlocksSet != blocks {
			l.Errorf("LIDs moved, or %d blocks were written", l.Counts().BlocksSet-blocks)
		}
		second.kill()
		l.await(first.healthy)
	})
}

func TestOmniPathNamesALinkThatHasLostALane(t *testing.T) {
	inOmniPathLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		l.Retrain(l.port("leaf0001/8"), 0, 3)
		l.await(m.only(fabric.DegradedCable, "leaf0001/8", "3x"))
	})
}

func TestOmniPathLoopTestNamesExactlyTheBadLink(t *testing.T) {
	for _, c := range []struct {
		exhaustive bool
		rate       float64
		reason     string
	}{
		{false, 1e-6, "link quality at leaf0002/8 is 1 of 5"},
		{true, 5e-9, "link quality at leaf0002/8 is 3 of 5"},
		{false, 1e-4, "PortRcvErrors rose"},
	} {
		t.Run(fmt.Sprint(c.exhaustive, c.rate), func(t *testing.T) {
			inOmniPathLab(t, sim.Demo, func(l *lab) {
				m, bad := l.up(), l.port("leaf0002/8")
				l.Corrupt(bad, c.rate)
				l.Corrupt(l.port("leaf0004/9"), 5e-10) // it has replays, and is still very good
				m.startLoops(10*time.Second, func(s *fabric.LoopSettings) { s.Exhaustive = c.exhaustive })
				cables := m.awaitLoops(fabric.LoopsCompleted).Cables
				for _, cable := range cables {
					isBad := cable.Directions[0].To == bad || cable.Directions[1].To == bad
					if isBad && (cable.Verdict != fabric.Failed || !strings.Contains(cable.Reason, c.reason)) || !isBad && cable.Verdict != fabric.Passed {
						l.Errorf("%s is %v: %s", l.plan.PortName(cable.Directions[0].To), cable.Verdict, cable.Reason)
					}
				}
				if len(cables) != 36 || l.Circulating() != 0 {
					l.Errorf("%d cables were judged, and %d packets are left", len(cables), l.Circulating())
				}
				l.await(m.has(fabric.LinkErrors, "leaf0002/8"))
			})
		})
	}
}
