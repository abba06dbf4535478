package wire

import (
	"sync/atomic"
	"time"
)

// A Lease is the time until which no other SM can have taken over. A process that was
// stopped for longer finds it expired before any timer has told it so. It is safe for concurrent use.
type Lease struct{ until atomic.Pointer[time.Time] }

// Renew makes it last that long from now.
func (l *Lease) Renew(d time.Duration) { l.until.Store(new(time.Now().Add(d))) }

// Expired is false of a nil Lease, and of one that was never given a time.
func (l *Lease) Expired() bool {
	if l == nil {
		return false
	}
	until := l.until.Load()
	return until != nil && time.Now().After(*until)
}
