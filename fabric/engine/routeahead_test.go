package engine

import (
	"sync/atomic"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestRoutingAheadIsUsedOnlyIfEveryLinkCameUp(t *testing.T) {
	for _, islFails := range []bool{false, true} {
		inLab(t, "fattree:4", func(l *lab) {
			isl := l.port("leaf0001/3")
			l.OnSet(func() {
				if islFails && l.Snapshot().Topology.Port(isl).State == fabric.Armed {
					l.Unplug(isl)
				}
			})
			var routings atomic.Int32
			m := l.up(routeAfter(func() error { routings.Add(1); return nil }))
			if again := routings.Load() > 1; again != islFails || m.Snapshot().Generation != 1 {
				l.Errorf("an ISL fails: %v; %d routings made %d generations", islFails, routings.Load(), m.Snapshot().Generation)
			}
		})
	}
}
