package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/heddle-sm/heddle/routing/loops"
)

var (
	// ErrLoopSettings is wrapped by errors that name a setting which is out of range.
	ErrLoopSettings = errors.New("invalid loop test")
	// ErrLoopTestRefused is wrapped by errors that say why the SM or its fabric
	// is in no state for what was asked of the loop test.
	ErrLoopTestRefused = errors.New("refused")
)

// The limits of a loop test.
const (
	MinLoopDuration = 100 * time.Millisecond
	MaxLoopDuration = 7 * 24 * time.Hour
	MaxRedundancy   = 32
	MaxLoopPackets  = 10
	MaxLinkPackets  = 128
)

// LoopSettings are the operator's choices for one test. Start from DefaultLoopSettings.
type LoopSettings struct {
	Duration   time.Duration
	Exhaustive bool // every cycle, and not a few for each cable
	Length     int  // the most cables in a loop; zero suits the fabric
	Redundancy int  // the cycles that each cable should be in, unless Exhaustive

	Packets     int // in each loop
	LinkPackets int // the most in all the loops that share one direction of a cable
	SL          int
	EachSweep   bool   // inject again after each sweep
	Tolerance   uint64 // how far an error counter may rise on a cable that passes
}

// DefaultLoopSettings lacks only a duration, which has no default.
func DefaultLoopSettings() LoopSettings {
	return LoopSettings{Redundancy: 4, Packets: 4, LinkPackets: 32}
}

// Validate names the first setting that is out of range.
func (s LoopSettings) Validate() error {
	if s.Duration < MinLoopDuration || s.Duration > MaxLoopDuration {
		return fmt.Errorf("%w: duration is %v: want %v to %v", ErrLoopSettings, s.Duration, MinLoopDuration, MaxLoopDuration)
	}
	if s.Length != 0 && (s.Length < 2 || s.Length > loops.MaxLength) {
		return fmt.Errorf("%w: length is %d: want 2 to %d, or 0 to suit the fabric", ErrLoopSettings, s.Length, loops.MaxLength)
	}
	for _, r := range []struct {
		name               string
		value, least, most int
	}{
		{"redundancy", s.Redundancy, 1, MaxRedundancy},
		{"packets", s.Packets, 0, MaxLoopPackets},
		{"link packets", s.LinkPackets, 1, MaxLinkPackets},
		{"service level", s.SL, 0, 15},
	} {
		if r.value < r.least || r.value > r.most {
			return fmt.Errorf("%w: %s is %d: want %d to %d", ErrLoopSettings, r.name, r.value, r.least, r.most)
		}
	}
	return nil
}

// A LoopChange holds the settings that can change while a test runs. Nil keeps one.
type LoopChange struct {
	Length, Redundancy *int
	EachSweep          *bool
}

// Apply returns the settings as changed.
func (c LoopChange) Apply(s LoopSettings) LoopSettings {
	s.Length, s.Redundancy = *cmp.Or(c.Length, &s.Length), *cmp.Or(c.Redundancy, &s.Redundancy)
	s.EachSweep = *cmp.Or(c.EachSweep, &s.EachSweep)
	return s
}

// A LoopRecord is stored while a test may have entries in the switches.
type LoopRecord struct {
	Settings LoopSettings
	Start    time.Time
	FirstLID LID // loop LIDs are from here up
}

// A LoopState is how far a test has come.
type LoopState uint8

// The states of a loop test.
const (
	LoopsIdle      LoopState = iota // there has been no test
	LoopsRunning                    // or being programmed
	LoopsCompleted                  // it reached its deadline
	LoopsStopped                    // on request
	LoopsAborted                    // something else ended it
)

// A LoopTest is an immutable report on the running test, or the last one.
type LoopTest struct {
	LoopRecord
	State     LoopState
	EndReason string
	// Deadline is zero until the first loops hold their packets.
	Deadline, End time.Time
	// Lingering is true of an ended test whose entries may still be in the switches.
	Lingering bool

	Topology      *Topology // that was tested; nil for a test of an earlier process
	Loops         []Loop
	Length        int // of the longest loop
	Round, Rounds int // counted from 1
	Injected      uint64
	Cables        []CableResult
}

// A Loop is the ports that packets for one LID leave by, in order.
type Loop struct {
	LID   LID
	Round int // each round uses the same LIDs again
	Exits []PortID
}

// An Injection says what became of a request for more packets.
type Injection struct {
	Loops          int
	Sent, Withheld int // the cap on a link withholds packets
}

// A Verdict is what a test showed of a cable.
type Verdict uint8

// The verdicts.
const (
	Untested Verdict = iota
	Passed
	Failed
)

// A CableResult is the verdict on one switch-to-switch cable.
type CableResult struct {
	Verdict    Verdict
	Reason     string // unless it passed
	Loops      int    // that cross it each way
	Directions [2]Direction
}

// A Direction is what the receiving end of a cable counted during a test.
type Direction struct {
	From, To PortID
	Rise     Counts
	FEC      FECCounts
	Failed   bool
}

// FECCounts are the blocks that a port's forward error correction mended, and those that it could not.
type FECCounts struct {
	Corrected, Uncorrectable uint64
	Interval                 time.Duration // that they were counted in; zero if the port showed none
}

// Bits returns how many arrived whole.
func (d *Direction) Bits() uint64 { return d.Rise[RcvData] * WordBytes * 8 }

// Errors returns the counter that blames the cable and rose most, and by how much.
// One fault often shows in several, so they are not summed.
func (d *Direction) Errors() (worst Counter, rise uint64) {
	for c, n := range d.Rise {
		if Counter(c).BlamesCable() && n > rise {
			worst, rise = Counter(c), n
		}
	}
	return worst, rise
}

// ErrorRateBound returns the bit error rate that the direction is below with 95%
// confidence: 3/bits if there was no error, and 1 if there were no bits.
func (d *Direction) ErrorRateBound() float64 {
	_, seen := d.Errors()
	seen = max(seen, d.FEC.Uncorrectable)
	// Wilson and Hilferty's approximation to the upper limit of a Poisson mean.
	k := float64(seen) + 1
	limit := k * math.Pow(1-1/(9*k)+1.645/(3*math.Sqrt(k)), 3)
	return min(max(limit, 3)/float64(d.Bits()), 1)
}

// The events of a loop test.
const (
	LoopTestStarted EventKind = "loop_test_started"
	LoopTestEnded   EventKind = "loop_test_ended"
	CableFailed     EventKind = "cable_failed"
)
