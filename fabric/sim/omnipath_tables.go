package sim

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/routing"
)

// blocks cuts the room into as many blocks as the modifier asks for. It returns none if
// they do not fit it, or if a table of that capacity ends before them.
func (r omniRequest) blocks(first, capacity int) [][]byte {
	count := opa.Count(r.modifier)
	if count*opa.BlockSize > len(r.room) || first+count > capacity {
		return nil
	}
	return slices.Collect(slices.Chunk(r.room[:count*opa.BlockSize], opa.BlockSize))
}

func (f *Fabric) omniPKeys(r omniRequest) (int, mad.Status) {
	p := r.at
	if p.node.isSwitch() {
		p = p.node.port(r.modifier >> 16 & 0xFF)
	}
	blocks := r.blocks(int(r.modifier&0x7FF), 1)
	if p == nil || blocks == nil {
		return 0, f.invalid(r.at, "P_Key modifier %#x", r.modifier)
	}
	if r.set {
		keys := make([]uint16, p.pkeyCapacity())
		for i := range keys {
			keys[i] = opa.PKey(i).Of(blocks[0])
		}
		if !p.node.isSwitch() && !slices.Contains(keys, opa.LimitedKey) {
			return 0, f.invalid(p, "a P_Key table without 0x7fff")
		}
		if p.isUp() && !p.mayManage() && !p.holds(opa.FullKey) && slices.Contains(keys, opa.FullKey) {
			return 0, f.invalid(p, "P_Key 0xffff on a link that allows no management")
		}
		p.pkeys = keys
	}
	for i := range mad.PKeysPerBlock {
		opa.PKey(i).Put(blocks[0], p.pkey(i))
	}
	return opa.BlockSize, 0
}

func (f *Fabric) omniLFT(r omniRequest) (int, mad.Status) {
	const everyBlock = 1 << 18
	n, first := r.at.node, int(r.modifier&(everyBlock-1))
	blocks := r.blocks(first, (int(n.switchInfo.LinearFDBCap())+routing.BlockSize-1)/routing.BlockSize)
	if blocks == nil || r.modifier&everyBlock != 0 {
		return 0, f.invalid(r.at, "LFT modifier %#x, for a table of %d", r.modifier, n.switchInfo.LinearFDBCap())
	}
	for i, block := range blocks {
		if r.set {
			n.lft.write((first+i)*routing.BlockSize, block)
			f.counts.BlocksSet++
		}
		*(*routing.Block)(block) = n.lft.block(first + i)
	}
	if r.set {
		n.lftChanged()
	}
	return len(blocks) * opa.BlockSize, 0
}

func (f *Fabric) omniMFT(r omniRequest) (int, mad.Status) {
	const everyBlock = 1 << 20
	n, first, position := r.at.node, int(r.modifier&(everyBlock-1)), int(r.modifier>>22&3)
	blocks, ports := r.blocks(first, omniMLIDs/opa.MLIDsPerBlock), len(n.ports)-position*opa.PortsPerPosition
	if blocks == nil || ports <= 0 || r.modifier&everyBlock != 0 {
		return 0, f.invalid(r.at, "MFT modifier %#x", r.modifier)
	}
	for i := range len(blocks) * opa.MLIDsPerBlock {
		index, mask := first*opa.MLIDsPerBlock+i, opa.MFTMask(i).Of(r.room)
		if mask>>ports != 0 {
			return 0, f.invalid(r.at, "a multicast mask of %#x at position %d", mask, position)
		}
		opa.MFTMask(i).Put(r.room, n.exchangeMask(index, position, mask, r.set))
	}
	if r.set {
		f.counts.TilesSet += len(blocks)
	}
	return len(blocks) * opa.BlockSize, 0
}

