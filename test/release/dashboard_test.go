package release

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestEveryQueryOfTheDashboardFindsData(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	must(t, json.Unmarshal([]byte(read(t, inCheckout(t, "deploy/grafana.json"))), &dashboard))
	h := peers.StartHeddle(t, "--fabric", "sim", "--counter-interval", "200ms")
	prometheus := peers.StartPrometheus(t, h.HTTP)
	h.AwaitUp(t)
	peers.Await(t, "a scrape", func() bool { return len(prometheus.Query(t, "heddle_port_errors_total")) == 6*144 })
	h.Run(t, "sim", "unplug", "leaf0001/8")
	h.Run(t, "sim", "corrupt", "leaf0002/8")
	h.Run(t, "looptest", "start", "--yes", "--duration", "1m")

	variables := strings.NewReplacer("$job", "heddle", "$__rate_interval", "1m", "$__range", "1h")
	named := map[string]string{"Links that are down": "leaf0001/8", "Link errors": "leaf0002/8"}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			var found []peers.Series
			peers.Await(t, "data for "+panel.Title, func() bool {
				found = prometheus.Query(t, variables.Replace(target.Expr))
				return len(found) > 0
			})
			labels := found[0].Metric
			for _, m := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				if labels[m[1]] == "" {
					t.Errorf("%s: the legend wants %s, of %v", panel.Title, m[1], labels)
				}
			}
			if want := named[panel.Title]; want != "" && labels["port"] != want && labels["peer"] != want {
				t.Errorf("%s: got %v, want %s", panel.Title, labels, want)
			}
			delete(named, panel.Title)
		}
	}
	if len(named) > 0 {
		t.Errorf("there is no panel for %v", named)
	}
}
