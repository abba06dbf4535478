package peers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// A Prometheus scrapes one target, five times a second.
type Prometheus struct{ address string }

// StartPrometheus gives the target the job "heddle".
func StartPrometheus(t testing.TB, target string) Prometheus {
	t.Helper()
	program, dir := Need(t, "prometheus", "prometheus"), t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	check(t, os.WriteFile(config, fmt.Appendf(nil, "scrape_configs: [{job_name: heddle, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]", target), 0o600))
	command := exec.Command(program, "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", "127.0.0.1:0")
	process := start(t, command, filepath.Join(dir, "log"))
	var p Prometheus
	Await(t, "Prometheus to listen", func() bool {
		if m := regexp.MustCompile(`(?s)Listening on" address=(\S+).*ready to receive|ready to receive.*Listening on" address=(\S+)`).FindStringSubmatch(process.Log()); m != nil {
			p.address = m[1] + m[2]
		}
		return p.address != ""
	})
	return p
}

// A Series is one result of a query.
type Series struct {
	Metric map[string]string
	Value  [2]any // the time, and the value as text
}

// Query fails the test unless Prometheus takes the expression.
func (p Prometheus) Query(t testing.TB, expression string) []Series {
	t.Helper()
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {expression}})
	check(t, err)
	defer response.Body.Close()
	var reply struct {
		Error string
		Data  struct{ Result []Series }
	}
	check(t, json.NewDecoder(response.Body).Decode(&reply))
	if reply.Error != "" {
		t.Fatalf("%s: %s", expression, reply.Error)
	}
	return reply.Data.Result
}
