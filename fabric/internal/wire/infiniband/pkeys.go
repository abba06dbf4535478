package infiniband

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func pkeyBlocks(capacity int) int { return (capacity + mad.PKeysPerBlock - 1) / mad.PKeysPerBlock }

func (b *batch) ReadPKeys(p wire.Port, capacity int, reply func([]fabric.PKey, error)) {
	keys := make([]fabric.PKey, capacity)
	ask := func(block int, m *mad.MAD) {
		m.Ask(mad.Get, mad.AttrPKeyTable, mad.PKeyTableModifier(tablePort(&p), block))
	}
	take := func(block int, data *mad.Data) error {
		rest := keys[block*mad.PKeysPerBlock:]
		for i := range min(len(rest), mad.PKeysPerBlock) {
			rest[i] = fabric.PKey((*mad.PKeyTable)(data).Key(i))
		}
		return nil
	}
	b.addAll(p.To, pkeyBlocks(capacity), ask, take, func(err error) { reply(keys, err) })
}

func (b *batch) WritePKeys(p wire.Port, capacity int, held, want []fabric.PKey, reply func(error)) {
	var blocks []int
	for block := range pkeyBlocks(capacity) {
		if held == nil || pkeyBlock(want, block) != pkeyBlock(held, block) {
			blocks = append(blocks, block)
		}
	}
	ask := func(i int, m *mad.MAD) {
		m.Ask(mad.Set, mad.AttrPKeyTable, mad.PKeyTableModifier(tablePort(&p), blocks[i]))
		*m.Data() = mad.Data(pkeyBlock(want, blocks[i]))
	}
	check := func(i int, data *mad.Data) error {
		sent, used := pkeyBlock(want, blocks[i]), min(capacity-blocks[i]*mad.PKeysPerBlock, mad.PKeysPerBlock)
		return checkEcho("P_KeyTable", sent[:2*used], data)
	}
	b.addAll(p.To, len(blocks), ask, check, reply)
}

func pkeyBlock(keys []fabric.PKey, block int) (table mad.PKeyTable) {
	keys = keys[min(block*mad.PKeysPerBlock, len(keys)):]
	for i, key := range keys[:min(len(keys), mad.PKeysPerBlock)] {
		table.SetKey(i, uint16(key))
	}
	return table
}
