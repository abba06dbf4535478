package server

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestFilesTravelAsTheyAre(t *testing.T) {
	r := start(t, line(1))
	code, plan := r.call("GET /v1/exports/cabling", "Accept", fileType)
	if code != http.StatusOK || !strings.Contains(plan, "alpha mlx5_0") {
		t.Fatalf("the export: %d %s", code, plan)
	}
	long := strings.Replace(plan, "\n", "\n"+strings.Repeat(strings.Repeat(" ", 1000)+"\n", 2000), 1)
	if _, reply := r.call("POST /v1/cabling:check "+long, "Content-Type", csvType); !strings.Contains(reply, "'plannedCount':3,'findings':[]") {
		t.Errorf("the check: %s", reply)
	}
	if code, reply := r.call("GET /v1/exports/visio", "Accept", fileType); code != http.StatusBadRequest || !strings.Contains(reply, "want slurm") {
		t.Errorf("an unknown format: %d %s", code, reply)
	}
	r.expect("GET /v1/exports/cabling", http.StatusOK, "{'result':{'generation':'1','data':")
}

func TestADownloadThatFailsDoesNotEndWell(t *testing.T) {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, start(t).url+"/v1/backups", nil))
	request.Header.Set("Accept", fileType)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if _, err := io.Copy(io.Discard, reply.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

// halfABackup fails once a chunk has gone.
func halfABackup(w io.Writer) error {
	_, err := w.Write(make([]byte, 2*chunkSize))
	return errors.Join(err, errors.New("the disk has failed"))
}
