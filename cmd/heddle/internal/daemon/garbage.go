package daemon

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// gcPercent is under a third of Go's own. Most of the heap is the fabric, which lasts, and there is little garbage between sweeps.
const gcPercent = 30

func setGCPercent() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// collectWhenIdle collects a sweep's garbage once no other follows it. The next repair then has
// room to finish without the collector, which on two cores would take half as long again.
func collectWhenIdle(ctx context.Context, sweeping func() bool) {
	const interval = 250 * time.Millisecond
	clock := time.NewTicker(interval)
	defer clock.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-clock.C:
		}
		if !sweeping() && readHeap().worthCollecting() {
			runtime.GC()
		}
	}
}

// A heap is in bytes: what the last collection left, what is in use now, and where the next is due.
type heap struct{ live, used, goal uint64 }

func readHeap() heap {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(samples)
	return heap{samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()}
}

// worthCollecting reports whether a quarter of the room is gone, which bounds the extra collections.
func (h heap) worthCollecting() bool { return h.goal > h.live && h.used > h.live+(h.goal-h.live)/4 }