// exchangeMask returns 64 ports of one MFT entry, which it may first set. They lie in four tiles.
func (n *node) exchangeMask(index, position int, mask uint64, set bool) (held uint64) {
	const tiles = opa.PortsPerPosition / mad.PortsPerPosition
	if n.mft == nil {
		n.mft = map[uint32]mad.MulticastTile{}
	}
	for i := range tiles {
		at, shift := mad.MulticastTileModifier(index/mad.MLIDsPerBlock, position*tiles+i), i*mad.PortsPerPosition
		tile, ports := n.mft[at], uint16(mask>>shift)
		if set && tile.Mask(index%mad.MLIDsPerBlock) != ports {
			tile.SetMask(index%mad.MLIDsPerBlock, ports)
			n.mft[at] = tile
		}
		held |= uint64(tile.Mask(index%mad.MLIDsPerBlock)) << shift
	}
	return held
}

func (f *Fabric) scToVL(r omniRequest, p *port, table *[opa.MapSize]byte) mad.Status {
	switch fixed := r.set && p.number != 0 && p.state() >= fabric.Armed; {
	case fixed && *table != [opa.MapSize]byte(r.room):
		return f.invalid(p, "another SC-to-VL table on a link that is %v", p.state())
	case fixed:
		return mad.StatusInvalidValue
	case r.set && r.room[opa.ManagementVL] != opa.ManagementVL:
		return f.invalid(p, "SC 15 on VL %d", r.room[opa.ManagementVL])
	}
	return plainTable(r, table[:])
}

func (f *Fabric) scToSC(r omniRequest) (int, mad.Status) {
	n, count := r.at.node, opa.Count(r.modifier)
	firstIn, firstOut := int(r.modifier>>8&0xFF), int(r.modifier&0xFF)
	everyIn, everyOut := r.modifier&opa.AllIngressPorts != 0, r.modifier&opa.AllEgressPorts != 0
	// The count is of the ports that packets leave by, unless all of those are meant.
	endIn, endOut := firstIn+1, firstOut+count
	if everyOut {
		endIn, endOut = firstIn+count, len(n.ports)
	}
	if everyIn {
		endIn = len(n.ports)
	}
	if count == 0 || count*opa.MapSize > len(r.room) || firstIn == 0 || firstOut == 0 || max(endIn, endOut) > len(n.ports) || !r.set && (everyIn || everyOut) {
		return 0, f.invalid(r.at, "SC-to-SC modifier %#x", r.modifier)
	}
	var given []*[opa.MapSize]byte
	for table := range slices.Chunk(r.room[:count*opa.MapSize], opa.MapSize) {
		given = append(given, new([opa.MapSize]byte(table)))
	}
	for in := firstIn; in < endIn; in++ {
		o := n.ports[in].omni
		if o.scToSC == nil {
			o.scToSC = map[uint8]*[opa.MapSize]byte{}
		}
		for out := firstOut; out < endOut; out++ {
			block := out - firstOut
			if everyOut {
				block = min(in-firstIn, count-1)
			}
			if r.set {
				o.scToSC[uint8(out)] = given[block]
			}
			shown := (*[opa.MapSize]byte)(r.room[block*opa.MapSize:])
			*shown = oneToOne()
			if held := o.scToSC[uint8(out)]; held != nil {
				*shown = *held
			}
		}
	}
	return count * opa.MapSize, 0
}

func (f *Fabric) omniArbitration(r omniRequest, p *port) mad.Status {
	switch section := r.modifier >> 16 & 0xFF; {
	case section <= opa.ArbitrationHigh:
		return plainTable(r, p.omni.arbitration[section][:])
	case section > opa.ArbitrationMatrix:
		return f.invalid(p, "arbitration section %d", section)
	case r.set: // no port preempts
		return mad.StatusUnsupportedAttribute
	}
	return 0
}

func (f *Fabric) bufferControl(r omniRequest, p *port) mad.Status {
	spent := int(opa.BufferOverallShared.Of(r.room))
	for vl := range uint8(opa.VLs) {
		spent += int(opa.BufferDedicated(vl).Of(r.room))
	}
	if spent > omniBuffers {
		return f.invalid(p, "credits for %d of its neighbour's %d buffers", spent, omniBuffers)
	}
	return plainTable(r, p.omni.buffers[:])
}
