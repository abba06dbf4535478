package looptest

import (
	"cmp"
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
)

// A link is one direction of a cable.
type link struct {
	fabric.Direction
	loops    int    // of the plan
	gap      string // why it is in none
	drained  string // why no loop may use it
	degraded string // the problem that its cable had from the start
	packets  int    // the most that the loops through it can hold now
	driven   bool   // a packet has been sent to one of them
	own      overhead

	first, last           fabric.PortCounters // of the receiver
	blind                 string              // why an error there could have gone unseen
	signalFault, fecDoubt string
	sender                fabric.PortCounters // its latest reading
	pace                  pace
}

func newLink(from, to fabric.PortID) *link {
	return &link{Direction: fabric.Direction{From: from, To: to}}
}

// A pace is what a link sent between two readings.
type pace struct {
	from, to time.Time
	packets  uint64
	// telling is false if the count may be short, or the link was jammed and so may
	// hold packets that do not move.
	telling bool
}

// Observe takes in a reading of Ports, the journal up to it, and their FEC counts. It
// returns the cables that it shows to have failed.
func (t *Test) Observe(journal []counters.Entry, readings []fabric.PortCounters, fec counters.FECWatch) (failed []fabric.CableResult) {
	t.chargeOverhead(journal)
	for _, r := range readings {
		out := t.links[r.Port]
		in := t.links[out.To]
		out.sent(r)
		in.received(r)
		t.noteFEC(in, fec[r.Port])
		t.noteHealth(in)
		if _, errors := in.Errors(); (errors > t.settings.Tolerance || in.signalFault != "") && !in.Failed {
			in.Failed = true
			if !out.Failed {
				failed = append(failed, t.judge(in, out))
			}
		}
	}
	t.writeOffEmptyLoops()
	return failed
}

func (l *link) sent(now fabric.PortCounters) {
	before := l.sender
	l.sender, l.pace = now, pace{
		from: before.Read, to: now.Read,
		packets: now.Totals[fabric.XmitPackets] - before.Totals[fabric.XmitPackets],
		telling: now.Failure == "" && !before.Read.IsZero() && now.Resets == before.Resets &&
			(now.Stuck|before.Stuck)&(1<<fabric.XmitPackets|1<<fabric.XmitWait) == 0 &&
			now.Totals[fabric.XmitWait] == before.Totals[fabric.XmitWait],
	}
}

func (l *link) received(now fabric.PortCounters) {
	l.last = now
	if now.Failure != "" || now.Read.IsZero() {
		return
	}
	if l.first.Read.IsZero() {
		l.first, l.own.atFirst = now, l.own.atLast
	}
	for c := range l.Rise {
		l.Rise[c] = now.Totals[c] - l.first.Totals[c]
		if counter := fabric.Counter(c); counter.BlamesCable() && now.Stuck.Has(counter) {
			l.blind = fmt.Sprintf("%v is stuck at its maximum", counter)
		}
	}
}

func (t *Test) judge(there, back *link) fabric.CableResult {
	if back.From.Less(there.From) {
		there, back = back, there
	}
	r := fabric.CableResult{Verdict: fabric.Passed, Loops: there.loops, Directions: [2]fabric.Direction{there.Direction, back.Direction}}
	faults := t.fault(there)
	if also := t.fault(back); faults != "" && also != "" {
		faults += "; " + also
	} else {
		faults += also
	}
	if failure := cmp.Or(faults, there.degraded, back.degraded); failure != "" {
		r.Verdict, r.Reason = fabric.Failed, failure
	} else if doubt := cmp.Or(t.doubt(there), t.doubt(back)); doubt != "" {
		r.Verdict, r.Reason = fabric.Untested, doubt
	}
	return r
}

func (t *Test) fault(l *link) string {
	if !l.Failed {
		return ""
	}
	counter, rise := l.Errors()
	if rise <= t.settings.Tolerance {
		return l.signalFault
	}
	return fmt.Sprintf("%v rose by %d at %s", counter, rise, t.snapshot.Topology.PortName(l.To))
}

// doubt says why a link without errors has not passed, if it has not.
func (t *Test) doubt(l *link) string {
	receiver := func() string { return t.snapshot.Topology.PortName(l.To) }
	switch {
	case l.drained != "":
		return l.drained
	case !l.driven && l.gap != "":
		return l.gap
	case !l.driven && l.loops == 0:
		return "it is in no loop, because it is not active"
	case !l.driven:
		return "no packet has been sent to its loops"
	case l.last.Failure != "":
		return fmt.Sprintf("the counters of %s cannot be read: %s", receiver(), l.last.Failure)
	case l.blind != "":
		return fmt.Sprintf("at %s, %s", receiver(), l.blind)
	case l.fecDoubt != "":
		return fmt.Sprintf("at %s, %s", receiver(), l.fecDoubt)
	case l.Rise[fabric.RcvPackets] <= l.own.counted():
		return "no test packet was seen to reach " + receiver()
	}
	return ""
}

// Report fills in the plan and the verdicts as they stand.
func (t *Test) Report(r *fabric.LoopTest) {
	r.Settings, r.Topology, r.Injected = t.settings, t.snapshot.Topology, t.injected
	r.Loops, r.Length, r.Round, r.Rounds = t.listed, t.length, max(t.round, 1), len(t.rounds)
	r.Cables = make([]fabric.CableResult, 0, len(t.ports)/2)
	for _, id := range t.ports {
		if l := t.links[id]; l.From.Less(l.To) {
			r.Cables = append(r.Cables, t.judge(l, t.links[l.To]))
		}
	}
}
