package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/heddle-sm/heddle/fabric"
)

// A Report is the answer to "why was my job slow?".
type Report struct {
	Hosts, Adapters, Links, Generations int
	Findings                            []Finding // the gravest first
	// Gaps say what the evidence leaves out.
	Gaps    []string
	Verdict Verdict
	Summary string // the verdict in a sentence
}

// A Verdict says whether the fabric is to blame.
type Verdict uint8

// The verdicts.
const (
	Clear   Verdict = 1 + iota // nothing was wrong on the links
	Suspect                    // something was
	Unknown                    // nothing was found, but some of the links' counters were not read
)

// Report judges the job. Counters are the sums over its span, and series the latest readings, for each of its Ports.
func (j *Job) Report(counters []fabric.CounterSample, series []fabric.PortCounters) Report {
	byPort := make(map[fabric.PortID]*fabric.CounterSample, len(counters))
	for i := range counters {
		byPort[counters[i].Port] = &counters[i]
	}
	r := Report{Hosts: len(j.names), Adapters: len(j.adapters), Generations: j.generations}
	for port, l := range j.links {
		j.findCongestion(l, byPort[port])
		if port == l.a {
			r.Links++
			j.findErrors(l, byPort[l.a], byPort[l.b])
		}
	}
	for i := range series {
		j.findPoorQuality(j.links[counters[i].Port], &series[i])
	}
	j.findReroutes()
	for _, f := range j.findings {
		r.Findings = append(r.Findings, *f)
	}
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Kind.rank(), b.Kind.rank()), cmp.Compare(b.weight, a.weight), a.Port.Compare(b.Port))
	})
	unread := r.findGaps(j, counters, series)
	r.conclude(unread)
	return r
}

// findGaps returns the number of ports whose errors could have gone unseen throughout.
func (r *Report) findGaps(j *Job, counters []fabric.CounterSample, series []fabric.PortCounters) (unread int) {
	gap := func(format string, args ...any) { r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...)) }
	if j.first.Time.After(j.span.From) {
		gap("The history starts at %s, and says nothing of the time before.", j.first.Time.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	var watched time.Duration
	stuck, unrated := 0, 0
	for i := range counters {
		watched += counters[i].Watched
		switch {
		case counters[i].IsZero():
			unread++
		case series[i].Stuck&^(1<<fabric.XmitData|1<<fabric.RcvData|1<<fabric.XmitPackets|1<<fabric.RcvPackets) != 0:
			stuck++
		case j.isRatedTooLate(&series[i]):
			unrated++
		}
	}
	if unread > 0 {
		gap("%d of the %d ports were not read twice in that time, so what they counted is unknown.", unread, len(counters))
	}
	if stuck > 0 {
		gap("%s a counter that is stuck at its maximum, and counts no more until it is reset.", english.Plural(stuck, "port has", "ports have"))
	}
	if unrated > 0 {
		gap("The history holds no link's quality, so that of %s at the time is unknown.", english.Plural(unrated, "port", "ports"))
	}
	if read, whole := len(counters)-unread, j.span.To.Sub(j.span.From); read > 0 && watched/time.Duration(read) < whole*9/10 {
		gap("Traffic and congestion were watched for %v of the %v.", (watched / time.Duration(read)).Round(time.Second), whole.Round(time.Second))
	}
	return unread + stuck + unrated
}

func (r *Report) conclude(unread int) {
	faults := slices.IndexFunc(append(slices.Clip(r.Findings), Finding{}), func(f Finding) bool { return f.Severity <= fabric.Info })
	links := english.Plural(r.Links, "link", "links")
	switch {
	case faults > 0:
		r.Verdict, r.Summary = Suspect, fmt.Sprintf("The fabric may have slowed this job: %s.", r.Findings[0].Message)
		if faults > 1 {
			r.Summary += fmt.Sprintf(" It is the gravest of %d faults.", faults)
		}
	case unread > 0:
		r.Verdict, r.Summary = Unknown, fmt.Sprintf("No fault was found on the job's %s, but the counters of %s cannot vouch for that.", links, english.Plural(unread, "port", "ports"))
	default:
		r.Verdict, r.Summary = Clear, fmt.Sprintf("No fault was found on the job's %s in the time that was watched: look elsewhere than the fabric.", links)
	}
}
