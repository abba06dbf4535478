package infiniband

import (
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

func (b *batch) ReadLFT(to wire.Target, blocks int, reply func(int, routing.Block, error)) {
	b.jobs.Add(&smp.Job{
		To: agent(to), Count: blocks,
		Ask:   func(block int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrLinearTable, uint32(block)) },
		Reply: func(block int, data *mad.Data, err error) { reply(block, routing.Block(*data), err) },
	})
}

func (b *batch) WriteLFT(to wire.Target, want *routing.Table, blocks []int, reply func(int, routing.Block, error)) {
	b.jobs.Add(&smp.Job{
		To: agent(to), Count: len(blocks),
		Ask: func(i int, m *mad.MAD) {
			m.Ask(mad.Set, mad.AttrLinearTable, uint32(blocks[i]))
			*m.Data() = mad.Data(want.Block(blocks[i]))
		},
		Reply: func(i int, data *mad.Data, err error) { reply(blocks[i], routing.Block(*data), err) },
	})
}

// positions returns how many MADs it takes to cover the ports of one MFT block.
func positions(ports int) int { return (ports-1)/mad.PortsPerPosition + 1 }

func (b *batch) ReadMFT(to wire.Target, ports, block int, reply func(*wire.MFTBlock, error)) {
	entries := new(wire.MFTBlock)
	ask := func(position int, m *mad.MAD) {
		m.Ask(mad.Get, mad.AttrMulticastTable, mad.MulticastTileModifier(block, position))
	}
	take := func(position int, data *mad.Data) error {
		first := position * mad.PortsPerPosition
		for i := range entries {
			for bit := range min(mad.PortsPerPosition, ports-first) {
				if (*mad.MulticastTile)(data).Mask(i)>>bit&1 != 0 {
					entries[i] = entries[i].With(uint8(first + bit))
				}
			}
		}
		return nil
	}
	b.addAll(to, positions(ports), ask, take, func(err error) { reply(entries, err) })
}

func (b *batch) WriteMFT(to wire.Target, ports, block int, held, want *wire.MFTBlock, reply func(error)) {
	var stale []int
	for position := range positions(ports) {
		if held == nil || tile(held, position) != tile(want, position) {
			stale = append(stale, position)
		}
	}
	ask := func(i int, m *mad.MAD) {
		m.Ask(mad.Set, mad.AttrMulticastTable, mad.MulticastTileModifier(block, stale[i]))
		*m.Data() = mad.Data(tile(want, stale[i]))
	}
	check := func(i int, data *mad.Data) error {
		sent := tile(want, stale[i])
		return checkEcho("MulticastForwardingTable", sent[:], data)
	}
	b.addAll(to, len(stale), ask, check, reply)
}

func tile(block *wire.MFTBlock, position int) (t mad.MulticastTile) {
	for i, ports := range block {
		t.SetMask(i, ports.Position(position))
	}
	return t
}
