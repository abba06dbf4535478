package routing

// A sheet is a draft of every switch's table. A repair touches a few entries of
// many LIDs, and edits them in place. Work on all of a LID's entries is done in
// a column, which then stands in for them until the end.
type sheet struct {
	net     *network
	base    []*Table
	editors []*Editor
	columns []column // by LID; nil while the editors have its entries
	vacant  column   // shared by the LIDs that nobody holds
}

func newSheet(n *network, base []*Table) *sheet {
	sh := &sheet{
		net: n, base: base, editors: make([]*Editor, len(base)),
		columns: make([]column, len(n.targets)), vacant: filled(len(base), NoRoute),
	}
	for s, t := range base {
		sh.editors[s] = t.Edit()
		sh.editors[s].SetTop(n.top())
	}
	return sh
}

func (sh *sheet) port(s int32, lid LID) uint8 {
	if col := sh.columns[lid]; col != nil {
		return col[s]
	}
	return sh.editors[s].Port(lid)
}

func (sh *sheet) set(s int32, lid LID, port uint8) {
	if col := sh.columns[lid]; col != nil {
		col[s] = port
	} else {
		sh.editors[s].Set(lid, port)
	}
}

// column returns lid's entries, to be edited.
func (sh *sheet) column(lid LID) column {
	if sh.columns[lid] == nil {
		col := make(column, len(sh.editors))
		for s, e := range sh.editors {
			col[s] = e.Port(lid)
		}
		sh.columns[lid] = col
	}
	return sh.columns[lid]
}

// fresh blanks lid's entries, and returns them to be edited.
func (sh *sheet) fresh(lid LID) column {
	sh.columns[lid] = append(sh.columns[lid][:0], sh.vacant...)
	return sh.columns[lid]
}

// readAll makes a column of every LID in use, from the tables of the start.
func (sh *sheet) readAll() {
	for lid, col := range columns(sh.base, sh.net.lids()) {
		sh.columns[lid] = append(sh.columns[lid][:0], col...)
	}
}

// vacate blanks the entries of a LID that nobody holds.
func (sh *sheet) vacate(lid LID) {
	if int(lid) < len(sh.columns) {
		sh.columns[lid] = sh.vacant
	}
}

// vacateAll does so for every such LID.
func (sh *sheet) vacateAll() {
	for lid, t := range sh.net.targets {
		if t.at == none {
			sh.vacate(LID(lid))
		}
	}
}

// tables ends the draft.
func (sh *sheet) tables() []*Table {
	for start := 0; start < len(sh.columns); start += BlockSize {
		sh.writeBlock(start/BlockSize, sh.columns[start:min(start+BlockSize, len(sh.columns))])
	}
	tables := make([]*Table, len(sh.editors))
	for s, e := range sh.editors {
		tables[s] = e.Table()
	}
	return tables
}

func (sh *sheet) writeBlock(index int, cols []column) {
	var offsets []int
	for i, col := range cols {
		if col != nil {
			offsets = append(offsets, i)
		}
	}
	if len(offsets) == 0 {
		return
	}
	for s, e := range sh.editors {
		b := e.draft.Block(index)
		for _, i := range offsets {
			b[i] = cols[i][s]
		}
		e.SetBlock(index, b)
	}
	clear(cols) // so that the tables can grow into their memory
}
