package server

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestNoRouteIgnoresABodyOrAParameter(t *testing.T) {
	r := start(t, line(1))
	fill := strings.NewReplacer("{node}", "leaf", "{switch}", "leaf", "{pkey}", "0x10", "{target}", "leaf/2", "{format}", "slurm", "{guids}", "0x1", "{id}", "latest")
	routes := regexp.MustCompile(`(?m)^([A-Z]+) +(\S+)`).FindAllStringSubmatch(string(must(os.ReadFile("../proto/routes.txt"))), -1)
	if len(routes) < 50 {
		t.Fatalf("only %d routes were read", len(routes))
	}
	for _, route := range routes {
		verb, path := route[1], fill.Replace(route[2])
		if path == "/" || path == "/healthz" || path == "/readyz" {
			r.expect(verb+" "+path+"?nocache=1", http.StatusOK)
			continue
		}
		refusals := map[string]string{
			"?surplus=1": "surplus", "?dryRun=true;x": "semicolon", "?dryRun=%zz": "escape", "?generation=1&generation=1": "generation",
			` {"surplus":1}`: "surplus", ` {} {"surplus":1}`: "", ` {} dryRun`: "", " dryRun=true": "",
		}
		if verb == http.MethodGet || verb == http.MethodDelete {
			refusals[` {"dryRun":true}`] = "takes no body"
		} else {
			refusals["?dryRun=true {}"] = "dryRun"
		}
		for extra, cause := range refusals {
			for _, contentType := range []string{"application/json", "application/x-www-form-urlencoded", fileType} {
				if (path == "/v1/cabling:check" || path == "/v1/checks") && contentType == fileType && extra[0] == ' ' {
					cause = "" // the body is then a plan, and no good one
				}
				code, reply := r.call(verb+" "+path+extra, "Content-Type", contentType)
				if code != http.StatusBadRequest || !strings.Contains(reply, cause) {
					t.Errorf("%s %s%s as %s: %d %.200s", verb, path, extra, contentType, code, reply)
				}
				cause = refusals[extra]
			}
		}
	}
}

func TestWhatSaysNothingOrTwoThings(t *testing.T) {
	r := start(t, line(1))
	r.expect("GET /v1/status {}", 200)
	r.expect("DELETE /v1/partitions/0x10?dryRun", 400, "dry")
	r.expect("DELETE /v1/partitions/0x10?dryRun=true&dry_run=false", 400, "dry")
	for _, route := range []string{"PUT /v1/partitions/0x10", "POST /v1/partitions/0x10:addMembers", "POST /v1/partitions/0x10:removeMembers"} {
		r.expect(route+` {"pkey":"0x20"}`, 400, "0x10", "0x20", "the path")
	}
	r.expect(`POST /v1/cabling:check {"planGeneration":1} {"plan":"YQ=="}`, 400, "not both")
	r.expect(`POST /v1/cabling:check {"planGeneration":1} {"generation":7}`, 400, "first message")
	r.expect("GET /ufmRest/resources/pkeys?guids_data=yes", 400, "guids_data")
	r.expect("GET /ufmRest/resources/pkeys?guids_data=true&guids_data=false", 400, "guids_data")
	r.expect(`POST /ufmRest/resources/pkeys {"pkey":"0x10","PKey":"0x20"}`, 400, "twice")
	r.expect(`POST /ufmRest/actions/remove_guids_from_pkey {"pkey":"0x10","guids":["0x1"],"index0":true}`, 400, "index0")
}

func TestEventsCanBeFilteredOverREST(t *testing.T) {
	r := start(t, line(1))
	r.history.Log(fabric.Event{Kind: fabric.LinkUp, Time: epoch}, fabric.Event{Kind: fabric.LoopTestEnded, Time: epoch})
	r.expect("GET /v1/events?filter.kinds=loop_test_ended&filter.since=2026-01-01T00:00:00Z", http.StatusOK, "'events':[{'sequence':'2',")
	r.expect("GET /v1/events?filter.kind=link_up", http.StatusBadRequest, "filter.kinds")
}
