package cabling_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric/cabling"
)

const headings = "From,From port,To,To port\n"

func planOf(cables int) string {
	text := []byte(headings)
	for i := range cables {
		text = fmt.Appendf(text, "leaf%d,%d,node%d,1\n", i/32, i%32+1, i)
	}
	return string(text)
}

// The count of bytes allocated depends on no clock, and is an upper bound of those in use.
func TestAPlanPastALimitCostsLittleMoreThanItsSize(t *testing.T) {
	for want, text := range map[string]string{
		"more than 1048576 lines":     planOf(1_100_000),
		"more than 64 MiB":            headings + strings.Repeat(strings.Repeat(" ", 1023)+"\n", 64<<10),
		"p:2: the row is longer than": headings + strings.Repeat("\"\n\""+strings.Repeat(",", 1000), 10_000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(text)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
		if cost := after.TotalAlloc - before.TotalAlloc; cost > 5*uint64(len(text)) {
			t.Errorf("%s: %d MB were allocated for a file of %d MB", want, cost/1e6, len(text)/1e6)
		}
	}
}

func TestTheLimitOfCablesIsExact(t *testing.T) {
	if _, err := read(planOf(250_001)); err == nil || !strings.Contains(err.Error(), "p:250002: the plan has more than 250000 cables") {
		t.Error(err)
	}
}

func TestBlankRowsUpToTheLimitDoNoHarm(t *testing.T) {
	blank := strings.NewReader(strings.Repeat("\r\n", 1<<20-2))
	plan, err := cabling.ReadPlan("p", io.MultiReader(strings.NewReader(headings), blank, strings.NewReader("a,1,b,1\n")))
	if err != nil || len(plan.Cables) != 1 || plan.Cables[0].Line != 1<<20 {
		t.Errorf("%v, %v", plan, err)
	}
}
