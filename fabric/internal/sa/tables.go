package sa

import (
	"encoding/binary"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

const (
	mlidsPerBlock     = 32
	portsPerPosition  = 16
	arbitrationBlocks = 4
)

// lftRecords shows routes only to ports that the requester may know of, and so
// never the route of a LID that no port owns.
func lftRecords(q *query) mad.Status {
	shown := make([]bool, fabric.FirstMLID)
	for e := range q.visible {
		for lid := e.LID; lid.IsUnicast() && e.Port().Owns(lid); lid++ {
			shown[lid] = true
		}
	}
	top := len(shown) - 1
	for top > 0 && !shown[top] {
		top--
	}
	for e := range q.ports() {
		table := q.Tables[e.Node.GUID]
		for index := range min(table.Blocks(), top/len(routing.Block{})+1) {
			if q.excludes(mad.LFTBlock, index) {
				continue
			}
			block := table.Block(index)
			for i := range block {
				if !shown[index*len(block)+i] {
					block[i] = routing.NoRoute
				}
			}
			r := q.about(e)
			r.Set(mad.LFTBlock, uint64(index))
			copy(r.From(mad.LFTData), block[:])
			q.offer(r)
		}
	}
	return 0
}

// shownMLIDs returns those of the groups that the requester may know of, in order, as offsets from the first.
func (a *Administrator) shownMLIDs(q *query) (shown []int) {
	if q.Multicast == nil {
		return nil
	}
	a.mu.Lock()
	for _, g := range a.groups.byMGID {
		if q.seesPartition(g.PKey) {
			shown = append(shown, int(g.MLID-fabric.FirstMLID))
		}
	}
	a.mu.Unlock()
	slices.Sort(shown)
	return slices.Compact(shown)
}

// mftRecords shows the blocks that hold a group, and in them the groups that the requester may know of.
func (a *Administrator) mftRecords(q *query) mad.Status {
	blocks := make([][]int, q.mlids()/mlidsPerBlock+1)
	for _, offset := range a.shownMLIDs(q) {
		if index := offset / mlidsPerBlock; index < len(blocks) {
			blocks[index] = append(blocks[index], offset)
		}
	}
	for e := range q.ports() {
		for index, offsets := range blocks {
			if e.Node.Type == fabric.Switch && len(offsets) > 0 && !q.excludes(mad.MFTBlock, index) {
				q.offerMulticastBlock(e, index, offsets)
			}
		}
	}
	return 0
}

func (q *query) offerMulticastBlock(sw fabric.Endpoint, index int, offsets []int) {
	var masks [mlidsPerBlock]routing.PortMask
	for _, offset := range offsets {
		masks[offset%mlidsPerBlock] = q.Multicast(sw.Node.GUID, fabric.FirstMLID+fabric.LID(offset))
	}
	for position := 0; position*portsPerPosition < len(sw.Node.Ports); position++ {
		r := q.about(sw)
		r.Set(mad.MFTPosition, uint64(position))
		r.Set(mad.MFTBlock, uint64(index))
		for i, mask := range &masks {
			binary.BigEndian.PutUint16(r.From(mad.MFTData)[2*i:], mask.Position(position))
		}
		q.offer(r)
	}
}

func forTrusted(op operation) operation {
	return func(q *query) mad.Status {
		if !q.trusted {
			return mad.StatusRequestInvalid
		}
		return op(q)
	}
}

// pkeyRecords is not for every requester: a table names partitions that another may not know of.
func pkeyRecords(q *query) mad.Status {
	for e := range q.ports() {
		attributes := q.attributes(e.Node)
		if attributes == nil {
			continue
		}
		for number := range physicalPorts(e) {
			capacity := attributes.Info.PKeyCapacity
			if number != e.Number {
				capacity = attributes.Switch.PKeyCapacity
			}
			if int(number) < len(attributes.Ports) && attributes.Ports[number].PKeys != nil {
				q.offerPKeys(e, number, attributes.Ports[number].PKeys, capacity)
			}
		}
	}
	return 0
}

func (q *query) offerPKeys(e fabric.Endpoint, number uint8, keys []fabric.PKey, capacity int) {
	for first := 0; first < max(capacity, len(keys)); first += mad.PKeysPerBlock {
		r := q.about(e)
		r.Set(mad.PKeyBlock, uint64(first/mad.PKeysPerBlock))
		r.Set(mad.PKeyPort, uint64(number))
		for i := first; i < min(len(keys), first+mad.PKeysPerBlock); i++ {
			(*mad.PKeyTable)(r.From(mad.PKeyData)).SetKey(i-first, uint16(keys[i]))
		}
		q.offer(r)
	}
}

func slToVLRecords(q *query) mad.Status {
	if q.SLToVL == nil {
		return 0
	}
	for e := range q.ports() {
		if e.Node.Type != fabric.Switch {
			q.offerEndPortSLToVL(e)
			continue
		}
		for out := range physicalPorts(e) {
			for in := range e.Node.Ports {
				if table, ok := q.SLToVL(e.Node.PortID(out), uint8(in)); ok {
					r := q.about(e)
					r.Set(mad.SLToVLIn, uint64(in))
					r.Set(mad.SLToVLOut, uint64(out))
					copy(r.From(mad.SLToVLData), table[:])
					q.offer(r)
				}
			}
		}
	}
	return 0
}

// offerEndPortSLToVL leaves the port numbers zero, and matches any: they count only on a switch.
func (q *query) offerEndPortSLToVL(e fabric.Endpoint) {
	table, ok := q.SLToVL(e.ID(), 0)
	r := q.about(e)
	copy(r.From(mad.SLToVLData), table[:])
	if ok && r.Matches(q.want, q.mask&^(mad.SLToVLIn|mad.SLToVLOut)) {
		q.add(r)
	}
}

func arbitrationRecords(q *query) mad.Status {
	if q.VLArbitration == nil {
		return 0
	}
	for e := range q.ports() {
		for number := range physicalPorts(e) {
			for block := uint8(1); block <= arbitrationBlocks; block++ {
				if table, ok := q.VLArbitration(e.Node.PortID(number), block); ok {
					r := q.about(e)
					r.Set(mad.ArbitrationPort, uint64(number))
					r.Set(mad.ArbitrationBlock, uint64(block))
					copy(r.From(mad.ArbitrationData), table[:])
					q.offer(r)
				}
			}
		}
	}
	return 0
}
