package plan

import (
	"reflect"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
)

// adoptPartitions keeps the last plan's policy, unless the partitions have changed.
func (p *Plan) adoptPartitions(last *Plan) {
	if last == nil {
		p.policy, p.Epoch = partition.NewPolicy(p.Intent.Partitions), 1
		return
	}
	p.policy, p.Epoch = last.policy, last.Epoch
	if last.Intent == p.Intent || reflect.DeepEqual(last.Intent.Partitions, p.Intent.Partitions) {
		return
	}
	p.policy = partition.NewPolicy(p.Intent.Partitions)
	if groupsChanged(last.Intent.Partitions, p.Intent.Partitions) {
		p.Epoch++
	}
}

// groupsChanged reports whether a group that hosts may have joined has other values
// now. They learn of that only by joining again.
func groupsChanged(before, after []fabric.Partition) bool {
	was := map[fabric.GID]fabric.GroupParameters{}
	for _, p := range before {
		for _, g := range p.StaticGroups() {
			was[g.MGID] = g.GroupParameters
		}
	}
	for _, p := range after {
		for _, g := range p.StaticGroups() {
			if old, existed := was[g.MGID]; existed && old != g.GroupParameters {
				return true
			}
		}
	}
	return false
}

// Enforces reports whether there are partitions to keep hosts to. If not, anyone may talk to anyone.
func (p *Plan) Enforces() bool { return !p.policy.IsOpen() }

// planPKeys gives each addressable port its keys, and each switch port that faces a host the host's.
func (p *Plan) planPKeys(n *Node, remembered map[fabric.GUID][]fabric.PKey) {
	view, aside := n.Observed.View, n.Observed.Info.ManagementKeys
	for i := range n.Ports {
		number, member, held := uint8(i), view.PortID(uint8(i)), n.Observed.Ports[i].PKeys
		switch {
		case n.Observed.IsAddressable(number):
			if last := remembered[view.Ports[i].GUID]; partition.IsPlain(held) || last != nil && len(held) <= int(aside.Full)+1 && aside.Full != 0 {
				held = last // it may have been reset
			}
		case p.Enforces() && p.facesEndPort(view, number):
			member = view.Ports[i].Peer
		default:
			continue
		}
		port := partition.PortOf(p.Observed.Topology, member)
		n.Ports[i].PKeys, n.Ports[i].NoRoomFor = p.policy.LayoutAround(aside, port, held, p.policy.Keys(port), n.Observed.PKeyCapacity(number))
		n.Ports[i].OptionalPKeys = !p.Enforces()
		if !p.Enforces() || number != 0 && n.Observed.Switch != nil && !n.CanEnforce() {
			n.Ports[i].NoRoomFor = nil // the keys that it lacks keep nobody out
		}
	}
}

// KeysOf returns the keys that the Intent gives an addressable port, in order of partition.
func (p *Plan) KeysOf(id fabric.PortID) []fabric.PKey {
	return p.policy.Keys(partition.PortOf(p.Observed.Topology, id))
}

// CanEnforce reports whether a switch can drop what its hosts send under keys that they were not given.
func (n *Node) CanEnforce() bool {
	return n.Observed.Switch.PKeyCapacity > 0 && n.Observed.Switch.EnforcesInbound
}

// facesEndPort reports whether a switch's port is linked to a CA or a router.
func (p *Plan) facesEndPort(view *fabric.Node, number uint8) bool {
	peer := view.Ports[number].Peer
	return view.Type == fabric.Switch && !peer.IsZero() && p.Observed.Node(peer.Node).Switch == nil
}
