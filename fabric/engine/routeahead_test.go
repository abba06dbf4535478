package engine

import (
	"sync/atomic"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestAForecastIsUsedOnlyIfItCameTrue(t *testing.T) {
	for _, trunkFails := range []bool{false, true} {
		inLab(t, "fattree:4", func(l *lab) {
			trunk := l.port("leaf0001/3")
			l.OnSet(func() {
				if trunkFails && l.Snapshot().Topology.Port(trunk).State == fabric.Armed {
					l.Unplug(trunk)
				}
			})
			var routings atomic.Int32
			m := l.up(routeAfter(func() error { routings.Add(1); return nil }))
			if again := routings.Load() > 1; again != trunkFails || m.Snapshot().Generation != 1 {
				l.Errorf("a trunk fails: %v; %d routings made %d generations", trunkFails, routings.Load(), m.Snapshot().Generation)
			}
		})
	}
}
