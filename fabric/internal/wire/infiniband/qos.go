package infiniband

import (
	"bytes"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (b *batch) WriteSLToVL(p wire.Port, want *wire.VLTables, reply func(error)) {
	var modifiers []uint32
	switch {
	case p.Switch == nil:
		modifiers = []uint32{0}
	case new(mad.SwitchInfo(dataOf(p.Switch.Raw))).OptimizedSLToVL():
		modifiers = []uint32{mad.AllInputPorts | mad.SLToVLModifier(0, p.Number)}
	default:
		for in := range int(p.Node.Ports) + 1 {
			modifiers = append(modifiers, mad.SLToVLModifier(uint8(in), p.Number))
		}
	}
	ask := func(i int, m *mad.MAD) {
		m.Ask(mad.Set, mad.AttrSLToVLTable, modifiers[i])
		*m.Data() = SLToVL(want)
	}
	check := func(_ int, data *mad.Data) error {
		sent := SLToVL(want)
		return checkEcho("SLtoVLMappingTable", sent[:len(want.SLToVL)/2], data)
	}
	b.addAll(p.To, len(modifiers), ask, check, reply)
}

// SLToVL returns a port's SLtoVLMappingTable.
func SLToVL(tables *wire.VLTables) mad.Data {
	var table mad.SLToVLTable
	for sl, vl := range tables.SLToVL {
		table.SetLane(sl, vl)
	}
	return mad.Data(table)
}

func (b *batch) WriteVLArbitration(p wire.Port, want *wire.VLTables, reply func(error)) {
	var numbers []uint8
	var blocks []mad.Data
	for number := uint8(1); number <= 4; number++ {
		if block, ok := VLArbitration(want, p.Info, number); ok {
			numbers, blocks = append(numbers, number), append(blocks, block)
		}
	}
	ask := func(i int, m *mad.MAD) {
		m.Ask(mad.Set, mad.AttrVLArbitration, mad.VLArbitrationModifier(numbers[i], tablePort(&p)))
		*m.Data() = blocks[i]
	}
	check := func(i int, data *mad.Data) error { return checkEcho("VLArbitrationTable", usedTurns(&blocks[i]), data) }
	b.addAll(p.To, len(blocks), ask, check, reply)
}

// PrepareLink has nothing to do: a port's buffers are fixed.
func (b *batch) PrepareLink(_ wire.Port, _ *wire.VLTables, reply func(error)) {
	reply(nil)
}

// usedTurns returns a block up to its last entry with a weight. Beyond its capacity a port may show anything.
func usedTurns(block *mad.Data) []byte { return bytes.TrimRight(block[:], "\x00") }

// VLArbitration returns one block of a port's VLArbitrationTable, if the port has that block.
func VLArbitration(tables *wire.VLTables, port *wire.PortInfo, number uint8) (_ mad.Data, ok bool) {
	entries, capacity := &tables.Low, int(port.LowArbitration)
	if number > 2 {
		entries, capacity = &tables.High, int(port.HighArbitration)
	}
	first := int(number-1) % 2 * mad.TurnsPerBlock
	if !tables.Arbitrates || number < 1 || number > 4 || first >= capacity {
		return mad.Data{}, false
	}
	var block mad.VLArbitrationBlock
	for i, entry := range entries[first:][:mad.TurnsPerBlock] {
		block.SetTurn(i, entry.Lane, entry.Weight)
	}
	return mad.Data(block), true
}
