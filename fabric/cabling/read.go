package cabling

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

// MaxPlanBytes is the size of the largest plan that is read.
const MaxPlanBytes = 64 << 20

// The other limits of a plan. A subnet that uses every LID has about 150,000 cables.
const (
	maxCables     = 250_000
	maxLines      = 1 << 20 // the rows of a spreadsheet, which may save its blank ones
	maxTitleLines = 100
	maxTitleBytes = 1 << 20 // before a topology's first node
	maxRowBytes   = 64 << 10
	maxNameBytes  = 1024
)

var topologyLine = regexp.MustCompile(`(?im)^\W*(?:(?:switch|h?ca|rt)\s*\d+\s*["“]|(?:SW|CA|RT)\s+\d+\s+\d+\s+0x)`)

// ReadPlan reads a spreadsheet's CSV, UFM's NDT, ibdm's .topo, or else a topology file. An error has the form name:line: cause.
func ReadPlan(name string, r io.Reader) (Plan, error) {
	plan := Plan{Name: name}
	text, err := readText(r)
	if err != nil {
		return Plan{}, plan.errorAt(0, err)
	}
	sheet, err := plan.findHeadings(text)
	switch {
	case err != nil:
	case sheet != nil:
		err = plan.readRows(sheet)
	case topologyLine.MatchString(text[:min(len(text), maxTitleBytes)]):
		var t *fabric.Topology
		t, err = files.ReadTopology(name, strings.NewReader(text))
		if err == nil {
			plan.Cables = PlanOf(t).Cables
		}
	case ibdmArrow.MatchString(text[:min(len(text), maxTitleBytes)]):
		err = plan.readIBDM(text)
	case strings.HasPrefix(text, "PK\x03\x04"):
		err = plan.errorAt(0, errors.New("this is a workbook: save its sheet as CSV"))
	default:
		err = plan.errorAt(0, errors.New("no row of headings names a cable's two ends: want CSV under From,From port,To,To port, ibdm's .topo, or the output of ibnetdiscover"))
	}
	if err != nil {
		return Plan{}, err
	}
	return plan, nil
}

// readText returns the file as UTF-8 with plain line endings. It stops at a limit, before any row costs memory.
func readText(r io.Reader) (string, error) {
	file := &io.LimitedReader{R: r, N: MaxPlanBytes + 1}
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	var pieces []string
	var size, feeds, returns int
	for buffer := make([]byte, 4096); ; {
		n, err := decoded.Read(buffer)
		piece := string(buffer[:n])
		pieces = append(pieces, piece)
		size, feeds, returns = size+n, feeds+strings.Count(piece, "\n"), returns+strings.Count(piece, "\r")
		switch {
		case file.N == 0 || size > MaxPlanBytes:
			return "", fmt.Errorf("the file has more than %d MiB, which is the limit", MaxPlanBytes>>20)
		case max(feeds, returns) > maxLines:
			return "", fmt.Errorf("the file has more than %d lines, which is the limit", maxLines)
		case errors.Is(err, io.EOF):
			// Unlike a Replacer, these copy nothing where they find nothing.
			text := strings.ReplaceAll(strings.Join(pieces, ""), "\r\n", "\n")
			return strings.ReplaceAll(strings.ReplaceAll(text, "\r", "\n"), "\u00a0", " "), nil
		case err != nil:
			return "", err
		}
	}
}

// place names a line of the plan, or with zero all of it.
func (p *Plan) place(line int) string {
	place := fabric.Printable(p.Name)
	if place == "" {
		place = "the plan"
	}
	if line > 0 {
		place += fmt.Sprint(":", line)
	}
	return place
}

func (p *Plan) errorAt(line int, err error) error { return fmt.Errorf("%s: %w", p.place(line), err) }

// A sheet is the rows under the headings.
type sheet struct {
	*layout
	headings  []string
	line      int // of the headings
	separator rune
	body      string
}

