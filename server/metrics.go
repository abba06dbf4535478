package server

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

// Metrics are what Prometheus scrapes.
type Metrics struct {
	sweeps, repairs prometheus.Histogram
	phases          *prometheus.CounterVec
	blocks          prometheus.Counter

	// Administration gives the SA's totals.
	Administration func() engine.AdministrationCounts
	// Routes, if not nil, gives the tables' drift.
	Routes Rerouter
	// Ports adds the counters of every cabled port while the SM is master or read-only: eleven series for each.
	Ports bool
}

// NewMetrics returns metrics with no sweep observed.
func NewMetrics() *Metrics {
	histogram := func(name, help string) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 2, 17)})
	}
	return &Metrics{
		sweeps:  histogram("heddle_sweep_duration_seconds", "The length of each sweep that made a generation."),
		repairs: histogram("heddle_repair_duration_seconds", "The length of each sweep, other than a full one, that wrote tables."),
		phases:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: "heddle_sweep_phase_seconds_total", Help: "Time spent in each phase of those sweeps."}, []string{"phase"}),
		blocks:  prometheus.NewCounter(prometheus.CounterOpts{Name: "heddle_table_blocks_written_total", Help: "Blocks of 64 forwarding entries written."}),
	}
}

// ObserveSweep counts one sweep.
func (m *Metrics) ObserveSweep(r fabric.SweepReport) {
	m.sweeps.Observe(r.Duration.Seconds())
	if !r.Full && r.BlocksWritten > 0 {
		m.repairs.Observe(r.Duration.Seconds())
	}
	m.blocks.Add(float64(r.BlocksWritten))
	for _, p := range r.Phases {
		m.phases.WithLabelValues(p.Phase).Add(p.Duration.Seconds())
	}
}

func (m *Metrics) handler(manager Manager, counters CounterReader) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.sweeps, m.repairs, m.phases, m.blocks, scrape{m, manager},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	gathered, scrapes := promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}), make(chan struct{}, maxScrapes)
	compressed, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // fails only for an unknown level
	return compressed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
		default:
			http.Error(w, fmt.Sprintf("%d scrapes are under way, which is the limit", maxScrapes), http.StatusServiceUnavailable)
			return
		}
		r.Header.Del("Accept") // which gives the text format, the only one that can be added to
		gathered.ServeHTTP(w, r)
		status, rest := manager.Status(), newExposition(w, r.URL.Query()["name[]"])
		if status.Snapshot == nil {
			return
		}
		rest.writeLinks(status.Snapshot, m.Ports)
		if role := status.Self.Role; m.Ports && counters != nil && (role == fabric.Master || role == fabric.Observer) { // no other keeps them current
			rest.writePorts(status.Snapshot, counters)
		}
		_ = rest.Flush() // the scraper has gone
	}))
}

// A scrape reads the SM's state as it is at that moment.
type scrape struct {
	*Metrics
	manager Manager
}

// Describe says nothing, since which series there are depends on the fabric.
func (scrape) Describe(chan<- *prometheus.Desc) {}

type sink chan<- prometheus.Metric

// series returns the way to give the values of one metric.
func (out sink) series(kind prometheus.ValueType, name, help string, labels ...string) func(float64, ...string) {
	desc := prometheus.NewDesc(name, help, labels, nil)
	return func(value float64, values ...string) {
		out <- prometheus.MustNewConstMetric(desc, kind, value, values...)
	}
}

func (out sink) gauge(name, help string, labels ...string) func(float64, ...string) {
	return out.series(prometheus.GaugeValue, name, help, labels...)
}

func (out sink) counter(name, help string, labels ...string) func(float64, ...string) {
	return out.series(prometheus.CounterValue, name, help, labels...)
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func (s scrape) Collect(metrics chan<- prometheus.Metric) {
	out, status := sink(metrics), s.manager.Status()
	role := out.gauge("heddle_role", "1 for the manager's role, and 0 for the others.", "role")
	for r := range fabric.Observer + 1 {
		role(one(r == status.Self.Role), r.String())
	}
	out.gauge("heddle_fabric_up", "1 while this manager is master of a fabric that is up.")(one(status.Up))
	out.counter("heddle_packets_sent_total", "Subnet management requests, retries included.")(float64(status.Packets.Sent))
	out.counter("heddle_packet_timeouts_total", "Requests that got no reply in time.")(float64(status.Packets.Timeouts))
	collectProblems(out, status.Problems)
	if s.Administration != nil {
		collectAdministration(out, s.Administration())
	}
	if status.Snapshot == nil {
		return
	}
	summary := status.Snapshot.Topology.Summary()
	out.gauge("heddle_generation", "The latest snapshot's number.")(float64(status.Snapshot.Generation))
	out.gauge("heddle_links", "Cables.")(float64(summary.Cables))
	nodes := out.gauge("heddle_nodes", "Nodes of each type.", "type")
	for kind, count := range map[fabric.NodeType]int{fabric.Adapter: summary.Adapters, fabric.Switch: summary.Switches, fabric.Router: summary.Routers} {
		nodes(float64(count), kind.String())
	}
	collectLosses(out, status.Snapshot.Losses)
	if s.Routes != nil {
		collectDrift(out, s.Routes)
	}
}

// collectProblems leaves absent hosts out of the series that alerts are set on.
func collectProblems(out sink, problems []fabric.Problem) {
	kinds, severities := map[fabric.ProblemKind]int{}, map[fabric.Severity]int{}
	for _, p := range problems {
		kinds[p.Kind]++
		severities[p.Kind.Severity()]++
	}
	out.gauge("heddle_problems", "Problems that status lists as a warning or critical.")(float64(severities[fabric.Warning] + severities[fabric.Critical]))
	byKind := out.gauge("heddle_problems_by_kind", "The same for each kind.", "kind")
	for _, kind := range fabric.ProblemKinds() {
		if kind.Severity() > fabric.Info {
			byKind(float64(kinds[kind]), string(kind))
		}
	}
	bySeverity := out.gauge("heddle_problems_by_severity", "Problems of each severity.", "severity")
	for s := fabric.Info; s <= fabric.Critical; s++ {
		bySeverity(float64(severities[s]), s.String())
	}
}

func collectLosses(out sink, losses fabric.Losses) {
	counts := map[fabric.NodeType]int{}
	for _, n := range losses {
		if !n.Lost.IsZero() {
			counts[n.Type]++
		}
	}
	nodes := out.gauge("heddle_lost_nodes", "Nodes of each type that are expected, and not in the fabric.", "type")
	for kind := fabric.Adapter; kind <= fabric.Router; kind++ {
		nodes(float64(counts[kind]), kind.String())
	}
	out.gauge("heddle_lost_links", "Links that are expected, and down or out of reach.")(float64(len(slices.Collect(losses.Links()))))
}

func collectAdministration(out sink, counts engine.AdministrationCounts) {
	requests := out.counter("heddle_sa_requests_total", "Requests to the subnet administrator.", "attribute")
	for attribute, count := range counts.Requests {
		requests(float64(count), attribute)
	}
	unserved := out.counter("heddle_sa_unserved_total", "Those that were refused, dropped as not to be answered, or shed under load.", "outcome")
	for outcome, count := range map[string]uint64{"refused": counts.Refused, "dropped": counts.Dropped, "shed": counts.Shed} {
		unserved(float64(count), outcome)
	}
}
