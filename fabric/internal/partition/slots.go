package partition

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// LayoutAround is Layout for a table that may have indexes set aside for the default partition, as the one
// for management. Only a port that may manage then gets the full key.
func (p *Policy) LayoutAround(aside wire.KeyIndexes, port Port, held, keys []fabric.PKey, capacity int) (table, leftOut []fabric.PKey) {
	if aside == (wire.KeyIndexes{}) || capacity <= int(aside.Full) {
		return p.Layout(port, held, keys, capacity)
	}
	const full = fabric.DefaultPartition | fabric.FullMember
	var others []fabric.PKey
	for index, key := range held {
		if index != int(aside.Limited) && index != int(aside.Full) {
			others = append(others, key)
		}
	}
	unreserved := slices.DeleteFunc(slices.Clone(keys), func(key fabric.PKey) bool { return key.Partition() == fabric.DefaultPartition })
	table, leftOut = p.Layout(port, others, unreserved, capacity-2)
	table = append(table, make([]fabric.PKey, aside.Full)...)
	table = slices.Insert(table, int(aside.Limited), fabric.DefaultPartition)
	table = slices.Insert(table, int(aside.Full), 0)
	if slices.Contains(keys, full) && (port.ManagementAllowed || port.Manager) {
		table[aside.Full] = full
		if aside.OneAtATime {
			table[aside.Limited] = 0
		}
	}
	return wire.TrimPKeys(table), leftOut
}
