package lft

import (
	"iter"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// Exits holds every switch's exit port for one LID. Switches store their
// tables the other way round, but routes are made and checked by destination.
type Exits []uint8

// ByLID yields the exits for each of lids, which must ascend. Later ones
// overwrite them.
func ByLID(tables []*Table, lids []graph.LID) iter.Seq2[graph.LID, Exits] {
	return func(yield func(graph.LID, Exits) bool) {
		count := len(tables)
		tile := make([]uint8, BlockSize*count)
		pages, loaded, empty := make([]*page, count), -1, blankPage()
		for rest := lids; len(rest) > 0; {
			batch := sameBlock(rest)
			rest = rest[len(batch):]
			if index := int(batch[0]) / pageSize; index != loaded {
				for s, t := range tables {
					pages[s] = t.page(index)
					if pages[s] == nil {
						pages[s] = empty
					}
				}
				loaded = index
			}
			for s, p := range pages { // a block is a cache line: fetch each once
				for i, lid := range batch {
					tile[i*count+s] = p[lid%pageSize]
				}
			}
			for i, lid := range batch {
				if !yield(lid, tile[i*count:(i+1)*count]) {
					return
				}
			}
		}
	}
}

// Blank sets every exit to NoRoute.
func (e Exits) Blank() { blank(e) }

// sameBlock returns the leading LIDs that share a block.
func sameBlock(lids []graph.LID) []graph.LID {
	end := 1
	for end < len(lids) && lids[end]/BlockSize == lids[0]/BlockSize {
		end++
	}
	return lids[:end]
}
