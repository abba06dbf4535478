package lft

import "github.com/heddle-sm/heddle/routing/internal/graph"

// A Draft is every switch's table, being edited. A repair touches a few entries
// of many LIDs, and edits them in place. Work on all of a LID's entries is done
// in its Exits, which then stand in for them until the end.
type Draft struct {
	net     *graph.Network
	base    []*Table
	editors []*Editor
	byLID   []Exits // by LID; nil while the editors have its entries
	vacant  Exits   // shared by the LIDs that nobody holds
}

// NewDraft starts from base, by switch, which stays as it is.
func NewDraft(n *graph.Network, base []*Table) *Draft {
	d := &Draft{
		net: n, base: base, editors: make([]*Editor, len(base)),
		byLID: make([]Exits, len(n.Targets)), vacant: graph.Filled(len(base), NoRoute),
	}
	for s, t := range base {
		d.editors[s] = t.Edit()
		d.editors[s].SetTop(n.Top())
	}
	return d
}

// Base returns the tables that the draft started from.
func (d *Draft) Base() []*Table { return d.base }

// Port returns the entry of switch s for lid.
func (d *Draft) Port(s int32, lid graph.LID) uint8 {
	if ports := d.byLID[lid]; ports != nil {
		return ports[s]
	}
	return d.editors[s].Port(lid)
}

// Set changes the entry of switch s for lid.
func (d *Draft) Set(s int32, lid graph.LID, port uint8) {
	if ports := d.byLID[lid]; ports != nil {
		ports[s] = port
	} else {
		d.editors[s].Set(lid, port)
	}
}

// Exits returns lid's entries, to be edited.
func (d *Draft) Exits(lid graph.LID) Exits {
	if d.byLID[lid] == nil {
		ports := make(Exits, len(d.editors))
		for s, e := range d.editors {
			ports[s] = e.Port(lid)
		}
		d.byLID[lid] = ports
	}
	return d.byLID[lid]
}

// Fresh blanks lid's entries, and returns them to be edited.
func (d *Draft) Fresh(lid graph.LID) Exits {
	d.byLID[lid] = append(d.byLID[lid][:0], d.vacant...)
	return d.byLID[lid]
}

// ReadAll fetches the exits for every LID in use, from the tables of the start.
func (d *Draft) ReadAll() {
	for lid, ports := range ByLID(d.base, d.net.LIDs()) {
		d.byLID[lid] = append(d.byLID[lid][:0], ports...)
	}
}

// Vacate blanks the entries of a LID that nobody holds.
func (d *Draft) Vacate(lid graph.LID) {
	if int(lid) < len(d.byLID) {
		d.byLID[lid] = d.vacant
	}
}

// VacateAll does so for every such LID.
func (d *Draft) VacateAll() {
	for lid, t := range d.net.Targets {
		if t.Switch == graph.None {
			d.Vacate(graph.LID(lid))
		}
	}
}

// Finish ends the draft.
func (d *Draft) Finish() []*Table {
	for start := 0; start < len(d.byLID); start += BlockSize {
		d.writeBlock(start/BlockSize, d.byLID[start:min(start+BlockSize, len(d.byLID))])
	}
	tables := make([]*Table, len(d.editors))
	for s, e := range d.editors {
		tables[s] = e.Table()
	}
	return tables
}

func (d *Draft) writeBlock(index int, block []Exits) {
	var offsets []int
	for i, ports := range block {
		if ports != nil {
			offsets = append(offsets, i)
		}
	}
	if len(offsets) == 0 {
		return
	}
	for s, e := range d.editors {
		b := e.draft.Block(index)
		for _, i := range offsets {
			b[i] = block[i][s]
		}
		e.SetBlock(index, b)
	}
	clear(block) // so that the tables can grow into their memory
}
