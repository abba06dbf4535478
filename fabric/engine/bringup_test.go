package engine

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// oddities has a two-port adapter, one cabled on port 2 only, a router, parallel
// cables and a cable from a switch to itself.
const oddities = `
Hca 2 "both"
[1] "left"[1]
[2] "right"[1]

Hca 2 "second"
[2] "left"[2]

Rt 2 "gateway"
[1] "right"[2]

Switch 8 "left"
[1] "both"[1]
[2] "second"[2]
[3] "right"[3]
[4] "right"[4]
[5] "left"[6]
[6] "left"[5]

Switch 8 "right"
[1] "both"[2]
[2] "gateway"[1]
[3] "left"[3]
[4] "left"[4]
`

const backToBack = `
Hca 1 "a"
[1] "b"[1]

Hca 1 "b"
[1] "a"[1]
`

func TestBringsUpAnyShape(t *testing.T) {
	for name, spec := range map[string]string{
		"demo": sim.Demo, "three levels": "fattree:6", "torus": "torus:3,3,3,1", "dragonfly": "dragonfly:3,1,2",
		"random": "random:20,2,2", "oddities": oddities, "back to back": backToBack,
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, spec, func(l *lab) {
				m := l.up()
				l.await(m.healthy)
				s := m.Snapshot()
				for from := range s.Topology.Endpoints() {
					for to := range s.Topology.Endpoints() {
						if path := s.Trace(from, to); path.Break != nil {
							l.Fatalf("%v to %v: %v", from, to, path.Break)
						}
					}
				}
				if c := l.Counts(); c.Overflows+c.Refused > 0 || m.Status().Packets.Timeouts > 0 {
					l.Errorf("a faultless fabric lost or refused packets: %+v", c)
				}
			})
		})
	}
}

func TestRunsOnASwitch(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m := l.up(at(l.port("core0001/0")))
		if got := m.Snapshot().Topology.Origin(); got != l.port("core0001/0") {
			l.Errorf("origin is %v", got)
		}
	})
}

func TestAQuietFabricIsLeftAlone(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		generation, sets := m.Snapshot().Generation, l.Counts().Sets
		l.pass(time.Minute)
		if m.Snapshot().Generation != generation || l.Counts().Sets != sets {
			l.Errorf("generation %d became %d, after %d Sets", generation, m.Snapshot().Generation, l.Counts().Sets-sets)
		}
		report, err := m.Sweep(l.Context())
		if err != nil || report.Generation != generation+1 || report.Packets.Sent == 0 || l.Counts().Sets != sets {
			l.Errorf("a requested sweep gave %+v, %v, and %d Sets", report, err, l.Counts().Sets-sets)
		}
	})
}

func TestReadsEverySpeedAndWidth(t *testing.T) {
	for speed := fabric.SDR; speed <= fabric.XDR; speed++ {
		t.Run(speed.String(), func(t *testing.T) {
			width := []uint8{4, 2, 1, 8, 12}[speed%5]
			plan := edited(t, topologyOf(t, "leafspine:2,2,1,1"), func(n *fabric.Node) {
				n.VendorID, n.DeviceID = 0x2c9, 0x1003
				for i := range n.Ports {
					n.Ports[i].Speed, n.Ports[i].Width = speed, width
				}
			})
			inLabOf(t, plan, func(l *lab) {
				topology := l.up().Snapshot().Topology
				for a, b := range topology.Cables() {
					for _, end := range []fabric.PortID{a, b} {
						if p := topology.Port(end); p.Speed != speed || p.Width != width {
							l.Errorf("%s is %dx %v, want %dx", topology.PortName(end), p.Width, p.Speed, width)
						}
					}
				}
			})
		})
	}
}

func TestACableGetsWhatBothEndsCanDo(t *testing.T) {
	plan := edited(t, topologyOf(t, sim.Demo), func(n *fabric.Node) {
		for i := range n.Ports {
			n.Ports[i].MTUCap, n.Ports[i].VLCap = 4096, 8
			if n.HostName() == "node00007" {
				n.Ports[i].MTUCap, n.Ports[i].VLCap = 1024, 2
			}
		}
	})
	inLabOf(t, plan, func(l *lab) {
		m := l.up(with(func(c *Config) { c.MaxVLs = 4 }))
		truth := l.Snapshot().Topology
		for name, want := range map[string][2]int{"node00007/1": {1024, 2}, "leaf0001/2": {1024, 2}, "leaf0001/3": {4096, 4}} {
			if p := truth.Port(l.port(name)); [2]int{int(p.MTU), int(p.VLs)} != want {
				l.Errorf("%s has MTU %d and %d lanes, want %v", name, p.MTU, p.VLs, want)
			}
		}
		if s := m.Snapshot().Topology.Summary(); s.MinMTU != 1024 || s.MinVLs != 2 {
			l.Errorf("summary %+v", s)
		}
		if got := m.trace("node00000", "node00007").MTU; got != 1024 {
			l.Errorf("the path's MTU is %d", got)
		}
		if keys := m.Snapshot().Topology.Port(l.port("node00007/1")).PKeys; len(keys) != 1 || keys[0] != 0xFFFF {
			l.Errorf("P_Keys %v", keys)
		}
	})
}

