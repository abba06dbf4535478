// Package view shows the API's replies to people. Whatever it writes is printable.
package view

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sm/heddle/fabric"
)

// A Page is text in aligned columns. The first error of its writer comes from Flush.
type Page struct {
	out     *bufio.Writer
	columns *tabwriter.Writer
}

// NewPage starts a page.
func NewPage(w io.Writer) *Page {
	out := bufio.NewWriter(w)
	return &Page{out, tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

// Flush writes the page out.
func (p *Page) Flush() error { return cmp.Or(p.columns.Flush(), p.out.Flush()) }

// row adds one line. An empty cell is a dash, and a row of no cells ends a table.
func (p *Page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cmp.Or(fabric.Printable(fmt.Sprint(cell)), "-")
	}
	fmt.Fprintln(p.columns, strings.Join(texts, "\t"))
}

// field adds a labelled line.
func (p *Page) field(label, format string, args ...any) {
	p.row(label+":", fmt.Sprintf(format, args...))
}

// known is the value with its unit, or empty for the zero that means unknown.
func known[T comparable](value T, unit string) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprint(value) + unit
}

// word turns ROLE_NOT_ACTIVE into "not active".
func word(value fmt.Stringer, prefix string) string {
	name := strings.TrimSuffix(strings.TrimPrefix(value.String(), prefix), "UNSPECIFIED")
	return strings.ToLower(strings.ReplaceAll(name, "_", " "))
}

func clock(t *timestamppb.Timestamp) string { return t.AsTime().Local().Format(time.DateTime) }

func elapsed(d *durationpb.Duration) time.Duration {
	return d.AsDuration().Round(100 * time.Microsecond)
}
