package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// shownNames is how many places a gap names.
const shownNames = 4

// An examination gathers what is found under one subject.
type examination struct {
	*Evidence
	snapshot *fabric.Snapshot
	topology *fabric.Topology
	report   *Report
	subject  Subject
	groups   []*group
}

// A cause is a kind of finding. Its message follows a count of its noun.
type cause struct {
	kind                  string
	severity              fabric.Severity
	noun, message, advice string
}

type group struct {
	cause
	items []Item
}

// add puts a place under its cause. A link is named by either of its ports, and a node by port 0.
func (e *examination) add(c cause, port fabric.PortID, format string, args ...any) {
	var peer fabric.PortID
	if p := e.topology.Port(port); p != nil {
		peer = p.Peer
	}
	e.addItem(c, e.item(port, peer, fmt.Sprintf(format, args...)))
}

func (e *examination) item(port, peer fabric.PortID, message string) Item {
	return Item{Port: port, Peer: peer, PortName: e.name(port), PeerName: e.name(peer), Message: fabric.Printable(message)}
}

func (e *examination) addItem(c cause, item Item) {
	at := slices.IndexFunc(e.groups, func(g *group) bool { return g.cause == c })
	if at < 0 {
		at, e.groups = len(e.groups), append(e.groups, &group{cause: c})
	}
	e.groups[at].items = append(e.groups[at].items, item)
}

func (e *examination) name(id fabric.PortID) string {
	switch {
	case id.IsZero():
		return ""
	case id.Number == 0:
		return strings.TrimSuffix(e.snapshot.PortName(id), "/0")
	}
	return e.snapshot.PortName(id)
}

// link names both ends of the link at a port.
func (e *examination) link(id fabric.PortID) string {
	return e.name(id) + " to " + e.name(e.topology.Port(id).Peer)
}

// named returns the ports that the subject's findings name so far, so that no link is listed twice for one fault.
func (e *examination) named() map[fabric.PortID]bool {
	ports := map[fabric.PortID]bool{}
	for _, g := range e.groups {
		for _, item := range g.items {
			ports[item.Port], ports[item.Peer] = true, true
		}
	}
	return ports
}

func (e *examination) scope(format string, args ...any) {
	e.subject.Scope = fabric.Printable(fmt.Sprintf(format, args...))
}

// skip says that there was nothing to check.
func (e *examination) skip(reason string) { e.subject.Outcome, e.subject.Scope = Skipped, reason }

func (e *examination) gap(format string, args ...any) {
	e.subject.Gaps = append(e.subject.Gaps, fabric.Printable(fmt.Sprintf(format, args...)))
}

// unknowns holds the places that could not be checked, each with the reason.
type unknowns map[string]string

// reportUnknowns makes a gap of them. If they are all that there is, the subject was not checked.
func (e *examination) reportUnknowns(u unknowns, total int, noun, what string) {
	if len(u) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(u))
	e.gap("%d of %s %s: %s. For %s, %s.", len(u), count(total, noun), what, fabric.List(names, shownNames), names[0], u[names[0]])
	if len(u) == total {
		e.subject.Outcome = Unknown
	}
}

// plot adds a bar for each key, in order, unless there is none.
func plot[K cmp.Ordered](e *examination, title, unit string, counts map[K]uint64, label func(K) string) {
	p := Plot{Title: title, Unit: unit}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		p.Bars = append(p.Bars, Bar{Label: label(key), Count: counts[key]})
	}
	if len(p.Bars) > 0 {
		e.report.Plots = append(e.report.Plots, p)
	}
}

func (e *examination) finish() {
	s := &e.subject
	if s.Outcome == 0 && len(s.Gaps) > 0 {
		s.Outcome = Partial
	}
	for _, g := range e.groups {
		slices.SortStableFunc(g.items, func(a, b Item) int { return CompareNames(a.Message, b.Message) })
		f := Finding{Subject: s.Name, Kind: g.kind, Severity: g.severity, Message: g.message, Advice: g.advice, Items: g.items}
		if g.noun != "" {
			f.Message = count(len(g.items), g.noun) + " " + g.message
		}
		e.report.Findings = append(e.report.Findings, f)
		if g.severity > fabric.Info {
			s.Outcome = Failed
		}
	}
	s.Outcome = cmp.Or(s.Outcome, Passed)
	e.report.Subjects = append(e.report.Subjects, *s)
}

var leadingDigits = regexp.MustCompile(`^[0-9]*`)

// CompareNames puts leaf2 before leaf10.
func CompareNames(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	same = len(strings.TrimRight(a[:same], "0123456789"))
	x, y := leadingDigits.FindString(a[same:]), leadingDigits.FindString(b[same:])
	if x == "" || y == "" {
		return cmp.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}

// commonest returns the value that most have, and of several such the greatest.
func commonest[K comparable](counts map[K]int, compare func(a, b K) int) (usual K, most int) {
	for key, n := range counts {
		if n > most || n == most && compare(key, usual) > 0 {
			usual, most = key, n
		}
	}
	return usual, most
}