func TestStopsAt63Hops(t *testing.T) {
	var chain strings.Builder
	chain.WriteString("Hca 1 \"host\"\n[1] \"s1\"[1]\n\n")
	for i := 1; i <= 65; i++ {
		before := fmt.Sprintf(`"s%d"[2]`, i-1)
		if i == 1 {
			before = `"host"[1]`
		}
		fmt.Fprintf(&chain, "Switch 2 \"s%d\"\n[1] %s\n", i, before)
		if i < 65 {
			fmt.Fprintf(&chain, "[2] \"s%d\"[1]\n\n", i+1)
		}
	}
	inLab(t, chain.String(), func(l *lab) {
		m := l.start()
		l.await(m.reports(fabric.TooFar, "s63/2"))
		if got := m.Snapshot().Topology.Summary().Switches; got != 63 {
			l.Errorf("found %d switches", got)
		}
	})
}

func TestSurvivesAnUnreliableFabric(t *testing.T) {
	for name, faults := range map[string]sim.Faults{
		"5% lost": {Loss: 0.05}, "20% lost": {Loss: 0.2}, "repeated": {Repeat: 0.2}, "slow": {Delay: 150 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:4", func(l *lab) {
				l.SetFaults(faults)
				m := l.up()
				if faults.Loss > 0 && m.Status().Packets.Timeouts == 0 {
					l.Error("no packet was lost")
				}
			})
		})
	}
}

func TestABadNodeIsNamedWhileTheRestComesUp(t *testing.T) {
	for _, fault := range []struct {
		name string
		set  func(*sim.Fabric, fabric.GUID, bool)
		kind fabric.ProblemKind
	}{
		{"silent", (*sim.Fabric).Silence, fabric.SilentNode},
		{"garbled", (*sim.Fabric).Garble, fabric.FaultyNode},
		{"refusing", (*sim.Fabric).Refuse, fabric.FaultyNode},
	} {
		for node, place := range map[string]string{"node00007": "leaf0001/2", "spine0000": "leaf0000/7"} {
			t.Run(fault.name+" "+node, func(t *testing.T) {
				inLab(t, sim.Demo, func(l *lab) {
					fault.set(l.Fabric, l.guid(node), true)
					m := l.start()
					if fault.name == "refusing" {
						place = node // it did say who it is
					}
					l.await(m.reports(fault.kind, place))
					if got, want := len(m.Snapshot().Topology.Nodes()), len(l.plan.Nodes())-1; got != want {
						l.Errorf("%d nodes came up, want %d", got, want)
					}
					blocks := l.Counts().BlocksSet
					l.pass(time.Minute)
					if l.Counts().BlocksSet != blocks {
						l.Errorf("trying it again wrote %d blocks", l.Counts().BlocksSet-blocks)
					}
					fault.set(l.Fabric, l.guid(node), false)
					l.await(m.healthy)
				})
			})
		}
	}
}

func TestLIDsAreStable(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up(with(func(c *Config) { c.LMC = 2 }))
		before := m.lids()
		if p := l.Snapshot().Topology.Port(l.port("node00007/1")); p.LMC != 2 || p.LID%4 != 0 {
			l.Errorf("a host has LID %d and LMC %d", p.LID, p.LMC)
		}
		m.stop()

		// With the ports' memory gone, and then with the manager's.
		for _, n := range l.plan.Nodes() {
			l.PowerOff(n.GUID)
			l.PowerOn(n.GUID)
		}
		for _, d := range []*disk{m.disk, new(disk)} {
			m = l.up(on(d), at(l.port("node00030/1")), with(func(c *Config) { c.LMC = 2 }))
			if after := m.lids(); !maps.Equal(before, after) {
				l.Errorf("LIDs %v became %v", before, after)
			}
			m.stop()
		}
	})
}

func TestRefusesAFabricPastTheLIDLimit(t *testing.T) {
	inLab(t, "leafspine:20,1,20,1", func(l *lab) {
		m := l.start(with(func(c *Config) { c.LMC = 7 }))
		l.await(m.has(fabric.OutOfLIDs, "51221 LIDs", "lower the LMC"))
		if l.Counts().Sets > 0 || m.Status().Up {
			l.Errorf("%d Sets were sent", l.Counts().Sets)
		}
		if o := m.Snapshot().Outcome.Of(fabric.Item{Port: l.port("node00003/1"), Kind: fabric.ItemLID}); o.State != fabric.Pending {
			l.Errorf("a LID that was never set is %v", o.State)
		}
	})
}

