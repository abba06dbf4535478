package engine

import "time"

// stallLimit is far longer than any phase of the largest sweep goes without a reply.
const stallLimit = 5 * time.Minute

// A pulse is how far the sweeps had come, and when that was first seen.
type pulse struct {
	phases   uint64
	requests int64
	since    time.Time
}

// Stalled reports whether the engine has stopped working, for a watchdog that asks now
// and then. While its port is open it sweeps every second, in any role. So if the sweep
// has got no further for stallLimit it is stuck, and a standby would do better. Packets
// are no sign of life: other goroutines send them too, as when they poll that standby.
func (e *Engine) Stalled() bool {
	p := e.progress
	now, last := &pulse{p.phases.Load(), p.requests.Done.Load(), time.Now()}, p.pulse.Load()
	if last == nil || last.phases != now.phases || last.requests != now.requests || e.session.Load() == nil {
		p.pulse.Store(now)
		return false
	}
	return time.Since(last.since) > stallLimit
}
