package routing

import (
	"iter"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

const (
	// NoRoute is the entry of a LID that the switch discards.
	NoRoute uint8 = 0xFF
	// BlockSize is the number of entries that one packet reads or writes.
	BlockSize = 64
)

// A Block holds the exit ports of BlockSize consecutive LIDs.
type Block [BlockSize]uint8

// Tables holds each switch's table under its node GUID.
type Tables map[GUID]*Table

// A Table is one switch's linear forwarding table. It is immutable, and shares
// unchanged pages with the table it was edited from. A nil Table is empty.
type Table lft.Table

func (t *Table) lft() *lft.Table { return (*lft.Table)(t) }

// Top returns the highest LID that the switch looks up: its LinearFDBTop.
func (t *Table) Top() LID { return LID(t.lft().Top()) }

// Blocks returns the number of blocks that cover the LIDs up to Top.
func (t *Table) Blocks() int { return t.lft().Blocks() }

// Port returns the exit port for lid, or NoRoute.
func (t *Table) Port(lid LID) uint8 { return t.lft().Port(graph.LID(lid)) }

// Block returns the entries from LID index*BlockSize on.
func (t *Table) Block(index int) Block { return Block(t.lft().Block(index)) }

// ChangedBlocks yields the index of each block that differs from old's, in
// order. Shared pages are skipped unread, so it costs little after a repair.
func (t *Table) ChangedBlocks(old *Table) iter.Seq[int] { return t.lft().ChangedBlocks(old.lft()) }

// Equal reports whether t and other have the same top and entries.
func (t *Table) Equal(other *Table) bool { return t.lft().Equal(other.lft()) }

// Edit starts a new table from t, which stays as it is.
func (t *Table) Edit() *Editor { return (*Editor)(t.lft().Edit()) }

// Entries yields each routed LID with its exit port, in order.
func (t *Table) Entries() iter.Seq2[LID, uint8] {
	return func(yield func(LID, uint8) bool) {
		for lid := range int(t.Top()) + 1 {
			if port := t.Port(LID(lid)); port != NoRoute && !yield(LID(lid), port) {
				return
			}
		}
	}
}

// An Editor derives one Table from another, copying only the pages it changes.
type Editor lft.Editor

func (e *Editor) lft() *lft.Editor { return (*lft.Editor)(e) }

// Port returns the exit port for lid as edited so far.
func (e *Editor) Port(lid LID) uint8 { return e.lft().Port(graph.LID(lid)) }

// SetTop moves the top, and forgets the entries above it.
func (e *Editor) SetTop(top LID) { e.lft().SetTop(graph.LID(top)) }

// Set routes lid out of port, and raises the top to lid if it must.
func (e *Editor) Set(lid LID, port uint8) { e.lft().Set(graph.LID(lid), port) }

// SetBlock replaces one block. Entries above the top are left out, as a switch
// would ignore them: call SetTop first.
func (e *Editor) SetBlock(index int, b Block) { e.lft().SetBlock(index, lft.Block(b)) }

// Table returns the table as edited so far: the original itself if nothing was
// changed. Later edits do not reach it.
func (e *Editor) Table() *Table { return (*Table)(e.lft().Table()) }

func (ts Tables) bySwitch(n *graph.Network) []*lft.Table {
	return convert(n.Switches, func(s graph.Switch) *lft.Table { return ts[GUID(s.GUID)].lft() })
}

func (ts Tables) byGUID() lft.Tables {
	tables := make(lft.Tables, len(ts))
	for guid, t := range ts {
		tables[graph.GUID(guid)] = t.lft()
	}
	return tables
}

func newTables(tables lft.Tables) Tables {
	ts := make(Tables, len(tables))
	for guid, t := range tables {
		ts[GUID(guid)] = (*Table)(t)
	}
	return ts
}
