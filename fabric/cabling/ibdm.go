package cabling

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// The .topo of ibdm and ibdiagnet has a line for each system, and under it one for each of its cables.
var (
	ibdmArrow  = regexp.MustCompile(`(?m)^[ \t]*[^\s#]\S*[ \t]*-(?:\S*-)?>[ \t]*\S+[ \t]+\S+[ \t]+\S`)
	ibdmSystem = regexp.MustCompile(`^[\w.-]+\s+(\S+)(?:\s+(?i:CFG)\s*:.*)?$`)
	ibdmCable  = regexp.MustCompile(`(?i)^(\S+?)\s*-(?:(\d+x)-)?(?:([\d.]+G|[a-z]DR\d*)-)?>\s*\S+\s+(\S+)\s+(\S+)$`)
	ibdmGUID   = regexp.MustCompile(`(?i)^[SH]-?([0-9a-f]{16})$`) // its name for a system that has none
)

func (p *Plan) readIBDM(text string) error {
	var (
		system string
		line   int
	)
	used := map[End]int{}
	for row := range strings.Lines(text) {
		line++
		row, _, _ = strings.Cut(row, "#")
		row = strings.TrimSpace(row)
		var err error
		switch {
		case len(row) > maxRowBytes:
			err = fmt.Errorf("the line is longer than %d bytes, which is the limit", maxRowBytes)
		case strings.Contains(row, "->"):
			err = p.addIBDMCable(system, row, line, used)
		case ibdmSystem.MatchString(row):
			system = ibdmSystem.FindStringSubmatch(row)[1]
		case row != "":
			system = "" // a title or a prompt, or else a broken line, whose cables are not the last system's
		}
		if err != nil {
			return p.errorAt(line, err)
		}
	}
	if len(p.Cables) == 0 {
		return p.errorAt(0, errors.New("no cable is listed"))
	}
	return nil
}

func (p *Plan) addIBDMCable(system, row string, line int, used map[End]int) error {
	m := ibdmCable.FindStringSubmatch(row)
	switch {
	case m == nil:
		return fmt.Errorf("%.60q is not a whole cable: want PORT -> TYPE SYSTEM PORT", row)
	case system == "":
		return errors.New("this cable is under no system: want TYPE SYSTEM on a line above it")
	}
	c := Cable{Line: line}
	var errs [3]error
	c.A, errs[0] = newEnd(ibdmGUID.ReplaceAllString(system, "0x$1"), m[1], "")
	c.B, errs[1] = newEnd(ibdmGUID.ReplaceAllString(m[4], "0x$1"), m[5], "")
	if m[3] != "" {
		c.Rate, errs[2] = parseLaneRate(m[3], m[2])
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	return p.add(c, used)
}

// parseLaneRate reads an arrow's speed, which is that of one lane.
func parseLaneRate(text, width string) (float64, error) {
	if r, _ := scanRate(strings.ToLower(text)); r.speed == 0 && speedOfLane(r.figure) != 0 {
		text = speedOfLane(r.figure).String()
	}
	return parseRate(text, width)
}
