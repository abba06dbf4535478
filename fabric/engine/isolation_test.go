package engine

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

func ipTenant(key fabric.PKey, hosts ...string) fabric.Partition {
	p := tenant(key, hosts...)
	p.IPoIB = true
	return p
}

// routeAfter runs a hook before each routing, which fails if the hook does.
func routeAfter(hook func() error) option {
	return with(func(c *Config) {
		c.router = func(g *routing.Graph, o routing.Options) (*routing.Result, error) {
			if err := hook(); err != nil {
				return nil, err
			}
			return routing.Route(g, o)
		}
	})
}

func TestTheAdministratorKnowsOfKeysAsSoonAsHostsDo(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		var broken atomic.Bool
		m := l.up(routeAfter(func() error {
			if broken.Load() {
				return errors.New("no routes today")
			}
			return nil
		}))
		m.apply(put(ipTenant(0x10, "node00001")))
		broken.Store(true) // so that the sweep stops between writing the keys and activating hosts
		l.PowerOff(l.guid("node00005"))
		if _, err := m.Apply(l.Context(), put(ipTenant(0x10, "node00004")), put(ipTenant(0x20, "node00004"))); err != nil {
			l.Fatal(err)
		}
		l.await(m.has(fabric.RoutingFailed))
		for _, key := range []fabric.PKey{0x10, 0x20} {
			if _, status := l.joinBroadcast(m, l.port("node00004/1"), key); status != 0 {
				l.Errorf("a new member of %v was refused: %v", key, status)
			}
		}
		if _, status := l.joinBroadcast(m, l.port("node00001/1"), 0x10); status == 0 {
			l.Error("a removed member joined")
		}
	})
}

func TestTheAuditRepairsPartitions(t *testing.T) {
	for name, tamper := range map[string]func(*lab, fabric.PortID){
		"the host's keys":   func(l *lab, host fabric.PortID) { l.TamperPKeys(host, 0xFFFF, 0x8010) },
		"the switch's keys": func(l *lab, host fabric.PortID) { l.TamperPKeys(l.plan.Port(host).Peer, 0xFFFF, 0x8010) },
		"enforcement":       func(l *lab, host fabric.PortID) { l.TamperEnforcement(l.plan.Port(host).Peer) },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "leafspine:2,1,3,1", func(l *lab) {
				l.up(file(tenant(0x10, "node00001")))
				tamper(l, l.port("node00004/1"))
				shutOut := func() error {
					if l.reaches("node00004", "node00001", 0x8010) || len(l.keys("node00004")) != 1 {
						return fmt.Errorf("the stranger gets through, or holds %v", l.keys("node00004"))
					}
					return nil
				}
				if shutOut() == nil {
					l.Fatal("tampering had no effect")
				}
				l.await(shutOut)
			})
		})
	}
}

func TestTheAuditRepairsMulticast(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		l.join(m, "node00001")
		mlid := l.join(m, "node00004")
		l.pass(5 * tick)
		if m.healthy() != nil {
			l.Fatal(m.healthy())
		}
		for leaf, tamper := range map[string]func(fabric.GUID){"leaf0000": l.TamperMulticast, "leaf0001": l.TamperMulticastTop} {
			tamper(l.guid(leaf))
			l.await(m.reports(fabric.TablesTampered, "multicast table of "+leaf))
			if got := l.Ping(l.port("node00001/1"), mlid, 0xFFFF, 0); len(got) != 1 {
				l.Errorf("after %s, a broadcast reached %v", leaf, got)
			}
		}
	})
}

func TestAFullPKeyTableIsNoProblemOnceItsHostIsGone(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		var many []fabric.Partition
		for key := range fabric.PKey(40) {
			many = append(many, tenant(key+1, "node00004"))
		}
		m := l.up(file(many...))
		l.await(m.reports(fabric.PartitionFailed, "leaf0001/2 has room for 32"))
		l.PowerOff(l.guid("node00004"))
		l.await(m.only(fabric.HostAbsent, "node00004"))
	})
}

func TestSMInfoRecordShowsActivity(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		activity := func() uint64 {
			var request mad.MAD
			request.Reset(mad.ClassSubnAdm)
			request.Ask(mad.Get, mad.AttrSMInfoRecord, 0)
			return l.ask(m, l.port("node00004/1"), &request).Record(mad.SMInfoRecord).Get(mad.SMRecordActCount)
		}
		before := activity()
		l.pass(2 * tick)
		if before == 0 || activity() <= before {
			l.Errorf("ActCount went from %d to %d", before, activity())
		}
	})
}

func TestAdoptedRoutesMakeWayForMulticast(t *testing.T) {
	moved, plan := 0, topologyOf(t, "torus:5,3,1,1")
	for _, end := range trunks(plan) {
		inLabOf(t, plan, func(l *lab) {
			m := l.up()
			m.kill()
			l.Unplug(end)
			m = l.up(on(m.disk))
			adopted, mlid, members := m.Snapshot().Tables, fabric.LID(0), []fabric.PortID(nil)
			for e := range m.Snapshot().Topology.Endpoints() {
				if e.Node.Type != fabric.Switch && e.ID() != plan.Origin() {
					mlid, _ = l.joinBroadcast(m, e.ID(), fabric.DefaultPartition)
					members = append(members, e.ID())
				}
			}
			l.pass(tick)
			if got := l.Ping(members[0], mlid, 0xFFFF, 0); len(got) != len(members)-1 || m.only(fabric.LinkLost)() != nil {
				l.Errorf("a broadcast reached %v: %v", got, m.Status().Problems)
			}
			moved += fabric.RoutesMoved(adopted, m.Snapshot().Tables)
		})
	}
	if moved == 0 {
		t.Error("no adopted route was in the way")
	}
}
