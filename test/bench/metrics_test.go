package bench

import (
	"bufio"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/test/peers"
)

// BenchmarkScrape gives what one scrape adds to the server's peak memory, and the median time of five.
func BenchmarkScrape(b *testing.B) {
	h := peers.StartHeddle(b, "--fabric", "sim:fattree:36")
	awaitLine(b, h.Process, "The fabric is up", 0, time.Now())
	h.Run(b, "counters", "--top", "1") // reads every port
	awaitIdle(b, h.Process)
	before := h.PeakMegabytes(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(scrape(b, h)), "lines")
	b.ReportMetric(h.PeakMegabytes(b)-before, "more-MB")
	times := make([]float64, 5)
	for i := range times {
		start := time.Now()
		scrape(b, h)
		times[i] = time.Since(start).Seconds()
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "s")
}

// scrape asks for gzip, as Prometheus does.
func scrape(b *testing.B, h *peers.Heddle) (lines int) {
	reply, err := http.Get("http://" + h.HTTP + "/metrics")
	if err != nil {
		b.Fatal(err)
	}
	defer reply.Body.Close()
	text := bufio.NewScanner(reply.Body)
	for text.Scan() {
		lines++
	}
	if text.Err() != nil || reply.StatusCode != http.StatusOK {
		b.Fatal(reply.Status, text.Err())
	}
	return lines
}
