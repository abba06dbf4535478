package partition

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Layout places the port's keys in a table that now holds held. Connections name a partition
// by index, so a key that is there stays there, unless index 0 must change hands.
// Keys that do not fit are left out, the default partition last of all.
func (p *Policy) Layout(port Port, held, keys []fabric.PKey, capacity int) (table, leftOut []fabric.PKey) {
	unplaced := make(map[fabric.PKey]fabric.PKey, len(keys))
	for _, key := range keys {
		unplaced[key.Partition()] = key
	}
	table = make([]fabric.PKey, min(capacity, len(held)+len(keys)))
	place := func(index int, partition fabric.PKey) {
		if key, ok := unplaced[partition]; ok && index >= 0 && index < len(table) && table[index] == 0 {
			table[index] = key
			delete(unplaced, partition)
		}
	}
	place(0, cmp.Or(p.rankedFirst(port), p.first(held, keys)))
	for index, key := range held {
		place(index, key.Partition())
	}
	place(slices.Index(table, 0), fabric.DefaultPartition)
	for _, key := range keys {
		place(slices.Index(table, 0), key.Partition())
	}
	if key, ok := unplaced[fabric.DefaultPartition]; ok && len(table) > 0 {
		evicted := table[len(table)-1]
		table[len(table)-1], unplaced[evicted.Partition()] = key, evicted
		delete(unplaced, fabric.DefaultPartition)
	}
	for _, key := range keys {
		if _, ok := unplaced[key.Partition()]; ok {
			leftOut = append(leftOut, key)
		}
	}
	return wire.TrimPKeys(table), leftOut
}

// first returns the partition for index 0: of those that ask for it, the one that
// has it or else the lowest, and the default if none does.
func (p *Policy) first(held, keys []fabric.PKey) fabric.PKey {
	chosen := fabric.DefaultPartition
	for _, key := range keys {
		switch partition := key.Partition(); {
		case !p.index0[partition]:
		case len(held) > 0 && held[0].Partition() == partition:
			return partition
		default:
			chosen = min(chosen, partition)
		}
	}
	return chosen
}

// IsPlain reports whether a table is what a port has after a reset: the default partition alone.
func IsPlain(table []fabric.PKey) bool {
	return len(table) == 0 || len(table) == 1 && table[0].Partition() == fabric.DefaultPartition
}
