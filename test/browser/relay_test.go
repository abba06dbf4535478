package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/test/peers"
)

// A relay stands for the network between the page and a server. Its address
// outlives the server's, whose port any other process may take.
type relay struct {
	origin  string
	server  atomic.Pointer[peers.Heddle] // nil while it cannot be reached
	stalled atomic.Pointer[string]       // requests for paths that start with this are not answered until it changes
}

func startRelay(t *testing.T, heddle *peers.Heddle) *relay {
	r := new(relay)
	r.server.Store(heddle)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for stalled := r.stalled.Load(); stalled != nil && strings.HasPrefix(request.URL.Path, *stalled); stalled = r.stalled.Load() {
			select {
			case <-request.Context().Done():
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
		server := r.server.Load()
		if server == nil {
			panic(http.ErrAbortHandler) // which closes the connection
		}
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.HTTP})
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(listener.Close)
	r.origin = listener.URL
	return r
}

func simulateBehindRelay(t *testing.T) (*page, *relay) {
	t.Helper()
	t.Parallel()
	needChromium(t)
	heddle := peers.StartHeddle(t, "--fabric", "sim")
	r := startRelay(t, heddle)
	p := open(t, heddle, r.origin)
	p.see("#health", "Fabric up")
	return p, r
}

func TestALostServerIsShownUntilAnotherAnswers(t *testing.T) {
	p, r := simulateBehindRelay(t)
	p.expect("net::ERR_")
	p.find("leaf0001/7")
	r.server.Store(nil)
	p.see("#outage", "not answering. The console keeps trying. This is what was known at")
	p.see("#health", "Not live")
	p.see("#managers", "Master unknown")
	p.press("button", "Unplug")
	p.see("#remark", "did not answer")
	p.photograph("outage")
	p.trace("node00000", "node00015")
	p.see("#trace-result", "did not answer")

	// This one has the generation of the first, and another fabric.
	other := peers.StartHeddle(t, "--fabric", "sim:fattree:4")
	other.AwaitUp(t)
	r.server.Store(other)
	p.see("#health", "Fabric up")
	p.count("#map .switch", 20)
	p.see("#trace-result", "Reachable over 6 links")
	p.lacks("body", "answer")
}

func TestASlowServerLeavesNothingOldLookingCurrent(t *testing.T) {
	p, r := simulateBehindRelay(t)
	p.find("leaf0001")
	p.see("#ports", "node00006")
	r.stalled.Store(new("/v1/nodes/"))
	p.find("leaf0002")
	p.count("#ports", 0)

	r.stalled.Store(new("/v1/status"))
	p.see("#health", "Not live")
	p.see("#outage", "slow to answer")
	r.stalled.Store(nil)
	p.see("#health", "Fabric up")
	p.see("#ports", "node00012")
}
