package cabling

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// cell returns nothing for an absent column, and for the ways in which people write nothing.
func cell(row []string, column int) string {
	if column == 0 || column > len(row) {
		return ""
	}
	text := strings.TrimSpace(row[column-1])
	if slices.Contains([]string{"-", "–", "—", "n/a", "#n/a", "null"}, strings.ToLower(text)) {
		return ""
	}
	return text
}

// cable reads a row. One with an end left blank lists no cable: it is a spare port, a subtitle or a total.
func (l *layout) cable(row []string) (c Cable, listed bool, err error) {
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
	portNumber  = regexp.MustCompile(`(?i)^'?(?:p|port)?\s*(\d{1,3})(?:[.,]0+)?$`)
	nodeAndPort = regexp.MustCompile(`(?i)^(.+?)\s*(?:/\s*p?(\d+)|\[(\d+)\])$`)
	guidAsName  = regexp.MustCompile(`(?i)^'?(?:0x[0-9a-f]+|[0-9a-f]{16}|[0-9a-f]{2,4}(?::[0-9a-f]{2,4}){3,7})$`)
)

func (columns endColumns) read(row []string) (e End, err error) {
	name, port, guid := cell(row, columns.name), cell(row, columns.port), cell(row, columns.guid)
	if columns.name+columns.guid == 0 {
		name, port = port, "" // "From port" alone holds NODE/PORT
	}
	if m := nodeAndPort.FindStringSubmatch(name); m != nil && port == "" {
		name, port = m[1], m[2]+m[3]
	}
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
	if port == "" {
		return e, nil
	}
	number := 0
	if m := portNumber.FindStringSubmatch(port); m != nil {
		number, _ = strconv.Atoi(m[1])
	}
	if number < 1 || number > fabric.MaxPorts {
		return End{}, fmt.Errorf("%.40q is not a port of %v: want a number from 1 to %d", port, e, fabric.MaxPorts)
	}
	e.Port = uint8(number)
	return e, nil
}

const lanes = `(?:(1|2|4|8|12)x)?`

var (
	rateForm  = regexp.MustCompile(`^` + lanes + `(fdr10\b|[a-z]dr)?` + lanes + `(?:(\d+(?:[.,]\d+)?(?:e\+\d+)?)(?:g|gb|gbs|gbps|gbit|gbits|gbsec)?)?$`)
	widthForm = regexp.MustCompile(`(?i)^x?(1|2|4|8|12)x?$`)
	rateNoise = strings.NewReplacer(" ", "", "/", "", "(", "", ")", "")
)

// parseRate reads Gb/s, as in 100G or HDR100, or a speed, which has four lanes unless it or width says otherwise.
func parseRate(text, width string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	rate := 0.0
	if m := rateForm.FindStringSubmatch(rateNoise.Replace(strings.ToLower(text))); m != nil && m[4] != "" {
		rate, _ = strconv.ParseFloat(strings.Replace(m[4], ",", ".", 1), 64)
	} else if m != nil {
		given := widthForm.FindStringSubmatch(cmp.Or(m[1], m[3], width, "4"))
		if given == nil {
			return 0, fmt.Errorf("%.40q is not a width: want 1x, 2x, 4x, 8x or 12x", width)
		}
		count, _ := strconv.Atoi(given[1])
		speed, _ := fabric.ParseSpeed(m[2])
		rate = speed.LaneRate() * float64(count)
	}
	if rate < fabric.SDR.LaneRate() || rate > 12*fabric.XDR.LaneRate() {
		return 0, fmt.Errorf("%.40q is not a speed: want one such as EDR or 2xHDR, or Gb/s such as 200", text)
	}
	return rate, nil
}
