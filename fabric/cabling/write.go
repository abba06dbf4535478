package cabling

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/heddle-sm/heddle/fabric"
)

// WriteCSV prints the plan that t follows, for a spreadsheet and for ReadPlan.
func WriteCSV(w io.Writer, t *fabric.Topology) error {
	plan := PlanOf(t)
	slices.SortStableFunc(plan.Cables, func(c, d Cable) int { return cmp.Compare(c.A.Name, d.A.Name) })
	rows := [][]string{{"From", "From port", "To", "To port", "Rate (Gb/s)", "From GUID", "To GUID"}}
	for _, c := range plan.Cables {
		rate := ""
		if c.Rate != 0 {
			rate = strconv.FormatFloat(c.Rate, 'f', -1, 64)
		}
		rows = append(rows, []string{
			Inert(c.A.Name), strconv.Itoa(int(c.A.Port)), Inert(c.B.Name), strconv.Itoa(int(c.B.Port)), rate, c.A.GUID.String(), c.B.GUID.String(),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// A spreadsheet that expects another separator starts a cell there too, whatever the quotes say.
var formulaStart = regexp.MustCompile(`((?:^|[;,|])[\s"]*)([-=+@－＝＋＠])`)

// Inert marks as text whatever a spreadsheet could take for a formula.
func Inert(name string) string { return formulaStart.ReplaceAllString(name, "$1'$2") }
