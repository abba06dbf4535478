package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/server"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/test/peers"
)

// A page is one scrape.
type page struct {
	text     string
	families map[string]*dto.MetricFamily
}

func scrape(t *testing.T, address string) page {
	t.Helper()
	response, err := http.Get("http://" + address + "/metrics")
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(string(text)))
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s, %v:\n%s", response.Status, err, text)
	}
	return page{string(text), families}
}

// sum adds up the series that have all the labels, each written NAME=VALUE. A histogram gives its count.
func (p page) sum(name string, labels ...string) (total float64, series int) {
	for _, m := range p.families[name].GetMetric() {
		matched := 0
		for _, label := range m.GetLabel() {
			if slices.Contains(labels, label.GetName()+"="+label.GetValue()) {
				matched++
			}
		}
		if matched == len(labels) {
			total += m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
			series++
		}
	}
	return total, series
}

func (p page) want(t *testing.T, value float64, name string, labels ...string) {
	t.Helper()
	if got, series := p.sum(name, labels...); got != value || series == 0 {
		t.Errorf("%s%q is %v in %d series, want %v", name, labels, got, series, value)
	}
}

// awaitRise returns the first scrape in which a metric is above zero.
func awaitRise(t *testing.T, address, name string, labels ...string) (p page) {
	t.Helper()
	peers.Await(t, name+" to rise", func() bool {
		p = scrape(t, address)
		total, _ := p.sum(name, labels...)
		return total > 0
	})
	return p
}

func needPromtool(t *testing.T) string {
	t.Helper()
	return peers.NeedFrom(t, "promtool", "it comes with Prometheus")
}

func promtoolAccepts(t *testing.T, p page) {
	t.Run("promtool", func(t *testing.T) {
		check := exec.Command(needPromtool(t), "check", "metrics")
		check.Stdin = strings.NewReader(p.text)
		output(t, check)
	})
}

func TestMetricsFollowTheFabric(t *testing.T) {
	h := peers.StartHeddle(t, "--fabric", "sim", "--counter-interval", "1s")
	h.AwaitUp(t)
	p := awaitRise(t, h.HTTP, "heddle_sweep_duration_seconds")
	p.want(t, 1, "heddle_role", "role=master")
	p.want(t, 1, "heddle_role")
	p.want(t, 1, "heddle_fabric_up")
	p.want(t, 72, "heddle_links")
	p.want(t, 0, "heddle_problems")
	p.want(t, 0, "heddle_repair_duration_seconds")
	p.want(t, 0, "heddle_sa_unserved_total", "outcome=shed")
	awaitRise(t, h.HTTP, "heddle_packets_sent_total")
	awaitRise(t, h.HTTP, "heddle_sweep_phase_seconds_total")

	h.Run(t, "sim", "unplug", "leaf0001/8")
	awaitRise(t, h.HTTP, "heddle_repair_duration_seconds")
	h.AwaitStatus(t, "the cable to go", func(s peers.Status) bool { return s.Summary.Links == 71 })
	p = scrape(t, h.HTTP)
	p.want(t, 71, "heddle_links")
	p.want(t, 1, "heddle_problems_by_kind", "kind=link_lost")
	p.want(t, 1, "heddle_lost_links")
	p.want(t, 71, "heddle_link_up")
	h.Run(t, "sim", "slow", "leaf0003/8")
	awaitRise(t, h.HTTP, "heddle_problems_by_kind", "kind=degraded_cable").want(t, 2, "heddle_problems") // with the lost link
	h.Run(t, "counters")
	h.Run(t, "sim", "corrupt", "leaf0002/8")
	h.Run(t, "looptest", "start", "--yes", "--duration", "1m")
	p = awaitRise(t, h.HTTP, "heddle_port_errors_total", "port=leaf0002/8", "counter=SymbolErrorCounter")
	p.want(t, 0, "heddle_port_errors_total", "port=leaf0000/1", "peer=node00000 mlx5_0/1")
	promtoolAccepts(t, p)

	manual := read(t, inCheckout(t, "docs/deploying.md"))
	for name := range p.families {
		if strings.HasPrefix(name, "heddle_") && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/deploying.md does not list %s", name)
		}
	}
	for _, name := range regexp.MustCompile(`heddle_\w+`).FindAllString(read(t, inCheckout(t, "deploy/alerts.yml")), -1) {
		if p.families[name] == nil {
			t.Errorf("an alert reads %s, which is not served", name)
		}
	}
}

// A port that showed 0 until its first reading would then seem to gain all its old errors at once.
func TestOnlyPortsThatWereReadAreExported(t *testing.T) {
	for flag, want := range map[string]int{"--port-metrics=true": 2, "--port-metrics=false": 0} {
		t.Run(flag, func(t *testing.T) {
			h := peers.StartHeddle(t, "--fabric", "sim", "--counter-interval", "0", flag)
			awaitRise(t, h.HTTP, "heddle_links")
			h.Run(t, "counters", "node00000")
			if _, series := scrape(t, h.HTTP).sum("heddle_port_transmit_bytes_total"); series != want {
				t.Errorf("one cable has been read, and %d ports are exported: want %d", series, want)
			}
		})
	}
}

