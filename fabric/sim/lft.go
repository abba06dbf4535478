package sim

import (
	"bytes"

	"github.com/heddle-sm/heddle/routing"
)

const pageSize = 1024

// An lft is a switch's linear forwarding table, allocated as it is written. Unlike a
// routing.Table it keeps the entries above the top, as hardware does.
type lft [][]uint8

func (t lft) page(lid int) []uint8 {
	if lid/pageSize >= len(t) {
		return nil
	}
	return t[lid/pageSize]
}

func (t lft) port(lid uint16) uint8 {
	if page := t.page(int(lid)); page != nil {
		return page[lid%pageSize]
	}
	return routing.NoRoute
}

func (t lft) block(index int) (b routing.Block) {
	first := index * routing.BlockSize
	if page := t.page(first); page != nil {
		return routing.Block(page[first%pageSize:])
	}
	for i := range b {
		b[i] = routing.NoRoute
	}
	return b
}

// write stores entries from LID first on. They must lie within one block.
func (t *lft) write(first int, entries []uint8) {
	for len(*t) <= first/pageSize {
		*t = append(*t, nil)
	}
	if t.page(first) == nil {
		(*t)[first/pageSize] = bytes.Repeat([]byte{routing.NoRoute}, pageSize)
	}
	copy(t.page(first)[first%pageSize:], entries)
}
