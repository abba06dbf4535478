// Package page prints an acceptance report as one HTML page, with no script and no outside resource.
package page

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/acceptance"
)

// shownItems is how many places a finding lists. The CSV has them all.
const shownItems = 100

//go:embed page.html
var source string

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	"time":   func(t time.Time) string { return t.UTC().Format(time.DateTime + " MST") },
	"number": func(n int) string { return humanize.Comma(int64(n)) },
	"count":  func(n uint64) string { return humanize.Comma(int64(min(n, math.MaxInt64))) },
	"class":  func(o acceptance.Outcome) string { return [...]string{"", "good", "doubt", "bad", "doubt", "none"}[o] },
	"spans":  func(text string) []string { return strings.Split(text, "`") },
	"odd":    func(i int) bool { return i%2 == 1 },
	"next":   func(i int) int { return i + 1 },
	"shown":  func(items []acceptance.Item) []acceptance.Item { return items[:min(len(items), shownItems)] },
	"hidden": func(items []acceptance.Item) int { return max(0, len(items)-shownItems) },
	"share":  share,
}).Parse(source))

// Write prints the report, and names its maker.
func Write(w io.Writer, r *acceptance.Report, maker string) error {
	return page.Execute(w, struct {
		*acceptance.Report
		Maker string
		Size  size
		Map   *drawing
	}{r, maker, sizeOf(r.Topology), draw(r)})
}

type size struct{ Switches, Adapters, Links int }

// sizeOf leaves out aggregation nodes, which are parts of switches.
func sizeOf(t *fabric.Topology) size {
	s := size{Switches: t.Summary().Switches, Links: t.Summary().Cables}
	for _, n := range t.Nodes() {
		if n.IsHost() {
			s.Adapters++
		}
	}
	return s
}

// share returns a bar's length as a percentage of the longest, and enough to be seen.
func share(p acceptance.Plot, b acceptance.Bar) float64 {
	var most uint64 = 1
	for _, other := range p.Bars {
		most = max(most, other.Count)
	}
	return round(max(100*float64(b.Count)/float64(most), 0.6))
}

func round(v float64) float64 { return math.Round(v*10) / 10 }