func rowsOf(text io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return rows
}

// findHeadings passes over titles. The separator is the one that makes headings of a row.
func (p *Plan) findHeadings(text string) (*sheet, error) {
	for line := 1; line <= maxTitleLines && text != ""; line++ {
		for _, separator := range ",;\t|" {
			rows := rowsOf(strings.NewReader(text[:min(len(text), maxRowBytes)]), separator)
			row, err := rows.Read()
			if err != nil || text[0] == '\n' {
				continue
			}
			l, err := readHeadings(row)
			if err != nil {
				return nil, p.errorAt(line, err)
			}
			if read := text[:rows.InputOffset()]; l != nil {
				return &sheet{l, row, line + strings.Count(read, "\n") - 1, separator, text[len(read):]}, nil
			}
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return nil, nil
}

func (p *Plan) readRows(s *sheet) error {
	line := s.line
	for text := range strings.Lines(s.body) {
		line++
		if len(text) > maxRowBytes {
			return p.errorAt(line, fmt.Errorf("the row is longer than %d bytes, which is the limit", maxRowBytes))
		}
	}
	used := map[End]int{}
	p.details = newDetails(s)
	// Quotation marks can join any number of lines into one row, whose cells would cost forty times their size.
	body := &io.LimitedReader{R: strings.NewReader(s.body)}
	for rows := rowsOf(body, s.separator); ; {
		ahead := s.body[rows.InputOffset():]
		blank := int64(len(ahead) - len(strings.TrimLeft(ahead, "\n")))
		start := rows.InputOffset() + blank
		body.N = blank + 2*maxRowBytes // with room for the reader's buffer
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return p.errorAt(0, err)
		}
		line, _ := rows.FieldPos(0)
		if rows.InputOffset()-start > maxRowBytes {
			return p.errorAt(s.line+line, fmt.Errorf("the row is longer than %d bytes, which is the limit: is a quotation mark never closed?", maxRowBytes))
		}
		if last := row[len(row)-1]; strings.Contains(last, "\n") && strings.ContainsRune(last, s.separator) && rows.InputOffset() == int64(len(s.body)) && !strings.HasSuffix(strings.TrimSpace(s.body), `"`) {
			return p.errorAt(s.line+line, errors.New("a quotation mark is never closed"))
		}
		if slices.Equal(row, s.headings) {
			continue
		}
		c, listed, err := s.cable(row)
		c.Line = s.line + line
		if err == nil && listed {
			err = p.add(c, used)
			p.details.keep(c.Line, row)
		}
		if err != nil {
			return p.errorAt(c.Line, err)
		}
	}
	if len(p.Cables) == 0 {
		return p.errorAt(s.line, errors.New("no cable is listed under these headings"))
	}
	return nil
}

// add refuses a port that has a cable already, unless it is this one listed from its other end. Used indexes p.Cables.
func (p *Plan) add(c Cable, used map[End]int) error {
	identity := func(e End) End {
		if e.GUID != 0 {
			return End{GUID: e.GUID, Part: key(e.Part), Port: e.Port, Unsplit: e.Unsplit}
		}
		return End{Name: key(e.node()), Port: e.Port, Unsplit: e.Unsplit}
	}
	a, b := identity(c.A), identity(c.B)
	if i, ok := used[a]; ok && identity(p.Cables[i].A) == b && identity(p.Cables[i].B) == a {
		return nil
	}
	if len(p.Cables) == maxCables {
		return fmt.Errorf("the plan has more than %d cables, which is the limit", maxCables)
	}
	p.Cables = append(p.Cables, c)
	for _, e := range []End{c.A, c.B} {
		if i, ok := used[identity(e)]; ok {
			return fmt.Errorf("%v already has a cable, on line %d", e, p.Cables[i].Line)
		}
		used[identity(e)] = len(p.Cables) - 1
	}
	return nil
}
