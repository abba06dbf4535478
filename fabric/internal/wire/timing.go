package wire

import (
	"cmp"
	"time"
)

// MaxPatience is the longest that a request is waited for, with each M_Key.
const MaxPatience = 10 * time.Second

// Timing says how long a request is waited for. The zero value is DefaultTiming.
type Timing struct {
	Timeout time.Duration // of the first attempt
	Retries int
}

// DefaultTiming waits 1.3 s in all.
var DefaultTiming = Timing{Timeout: 100 * time.Millisecond, Retries: 4}

// Wait returns the timeout of an attempt, from 0: a few short ones for a lost packet, then longer ones for a slow agent.
func (t Timing) Wait(attempt int) time.Duration {
	schedule := [...]int{1, 1, 1, 2, 8}
	return cmp.Or(t, DefaultTiming).Timeout * time.Duration(schedule[min(attempt, len(schedule)-1)])
}

// Patience returns the time that all the attempts take.
func (t Timing) Patience() (total time.Duration) {
	for attempt := range cmp.Or(t, DefaultTiming).Retries + 1 {
		total += t.Wait(attempt)
	}
	return min(total, MaxPatience)
}