func TestAdministratorLoad(t *testing.T) {
	topology, err := sim.Shape("fattree:4")
	must(t, err)
	ibsim := peers.StartIBSim(t, topology)
	h := ibsim.StartHeddle(t)
	h.AwaitUp(t)
	scrape(t, h.HTTP).want(t, 0, "heddle_sa_requests_total", "attribute=NodeRecord")
	host, err := topology.Find("node00005")
	must(t, err)
	ibsim.At(peers.ID(host)).Run(t, "saquery", "-t", "20000", "NodeRecord", "1")
	awaitRise(t, h.HTTP, "heddle_sa_requests_total", "attribute=NodeRecord")
}

// serve manages a simulated fabric in this process, which can stage what no file or RPC can.
func serve(t *testing.T, f *sim.Fabric) (address string) {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	state, err1 := store.OpenState(dir)
	history, err2 := store.OpenHistory(dir, store.DefaultRetention())
	on, err3 := server.Listen("127.0.0.1:0", "127.0.0.1:0", server.TLSFiles{}, log)
	must(t, errors.Join(err1, err2, err3))
	settings := engine.DefaultSettings()
	settings.CounterInterval = time.Second
	manager, err := engine.New(engine.Config{
		Open:  func(context.Context, fabric.GUID) (transport.Transport, error) { return f.Open(fabric.PortID{}) },
		State: state, Intents: state, History: history, Settings: settings,
	})
	must(t, err)
	metrics := server.NewMetrics()
	metrics.Ports = true
	var running sync.WaitGroup
	running.Go(func() { err1 = manager.Run(t.Context()) })
	running.Go(func() {
		err2 = server.Serve(t.Context(), server.Config{Manager: manager, Counters: manager, History: history, Metrics: metrics, Log: log}, on)
	})
	t.Cleanup(func() {
		running.Wait()
		f.Close()
		must(t, errors.Join(err1, err2, history.Close(), state.Close()))
	})
	return on.HTTP.Addr().String()
}

func TestNamesStayTextAndTimeoutsCount(t *testing.T) {
	topology, err := sim.Shape("fattree:4")
	must(t, err)
	f := sim.New(topology, 1)
	var twins []fabric.GUID
	for _, twin := range []string{"leaf0001", "leaf0002"} {
		leaf, err := topology.Find(twin)
		must(t, err)
		twins = append(twins, leaf.GUID)
		f.Describe(leaf.GUID, "a\"} 1\nheddle_forged 1\x1b[2J\\")
	}
	address := serve(t, f)
	var p page
	peers.Await(t, "every port to be read", func() bool {
		p = scrape(t, address)
		_, series := p.sum("heddle_port_transmit_bytes_total")
		return series == len(topology.CabledPorts())
	})
	for _, guid := range twins {
		if _, series := p.sum("heddle_port_transmit_bytes_total", `port=a"} 1\nheddle_forged 1\x1b[2J\@`+guid.String()+"/1"); series != 1 {
			t.Errorf("%d series have the name and GUID of %v", series, guid)
		}
	}
	if p.families["heddle_forged"] != nil || strings.Contains(p.text, "\x1b") {
		t.Errorf("a name escaped from its label:\n%s", p.text)
	}
	promtoolAccepts(t, p)

	f.SetFaults(sim.Faults{Loss: 1})
	awaitRise(t, address, "heddle_packet_timeouts_total")
}

func TestAlerts(t *testing.T) {
	promtool := needPromtool(t)
	run(t, promtool, "check", "rules", inCheckout(t, "deploy/alerts.yml"))
	run(t, promtool, "test", "rules", inCheckout(t, "deploy/alerts_test.yml"))
}

func TestEachKindOfProblemFiresOneAlertOfItsSeverity(t *testing.T) {
	var series, checks strings.Builder
	for _, kind := range fabric.ProblemKinds() {
		if kind.Severity() == fabric.Info {
			continue
		}
		fmt.Fprintf(&series, "      - { series: 'heddle_problems_by_kind{kind=%q}', values: 1x10 }\n", kind)
		fmt.Fprintf(&checks, "      - { expr: 'count by (severity) (ALERTS{kind=%q,alertstate=\"firing\"})', eval_time: 10m, exp_samples: [{ labels: '{severity=%q}', value: 1 }] }\n", kind, kind.Severity())
	}
	name := filepath.Join(t.TempDir(), "kinds.yml")
	text := fmt.Sprintf("rule_files: [%q]\ntests:\n  - interval: 1m\n    input_series:\n%s    promql_expr_test:\n%s", inCheckout(t, "deploy/alerts.yml"), &series, &checks)
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, needPromtool(t), "test", "rules", name)
}
