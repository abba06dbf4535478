package acceptance

import (
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A Report is one run of the test. All its text is printable.
type Report struct {
	Time, Since time.Time
	Generation  uint64
	Verdict     Verdict
	Summary     string
	Subjects    []Subject
	Findings    []Finding // most severe first
	Plots       []Plot

	// What a map and a title page need.
	Manager  fabric.Manager
	Topology *fabric.Topology
	Tiers    map[fabric.GUID]int
	Models   []Model
}

// A Verdict is what a report comes to.
type Verdict uint8

// The verdicts.
const (
	Fit        Verdict = 1 + iota // no finding, and all that applies was checked
	Incomplete                    // no finding, but something could not be checked
	Unfit
)

func (v Verdict) String() string { return [...]string{"", "passed", "incomplete", "failed"}[v] }

// An Outcome is what came of one subject.
type Outcome uint8

// The outcomes.
const (
	Passed Outcome = 1 + iota
	Partial
	Failed
	Unknown // none of it could be checked
	Skipped // there was nothing to check
)

func (o Outcome) String() string {
	return [...]string{"", "passed", "partly checked", "failed", "could not be checked", "not checked"}[o]
}

// A Subject is one thing that the test looks at.
type Subject struct {
	Name, Title string // the name is stable
	Outcome     Outcome
	Scope       string   // what was looked at, or why nothing was
	Gaps        []string // what could not be
}

// A Finding is all that has one cause. One of severity Info is a note, and fails nothing.
type Finding struct {
	Subject, Kind   string // stable names
	Severity        fabric.Severity
	Message, Advice string
	Items           []Item
}

// An Item is one place that a finding concerns: a link, a port, with number 0 a node, or with neither the fabric.
type Item struct {
	Port, Peer         fabric.PortID
	PortName, PeerName string
	Message            string
}

// A Plot is a bar chart.
type Plot struct {
	Title, Unit string
	Bars        []Bar
}

// A Bar is one of a Plot's.
type Bar struct {
	Label string
	Count uint64
}

// A Model is the devices of one PSID that run one firmware. Version is empty if that is unknown.
type Model struct {
	Name, Version string
	Type          fabric.NodeType
	Count         int
}
