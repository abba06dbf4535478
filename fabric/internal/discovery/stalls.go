package discovery

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// stillForwards reports whether a silent switch has tables, and links that its neighbours last showed Active.
func (x *Explorer) stillForwards(n *subnet.Node) bool {
	if n.Switch.LFT() == nil {
		return false
	}
	for i := range n.Ports {
		if p := &n.Ports[i]; p.Peer != nil && (p.State() != fabric.Active || p.Peer.State() != fabric.Active) && p.IsISL() {
			return false
		}
	}
	return slices.ContainsFunc(x.waysInto(n), func(p *subnet.Port) bool { return p.State() == fabric.Active })
}

// waysInto returns the ports through which a switch can be probed.
func (x *Explorer) waysInto(n *subnet.Node) (ports []*subnet.Port) {
	for i := range n.Ports {
		if peer := n.Ports[i].Peer; peer != nil && x.subnet.CanProbe(peer) {
			ports = append(ports, peer)
		}
	}
	return ports
}

// stall keeps a silent switch as it is, has its neighbours confirm its links, and tries each of them.
func (x *Explorer) stall(n *subnet.Node) {
	x.subnet.Stall(n, subnet.Troublef(fabric.SilentNode, "%s does not answer; its links are up, so it keeps its tables and its hosts their routes", n.Name()))
	for _, p := range x.waysInto(n) {
		if p.Node.Switch != nil {
			x.Look(p.Node, Ports)
		}
		x.probes.add(p)
	}
}

// resume has a switch that answers again read afresh. If its usual route still fails, it is not stalled a second time.
func (x *Explorer) resume(n *subnet.Node) {
	x.subnet.Resume(n)
	x.resumed[n], x.strikes[n] = true, 0
	x.Look(n, Ports)
	for i := range n.Ports {
		if p := &n.Ports[i]; facesSilence(p) {
			x.probes.add(p)
		}
	}
}

// RouteRound leaves out the stalled switch that is, or hides, one which the plan cannot do without changing.
func (x *Explorer) RouteRound(n *subnet.Node, why string) {
	n = n.Ports[0].StalledOnTheWay()
	x.subnet.Resume(n)
	x.subnet.Exclude(&n.Ports[0], subnet.Troublef(fabric.SilentNode, "%s does not answer, and is left out because %s", n.Name(), why))
}
