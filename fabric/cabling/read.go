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

// The limits of a plan. A subnet that uses every LID has about 150,000 cables.
const (
	maxPlanBytes  = 128 << 20
	maxCables     = 1_000_000
	maxTitleLines = 100
	maxRowBytes   = 64 << 10
	maxNameBytes  = 1024
)

var topologyLine = regexp.MustCompile(`(?im)^\W*(?:(?:switch|h?ca|rt)\s+\d+\s*["“]|(?:SW|CA|RT)\s+\d+\s+\d+\s+0x)`)

// ReadPlan reads a spreadsheet's CSV, or else a topology file. An error has the form name:line: cause.
func ReadPlan(name string, r io.Reader) (Plan, error) {
	plan := Plan{Name: name}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxPlanBytes+1))
	switch {
	case err != nil:
		return Plan{}, plan.errorAt(0, err)
	case len(data) > maxPlanBytes:
		return Plan{}, plan.errorAt(0, fmt.Errorf("the file has more than %d MiB, which is the limit", maxPlanBytes>>20))
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(data))
	sheet, err := plan.findHeadings(text)
	switch {
	case err != nil:
	case sheet != nil:
		err = plan.readRows(sheet)
	case topologyLine.MatchString(text):
		var t *fabric.Topology
		t, err = files.ReadTopology(name, strings.NewReader(text))
		if err == nil {
			plan.Cables = PlanOf(t).Cables
		}
	case strings.HasPrefix(text, "PK\x03\x04"):
		err = plan.errorAt(0, errors.New("this is a workbook: save its sheet as CSV"))
	default:
		err = plan.errorAt(0, errors.New("no row of headings names a cable's two ends: want CSV under From,From port,To,To port, or the output of ibnetdiscover"))
	}
	if err != nil {
		return Plan{}, err
	}
	return plan, nil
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

func rowsOf(text string, separator rune) *csv.Reader {
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return rows
}

// findHeadings passes over titles. The separator is the one that makes headings of a row.
func (p *Plan) findHeadings(text string) (*sheet, error) {
	for line := 1; line <= maxTitleLines && text != ""; line++ {
		for _, separator := range ",;\t|" {
			rows := rowsOf(text[:min(len(text), maxRowBytes)], separator)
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
	used := map[End]Cable{}
	for rows := rowsOf(s.body, s.separator); ; {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return p.errorAt(0, err)
		}
		line, _ := rows.FieldPos(0)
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

// add refuses a port that has a cable already, unless it is this one listed from its other end.
func (p *Plan) add(c Cable, used map[End]Cable) error {
	identity := func(e End) End {
		if e.GUID != 0 {
			return End{GUID: e.GUID, Port: e.Port}
		}
		return End{Name: key(e.Name), Port: e.Port}
	}
	a, b := identity(c.A), identity(c.B)
	if earlier, ok := used[a]; ok && identity(earlier.A) == b && identity(earlier.B) == a {
		return nil
	}
	for _, e := range []End{c.A, c.B} {
		if earlier, ok := used[identity(e)]; ok {
			return fmt.Errorf("%v already has a cable, on line %d", e, earlier.Line)
		}
		used[identity(e)] = c
	}
	if len(p.Cables) == maxCables {
		return fmt.Errorf("the plan has more than %d cables, which is the limit", maxCables)
	}
	p.Cables = append(p.Cables, c)
	return nil
}