func TestLeavesOutASwitchWhoseTableIsTooSmall(t *testing.T) {
	plan := edited(t, topologyOf(t, "leafspine:8,3,9,1"), func(n *fabric.Node) {
		if n.Description == "spine0001" {
			n.TableCapacity = 64
		}
	})
	inLabOf(t, plan, func(l *lab) { l.await(l.start().reports(fabric.OutOfLIDs, "spine0001", "64 LIDs")) })
}

func TestACreditLoopIsWrittenOnlyIfAllowed(t *testing.T) {
	inLab(t, "torus:6,1,1,1", func(l *lab) {
		minHop := with(func(c *Config) { c.Routing = routing.MinHop })
		m := l.start(minHop)
		l.await(m.has(fabric.RoutingFailed, "credit loop"))
		if state := l.Snapshot().Topology.Port(l.port("node00003/1")).State; l.Counts().BlocksSet > 0 || state == fabric.Active || m.Status().Up {
			l.Errorf("%d blocks were written, and a host is %v", l.Counts().BlocksSet, state)
		}
		m.stop()

		m = l.start(minHop, with(func(c *Config) { c.AllowCreditLoops = true }))
		l.await(m.has(fabric.CreditLoop))
		if path := m.trace("node00000", "node00003"); path.Break != nil {
			l.Error(path.Break)
		}
	})
}

func TestARoutingFaultKeepsTheLastGoodTables(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up(with(func(c *Config) {
			c.router = func(g *routing.Graph, o routing.Options) (*routing.Result, error) {
				if len(g.EndPorts) < 36 {
					panic("index out of range")
				}
				return routing.Route(g, o)
			}
		}))
		blocks := l.Counts().BlocksSet
		l.Unplug(l.port("node00007/1"))
		l.await(m.has(fabric.RoutingFailed, "crashed"))
		if path := m.trace("node00000", "node00030"); path.Break != nil || l.Counts().BlocksSet != blocks {
			l.Errorf("%d blocks were written; %v", l.Counts().BlocksSet-blocks, path.Break)
		}
		l.Replug(l.port("node00007/1"))
		l.await(m.healthy)
	})
}

func TestAFullDiskDoesNotStopTheFabric(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		d := &disk{full: errors.New("no space left on device")}
		m := l.start(on(d))
		l.await(m.reports(fabric.StorageFailed, "no space left"))
		d.fill(nil)
		l.await(m.healthy)
		if stored, _ := d.LIDs(); len(stored) != len(m.lids()) {
			l.Errorf("%d LIDs were stored once there was room", len(stored))
		}
	})
}

func TestTheDeviceMayComeAndGo(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		l.RemoveDevice(l.port("node00000/1"))
		l.await(m.has(fabric.DeviceLost))
		if _, err := m.Sweep(l.Context()); !errors.Is(err, ErrUnavailable) || m.Status().Up {
			l.Errorf("a sweep with no device gave %v", err)
		}
		l.Unplug(l.port("leaf0002/8"))
		l.RestoreDevice(l.port("node00000/1"))
		l.await(m.only(fabric.LinkLost, "leaf0002/8"))

		l.RemoveDevice(l.port("node00001/1"))
		second := l.start(at(l.port("node00001/1")))
		l.await(func() error {
			if read(second.disk, func() error { return second.disk.exited }) == nil {
				return errors.New("a manager that never had its device is still running")
			}
			return nil
		})
	})
}

func TestAssignLIDsKeepsWhatAFileHas(t *testing.T) {
	plan := edited(t, topologyOf(t, sim.Demo), func(n *fabric.Node) {
		if n.HostName() == "node00007" || n.HostName() == "node00008" {
			n.Ports[1].LID = 100
		}
	})
	addressed, err := AssignLIDs(plan, 1)
	if err != nil {
		t.Fatal(err)
	}
	if e, _ := addressed.ByLID(101); e.Node == nil || e.Node.HostName() != "node00007" {
		t.Errorf("LID 101 belongs to %v", e.Node)
	}
	if result, err := routing.Route(addressed.Graph(fabric.Classes{}), routing.Options{}); err != nil || len(result.HostOrder) != 36 {
		t.Errorf("routing the result: %v", err)
	}
}

func TestSettingsOutOfRangeAreNamed(t *testing.T) {
	for name, spoil := range map[string]func(*Settings){
		"priority":         func(s *Settings) { s.Priority = 16 },
		"lmc":              func(s *Settings) { s.LMC = 8 },
		"max-vls":          func(s *Settings) { s.MaxVLs = 3 },
		"m-key-protection": func(s *Settings) { s.MKeyProtection = 2 },
		"m-key-lease":      func(s *Settings) { s.MKeyLease = 1500 * time.Millisecond },
		"routing-file":     func(s *Settings) { s.Routing = routing.File },
		"poll-interval":    func(s *Settings) { s.PollInterval = 0 },
	} {
		s := DefaultSettings()
		spoil(&s)
		if !strings.Contains(fmt.Sprint(s.Validate()), name) {
			t.Errorf("%s: %v", name, s.Validate())
		}
	}
}
