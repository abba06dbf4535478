package engine

import (
	"fmt"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

// joinAll puts every CA but the SM's in the broadcast group, and waits for its tree.
func (l *lab) joinAll(m *manager) {
	l.Helper()
	for e := range l.plan.Endpoints() {
		if e.Node.Type != fabric.Switch && e.ID() != l.plan.Origin() {
			l.join(m, e.Node.HostName())
		}
	}
	l.pass(0)
	if l.Counts().TilesSet == 0 {
		l.Fatal("no MFT was written")
	}
}

func TestNewLFTsAreNeverWrittenBesideAnOldTreeThatTheyDeadlockWith(t *testing.T) {
	for other := 1; other < 16; other++ {
		t.Run(fmt.Sprint(other), func(t *testing.T) {
			inLabOf(t, withSparePorts(t, "torus:4,4,1,1"), func(l *lab) {
				l.watched()
				m := l.up()
				l.joinAll(m)
				a, b := l.plan.Node(l.guid("sw0000")), l.plan.Node(l.guid(fmt.Sprintf("sw%04d", other)))
				l.Plug(sparePort(a, 0), sparePort(b, 0))
				l.await(m.whole)
			})
		})
	}
}

// A new master has heard no join, and the switches still hold its predecessor's trees.
func TestARepairAfterATakeoverMindsTheTreesThatWereFound(t *testing.T) {
	plan := topologyOf(t, "torus:4,4,1,1")
	for _, link := range trunks(plan) {
		t.Run(plan.PortName(link), func(t *testing.T) {
			inLabOf(t, plan, func(l *lab) {
				l.watched()
				m := l.up()
				l.joinAll(m)
				m.stop()
				m = l.up(on(m.disk))
				l.Unplug(link)
				l.await(m.whole)
			})
		})
	}
}

// What is drained stays Active, and forwards by the old entries until they are replaced.
func TestADrainsStagesMindTheRoutesThatStillCrossIt(t *testing.T) {
	plan := topologyOf(t, "fattree:4")
	targets := trunks(plan)
	for n := range plan.Switches() {
		if peer := plan.Node(n.Ports[1].Peer.Node); peer.Type == fabric.Switch {
			targets = append(targets, n.PortID(0))
		}
	}
	for _, target := range targets {
		t.Run(plan.PortName(target), func(t *testing.T) {
			inLabOf(t, plan, func(l *lab) {
				l.watched()
				m := l.up()
				m.apply(AddDrain(fabric.Drain{Port: target}))
				m.apply(RemoveDrain(target))
			})
		})
	}
}

// The old entries point at ports that now lead elsewhere, so they must go before the links are Active.
func TestSwappedCablesCarryNoOldRouteIntoALoop(t *testing.T) {
	plan := topologyOf(t, "torus:3,3,1,1")
	links := trunks(plan)
	for _, other := range links[1:] {
		t.Run(plan.PortName(other), func(t *testing.T) {
			inLabOf(t, plan, func(l *lab) {
				l.watched()
				m := l.up()
				l.Plug(links[0], plan.Port(other).Peer)
				l.Plug(other, plan.Port(links[0]).Peer)
				l.await(m.whole)
			})
		})
	}
}
