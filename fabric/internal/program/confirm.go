package program

import (
	"context"
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// ErrRecabled means that a cable leads somewhere else than when it was discovered.
var ErrRecabled = errors.New("its cable keeps leading to another port")

// ConfirmCables checks that each armed cable still leads where it did. One that is
// moved in Init looks unchanged, and its new neighbour takes the old one's LID and
// keys. Once armed it cannot move unseen, since it would fall back to Init.
//
// A switch that reports no change of link is believed, unless everyCable is set. The
// report misses only what happened between the switch's discovery and its adoption.
func (w *Writer) ConfirmCables(ctx context.Context, everyCable bool) error {
	var nodes []*subnet.Node
	armed := map[*subnet.Node][]*subnet.Port{}
	for p := range w.Subnet.Unsettled() {
		if p.State() == fabric.Armed && !p.Confirmed && w.isNearEnd(p) {
			if armed[p.Node] = append(armed[p.Node], p); len(armed[p.Node]) == 1 {
				nodes = append(nodes, p.Node)
			}
		}
	}
	b := w.Client.Batch()
	for _, n := range nodes {
		if everyCable || n.Switch == nil {
			w.identifyPeers(b, armed[n])
			continue
		}
		b.Get(w.Subnet.Target(&n.Ports[0]), mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
			switch {
			case err != nil:
				w.fail(&n.Ports[0], err)
			case (*mad.SwitchInfo)(data).PortStateChange():
				w.identifyPeers(b, armed[n])
			default:
				for _, p := range armed[n] {
					p.Confirmed = true
				}
			}
		})
	}
	return b.Wait(ctx)
}

// isNearEnd reports whether p is cabled, and no further from the manager than its peer.
func (w *Writer) isNearEnd(p *subnet.Port) bool {
	if p.Peer == nil || !w.Subnet.CanProbe(p) {
		return false
	}
	hops := len(w.Subnet.Target(p).Path)
	return hops < mad.MaxHops && hops <= len(w.Subnet.Target(p.Peer).Path)
}

func (w *Writer) identifyPeers(b *smp.Batch, ports []*subnet.Port) {
	for _, p := range ports {
		to := w.Subnet.Target(p.Peer)
		to.Path = w.Subnet.Beyond(p)
		b.Get(to, mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
			switch info := (*mad.NodeInfo)(data); {
			case err != nil:
				w.fail(p.Peer, err)
			case p.Peer.ID() != fabric.PortID{Node: fabric.GUID(info.NodeGUID()), Number: info.LocalPortNum()}:
				w.fail(p, ErrRecabled)
			default:
				p.Confirmed = true
			}
		})
	}
}
