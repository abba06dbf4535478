package engine

import (
	"errors"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// mostRoutesOnALink follows every pair of hosts through the switches' registers.
func (l *lab) mostRoutesOnALink() (most int) {
	r, load := registers(l.Registers()), map[fabric.PortID]int{}
	for _, from := range r {
		for _, to := range r {
			if from.IsSwitch || to.IsSwitch || from == to {
				continue
			}
			for _, exit := range r.route(r[from.Ports[1].Peer.Node], int(to.Ports[1].LID), nil) {
				if r[r.port(exit).Peer.Node].IsSwitch {
					load[exit]++
					most = max(most, load[exit])
				}
			}
		}
	}
	return most
}

func TestRerouteGivesAdoptedTablesTheirBalanceBack(t *testing.T) {
	inLab(t, "leafspine:4,2,4,2", func(l *lab) {
		m := l.up()
		fresh := l.mostRoutesOnALink()
		m.stop()
		for e := range m.Snapshot().Topology.Endpoints() {
			if e.Node.Type != fabric.Switch && l.plan.Port(e.ID()).Peer.Node != l.guid("leaf0001") {
				l.Tamper(l.guid("leaf0001"), e.LID, 5)
			}
		}
		m = l.up(on(m.disk))
		l.watched()
		worn := l.mostRoutesOnALink()
		drift, measured := m.Drift(l.Context())
		if !measured || worn <= fresh || drift.Before.MaxLinkLoad != worn || drift.After.MaxLinkLoad != fresh || drift.RoutesMoved == 0 {
			l.Fatalf("the load is %d and was %d, and the drift is %+v", worn, fresh, drift)
		}

		if _, err := m.Reroute(l.Context()); err != nil || l.mostRoutesOnALink() != fresh {
			l.Errorf("the load is %d: %v", l.mostRoutesOnALink(), err)
		}
		blocks := l.Counts().BlocksSet
		if _, err := m.Reroute(l.Context()); err != nil || l.Counts().BlocksSet != blocks {
			l.Errorf("a second reroute wrote %d blocks: %v", l.Counts().BlocksSet-blocks, err)
		}
		l.OnSet(nil)
		m.startLoops(time.Hour)
		if _, err := m.Reroute(l.Context()); err != nil {
			l.Error(err)
		}
		m.awaitLoops(fabric.LoopsAborted)
		l.pass(tick)
		if drift, _ := m.Drift(l.Context()); drift.RoutesMoved != 0 {
			l.Errorf("%d routes would still move", drift.RoutesMoved)
		}
	})
}

func TestARerouteThatFailsLeavesTheFabricAsItWas(t *testing.T) {
	inLab(t, "leafspine:4,2,4,2", func(l *lab) {
		afresh := 0
		m := l.up(priority(9), with(func(c *Config) {
			c.router = func(g *routing.Graph, o routing.Options) (*routing.Result, error) {
				if o.Previous == nil {
					afresh++
				}
				if afresh == 3 && o.Previous == nil { // after bring-up and the trial
					return nil, errors.New("no luck")
				}
				return routing.Route(g, o)
			}
		}))
		if _, err := m.Reroute(l.Context()); !errors.Is(err, ErrRefused) {
			l.Errorf("it gave %v", err)
		}
		l.await(m.healthy)

		standby := l.start(at(l.port("node00005/1")))
		l.await(standby.is(fabric.Standby))
		if _, err := standby.Reroute(l.Context()); !errors.Is(err, ErrRefused) {
			l.Errorf("a standby's gave %v", err)
		}
	})
}
