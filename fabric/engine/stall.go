package engine

import "time"

// stallLimit is far longer than any phase of the largest sweep goes without sending a packet.
const stallLimit = 5 * time.Minute

// A pulse is the packets sent so far, and when that figure was first seen.
type pulse struct {
	sent  uint64
	since time.Time
}

// Stalled reports whether the engine has stopped working, for a watchdog that asks
// now and then. A master whose fabric is up polls it every second, so one that has
// sent nothing for stallLimit is stuck, and a standby would do better.
func (e *Engine) Stalled() bool {
	status := e.Status()
	last := e.pulse.Load()
	if last == nil || last.sent != status.Packets.Sent || !status.Up {
		e.pulse.Store(&pulse{status.Packets.Sent, time.Now()})
		return false
	}
	return time.Since(last.since) > stallLimit
}
