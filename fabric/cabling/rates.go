package cabling

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	// A rate's words may come in any order.
	rateWord  = regexp.MustCompile(`^(?:(fdr-?10\b|fdr\b|[a-z]dr)|(\d+)\s*x|x\s*(1|2|4|8|12)\b|(\d+(?:,000)*(?:[.,]\d+)?(?:e\+\d+)?)\s*(?:([mgt])(?:igabits?|bits?|b)?(?:ps|e|/?sec|/?s)?)?|infiniband|ib|[\s()/,_@-]|\.$)`)
	anyRate   = regexp.MustCompile(`^(?:|auto|any|tbd|unknown|\?+)$`)
	widthForm = regexp.MustCompile(`(?i)^x?\s*(1|2|4|8|12)(?:[.,]0+)?\s*x?$`)
)

// A writtenRate is what a cell says. Each field is zero if it is not said.
type writtenRate struct {
	speed   fabric.Speed
	lanes   string
	figure  float64 // Gb/s
	hasUnit bool
}

func scanRate(text string) (r writtenRate, ok bool) {
	for text != "" {
		m := rateWord.FindStringSubmatch(text)
		switch {
		case m == nil, m[1] != "" && r.speed != 0, m[2]+m[3] != "" && r.lanes != "", m[4] != "" && r.figure != 0:
			return r, false
		case m[1] != "":
			r.speed, _ = fabric.ParseSpeed(strings.ReplaceAll(m[1], "-", ""))
		case m[4] != "":
			r.figure, r.hasUnit = gigabits(m[4], m[5]), m[5] != ""
		default:
			r.lanes += m[2] + m[3]
		}
		text = text[len(m[0]):]
	}
	return r, true
}

// gigabits takes a figure that is too high for Gb/s as Mb/s, in which NDT files have it.
func gigabits(figure, unit string) float64 {
	value, _ := strconv.ParseFloat(strings.NewReplacer(",000", "000", ",", ".").Replace(figure), 64)
	switch {
	case unit == "t":
		return value * 1000
	case unit == "m", unit == "" && value >= 1000*fabric.SDR.LaneRate():
		return value / 1000
	}
	return value
}

// speedOfLane allows for a signalling rate, such as 25.78125 for EDR.
func speedOfLane(figure float64) fabric.Speed {
	for s := fabric.SDR; s <= fabric.XDR; s++ {
		if math.Abs(figure/s.LaneRate()-1) < 0.07 {
			return s
		}
	}
	return 0
}

// parseRate reads Gb/s, as in 100G or HDR100, or a speed, which has four lanes unless it or width says otherwise.
func parseRate(text, width string) (float64, error) {
	lower := strings.ReplaceAll(strings.ToLower(text), "×", "x")
	if anyRate.MatchString(lower) {
		return 0, nil
	}
	r, ok := scanRate(lower)
	switch {
	case r.speed == fabric.FDR && r.figure == fabric.FDR.LaneRate() && !r.hasUnit: // FDR14
		r.figure = 0
	case r.speed == 0 && r.lanes != "" && speedOfLane(r.figure) != 0 && (r.lanes != "2" || r.figure < 100): // 4x25G, but 2x100G is a splitter
		r.speed, r.figure = speedOfLane(r.figure), 0
	}
	rate := r.figure
	if ok && rate == 0 {
		given := widthForm.FindStringSubmatch(cmp.Or(r.lanes, width, "4"))
		if given == nil {
			return 0, fmt.Errorf("%.40q is not a width: want 1x, 2x, 4x, 8x or 12x", cmp.Or(r.lanes, width))
		}
		rate = r.speed.LaneRate() * float64(digits(given[1]))
	}
	if !ok || rate < fabric.SDR.LaneRate() || rate > 12*fabric.XDR.LaneRate() {
		return 0, fmt.Errorf("%.40q is not a speed: want one such as EDR or 2xHDR, or Gb/s such as 200", text)
	}
	return rate, nil
}
