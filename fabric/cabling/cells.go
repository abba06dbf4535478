package cabling

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/heddle-sm/heddle/fabric"
)

// cell returns nothing for an absent column, and for the ways in which people write nothing.
func cell(row []string, column int) string {
	if column == 0 || column > len(row) {
		return ""
	}
	text := strings.TrimSpace(width.Fold.String(row[column-1]))
	if slices.Contains([]string{"-", "–", "—", "n/a", "#n/a", "null"}, strings.ToLower(text)) {
		return ""
	}
	return text
}

// cable reads a row. One with an end left blank lists no cable: it is a spare port, a subtitle or a total.
// Nor does one of another network.
func (l *layout) cable(row []string) (c Cable, listed bool, err error) {
	if otherNetwork.MatchString(cell(row, l.linkType)) {
		return Cable{}, false, nil
	}
	for _, e := range l.ends {
		if cell(row, e.name)+cell(row, e.port)+cell(row, e.guid) == "" {
			return Cable{}, false, nil
		}
	}
	var errs [3]error
	c.A, errs[0] = l.ends[0].read(row)
	c.B, errs[1] = l.ends[1].read(row)
	c.Rate, errs[2] = parseRate(cmp.Or(cell(row, l.rate), cell(row, l.speed)), cell(row, l.width))
	if (l.ends[0].name == 1 || l.ends[1].name == 1) && strings.HasPrefix(cell(row, 1), "#") && c.A.GUID == 0 { // commented out
		return Cable{}, false, nil
	}
	return c, true, cmp.Or(errs[:]...)
}

var (
	nodeAndPort  = regexp.MustCompile(`(?i)^(.+?)\s*(?:/\s*p?(\d+|1/\d+/\d(?:/\d)?)|\[(\d+)\])$`)
	otherNetwork = regexp.MustCompile(`(?i)^(?:mgmt|management|oob|console|serial|power|ethernet)$`)
	guidAsName   = regexp.MustCompile(`(?i)^'?(?:0x[0-9a-f]+|[0-9a-f]{16}|[0-9a-f]{2,4}(?::[0-9a-f]{2,4}){3,7})$`)
)

func (columns endColumns) read(row []string) (End, error) {
	name, port, guid := cell(row, columns.name), cell(row, columns.port), cell(row, columns.guid)
	if columns.name+columns.guid == 0 {
		name, port = port, "" // "From port" alone holds NODE/PORT
	}
	if m := nodeAndPort.FindStringSubmatch(name); m != nil && port == "" {
		name, port = m[1], m[2]+m[3]
	}
	return newEnd(name, port, guid)
}

func newEnd(name, port, guid string) (e End, err error) {
	if guid == "" && guidAsName.MatchString(name) {
		name, guid = "", name
	}
	e.Name = name
	switch {
	case name+guid == "":
		return End{}, errors.New("a port has no node: fill in its name, also where cells were merged")
	case len(name) > maxNameBytes:
		return End{}, fmt.Errorf("a name has %d bytes: the limit is %d", len(name), maxNameBytes)
	case guid != "":
		e.GUID, err = fabric.ParseGUID(strings.TrimPrefix(guid, "'"))
		if err != nil || e.GUID == 0 {
			return End{}, fmt.Errorf("%.40q is not a GUID: want one such as 0x0002c90300100000, which a spreadsheet keeps as text", guid)
		}
	}
	err = e.setPort(port)
	return e, err
}
