package server

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric/cabling"
	"github.com/heddle-sm/heddle/server/console"
	"github.com/heddle-sm/heddle/server/internal/strict"
	"github.com/heddle-sm/heddle/server/internal/ufm"
	"github.com/heddle-sm/heddle/store"
)

// A site is everything that the HTTP listener serves.
type site struct {
	on      Listeners
	gateway *runtime.ServeMux
	pages   *http.ServeMux
}

func newSite(ctx context.Context, conn *grpc.ClientConn, c Config, on Listeners) (_ http.Handler, err error) {
	s := &site{on: on, pages: http.NewServeMux()}
	s.gateway, err = newGateway(ctx, conn)
	if err != nil {
		return nil, err
	}
	// These tell nothing of the fabric, and so need no token.
	s.pages.Handle("GET /{$}", console.Handler())
	s.pages.Handle("GET /console/", console.Handler())
	s.pages.Handle("GET /openapi.json", s.taking(page("application/json", pb.OpenAPI())))
	s.pages.Handle("GET /masterz", s.taking(probe(c.Manager, mastery, "not the master")))
	// Probers that are already set up may add parameters to get past caches.
	s.pages.Handle("GET /healthz", page("text/plain; charset=utf-8", "ok\n"))
	s.pages.Handle("GET /readyz", probe(c.Manager, readiness, "not ready"))

	metrics := s.taking(s.holding(c.Metrics.handler(c.Manager, c.Counters)), "name[]")
	s.pages.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if _, err := c.Access.admit(r.Header.Get("Authorization"), r.RemoteAddr, store.Viewer); err != nil {
			s.refuse(w, r, err)
			return
		}
		metrics.ServeHTTP(w, r)
	})
	s.pages.Handle("/ufmRest/", ufm.Handler(ufm.Config{
		Partitions: pb.NewPartitionServiceClient(conn), Status: pb.NewStatusServiceClient(conn),
		Context: func(r *http.Request) context.Context {
			md := credentialsOf(r.Context(), r)
			md.Set("authorization", r.Header.Values("Authorization")...)
			return metadata.NewOutgoingContext(r.Context(), md)
		},
	}))
	return s, nil
}

// taking refuses a body, and every parameter but those named.
func (s *site) taking(serve http.Handler, parameters ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := cmp.Or(strict.Only(r, parameters...), strict.NoBody(r)); err != nil {
			s.refuse(w, r, err)
		} else {
			serve.ServeHTTP(w, r)
		}
	}
}

// holding is for a handler that bounds its own requests, as the gate does those of the others.
func (s *site) holding(serve http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		release := s.on.connections.hold(connectionOf(r))
		defer release()
		serve.ServeHTTP(w, r)
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	limit := int64(maxRequestSize)
	if r.URL.Path == "/v1/cabling:check" || r.URL.Path == "/v1/checks" {
		limit *= 2 // base64
		if isFile(r.Header.Get("Content-Type")) {
			limit = cabling.MaxPlanBytes // it is passed on in pieces
		}
	}
	r.Body, w = http.MaxBytesReader(w, r.Body, limit), timedWriter{w}
	query, _ := url.QueryUnescape(r.URL.RawQuery) // the gateway refuses a malformed one
	switch err := s.checkOrigin(r); {
	case err != nil:
		s.refuse(w, r, err)
	case r.ContentLength > limit:
		s.refuse(w, r, invalid("the request is too large: it has %d bytes, and the limit is %d", r.ContentLength, limit))
	case !utf8.ValidString(r.URL.Path + query):
		s.refuse(w, r, invalid("the URL is not UTF-8"))
	case strings.HasPrefix(r.URL.Path, "/v1/"): // not through pages, which would tidy the slashes of a name
		r.URL.RawPath = r.URL.EscapedPath() // or a % in a name is decoded twice
		s.gateway.ServeHTTP(w, r)
	default:
		s.pages.ServeHTTP(w, r)
	}
}

func (s *site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	runtime.HTTPError(r.Context(), s.gateway, printableJSON{&runtime.JSONPb{}}, w, r, err)
}

// checkOrigin keeps web pages out. A page on another site sends its Origin, and
// one that has pointed its own name at this machine sends that name as Host.
func (s *site) checkOrigin(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	balancer := r.URL.Path == "/masterz" // which names a server by its address, or not at all
	if _, local := loopback(host); !local && !balancer && !s.on.certificates.cover(host) {
		return status.Errorf(codes.PermissionDenied, "the Host header, %.100q, is neither loopback nor a name in the server's certificate", r.Host)
	}
	for _, origin := range r.Header.Values("Origin") {
		if !strings.EqualFold(origin, s.on.Scheme()+"://"+r.Host) {
			return status.Errorf(codes.PermissionDenied, "requests from the origin %.100q are refused", origin)
		}
	}
	return nil
}

func page(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body) // the client has gone
	}
}

// A timedWriter drops a client that has stopped reading.
type timedWriter struct{ http.ResponseWriter }

func (w timedWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
