package cabling

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A layout says which column holds what. Columns count from 1, and zero is none.
type layout struct {
	ends               [2]endColumns
	rate, speed, width int
	linkType           int
}

type endColumns struct {
	owner            string // what the headings call this end: "from", "to", a noun, or nothing
	name, port, guid int
}

const (
	fromWords = `from|source|src|local|near|start|origin|a|1`
	toWords   = `to|end|destination|dest|dst|target|remote|peer|far|neighbou?r|connectedto|connectsto|b|z|2`
	side      = `(?:(` + fromWords + `)|(` + toWords + `))?`
	noun      = `(switch|host|leaf|spine|hca|adapter|server)?`
	anyNode   = `(?:node|device|system|endpoint|end|side)?`
)

var (
	notWord    = regexp.MustCompile(`\(.*\)|\[.*\]|[^a-z0-9]`)
	endHeading = regexp.MustCompile(`^` + side + anyNode + noun + side + `(?:name|description|desc|(port(?:number|num|no|nr)?|interface)|(?:port|node)?(guid))?` + side + `$`)

	rateHeading = regexp.MustCompile(`^(?:expected|planned|link|cable|min|minimum|data)*(?:(rate|bandwidth|gbps|gbs)|(speed)|(width|lanes))(?:gbps|gbs|gbits)?$`)
)

// readHeadings returns nil for a row that does not name two ends, such as a title.
func readHeadings(row []string) (*layout, error) {
	var (
		l     layout
		ends  []endColumns
		loose []int // columns called just "port"
		clash error
	)
	claim := func(slot *int, column int) {
		if *slot != 0 {
			clash = cmp.Or(clash, fmt.Errorf("the headings %.40q and %.40q mean the same: rename or remove one", row[*slot-1], row[column-1]))
		}
		*slot = column
	}
	for i, cell := range row {
		heading := notWord.ReplaceAllString(strings.ToLower(cell), "")
		heading = strings.TrimPrefix(heading, "fields") // NDT's #Fields:StartDevice
		if heading == "linktype" {
			l.linkType = i + 1
		}
		if m := rateHeading.FindStringSubmatch(heading); m != nil {
			claim([]*int{&l.rate, &l.speed, &l.width}[slices.IndexFunc(m[1:], func(s string) bool { return s != "" })], i+1)
			continue
		}
		m := endHeading.FindStringSubmatch(heading)
		if m == nil || slices.Contains([]string{"", "description", "desc", "1", "2"}, heading) {
			continue
		}
		owner, isPort, isGUID := ownerOf(m), m[6] != "", m[7] != ""
		if owner == "" && isPort {
			loose = append(loose, i+1)
			continue
		}
		at := slices.IndexFunc(ends, func(e endColumns) bool {
			return e.owner == owner && (owner == "from" || owner == "to" || *e.slot(isPort, isGUID) == 0)
		})
		if at < 0 {
			at, ends = len(ends), append(ends, endColumns{owner: owner})
		}
		claim(ends[at].slot(isPort, isGUID), i+1)
	}
	ends = twoEnds(ends)
	if len(ends) < 2 {
		return nil, nil
	}
	if len(ends) > 2 {
		return nil, fmt.Errorf("the headings name %d nodes: call a cable's two From and To", len(ends))
	}
	l.ends = [2]endColumns(ends)
	for _, column := range loose {
		claim(&l.endOfPort(column).port, column)
	}
	return &l, clash
}

func ownerOf(m []string) string {
	switch {
	case m[1]+m[4]+m[8] != "":
		return "from"
	case m[2]+m[5]+m[9] != "":
		return "to"
	}
	return m[3]
}

func (e *endColumns) slot(isPort, isGUID bool) *int {
	switch {
	case isPort:
		return &e.port
	case isGUID:
		return &e.guid
	}
	return &e.name
}

// twoEnds prefers From and To to any other column that could name a node.
func twoEnds(ends []endColumns) []endColumns {
	from := slices.IndexFunc(ends, func(e endColumns) bool { return e.owner == "from" })
	to := slices.IndexFunc(ends, func(e endColumns) bool { return e.owner == "to" })
	switch {
	case from >= 0 && to >= 0:
		return []endColumns{ends[from], ends[to]}
	case len(ends) == 2 && from == 1, len(ends) == 2 && to == 0:
		slices.Reverse(ends)
	}
	return ends
}

// endOfPort gives a column called just "port" to the end that has none, and of two to the one named last before it.
func (l *layout) endOfPort(column int) *endColumns {
	first, second := &l.ends[0], &l.ends[1]
	if cmp.Or(second.name, second.guid) < cmp.Or(first.name, first.guid) {
		first, second = second, first
	}
	if first.port != 0 || second.port == 0 && cmp.Or(second.name, second.guid) == column-1 && first.owner != "" {
		return second
	}
	return first
}
