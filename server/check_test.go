package server

import (
	"regexp"
	"strings"
	"testing"
)

func TestChecksAreKeptForAWhileAndServedAsFiles(t *testing.T) {
	r := start(t, line(1))
	r.expect("GET /v1/checks/latest", 404, "no check")
	_, first := r.call("POST /v1/checks")
	id := regexp.MustCompile(`'id':'(\w+)'`).FindStringSubmatch(first)
	if id == nil {
		t.Fatal(first)
	}
	r.expect("GET /v1/checks/"+id[1], 200, "CHECK_VERDICT_INCOMPLETE", "'name':'errors','title':'Error counters','outcome':'CHECK_OUTCOME_UNKNOWN'")
	r.expect("GET /v1/checks/latest/pdf", 400, "html or csv")
	r.expect(`POST /v1/checks {"since":"2999-01-01T00:00:00Z"}`, 400, "since")

	if code, reply := r.call("POST /v1/checks From,From port,To,To port\nalpha,1,leaf,2\n", "Content-Type", csvType); code != 200 || !strings.Contains(reply, "cable_missing") {
		t.Errorf("with a plan: %d %s", code, reply)
	}
	for format, want := range map[string]string{"html": "<strong>failed", "csv": "warning,cabling,cable_missing"} {
		if code, file := r.call("GET /v1/checks/latest/"+format, "Accept", fileType); code != 200 || !strings.Contains(file, want) {
			t.Errorf("%s: %d %.500s", format, code, file)
		}
	}
	for range keptChecks {
		r.expect("POST /v1/checks {}", 200)
	}
	r.expect("GET /v1/checks/"+id[1], 404)
}
