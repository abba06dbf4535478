package lids

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// MaxLMC is the largest LID mask control.
const MaxLMC = 7

// A pool hands out aligned ranges of LIDs.
type pool struct {
	used   []bool
	lowest [MaxLMC + 1]int // by LMC: no range below this is free
}

func newPool(limit fabric.LID) *pool {
	p := &pool{used: make([]bool, int(limit)+1)}
	p.used[0] = true
	return p
}

func (p *pool) clone() *pool { return &pool{used: slices.Clone(p.used)} }

func (p *pool) mark(first fabric.LID, lmc uint8) {
	for lid := int(first); first != 0 && lid < min(int(first)+1<<lmc, len(p.used)); lid++ {
		p.used[lid] = true
	}
}

// take returns first if its range is aligned and free, and otherwise zero.
func (p *pool) take(first fabric.LID, lmc uint8) fabric.LID {
	start, size := int(first), 1<<lmc
	if start%size != 0 || start+size > len(p.used) || slices.Contains(p.used[start:start+size], true) {
		return 0
	}
	p.mark(first, lmc)
	return first
}

func (p *pool) takeLowest(lmc uint8) fabric.LID {
	for ; p.lowest[lmc] < len(p.used); p.lowest[lmc] += 1 << lmc {
		if lid := p.take(fabric.LID(p.lowest[lmc]), lmc); lid != 0 {
			return lid
		}
	}
	return 0
}
