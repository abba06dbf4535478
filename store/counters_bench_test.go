package store

import (
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/hostlist"
	"github.com/heddle-sm/heddle/fabric/job"
	"github.com/heddle-sm/heddle/routing"
)

// BenchmarkAWeekOfPolls stores a poll of every port of fattree:36 for each minute of the last week, with all of them busy and
// congested. A link is cut or mended in each hour of the last day. It then asks about 1,000 hosts over that day.
func BenchmarkAWeekOfPolls(b *testing.B) {
	const week, day = 7 * 24 * time.Hour, 24 * time.Hour
	whole, random, end := activeShape("fattree:36"), rand.New(rand.NewPCG(1, 1)), time.Now()
	for b.Loop() {
		dir := b.TempDir()
		h := must(OpenHistory(dir, DefaultRetention()))
		close(h.stop) // the polls come faster than its clock
		h.stopped.Wait()
		h.stop, h.file.db.NoSync = make(chan struct{}), true
		w := &writer{History: h, keep: DefaultRetention()}
		ports, injected := whole.CabledPorts(), uint64(0)
		samples := make([]fabric.CounterSample, len(ports))
		var routes *routing.Result
		for at := end.Add(-week); at.Before(end); at = at.Add(time.Minute) {
			for i, port := range ports {
				samples[i] = sampleOf(port, at.Add(time.Duration(i)*time.Minute/time.Duration(len(ports))), random.Uint64N(1<<39), random.Uint64N(10_000)/9_999)
				s := &samples[i]
				s.Received, s.WaitTicks, s.Waited = random.Uint64N(1<<39), random.Uint64N(1<<30), time.Duration(random.Int64N(int64(time.Second)))
				injected += symbolErrors(*s)
			}
			h.RecordCounters(samples)
			if left := end.Sub(at); left <= day+time.Hour && left%time.Hour == 0 {
				routes = recordACut(h, whole, routes, at, random)
			}
			must(0, w.drain(true))
		}
		must(0, h.Close())

		h = must(OpenHistory(dir, DefaultRetention()))
		for _, s := range must(h.SumCounters(b.Context(), ports, fabric.Span{From: end.Add(-2 * week), To: end.Add(time.Hour)})) {
			injected -= symbolErrors(s)
		}
		began, span := time.Now(), fabric.Span{From: end.Add(-day), To: end}
		j := job.New(must(hostlist.Expand("node[03000-03999]")), span)
		must(0, h.Walk(b.Context(), job.Spread(h.GenerationsDuring(span), len(whole.Nodes())), j.Add))
		report := j.Report(must(h.SumCounters(b.Context(), j.Ports(), span)), make([]fabric.PortCounters, len(j.Ports())))
		b.ReportMetric(time.Since(began).Seconds(), "s/job")
		if injected != 0 || report.Adapters != 1000 || report.Verdict != job.Suspect {
			b.Errorf("%d errors were lost; %s", injected, report.Summary)
		}
		b.Logf("%d links in %d generations; the tiers have %v bytes", report.Links, report.Generations, w.tiers)
		b.ReportMetric(float64(w.tiers.total())/(1<<20), "MiB-stored")
		b.ReportMetric(float64(must(os.Stat(h.file.path)).Size())/(1<<20), "MiB-file")
		must(0, h.Close())
	}
}

// recordACut records the fabric without one link, and with the repair for that.
func recordACut(h *History, whole *fabric.Topology, last *routing.Result, at time.Time, random *rand.Rand) *routing.Result {
	t := withoutAnISL(whole, random)
	routes := must(routing.Route(t.Graph(fabric.Classes{}), routing.Options{Previous: last}))
	h.Record(&fabric.Snapshot{Generation: uint64(at.Unix()), Time: at, Topology: t, Tables: routes.Tables})
	return routes
}
