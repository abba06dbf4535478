package looptest

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
)

// noteHealth takes in what a receiver says of its link, if it says anything. A link that replays
// damaged data loses no packet, so its counters of errors can stay still while it is failing.
func (t *Test) noteHealth(l *link) {
	first, now := l.first.Health, l.last.Health
	if first == nil || now == nil || l.last.Failure != "" {
		return
	}
	rise := func(before, after uint64) uint64 { return after - min(before, after) }
	at := t.snapshot.Topology.PortName(l.To)
	switch uncorrectable, misconfigured := rise(first.Uncorrectable, now.Uncorrectable), rise(first.ConfigErrors, now.ConfigErrors); {
	case now.IsPoor():
		l.signalFault = fmt.Sprintf("the link quality at %s is %d of %d, and it needs %d", at, now.Quality, fabric.BestLinkQuality, fabric.LeastLinkQuality)
		if replays := rise(first.Replays, now.Replays); replays > 0 {
			l.signalFault += fmt.Sprintf("; it counted %d replays", replays)
		}
	case uncorrectable > t.settings.Tolerance:
		l.signalFault = fmt.Sprintf("UncorrectableErrors rose by %d at %s", uncorrectable, at)
	case misconfigured > t.settings.Tolerance:
		l.signalFault = fmt.Sprintf("FMConfigErrors rose by %d at %s", misconfigured, at)
	}
}
