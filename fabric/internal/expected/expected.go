// Package expected keeps what the fabric should hold: all that was seen, and has been
// neither replaced nor forgotten. It is pure.
package expected

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A Fabric is the expected nodes. It is immutable, and shares unchanged nodes with the one before.
// The zero value expects nothing.
type Fabric struct {
	nodes map[fabric.GUID]*fabric.ExpectedNode

	// What follows from them.
	losses          fabric.Losses
	failed          []fabric.PortID
	switches, hosts int
}

func newFabric(nodes map[fabric.GUID]*fabric.ExpectedNode) *Fabric {
	f := &Fabric{nodes: nodes}
	for _, n := range nodes {
		f.count(n, 1)
		f.list(n)
	}
	f.sort()
	return f
}

// count adds a node, which may be nil, to the size, or with -1 takes it off.
func (f *Fabric) count(n *fabric.ExpectedNode, sign int) {
	switch {
	case n == nil:
	case n.Type == fabric.Switch:
		f.switches += sign
	case IsHost(n):
		f.hosts += sign
	}
}

// list adds what a node has lost, and its failed links.
func (f *Fabric) list(n *fabric.ExpectedNode) {
	lacks := !n.Lost.IsZero()
	for number := range n.Ports {
		p := &n.Ports[number]
		lacks = lacks || !p.Lost.IsZero()
		if p.Failure != "" {
			f.failed = append(f.failed, fabric.PortID{Node: n.GUID, Number: uint8(number)})
		}
	}
	if lacks {
		f.losses = append(f.losses, n)
	}
}

func (f *Fabric) sort() {
	slices.SortFunc(f.losses, func(a, b *fabric.ExpectedNode) int { return cmp.Compare(a.GUID, b.GUID) })
	slices.SortFunc(f.failed, fabric.PortID.Compare)
}

// IsHost reports whether the node is a CA or a router, and not part of a switch.
func IsHost(n *fabric.ExpectedNode) bool {
	return (&fabric.Node{Type: n.Type, Description: n.Description}).IsHost()
}

// Node returns the node with that GUID, or nil.
func (f *Fabric) Node(guid fabric.GUID) *fabric.ExpectedNode { return f.nodes[guid] }

// Port returns the port, or nil.
func (f *Fabric) Port(id fabric.PortID) *fabric.ExpectedPort {
	if n := f.nodes[id.Node]; n != nil && int(id.Number) < len(n.Ports) {
		return &n.Ports[id.Number]
	}
	return nil
}

// Losses returns the nodes that are lost, or have a link that is.
func (f *Fabric) Losses() fabric.Losses { return f.losses }

// FailedLinks returns one end of each link that failed its last loop test.
func (f *Fabric) FailedLinks() []fabric.PortID { return f.failed }

// Size counts the nodes, lost or not.
func (f *Fabric) Size() (switches, hosts int) { return f.switches, f.hosts }

// A draft is the next Fabric. It copies what it changes, and nothing else.
type draft struct {
	Fabric
	basis      *Fabric
	own        map[fabric.GUID]bool         // the nodes that the basis does not share, removed ones included
	successors map[fabric.GUID]*fabric.Node // nil unless they are wanted
}

func (f *Fabric) draft() *draft { return &draft{Fabric: Fabric{nodes: f.nodes}, basis: f} }

func (d *draft) begin() {
	if d.own == nil {
		d.nodes, d.own = maps.Clone(d.basis.nodes), map[fabric.GUID]bool{}
	}
	if d.nodes == nil {
		d.nodes = map[fabric.GUID]*fabric.ExpectedNode{}
	}
}

func (d *draft) put(n *fabric.ExpectedNode) {
	d.begin()
	d.nodes[n.GUID], d.own[n.GUID] = n, true
}

func (d *draft) remove(guid fabric.GUID) {
	d.begin()
	delete(d.nodes, guid)
	d.own[guid] = true
}

func (d *draft) edit(guid fabric.GUID) *fabric.ExpectedNode {
	if !d.own[guid] {
		n := *d.nodes[guid]
		n.Ports = slices.Clone(n.Ports)
		d.put(&n)
	}
	return d.nodes[guid]
}

func (d *draft) editPort(id fabric.PortID) *fabric.ExpectedPort {
	return &d.edit(id.Node).Ports[id.Number]
}

// unlink stops expecting a link at one end.
func (d *draft) unlink(id fabric.PortID) {
	p := d.editPort(id)
	*p = fabric.ExpectedPort{GUID: p.GUID}
}

func (d *draft) isLost(guid fabric.GUID) bool {
	n := d.nodes[guid]
	return n == nil || !n.Lost.IsZero()
}

// done returns the basis itself if nothing has changed.
func (d *draft) done() *Fabric {
	if d.own == nil {
		return d.basis
	}
	was := d.basis
	next := &Fabric{
		nodes: d.nodes, switches: was.switches, hosts: was.hosts,
		losses: slices.DeleteFunc(slices.Clone(was.losses), func(n *fabric.ExpectedNode) bool { return d.own[n.GUID] }),
		failed: slices.DeleteFunc(slices.Clone(was.failed), func(id fabric.PortID) bool { return d.own[id.Node] }),
	}
	for guid := range d.own {
		next.count(was.nodes[guid], -1)
		if n := d.nodes[guid]; n != nil {
			next.count(n, 1)
			next.list(n)
		}
	}
	next.sort()
	return next
}
