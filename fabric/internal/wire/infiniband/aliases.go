package infiniband

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const guidSize = 8

func (b *batch) WriteAliases(p wire.Port, own fabric.GUID, held, want alias.Table, reply func(error)) {
	blocks := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(number uint8) bool {
		block, known := held[number]
		return known && block == want[number]
	})
	ask := func(i int, m *mad.MAD) {
		m.Ask(mad.Set, mad.AttrGUIDInfo, uint32(blocks[i]))
		*m.Data() = guidInfo(own, want, blocks[i])
	}
	check := func(i int, data *mad.Data) error {
		sent, used := guidInfo(own, want, blocks[i]), min(int(p.Info.GUIDCapacity)-int(blocks[i])*alias.BlockSize, alias.BlockSize)
		return checkEcho("GUIDInfo", sent[:guidSize*max(used, 0)], data)
	}
	b.addAll(p.To, len(blocks), ask, check, reply)
}

func guidInfo(own fabric.GUID, table alias.Table, number uint8) (data mad.Data) {
	block := table[number]
	if number == 0 {
		block[0] = own
	}
	for i, guid := range block {
		binary.BigEndian.PutUint64(data[guidSize*i:], uint64(guid))
	}
	return data
}
