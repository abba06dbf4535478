package discovery

import (
	"context"
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A sighting is who answered through one port.
type sighting struct {
	through *subnet.Port
	info    *wire.NodeInfo
	key     uint64 // the M_Key that it answered to
	err     error
}

// probe asks who is at the far end of each queued port.
func (x *Explorer) probe(ctx context.Context) error {
	ports := x.probes.takeReachable(x.subnet)
	sightings := make([]sighting, 0, len(ports))
	b := x.Client.Batch()
	for _, p := range ports {
		if !x.worthProbing(p) {
			continue
		}
		sightings = append(sightings, sighting{through: p, key: *x.subnet.Target(p).Key}) // neighbours tend to share one
		s := &sightings[len(sightings)-1]
		to := wire.Target{Path: x.subnet.Beyond(p), Key: &s.key, Hasty: facesSilence(p) && !x.patient, Pace: &p.FarPace}
		if p.Peer != nil {
			to.Pace = &p.Peer.Node.Pace
		}
		b.ReadNode(to, func(info *wire.NodeInfo, err error) {
			if err == nil {
				err = checkNodeInfo(info, false)
			}
			s.info, s.err = info, err
			if err == nil {
				x.checkIdentity(b, s)
			}
		})
	}
	if err := b.Wait(ctx); err != nil {
		return err
	}
	// In the order of asking, not of answering, so that the outcome is repeatable.
	for i := range sightings {
		if s := &sightings[i]; s.err != nil {
			x.failProbe(s.through, s.err)
		} else {
			x.sight(s)
		}
	}
	return nil
}

func facesSilence(p *subnet.Port) bool {
	return p.Trouble != nil && p.Trouble.Kind == fabric.SilentNode
}

func (x *Explorer) worthProbing(p *subnet.Port) bool {
	switch {
	case !x.subnet.CanProbe(p), quarantined(p):
		return false
	case p.State() == 0:
		p.Trouble = nil
		x.Look(p.Node, Ports)
		return false
	case p.State() == fabric.Down:
		p.Trouble = nil
		return false
	case len(x.subnet.Target(p).Path) == wire.MaxHops:
		if p.Peer == nil {
			p.Flag(subnet.Troublef(fabric.TooFar, "%s is more than %d hops from the manager", p.NeighbourName(), wire.MaxHops))
		}
		return false
	}
	return true
}

func (x *Explorer) failProbe(p *subnet.Port, err error) {
	if lie, lied := errors.AsType[*falseIdentity](err); lied {
		x.cut(p)
		p.Flag(subnet.Troublef(fabric.FalseIdentity, "the node cabled to %s is quarantined: %v", p.Name(), lie))
		return
	}
	kind, complaint := Complaint(err)
	if p.Trouble == nil && p.Node.Switch != nil && errors.Is(err, wire.ErrTimeout) {
		x.Look(p.Node, Glance) // the link may have gone down since the port was read
	}
	if p.Peer != nil && p.Peer.Node.Switch != nil {
		if stall := p.Peer.Node.Switch.Stall(); stall != nil {
			p.Flag(stall)
		}
		x.Look(p.Peer.Node, Glance)
		return
	}
	// A host whose link stayed up keeps its routes: its traffic does not need its agent.
	p.Flag(subnet.Troublef(kind, "%s %s", p.NeighbourName(), complaint))
}

// sight takes in a probe's answer.
func (x *Explorer) sight(s *sighting) {
	p, info := s.through, s.info
	n := x.subnet.Node(info.GUID)
	sameKind := n != nil && n.Type == info.Type && len(n.Ports) == int(info.Ports)+1
	var q *subnet.Port
	if sameKind {
		q = &n.Ports[info.ArrivalPort]
		n.Pace.Note(max(n.Pace.Delay(), p.FarPace.Delay()))
	}
	if sameKind && n.Switch != nil && n.Switch.Stall() != nil {
		x.resume(n)
	}
	if q != nil && p.Peer == q {
		p.Trouble = nil
		n.SetInfo(info)
		if q.IsAddressable() {
			x.Describe(q)
		}
		return
	}
	x.cut(p) // whoever was there has left

	switch holder := x.subnet.ByPortGUID(info.PortGUID); {
	case n != nil && !sameKind && x.present(n):
		x.holdClone(p, n.GUID, n.Name())
	case holder != nil && holder.Node != n && x.subnet.Reachable(holder):
		x.holdClone(p, info.PortGUID, holder.Name())
	case q != nil && x.subnet.Reachable(q):
		x.claim(p, q)
	case n == nil && x.subnet.Len() >= maxNodes:
		p.Flag(subnet.Troublef(fabric.OutOfLIDs, "%s is left out: the fabric has more than %d nodes", p.NeighbourName(), maxNodes))
	default:
		if q == nil {
			q = x.replace(n, info)
		}
		q.Node.Pace.Note(p.FarPace.Delay())
		x.subnet.Link(p, q)
		x.subnet.Identify(q.Management(), info.PortGUID)
		*x.subnet.Target(q).Key = s.key
		x.welcome(q.Management())
	}
}

// present reports whether any port of the node can be reached.
func (x *Explorer) present(n *subnet.Node) bool {
	for i := range n.Ports {
		if x.subnet.Reachable(&n.Ports[i]) {
			return true
		}
	}
	return false
}

// replace adds the node that sent info in place of old, if any, and returns the port that answered.
func (x *Explorer) replace(old *subnet.Node, info *wire.NodeInfo) *subnet.Port {
	if old != nil {
		x.subnet.Remove(old)
	}
	return &x.subnet.Add(info).Ports[info.ArrivalPort]
}

// welcome queues what there is to read of an addressable port that has just come within reach.
func (x *Explorer) welcome(p *subnet.Port) {
	if p.Node.Switch != nil {
		x.Look(p.Node, Ports)
	}
	p.ForgetAcks()
	x.Describe(p)
}
