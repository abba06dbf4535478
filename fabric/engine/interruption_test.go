package engine

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// Stories in which the fabric changes in the middle of a sweep.

// firstUplink is the cable by which the manager reaches nearly everything.
func (l *lab) firstUplink() fabric.PortID {
	leaf := l.plan.Node(l.guid("leaf0000"))
	for number, p := range leaf.Ports {
		if peer := l.plan.Node(p.Peer.Node); peer != nil && peer.Type == fabric.Switch {
			return leaf.PortID(uint8(number))
		}
	}
	l.Fatal("the manager's leaf has no uplink")
	return fabric.PortID{}
}

func TestACutDuringBringUpIsNotWaitedForAtEveryNodeBehindIt(t *testing.T) {
	for name, stage := range map[string]struct {
		method    mad.Method
		attribute mad.Attribute
		nth       int64
	}{"describing": {mad.Get, mad.AttrNodeDescription, 200}, "configuring": {mad.Set, mad.AttrPortInfo, 1}, "writing tables": {mad.Set, mad.AttrLinearTable, 1}} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:12", func(l *lab) {
				var cut atomic.Bool
				m := l.start(justBefore(stage.nth, stage.method, stage.attribute, func() { l.Unplug(l.firstUplink()); cut.Store(true) }))
				if took := l.await(m.whole); !cut.Load() || took > 5*time.Second {
					l.Errorf("with a cut (%t), it took %v", cut.Load(), took)
				}
			})
		})
	}
}

// watchForLoops fails the story if the switches hold a loop after any Set.
func (l *lab) watchForLoops() {
	var seen atomic.Bool
	l.OnSet(func() {
		truth := l.Snapshot()
		verdict := routing.Verify(truth.Topology.Graph(fabric.Classes{}), truth.Tables)
		loops := slices.ContainsFunc(verdict.Broken, func(b routing.BrokenRoute) bool { return b.Cause == routing.ForwardingLoop })
		if (loops || len(verdict.CreditLoop) > 0) && !seen.Load() {
			seen.Store(true)
			l.Errorf("between two Sets: forwarding loop %t, credit loop %v", loops, verdict.CreditLoop)
		}
	})
}

// A block that was not acknowledged still holds its old routes, or its new ones.
func TestNoLoopFormsWhenASecondCutInterruptsARepair(t *testing.T) {
	plan := topologyOf(t, "fattree:4")
	for _, first := range trunks(plan) {
		t.Run(plan.PortName(first), func(t *testing.T) {
			inLabOf(t, plan, func(l *lab) {
				var repairing atomic.Bool
				m := l.up(tapped(func(p *mad.MAD) time.Duration {
					if p.Method() == mad.Set && p.Attribute() == mad.AttrLinearTable && repairing.Load() {
						repairing.Store(false)
						l.Unplug(l.firstUplink())
					}
					return 0
				}))
				l.watchForLoops()
				repairing.Store(true)
				l.Unplug(first)
				l.await(m.whole)
			})
		})
	}
}

func TestACutWhileTablesAreAdoptedMovesNoMoreThanACutAfterwards(t *testing.T) {
	blocks := func(during bool) (written int) {
		inLab(t, "fattree:8", func(l *lab) {
			m := l.up()
			m.kill()
			before, cut := l.Counts().BlocksSet, func() { l.Unplug(l.firstUplink()) }
			if during {
				m = l.start(on(m.disk), justBefore(1, mad.Get, mad.AttrLinearTable, cut))
			} else {
				m = l.up(on(m.disk))
				cut()
			}
			l.await(m.whole)
			written = l.Counts().BlocksSet - before
		})
		return written
	}
	if during, after := blocks(true), blocks(false); during > 2*after {
		t.Errorf("%d blocks were written, against %d", during, after)
	}
}

func (l *lab) swap(a, b fabric.PortID) {
	farA, farB := l.plan.Port(a).Peer, l.plan.Port(b).Peer
	l.Plug(a, farB)
	l.Plug(b, farA)
}

// A link that goes from Init through Down to Init looks as it did, and takes every Set.
func TestHostsSwappedDuringBringUpNeverUseEachOthersKeys(t *testing.T) {
	for name, attribute := range map[string]mad.Attribute{"before adoption": mad.AttrSwitchInfo, "after adoption": mad.AttrPKeyTable} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:4", func(l *lab) {
				member, stranger := l.port("node00010/1"), l.port("node00011/1")
				l.OnSet(func() {
					if p := l.Snapshot().Topology.Port(stranger); p.State == fabric.Active && slices.Contains(p.PKeys, 0x8010) {
						l.Errorf("the stranger is active with the keys %v", p.PKeys)
					}
				})
				m := l.start(on(&disk{intent: &fabric.Intent{Revision: 1, Partitions: []fabric.Partition{tenant(0x10, "node00010")}}}),
					justBefore(1, mad.Set, attribute, func() { l.swap(member, stranger) }))
				l.await(m.healthy)
				if p := l.Snapshot().Topology.Port(member); !slices.Contains(p.PKeys, 0x8010) {
					l.Errorf("the member has the keys %v", p.PKeys)
				}
			})
		})
	}
}

func TestALIDThatWentToTheWrongHostIsPutRight(t *testing.T) {
	inLab(t, "torus:3,3,2,1", func(l *lab) {
		m := l.start(justBefore(108, mad.Set, mad.AttrPortInfo, func() { l.swap(l.port("sw0012/6"), l.port("sw0017/5")) }))
		l.await(m.whole)
	})
	inLab(t, "fattree:4", func(l *lab) {
		l.await(l.start(atPacket(382, func() { l.swap(l.port("leaf0003/3"), l.port("leaf0006/4")) })).whole)
	})
}

// What lay behind the switch is out of reach for a moment, and must still be read.
func TestASwitchLostDuringARestartChangesNoLID(t *testing.T) {
	plan := topologyOf(t, "random:12,2,2")
	for packet := int64(1); packet < 350; packet += 6 {
		for _, lost := range []string{"sw0001", "sw0011"} {
			inLabOf(t, plan, func(l *lab) {
				m := l.up()
				m.kill()
				lids := m.lids()
				m = l.up(atPacket(packet, func() { l.PowerOff(l.guid(lost)) })) // with nothing stored, so a LID that is not read is lost
				for port, lid := range m.lids() {
					if lids[port] != lid {
						l.Errorf("losing %s at packet %d changed the LID of %s", lost, packet, plan.PortName(port))
					}
				}
			})
		}
	}
}

func TestCablesSwappedDuringBringUpAreSeenBeforeAnyRouteUsesThem(t *testing.T) {
	for name, ends := range map[string][2]string{"hosts": {"node00100/1", "node00101/1"}, "trunks": {"leaf0013/5", "leaf0013/6"}, "on the way": {"spine0000/2", "spine0000/3"}} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "fattree:8", func(l *lab) {
				l.SetFaults(sim.Faults{LoseTraps: true})
				m := l.start(justBefore(1, mad.Set, mad.AttrPortInfo, func() { l.swap(l.port(ends[0]), l.port(ends[1])) }))
				l.await(m.is(fabric.Master))
				if err := m.healthy(); err != nil {
					l.Errorf("after the first sweep: %v", err)
				}
			})
		})
	}
}
