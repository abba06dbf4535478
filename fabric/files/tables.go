package files

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// The limits of a dump. A fat tree that uses every LID has 4,000 switches and 200 million entries.
const (
	maxDumpLines    = 1_000_000_000
	maxDumpSwitches = 20_000
)

// A Dump is the forwarding tables in one file.
type Dump struct {
	Tables routing.Tables
	// LIDs holds the first LID of each port that the dump names, by port GUID. It
	// serves a topology that was saved without them.
	LIDs map[fabric.GUID]fabric.LID
	// LMCs holds the LMC of those ports that have several LIDs.
	LMCs map[fabric.GUID]uint8
}

var (
	tableStart  = regexp.MustCompile(`(?i)^Unicast\s+lids\s`)
	tableHeader = regexp.MustCompile(`(?i)^Unicast\s+lids\s+\[(0x[0-9a-f]+|\d+)-(0x[0-9a-f]+|\d+)\]\s+of\s+switch\s+(?:Lid\s+(\d+)\s)?.*?guid\s+0x([0-9a-f]{1,16})\s*(?:[(:]|$)`)
	tableFooter = regexp.MustCompile(`(?i)^\d+\s+(?:valid\s+)?m?lids\s+dumped`)
	portGUID    = regexp.MustCompile(`(?i)^[^']*?\bportguid\s+0x([0-9a-f]{16})`)
)

// ReadTables reads the LFTs of one or more switches, as ibroute,
// dump_fts or OpenSM's opensm-lfts.dump has them.
func ReadTables(name string, r io.Reader) (Dump, error) {
	d := &dumpReader{
		source: source{name: name, maxLines: maxDumpLines},
		tables: routing.Tables{}, headers: map[fabric.GUID]int{}, owners: make([]fabric.GUID, routing.MaxUnicastLID+1),
	}
	err := d.each(r, d.read)
	if err != nil {
		return Dump{}, err
	}
	if d.table != nil {
		d.endUnclosed()
	}
	switch {
	// Only a dump that leaves out every closing line explains a short table without one.
	case d.short != nil && (d.closed || len(d.tables) == 1):
		return Dump{}, d.short
	case len(d.tables) == 0:
		return Dump{}, d.errorAt(0, "no unicast forwarding table is listed: want the output of ibroute or dump_fts, or OpenSM's opensm-lfts.dump")
	}
	return d.dump(), nil
}

type dumpReader struct {
	source
	tables    routing.Tables
	headers   map[fabric.GUID]int // the line of each switch's
	owners    []fabric.GUID       // by LID
	multicast bool                // within an MFT
	closed    bool                // some table has a closing line
	short     error               // about the first table that has none, and stops below its top

	// The LFT being read; nil between LFTs.
	table     *routing.Editor
	guid      fabric.GUID
	top, last fabric.LID
}

func (d *dumpReader) read(line string) error {
	if _, isEntry := cutHexPrefix(line); isEntry {
		return d.readEntry(line)
	}
	switch {
	case tableStart.MatchString(line):
		return d.readHeader(line)
	case strings.HasPrefix(strings.ToLower(line), "multicast"):
		d.multicast = d.table == nil
	case d.table == nil:
	case tableFooter.MatchString(line),
		// An old ibroute asks for one block too many, and ends in an error.
		strings.Contains(strings.ToLower(line), "iberror") && d.last != 0 && d.last/routing.BlockSize == d.top/routing.BlockSize:
		d.tables[d.guid], d.table, d.closed = d.table.Table(), nil, true
	}
	return nil
}

// endUnclosed ends a table that has no closing line.
func (d *dumpReader) endUnclosed() {
	if d.last < d.top && d.short == nil {
		d.short = d.errorAt(d.line, "the table of switch %v, begun on line %d, stops at LID %d of %d with no closing line: is the dump truncated?",
			d.guid, d.headers[d.guid], d.last, d.top)
	}
	d.tables[d.guid], d.table = d.table.Table(), nil
}

func (d *dumpReader) readHeader(line string) error {
	if d.table != nil {
		d.endUnclosed()
	}
	m := tableHeader.FindStringSubmatch(line)
	if m == nil {
		return fmt.Errorf("%.60q does not name a range of LIDs and a switch's GUID: is the dump truncated?", line)
	}
	top, err := strconv.ParseUint(m[2], 0, 16)
	d.guid, d.top, d.last, d.multicast = hexGUID(m[4]), fabric.LID(top), 0, false
	switch earlier := d.headers[d.guid]; {
	case err != nil || d.top > routing.MaxUnicastLID:
		return fmt.Errorf("the table ends at %.20s, and the last unicast LID is 0xbfff", m[2])
	case parseLID(m[1]) > 1:
		return fmt.Errorf("the table starts at LID %s: dump it again without a range", m[1])
	case earlier != 0:
		return fmt.Errorf("switch %v already has a table, on line %d", d.guid, earlier)
	case len(d.headers) == maxDumpSwitches:
		return fmt.Errorf("the dump has more than %d switches, which is the limit", maxDumpSwitches)
	}
	if lid := parseLID(m[3]); lid != 0 && d.owners[lid] == 0 {
		d.owners[lid] = d.guid
	}
	d.headers[d.guid] = d.line
	d.table = (*routing.Table)(nil).Edit()
	d.table.SetTop(d.top)
	return nil
}

// readEntry is the hot path, and matches a pattern only once for each LID.
func (d *dumpReader) readEntry(line string) error {
	if d.multicast {
		return nil
	}
	lidText, rest := cutField(line)
	portText, rest := cutField(rest)
	lid, lidErr := strconv.ParseUint(lidText[len("0x"):], 16, 16)
	port, portErr := strconv.ParseUint(portText, 10, 8)
	switch {
	case d.table == nil:
		return errors.New(`an entry comes outside any table: want a line that starts "Unicast lids" first`)
	case lidErr != nil || portErr != nil:
		return fmt.Errorf("%.40q is not a LID and a port: is the dump truncated?", line)
	case fabric.LID(lid) > d.top:
		return fmt.Errorf("LID 0x%04x is above the top of its table, 0x%04x", lid, uint16(d.top))
	}
	d.last = fabric.LID(lid)
	if earlier := d.table.Port(d.last); earlier != routing.NoRoute && earlier != uint8(port) {
		return fmt.Errorf("LID 0x%04x is routed to both port %d and port %d", lid, earlier, port)
	}
	d.table.Set(d.last, uint8(port))
	if d.owners[lid] == 0 && lid != 0 {
		if m := portGUID.FindStringSubmatch(rest); m != nil {
			d.owners[lid] = hexGUID(m[1])
		}
	}
	return nil
}

func cutField(text string) (field, rest string) {
	end := strings.IndexAny(text, " \t:#")
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func (d *dumpReader) dump() Dump {
	dump := Dump{Tables: d.tables, LIDs: map[fabric.GUID]fabric.LID{}, LMCs: map[fabric.GUID]uint8{}}
	for lid, guid := range d.owners {
		first, seen := dump.LIDs[guid]
		switch offset := lid - int(first); {
		case guid == 0:
		case !seen:
			dump.LIDs[guid] = fabric.LID(lid)
		case offset < 1<<7 && d.owners[lid-1] == guid:
			dump.LMCs[guid] = uint8(bits.Len(uint(offset)))
		}
	}
	return dump
}
