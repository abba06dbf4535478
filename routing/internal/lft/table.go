// Package lft holds linear forwarding tables: one switch's, a draft of every
// switch's, and the trace of one LID through them.
package lft

import (
	"bytes"
	"iter"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

const (
	// NoRoute is the entry of a LID that the switch discards.
	NoRoute uint8 = 0xFF
	// BlockSize is the number of entries that one packet reads or writes.
	BlockSize = 64

	pageSize      = 1024
	blocksPerPage = pageSize / BlockSize
)

// A Block holds the exit ports of BlockSize consecutive LIDs.
type Block [BlockSize]uint8

// Tables holds each switch's table under its node GUID.
type Tables map[graph.GUID]*Table

// BySwitch lists the tables in the order of n's switches.
func (ts Tables) BySwitch(n *graph.Network) []*Table {
	list := make([]*Table, len(n.Switches))
	for s := range list {
		list[s] = ts[n.Switches[s].GUID]
	}
	return list
}

// A Table is one switch's linear forwarding table. It is immutable, and shares
// unchanged pages with the table it was edited from. A nil Table is empty.
type Table struct {
	top   graph.LID
	pages []*page // cover 0 to top; nil is blank, and so is every entry above top

	memo any
}

type page [pageSize]uint8

// noRoutes is never written.
var noRoutes = page(bytes.Repeat([]uint8{NoRoute}, pageSize))

func blankPage() *page { return new(noRoutes) }

func blank(entries []uint8) {
	for len(entries) > 0 {
		entries = entries[copy(entries, noRoutes[:]):]
	}
}

// WithMemo returns an equal table that carries memo. Tables edited from it do not.
func (t *Table) WithMemo(memo any) *Table { return &Table{top: t.top, pages: t.pages, memo: memo} }

// Memo returns what WithMemo attached, or nil.
func (t *Table) Memo() any {
	if t == nil {
		return nil
	}
	return t.memo
}

// Top returns the highest LID that the switch looks up: its LinearFDBTop.
func (t *Table) Top() graph.LID {
	if t == nil {
		return 0
	}
	return t.top
}

// Blocks returns the number of blocks that cover the LIDs up to Top.
func (t *Table) Blocks() int {
	if t.Top() == 0 {
		return 0
	}
	return int(t.top)/BlockSize + 1
}

func (t *Table) page(index int) *page {
	if t == nil || uint(index) >= uint(len(t.pages)) {
		return nil
	}
	return t.pages[index]
}

// Port returns the exit port for lid, or NoRoute.
func (t *Table) Port(lid graph.LID) uint8 {
	if p := t.page(int(lid) / pageSize); p != nil {
		return p[lid%pageSize]
	}
	return NoRoute
}

// Block returns the entries from LID index*BlockSize on.
func (t *Table) Block(index int) Block {
	if p := t.page(index / blocksPerPage); p != nil && index >= 0 {
		return Block(p[index%blocksPerPage*BlockSize:])
	}
	return Block(noRoutes[:])
}

// ChangedBlocks yields the index of each block that differs from old's, in
// order. Shared pages are skipped unread, so it costs little after a repair.
func (t *Table) ChangedBlocks(old *Table) iter.Seq[int] {
	return func(yield func(int) bool) {
		if t == old {
			return
		}
		for p := range int(max(t.Top(), old.Top()))/pageSize + 1 {
			if t.page(p) == old.page(p) {
				continue
			}
			for b := p * blocksPerPage; b < (p+1)*blocksPerPage; b++ {
				if t.Block(b) != old.Block(b) && !yield(b) {
					return
				}
			}
		}
	}
}

// Equal reports whether t and other have the same top and entries.
func (t *Table) Equal(other *Table) bool {
	for range t.ChangedBlocks(other) {
		return false
	}
	return t.Top() == other.Top()
}

// Changes yields each LID whose entry differs from old's, in order.
func (t *Table) Changes(old *Table) iter.Seq[graph.LID] {
	return func(yield func(graph.LID) bool) {
		for index := range t.ChangedBlocks(old) {
			before := old.Block(index)
			for i, port := range t.Block(index) {
				if port != before[i] && !yield(graph.LID(index*BlockSize+i)) {
					return
				}
			}
		}
	}
}

// Differences yields the switch and the LID of each entry that two sets of tables differ in.
func Differences(old, now []*Table) iter.Seq2[int32, graph.LID] {
	return func(yield func(int32, graph.LID) bool) {
		for s, t := range now {
			for lid := range t.Changes(old[s]) {
				if !yield(int32(s), lid) {
					return
				}
			}
		}
	}
}

// Through yields each LID that is routed out of port, in order.
func (t *Table) Through(port uint8) iter.Seq[graph.LID] {
	return func(yield func(graph.LID) bool) {
		for index := range int(t.Top())/pageSize + 1 {
			p := t.page(index)
			for at := 0; p != nil; at++ {
				skip := bytes.IndexByte(p[at:], port)
				if skip < 0 {
					break
				}
				at += skip
				if !yield(graph.LID(index*pageSize + at)) {
					return
				}
			}
		}
	}
}

// An Editor derives one Table from another, copying only the pages it changes.
type Editor struct {
	base  *Table
	draft Table
}

// Edit starts a new table from t, which stays as it is.
func (t *Table) Edit() *Editor {
	e := &Editor{base: t}
	if t != nil {
		e.draft = Table{top: t.top, pages: slices.Clone(t.pages)}
	}
	return e
}

// Port returns the exit port for lid as edited so far.
func (e *Editor) Port(lid graph.LID) uint8 { return e.draft.Port(lid) }

// SetTop moves the top, and forgets the entries above it.
func (e *Editor) SetTop(top graph.LID) {
	for lid := int(top) + 1; lid <= int(e.draft.top) && lid%pageSize != 0; lid++ {
		e.Set(graph.LID(lid), NoRoute)
	}
	pages := int(top)/pageSize + 1
	kept := e.draft.pages[:min(pages, len(e.draft.pages))]
	e.draft = Table{top: top, pages: append(kept, make([]*page, pages-len(kept))...)}
}

// Set routes lid out of port, and raises the top to lid if it must.
func (e *Editor) Set(lid graph.LID, port uint8) {
	if e.draft.Port(lid) == port {
		return
	}
	if lid > e.draft.top || e.draft.pages == nil {
		e.SetTop(lid)
	}
	e.own(int(lid) / pageSize)[lid%pageSize] = port
}

// SetBlock replaces one block. Entries above the top are left out, as a switch
// would ignore them: call SetTop first.
func (e *Editor) SetBlock(index int, b Block) {
	if index < 0 || index >= e.draft.Blocks() {
		return
	}
	if used := int(e.draft.top) + 1 - index*BlockSize; used < BlockSize {
		blank(b[used:])
	}
	if e.draft.Block(index) != b {
		copy(e.own(index / blocksPerPage)[index%blocksPerPage*BlockSize:], b[:])
	}
}

// own returns a page that no finished table shares.
func (e *Editor) own(index int) *page {
	switch p := e.draft.pages[index]; p {
	case nil:
		e.draft.pages[index] = blankPage()
	case e.base.page(index):
		private := *p
		e.draft.pages[index] = &private
	}
	return e.draft.pages[index]
}

// Table returns the table as edited so far: the original itself if nothing was
// changed. Later edits do not reach it.
func (e *Editor) Table() *Table {
	if e.base == nil || e.base.top != e.draft.top || !slices.Equal(e.base.pages, e.draft.pages) {
		e.base = &Table{top: e.draft.top, pages: slices.Clone(e.draft.pages)}
	}
	return e.base
}
