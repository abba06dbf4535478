package wire

import (
	"sync/atomic"
	"time"
)

// promptEnough is the longest that a reply may take without its agent counting as slow.
const promptEnough = 50 * time.Millisecond

// A Pace is how long one agent has lately taken to answer, or zero if that is not worth
// knowing. It is safe for concurrent use, since a reply may come after its batch has ended.
type Pace struct{ delay atomic.Int64 }

// Delay returns zero unless the agent is slow.
func (p *Pace) Delay() time.Duration { return time.Duration(p.delay.Load()) }

// Note takes in how long a reply took. A slow one counts at once, and fades by halves.
func (p *Pace) Note(took time.Duration) {
	delay := max(took, p.Delay()/2)
	if delay < promptEnough {
		delay = 0
	}
	p.delay.Store(int64(delay))
}

// Forget is for an agent that has stopped answering.
func (p *Pace) Forget() { p.delay.Store(0) }
