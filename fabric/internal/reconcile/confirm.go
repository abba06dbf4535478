package reconcile

import (
	"context"
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// ErrRecabled means that a link leads somewhere else than when it was discovered.
var ErrRecabled = errors.New("its cable keeps leading to another port")

// confirmLinks checks that each armed link still leads where it did. A cable that is
// moved in Init looks unchanged, and its new neighbour takes the old one's LID and
// keys. Once armed it cannot move unseen, since it would fall back to Init.
//
// A switch that reports no change of link is believed, unless a mistake would let a stranger
// into a partition. The report misses only what happened between its discovery and its adoption.
func (w *pass) confirmLinks(ctx context.Context) error {
	b := w.sweep.Client.Batch()
	for rest := w.ports; len(rest) > 0; {
		n := rest[0].is.Node
		var armed []*subnet.Port
		for ; len(rest) > 0 && rest[0].is.Node == n; rest = rest[1:] {
			if p := rest[0].is; p.State() == fabric.Armed && !p.Acks.Confirmed && w.isNearEnd(p) {
				armed = append(armed, p)
			}
		}
		if n.Switch == nil || w.plan.Enforces() {
			w.identifyPeers(b, armed)
		} else if len(armed) > 0 {
			w.askSwitchForChanges(b, n, armed)
		}
	}
	return b.Wait(ctx)
}

// isNearEnd reports whether p is linked, and no further from the manager than its peer.
func (w *pass) isNearEnd(p *subnet.Port) bool {
	if p.Peer == nil || !w.subnet.CanProbe(p) {
		return false
	}
	hops := len(w.subnet.Target(p).Path)
	return hops < wire.MaxHops && hops <= len(w.subnet.Target(p.Peer).Path)
}

func (w *pass) askSwitchForChanges(b wire.Batch, n *subnet.Node, armed []*subnet.Port) {
	b.ReadSwitch(w.subnet.Target(&n.Ports[0]), func(info *wire.SwitchInfo, err error) {
		switch {
		case err != nil:
			w.fail(&n.Ports[0], fabric.ItemPortState, err)
		case info.PortStateChange:
			w.identifyPeers(b, armed)
		default:
			for _, p := range armed {
				p.Acks.Confirmed = true
			}
		}
	})
}

func (w *pass) identifyPeers(b wire.Batch, ports []*subnet.Port) {
	for _, p := range ports {
		to := w.subnet.Target(p.Peer)
		to.Path = w.subnet.Beyond(p)
		b.ReadNode(to, func(info *wire.NodeInfo, err error) {
			switch {
			case err != nil:
				w.fail(p.Peer, fabric.ItemPortState, err)
			case p.Peer.ID() != fabric.PortID{Node: info.GUID, Number: info.ArrivalPort}:
				w.fail(p, fabric.ItemPortState, ErrRecabled)
			default:
				p.Acks.Confirmed = true
			}
		})
	}
}
