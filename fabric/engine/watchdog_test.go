package engine

import (
	"sync/atomic"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestOnlyAStuckEngineIsStalled(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		var stuck atomic.Bool
		released := make(chan struct{})
		defer close(released)
		m := l.up(with(func(c *Config) {
			c.OnSweep = func(fabric.SweepReport) {
				if stuck.Load() {
					<-released
				}
			}
		}))
		stalledAfterTheLimit := func() bool {
			m.Stalled()
			l.pass(2 * stallLimit)
			return m.Stalled()
		}
		if stalledAfterTheLimit() {
			l.Error("an idle master is stalled")
		}
		stuck.Store(true)
		l.Unplug(l.port("leaf0001/3"))
		l.pass(stallLimit / 10)
		if !stalledAfterTheLimit() {
			l.Error("a master stuck in a sweep is not stalled")
		}
	})
}
