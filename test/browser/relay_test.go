package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// A relay stands for the network between the page and a server. Its address
// outlives the server's, whose port any other process may take.
type relay struct {
	address string
	server  atomic.Pointer[peers.Heddle] // nil while it cannot be reached
	remote  atomic.Bool                  // a request with no token is refused, as it is from another machine
	stalled atomic.Bool                  // a request for one node is never answered
}

func startRelay(t *testing.T, heddle *peers.Heddle) *relay {
	r := new(relay)
	r.server.Store(heddle)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.remote.Load() && request.Header.Get("Authorization") == "" {
			request.Header.Set("Authorization", "Bearer none")
		}
		switch server := r.server.Load(); {
		case server == nil:
			panic(http.ErrAbortHandler) // which closes the connection
		case r.stalled.Load() && strings.HasPrefix(request.URL.Path, "/v1/nodes/"):
			<-request.Context().Done()
		default:
			httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.HTTP}).ServeHTTP(w, request)
		}
	}))
	t.Cleanup(listener.Close)
	r.address = listener.Listener.Addr().String()
	return r
}

func simulateBehindRelay(t *testing.T) (*page, *relay) {
	t.Helper()
	needChromium(t)
	heddle := peers.StartHeddle(t, "--fabric", "sim")
	r := startRelay(t, heddle)
	p := open(t, heddle, r.address)
	p.see("#health", "Fabric up")
	return p, r
}

func TestALostServerIsShownUntilAnotherAnswers(t *testing.T) {
	p, r := simulateBehindRelay(t)
	p.expect("net::ERR_")
	r.server.Store(nil)
	p.see("#lost", "not answering. The console keeps trying. This is the fabric as of")
	p.see("#health", "State unknown")
	p.trace("node00000", "node00015")
	p.see("#trace-result", "not answering")
	p.photograph("lost")

	// This one has the generation of the first, and another fabric.
	other := peers.StartHeddle(t, "--fabric", "sim:fattree:4")
	other.AwaitUp(t)
	r.server.Store(other)
	p.see("#health", "Fabric up")
	p.count("#lost[hidden]", 1)
	p.count("#map .switch", 20)
	p.see("#trace-result", "Reachable over 6 cables")
}

func TestASlowServerNeverLeavesAnotherNodeShown(t *testing.T) {
	p, r := simulateBehindRelay(t)
	p.find("leaf0001")
	r.stalled.Store(true)
	p.find("leaf0002")
	p.see("#ports", "node00012")
	p.find("node00030")
	p.count("#ports[hidden]", 1)
}
