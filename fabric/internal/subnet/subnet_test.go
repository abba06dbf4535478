package subnet

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

func add(s *Subnet, kind fabric.NodeType) *Node {
	guid := fabric.GUID(0x100 * (s.Len() + 1))
	if kind == fabric.Switch {
		n := s.Add(&wire.NodeInfo{GUID: guid, Type: kind, Ports: 4})
		s.Identify(&n.Ports[0], guid)
		return n
	}
	n := s.Add(&wire.NodeInfo{GUID: guid, Type: kind, Ports: 1})
	s.Identify(&n.Ports[1], guid+1)
	return n
}

// line returns switches joined from port 2 to port 1, with the SM's CA on port 3 of the first.
func line(length int) (s *Subnet, switches []*Node) {
	s = New(nil)
	s.Local = &add(s, fabric.Adapter).Ports[1]
	for i := range length {
		switches = append(switches, add(s, fabric.Switch))
		if i > 0 {
			s.Link(&switches[i-1].Ports[2], &switches[i].Ports[1])
		}
	}
	s.Link(s.Local, &switches[0].Ports[3])
	return s, switches
}

func addHost(s *Subnet, leaf *Node) *Port {
	host := &add(s, fabric.Adapter).Ports[1]
	s.Link(host, &leaf.Ports[3])
	return host
}

func observe(t *testing.T, s *Subnet) *Observed {
	t.Helper()
	o, err := s.Observe()
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestDirectedRoutesAreTheShortestAsLinksComeAndGo(t *testing.T) {
	s, switches := line(4)
	host := addHost(s, switches[3])
	wantRoute := func(when string, want ...byte) {
		t.Helper()
		s.Switches()
		if got := []byte(s.Target(host).Path); !slices.Equal(got, want) {
			t.Errorf("%s: the route is %v, want %v", when, got, want)
		}
	}
	wantRoute("on a line", 1, 2, 2, 2, 3)
	s.Link(&switches[0].Ports[4], &switches[3].Ports[4])
	wantRoute("with a short cut", 1, 4, 3)
	s.Unlink(&switches[3].Ports[4])
	wantRoute("without it again", 1, 2, 2, 2, 3)

	s.Unlink(&switches[1].Ports[2])
	if o := observe(t, s); s.Reachable(host) || len(o.Nodes) != 3 || s.ByPortGUID(host.GUID) != nil {
		t.Errorf("after a cut, %d nodes are left, want the SM's and two switches", len(o.Nodes))
	}
}

func TestNoDirectedRouteIsLongerThan63Hops(t *testing.T) {
	s, switches := line(64)
	for _, c := range []struct {
		hops int
		port *Port
	}{{63, &switches[62].Ports[0]}, {64, &switches[63].Ports[0]}, {63, addHost(s, switches[61])}, {64, addHost(s, switches[62])}} {
		if reachable := s.Reachable(c.port); reachable != (c.hops == 63) {
			t.Errorf("a %v at %d hops is reachable: %v", c.port.Node.Type, c.hops, reachable)
		}
	}
}

func TestAnExcludedSwitchIsOneFaultAndIsRoutedRound(t *testing.T) {
	s, switches := line(5)
	s.Link(&switches[4].Ports[2], &switches[0].Ports[1])
	stranded, beyond := addHost(s, switches[1]), addHost(s, switches[2])
	observe(t, s)

	s.Exclude(&switches[1].Ports[0], Troublef(fabric.FaultyNode, "it refuses"))
	o := observe(t, s)
	if o.Node(switches[1].GUID) != nil || o.Node(stranded.Node.GUID) != nil {
		t.Error("the switch or its host is still in the fabric")
	}
	if got, want := []byte(s.Target(beyond).Path), []byte{1, 1, 1, 1, 3}; !slices.Equal(got, want) {
		t.Errorf("the host beyond it is reached by %v, want %v", got, want)
	}
	if len(o.Faults) != 1 || o.Faults[0].Message != "it refuses" || len(s.Troubled()) != 2 {
		t.Errorf("faults %v at %d ports, want one that both its neighbours share", o.Faults, len(s.Troubled()))
	}
	s.Link(&switches[0].Ports[2], &switches[2].Ports[1])
	if faults := observe(t, s).Faults; len(faults) > 0 {
		t.Errorf("faults %v outlast new links", faults)
	}
}

func TestATroubledLinkIsRetriedEverMoreSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, switches := line(1)
		port := &switches[0].Ports[1]
		for _, seconds := range []float64{1, 2, 4, 8, 16, 32, 32} {
			s.ExcludeLink(port, Troublef(fabric.SilentNode, "no answer"))
			if wait := time.Until(port.Trouble.RetryAt); wait.Seconds() != seconds {
				t.Errorf("waits %v, want %v s", wait, seconds)
			}
		}
	})
}

func TestObserveSharesWhatDidNotChangeAndNeverChangesItsPast(t *testing.T) {
	s, switches := line(3)
	host := addHost(s, switches[2])
	first := observe(t, s)
	host.SetInfo(host.Info())
	if observe(t, s) != first {
		t.Error("the same answer made a new Observed")
	}

	host.SetInfo(&wire.PortInfo{State: fabric.Init, Settings: wire.PortSettings{LID: 7}})
	second := observe(t, s)
	for i, affected := range second.Affected(first) {
		guid := second.Nodes[i].View.GUID
		isHost, isLeaf := guid == host.Node.GUID, guid == switches[2].GUID
		if shared := second.Nodes[i] == first.Nodes[i]; shared == isHost || affected != (isHost || isLeaf) {
			t.Errorf("%v is shared: %v, and affected: %v", guid, shared, affected)
		}
	}
	if was, is := first.Topology.Port(host.ID()).LID, second.Topology.Port(host.ID()).LID; was != 0 || is != 7 {
		t.Errorf("the LID was %d and is %d, want 0 and 7", was, is)
	}

	table := (*routing.Table)(nil).Edit()
	table.Set(7, 2)
	switches[0].SetLFT(table.Table(), nil)
	third := observe(t, s)
	if third.Topology != second.Topology || third.LFTs[switches[0].GUID].Port(7) != 2 || len(second.LFTs) > 0 {
		t.Error("a new LFT is missing, or changed more than the latest LFTs")
	}
}
