package discovery

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A claim is a probe's word that its link ends at a port which can already be
// reached another way. That is an ordinary second link to a switch, a node that
// has moved, or a clone; only the view from the known node tells which.
type claim struct {
	far     *subnet.Port
	retried bool
}

// claim links p to q once each has seen the other.
func (x *Explorer) claim(p, q *subnet.Port) {
	if back, ok := x.claims[q]; ok && back.far == p && p != q {
		delete(x.claims, p)
		delete(x.claims, q)
		x.cut(q)
		x.subnet.Link(p, q)
		return
	}
	x.claims[p] = claim{far: q, retried: x.claims[p].retried}
}

// judgeClaims runs when nothing else is in doubt. It looks once more at both
// places, and calls it a clone if the GUID still answers at each.
func (x *Explorer) judgeClaims() {
	claimants := slices.SortedFunc(maps.Keys(x.claims), func(a, b *subnet.Port) int { return a.ID().Compare(b.ID()) })
	for _, p := range claimants {
		c := x.claims[p]
		witness := c.far
		if !x.subnet.CanProbe(witness) {
			witness = c.far.Peer
		}
		if c.retried || p.Peer != nil {
			delete(x.claims, p)
		}
		switch {
		case p.Peer != nil:
		case !x.subnet.Reachable(p), p.State() == fabric.Down:
			delete(x.claims, p)
		case !x.subnet.Reachable(c.far):
			delete(x.claims, p)
			x.probes.add(p)
		case !c.retried:
			x.claims[p] = claim{far: c.far, retried: true}
			x.Doubt(witness)
			x.Doubt(p)
			x.probes.add(witness)
			x.probes.add(p)
		case witness.Trouble != nil && witness.Peer == nil && witness.Trouble.Kind != fabric.DuplicateGUID:
			p.Share(witness.Trouble) // one link, which does not work from the other end
		case p.State() == fabric.Active && !x.inService(c.far):
			x.evict(c.far.Management(), p)
		default:
			x.holdClone(p, c.far.Node.GUID, placeOf(c.far))
		}
	}
}

// inService reports whether the node or port carries traffic, or is our own.
func (x *Explorer) inService(q *subnet.Port) bool {
	if q.Node.Switch == nil {
		return q.Node == x.subnet.Local.Node || q.Peer.State() == fabric.Active
	}
	for i := range q.Node.Ports[1:] {
		if q.Node.Ports[i+1].State() == fabric.Active {
			return true
		}
	}
	return q.Node == x.subnet.Local.Node
}

// evict undoes the order of discovery, when the clone happened to be found
// before the node that is in service behind p.
func (x *Explorer) evict(clone, p *subnet.Port) {
	x.subnet.Exclude(clone, subnet.Troublef(fabric.DuplicateGUID, "%s is held back: its GUID %v belongs to the node cabled to %s", placeOf(clone), clone.Node.GUID, p.Name()))
	if clone.Node.Switch != nil {
		x.subnet.Remove(clone.Node)
	}
	x.probes.add(p)
}

func (x *Explorer) holdClone(p *subnet.Port, guid fabric.GUID, incumbent string) {
	p.Flag(subnet.Troublef(fabric.DuplicateGUID, "the node cabled to %s is held back: its GUID %v belongs to %s", p.Name(), guid, incumbent))
}

// placeOf names a node by where it is cabled, since its GUID is no help.
func placeOf(q *subnet.Port) string {
	for i := 0; q.Peer == nil && i < len(q.Node.Ports); i++ {
		q = &q.Node.Ports[i]
	}
	if q.Peer == nil {
		return q.Node.Name()
	}
	return q.Node.Name() + " at " + q.Peer.Name()
}
