package routing

import "iter"

// A column holds every switch's exit port for one LID. Switches store their
// tables the other way round, but routes are made and checked by destination.
type column []uint8

// columns yields the column of each of lids, which must ascend. The column is
// overwritten by a later one.
func columns(tables []*Table, lids []LID) iter.Seq2[LID, column] {
	return func(yield func(LID, column) bool) {
		count := len(tables)
		tile := make([]uint8, BlockSize*count)
		pages, loaded, empty := make([]*page, count), -1, blankPage()
		for rest := lids; len(rest) > 0; {
			batch := sameBlock(rest)
			rest = rest[len(batch):]
			if index := int(batch[0]) / pageSize; index != loaded {
				for s, t := range tables {
					if pages[s] = t.page(index); pages[s] == nil {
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

// sameBlock returns the leading LIDs that share a block.
func sameBlock(lids []LID) []LID {
	end := 1
	for end < len(lids) && lids[end]/BlockSize == lids[0]/BlockSize {
		end++
	}
	return lids[:end]
}

// lids lists the LIDs in use, in order.
func (n *network) lids() []LID {
	lids := make([]LID, 0, len(n.targets))
	for lid, t := range n.targets {
		if t.at != none {
			lids = append(lids, LID(lid))
		}
	}
	return lids
}
