package store

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A lossEdit makes one snapshot's losses from those of the one before. The names in fabric.ExpectedNode are part of the format.
type lossEdit struct {
	Changed []*fabric.ExpectedNode
	Gone    []fabric.GUID
}

func compareLosses(old, now fabric.Losses) (edit lossEdit) {
	for _, n := range now {
		if old.Node(n.GUID) != n {
			edit.Changed = append(edit.Changed, n)
		}
	}
	for _, n := range old {
		if now.Node(n.GUID) == nil {
			edit.Gone = append(edit.Gone, n.GUID)
		}
	}
	return edit
}

func (e lossEdit) apply(old fabric.Losses) fabric.Losses {
	if len(e.Changed)+len(e.Gone) == 0 {
		return old
	}
	kept := slices.DeleteFunc(slices.Clone(old), func(n *fabric.ExpectedNode) bool {
		_, gone := slices.BinarySearch(e.Gone, n.GUID)
		return gone || fabric.Losses(e.Changed).Node(n.GUID) != nil
	})
	return slices.SortedFunc(slices.Values(append(kept, e.Changed...)), func(a, b *fabric.ExpectedNode) int { return cmp.Compare(a.GUID, b.GUID) })
}
