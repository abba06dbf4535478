package system

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestManagersShareTokensThroughEtcd(t *testing.T) {
	t.Parallel()
	etcd := peers.StartEtcd(t)
	alone := peers.StartHeddle(t, "--fabric", "sim")
	older := addToken(t, alone, "viewer")
	alone.Stop()
	a := peers.StartHeddle(t, "--fabric", "sim", "--etcd", etcd.Endpoint, "--data-dir", alone.DataDir)
	b := peers.StartHeddle(t, "--fabric", "sim", "--etcd", etcd.Endpoint)
	awaitAnswer := func(what, token string, want int, from ...*peers.Heddle) {
		t.Helper()
		for _, h := range from {
			peers.Await(t, what, func() bool {
				code, _ := rest(t, h, token, http.MethodGet, "/v1/status", "")
				return code == want
			})
		}
	}

	newer := addToken(t, b, "operator")
	awaitAnswer("a token from before etcd", older, http.StatusOK, a, b)
	awaitAnswer("a new token", newer, http.StatusOK, a, b)
	if list := a.Run(t, "tokens"); !strings.Contains(list, "a-viewer") || !strings.Contains(list, "a-operator") {
		t.Errorf("the list:\n%s", list)
	}
	if code, reply := rest(t, b, older, http.MethodPost, "/v1/sweeps", ""); code != http.StatusForbidden {
		t.Errorf("a shared viewer's change: %d %s", code, reply)
	}
	b.Run(t, "tokens", "remove", "a-viewer")
	awaitAnswer("a revocation", older, http.StatusUnauthorized, a, b)

	etcd.Kill()
	if _, err := a.Try("tokens", "remove", "a-operator"); err == nil || !strings.Contains(err.Error(), "etcd is unavailable") {
		t.Errorf("a revocation without etcd: %v", err)
	}
	awaitAnswer("shared tokens to be refused", newer, http.StatusServiceUnavailable, a, b)
	own, err := os.ReadFile(filepath.Join(a.DataDir, "operator.token"))
	if err != nil {
		t.Fatal(err)
	}
	awaitAnswer("operator.token", strings.TrimSpace(string(own)), http.StatusOK, a)

	a.Stop()
	alone = peers.StartHeddle(t, "--fabric", "sim", "--data-dir", a.DataDir)
	awaitAnswer("the revocation to outlast etcd", older, http.StatusUnauthorized, alone)
	awaitAnswer("a token of the folder's own", addToken(t, alone, "viewer"), http.StatusOK, alone)
}
