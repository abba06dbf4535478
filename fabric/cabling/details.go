package cabling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// The details of a cable are for a person to read, and what is past these limits is left out.
const (
	maxDetails     = 32
	maxDetailRunes = 100
)

// A Detail is a cell that the check has no use for and a person has, such as a cable's label or rack.
type Detail struct {
	Line           int    // of the plan
	Heading, Value string // printable
}

// details keeps each row's other cells as one string, so that they cost no more than the file.
type details struct {
	columns  []int
	headings []string
	byLine   map[int]string
}

const cellEnd = "\x00" // which printable text never has

func shortened(text string) string {
	return fabric.Printable(fmt.Sprintf("%.*s", maxDetailRunes, strings.Join(strings.Fields(text), " ")))
}

func newDetails(s *sheet) *details {
	d := &details{byLine: map[int]string{}}
	a, b := s.ends[0], s.ends[1]
	read := []int{a.name, a.port, a.guid, b.name, b.port, b.guid, s.rate, s.speed, s.width}
	for column := 1; column <= len(s.headings) && len(d.columns) < maxDetails; column++ {
		if heading := cell(s.headings, column); heading != "" && !slices.Contains(read, column) {
			d.columns, d.headings = append(d.columns, column), append(d.headings, shortened(heading))
		}
	}
	return d
}

func (d *details) keep(line int, row []string) {
	var cells strings.Builder
	for _, column := range d.columns {
		cells.WriteString(shortened(cell(row, column)) + cellEnd)
	}
	if text := strings.TrimRight(cells.String(), cellEnd); text != "" {
		d.byLine[line] = text
	}
}

// Details returns the other cells of the cable on a line, less the blank ones.
func (p *Plan) Details(line int) (found []Detail) {
	if p.details == nil {
		return nil
	}
	for i, value := range strings.Split(p.details.byLine[line], cellEnd) {
		if value != "" {
			found = append(found, Detail{line, p.details.headings[i], value})
		}
	}
	return found
}

// describe adds to a finding what the plan says of the cable on a line.
func (f *Finding) describe(p *Plan, line int) {
	var words []string
	for _, d := range p.Details(line) {
		f.Details, words = append(f.Details, d), append(words, d.Heading+": "+d.Value)
	}
	if words != nil {
		f.Message += " [" + strings.Join(words, ", ") + "]"
	}
}
