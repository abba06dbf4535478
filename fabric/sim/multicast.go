package sim

import "github.com/heddle-sm/heddle/fabric/internal/mad"

const (
	multicastCapacity = 1024
	// noMulticast, as MulticastFDBTop, turns the table off. Zero leaves it without a top, or on Omni-Path turns it off too.
	noMulticast = mad.FirstMulticastLID - 1
)

func isMulticast(lid uint16) bool { return lid >= mad.FirstMulticastLID && lid != 0xFFFF }

func (n *node) validMulticastTop(top uint16) bool {
	return top == 0 || top >= noMulticast && top < mad.FirstMulticastLID+n.switchInfo.MulticastFDBCap()
}

func splitMFTModifier(modifier uint32) (block, position int) {
	return int(modifier & 0x0FFF_FFFF), int(modifier >> 28)
}

func (f *Fabric) multicastForwardingTable(r request) mad.Status {
	n := r.at.node
	block, position := splitMFTModifier(r.modifier)
	ports := len(n.ports) - position*mad.PortsPerPosition
	if block*mad.MLIDsPerBlock >= multicastCapacity || ports <= 0 {
		return f.invalid(r.at, "multicast block %d at position %d", block, position)
	}
	if r.set {
		tile := mad.MulticastTile(*r.data)
		for i := range mad.MLIDsPerBlock {
			if tile.Mask(i)>>ports != 0 {
				return f.invalid(r.at, "a multicast mask of 0x%04x at position %d", tile.Mask(i), position)
			}
		}
		if n.mft == nil {
			n.mft = map[uint32]mad.MulticastTile{}
		}
		n.mft[r.modifier] = tile
		f.counts.TilesSet++
	}
	*r.data = mad.Data(n.mft[r.modifier])
	return 0
}

// mftPorts returns the ports that the switch copies mlid to.
func (n *node) mftPorts(mlid uint16) (exits []*port) {
	if top := n.switchInfo.MulticastFDBTop(); mlid > top && (top != 0 || n.ports[0].omni != nil) {
		return nil
	}
	index := int(mlid - mad.FirstMulticastLID)
	for i := range n.ports {
		tile := n.mft[mad.MulticastTileModifier(index/mad.MLIDsPerBlock, i/mad.PortsPerPosition)]
		if tile.Mask(index%mad.MLIDsPerBlock)>>(i%mad.PortsPerPosition)&1 != 0 {
			exits = append(exits, &n.ports[i])
		}
	}
	return exits
}

// flood returns the ports by which the copies of a multicast packet arrive. Each
// switch copies it once: a second visit means a cycle, which is a violation.
func (f *Fabric) flood(from *port, h header) (arrivals []*port) {
	first := f.inject(from, h)
	if first == nil {
		return nil
	}
	f.walks++
	for pending := []*port{first}; len(pending) > 0; pending = pending[1:] {
		in := pending[0]
		if !in.node.isSwitch() {
			arrivals = append(arrivals, in)
			continue
		}
		admitted := in.admit(h)
		if !admitted {
			continue
		}
		if in.node.lastWalk == f.walks {
			_ = f.violation(in, "the tree of multicast LID 0x%04x has a cycle", h.dlid)
			continue
		}
		in.node.lastWalk = f.walks
		for _, out := range in.node.mftPorts(h.dlid) {
			switch {
			case out == in:
			case out.number == 0:
				arrivals = append(arrivals, out)
			default:
				next := f.sendCopy(in, out, h)
				if next != nil {
					pending = append(pending, next)
				}
			}
		}
	}
	return arrivals
}

// sendCopy returns the port at which one copy of a multicast packet arrives, or nil.
func (f *Fabric) sendCopy(in, out *port, h header) *port {
	queued := out.enqueue(in, h)
	if !queued {
		return nil
	}
	return f.cross(out)
}
