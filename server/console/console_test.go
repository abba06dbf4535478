package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHandler(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
		contentType  string
	}{
		{http.MethodGet, "/", http.StatusOK, "text/html"},
		{http.MethodGet, "/console/main.js", http.StatusOK, "text/javascript"},
		{http.MethodGet, "/console/page.css", http.StatusOK, "text/css"},
		{http.MethodGet, "/console/views/trace.js", http.StatusOK, "text/javascript"},
		{http.MethodGet, "/console/views", http.StatusNotFound, ""},
		{http.MethodGet, "/console/", http.StatusNotFound, ""},
		{http.MethodGet, "/console/absent.js", http.StatusNotFound, ""},
		{http.MethodGet, "/console/..%2Fconsole.go", http.StatusNotFound, ""},
		{http.MethodPost, "/", http.StatusMethodNotAllowed, ""},
	} {
		reply := httptest.NewRecorder()
		Handler().ServeHTTP(reply, httptest.NewRequest(c.method, c.path, nil))
		if got := reply.Header().Get("Content-Type"); reply.Code != c.status || !strings.HasPrefix(got, c.contentType) {
			t.Errorf("%s %s: %d %s, want %d %s", c.method, c.path, reply.Code, got, c.status, c.contentType)
		}
		got := reply.Header().Get("Content-Security-Policy")
		strict := strings.Contains(got, "default-src 'none'") && strings.Contains(got, "frame-ancestors 'none'") && !strings.Contains(got, "unsafe")
		if c.status == http.StatusOK && !strict {
			t.Errorf("%s has the policy %q", c.path, got)
		}
	}
}
