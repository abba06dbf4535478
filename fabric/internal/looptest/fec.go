package looptest

import (
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/counters"
)

// noteFEC takes in the receiver's series, which is nil if it has none. FEC works on idle
// lanes too, so its errors are set against the line rate and not the test's packets.
func (t *Test) noteFEC(l *link, series *counters.FECSeries) {
	const shortestInterval = 100 * time.Millisecond // in less, one burst would pass for a rate
	if series == nil {
		return
	}
	l.FEC, l.fecDoubt = series.FECCounts, series.Doubt
	topology := t.snapshot.Topology
	port := topology.Port(l.To)
	rate := float64(l.FEC.Corrected) / (port.Rate() * 1e9 * max(l.FEC.Interval, shortestInterval).Seconds())
	switch limit := port.Speed.CorrectionLimit(); {
	case l.FEC.Uncorrectable > t.settings.Tolerance:
		l.signalFault = fmt.Sprintf("FEC could not correct %d blocks at %s", l.FEC.Uncorrectable, topology.PortName(l.To))
	case rate > limit:
		l.signalFault = fmt.Sprintf("FEC corrected %.1e errors a bit at %s, and the limit for %v is %.0e", rate, topology.PortName(l.To), port.Speed, limit)
	}
}
