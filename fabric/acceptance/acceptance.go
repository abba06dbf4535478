// Package acceptance says whether a fabric is fit to hand over. It is a pure function
// of the evidence, and what the evidence does not cover is never counted as passed.
package acceptance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
)

// Evidence is all that the test goes by. Only Status, with its Snapshot, is required.
type Evidence struct {
	Time, Since time.Time
	Status      fabric.Status
	Classes     fabric.Classes
	Tiers       map[fabric.GUID]int

	// Counters are as read from Time on, and Rises are their sums from Since on.
	Counters   []fabric.PortCounters
	Rises      []fabric.CounterSample
	Thresholds fabric.Counts
	Devices    []*fabric.Device

	Plan     *cabling.Plan
	PlanName string
	LoopTest *fabric.LoopTest
}

var subjects = []struct {
	name, title string
	check       func(*examination)
}{
	{"status", "Manager's status", checkStatus},
	{"losses", "Losses", checkLosses},
	{"speed", "Link state and speed", checkSpeed},
	{"uplinks", "Uplinks", checkUplinks},
	{"errors", "Error counters", checkErrors},
	{"bit_errors", "Bit error rates", checkBitErrors},
	{"rails", "Rails", checkRails},
	{"routing", "Routing", checkRouting},
	{"names", "Names", checkNames},
	{"firmware", "Firmware", checkFirmware},
	{"managers", "Subnet managers", checkManagers},
	{"cabling", "Cabling plan", checkCabling},
	{"loop_test", "Loop test", checkLoopTest},
}

// Check runs the test.
func Check(evidence *Evidence) *Report {
	s := evidence.Status.Snapshot
	r := &Report{Time: evidence.Time, Since: evidence.Since, Generation: s.Generation, Manager: evidence.Status.Self, Topology: s.Topology, Tiers: evidence.Tiers}
	for _, subject := range subjects {
		e := &examination{Evidence: evidence, snapshot: s, topology: s.Topology, report: r, subject: Subject{Name: subject.name, Title: subject.title}}
		e.addProblems()
		subject.check(e)
		e.finish()
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	r.conclude()
	return r
}

func (r *Report) conclude() {
	titles := func(outcomes ...Outcome) string {
		var list []string
		for _, s := range r.Subjects {
			if slices.Contains(outcomes, s.Outcome) {
				list = append(list, strings.ToLower(s.Title))
			}
		}
		return strings.Join(list, "; ")
	}
	faults := 0
	for _, f := range r.Findings {
		if f.Severity > fabric.Info {
			faults++
		}
	}
	switch {
	case faults > 0:
		r.Verdict, r.Summary = Unfit, fmt.Sprintf("%s, under: %s.", count(faults, "finding"), titles(Failed))
	case titles(Partial, Unknown) != "":
		r.Verdict, r.Summary = Incomplete, "No finding in what could be checked."
	default:
		r.Verdict, r.Summary = Fit, "No finding."
	}
	if gaps := titles(Partial, Unknown); gaps != "" {
		r.Summary += " Not checked in full: " + gaps + "."
	}
	if skipped := titles(Skipped); skipped != "" {
		r.Summary += " Not checked: " + skipped + "."
	}
}

// count gives "1 link" or "2 links".
func count(n int, noun string) string {
	return english.Plural(n, noun, "")
}
