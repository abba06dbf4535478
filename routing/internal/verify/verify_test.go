package verify

import (
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/graph/graphtest"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// clockwise returns tables that send everything round a ring in one direction.
func clockwise(n *graph.Network) []*lft.Table {
	d := lft.NewDraft(n, make([]*lft.Table, len(n.Switches)))
	for _, lid := range n.LIDs() {
		for s := range int32(len(n.Switches)) {
			d.Set(s, lid, n.Port(graphtest.Channel(n, s, (s+1)%int32(len(n.Switches)))))
		}
		d.Set(n.Targets[lid].Switch, lid, n.Targets[lid].Port)
	}
	return d.Finish()
}

func TestRoutesRoundARingMakeACreditLoop(t *testing.T) {
	n := graphtest.Ring(t, 4)
	v, _ := Tables(n, clockwise(n))
	if v.Sound() || len(v.CreditLoop) != 4 || !v.HostCreditLoop || len(v.Broken) > 0 {
		t.Errorf("got %+v, want only a loop of four links among hosts", v)
	}
}

func TestABrokenRouteNamesItsCause(t *testing.T) {
	n := graphtest.Ring(t, 3)
	const lastHost = 6
	back := n.Port(graphtest.Channel(n, 1, 0))
	for port, cause := range map[uint8]Cause{lft.NoRoute: NoEntry, 9: DeadPort, 1: WrongPort, back: ForwardingLoop} {
		tables := clockwise(n)
		e := tables[1].Edit()
		e.Set(lastHost, port)
		tables[1] = e.Table()
		v, _ := Tables(n, tables)
		if v.BrokenHostRoutes != 2 || v.BrokenSwitchRoutes != 0 || v.Broken[1] != (BrokenRoute{2, lastHost, graph.Link{Switch: 2, Port: port}, cause}) {
			t.Errorf("port %d gives %+v, want two broken routes with cause %d", port, v, cause)
		}
	}
}
