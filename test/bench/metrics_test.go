package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/test/peers"
)

// BenchmarkScrape gives the slowest of five scrapes, and what they add to the server's peak memory.
func BenchmarkScrape(b *testing.B) {
	h := peers.StartHeddle(b, "--fabric", "sim:fattree:36")
	awaitLine(b, h.Process, "The fabric is up", 0, time.Now())
	h.Run(b, "counters", "--top", "1") // reads every port
	awaitIdle(b, h.Process)
	before, slowest, text := h.PeakMegabytes(b), time.Duration(0), ""
	for range 5 {
		start := time.Now()
		text = h.Text(b, "/metrics")
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.Seconds(), "s")
	b.ReportMetric(h.PeakMegabytes(b)-before, "more-MB")
	b.ReportMetric(float64(strings.Count(text, "\nheddle_")), "series")
}
