package expected

import (
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// Forgotten counts what one Forget dropped.
type Forgotten struct{ Nodes, Links, Failures int }

// Forget stops expecting a lost node, named as port 0, or the lost link at a port, and the nodes that
// only it led to. Of a node that is there it forgets the lost links. It also clears failed loop tests.
func (f *Fabric) Forget(target fabric.PortID) (*Fabric, Forgotten) {
	d, n := f.draft(), f.nodes[target.Node]
	switch {
	case n == nil || f.Port(target) == nil:
		return f, Forgotten{}
	case target.Number != 0:
		d.forgetLink(target)
	case !n.Lost.IsZero():
		d.forgetNode(n.GUID)
	default:
		for number := range n.Ports {
			d.forgetLink(fabric.PortID{Node: n.GUID, Number: uint8(number)})
		}
	}
	d.dropStranded(f.lostBehind(target))
	next := d.done()
	return next, Forgotten{
		Nodes: len(f.nodes) - len(next.nodes), Failures: len(f.failed) - len(next.failed),
		Links: len(slices.Collect(f.losses.Links())) - len(slices.Collect(next.losses.Links())),
	}
}

func (d *draft) forgetNode(guid fabric.GUID) {
	for _, p := range d.nodes[guid].Ports {
		if far := d.Port(p.Peer); far != nil && far.Peer.Node == guid {
			d.unlink(p.Peer)
		}
	}
	d.remove(guid)
}

func (d *draft) forgetLink(id fabric.PortID) {
	p := *d.Port(id)
	ends := []fabric.PortID{id}
	if far := d.Port(p.Peer); far != nil && far.Peer == id {
		ends = append(ends, p.Peer)
	}
	for _, end := range ends {
		switch {
		case p.Peer.IsZero():
		case !p.Lost.IsZero() || d.isLost(id.Node):
			d.unlink(end)
		case d.Port(end).Failure != "":
			d.setFailure(end, "", time.Time{})
		}
	}
}

// lostBehind returns the lost nodes that a port, or with port 0 a node, leads to through lost ones alone.
func (f *Fabric) lostBehind(from fabric.PortID) map[fabric.GUID]bool {
	behind := map[fabric.GUID]bool{}
	var visit func(fabric.GUID)
	visit = func(guid fabric.GUID) {
		if n := f.nodes[guid]; n != nil && !n.Lost.IsZero() && !behind[guid] {
			behind[guid] = true
			for _, p := range n.Ports {
				visit(p.Peer.Node)
			}
		}
	}
	visit(from.Node)
	for number, p := range f.nodes[from.Node].Ports {
		if from.Number == 0 || int(from.Number) == number {
			visit(p.Peer.Node)
		}
	}
	return behind
}

// dropStranded forgets those of the lost nodes that no expected link joins to the fabric any more.
func (d *draft) dropStranded(lost map[fabric.GUID]bool) {
	var keep func(fabric.GUID)
	keep = func(guid fabric.GUID) {
		if n := d.nodes[guid]; n != nil && lost[guid] {
			delete(lost, guid)
			for _, p := range n.Ports {
				keep(p.Peer.Node)
			}
		}
	}
	for guid := range lost {
		if n := d.nodes[guid]; n != nil && slices.ContainsFunc(n.Ports, func(p fabric.ExpectedPort) bool { return !d.isLost(p.Peer.Node) }) {
			keep(guid)
		}
	}
	for guid := range lost {
		if d.nodes[guid] != nil {
			d.forgetNode(guid)
		}
	}
}
