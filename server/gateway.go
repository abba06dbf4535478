package server

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// gatewayWindow bounds what a stalled REST stream keeps in memory.
const gatewayWindow = 256 << 10

// JSON returns the options that make the API's JSON: `false`, `0` and `[]` are
// written, and only absent messages are left out.
func JSON() protojson.MarshalOptions { return protojson.MarshalOptions{EmitDefaultValues: true} }

func dialGateway(pipe *bufconn.Listener) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///gateway",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(gatewayWindow),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithUnaryInterceptor(checkCallQuery),
		grpc.WithStreamInterceptor(checkStreamQuery),
	)
}

func newGateway(ctx context.Context, conn *grpc.ClientConn, m Manager) (http.Handler, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &runtime.JSONPb{MarshalOptions: JSON()}),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllCharacters),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithMiddlewares(rememberQuery),
		runtime.WithRoutingErrorHandler(noRoute),
	)
	err := errors.Join(
		pb.RegisterStatusServiceHandler(ctx, mux, conn),
		pb.RegisterSweepServiceHandler(ctx, mux, conn),
		pb.RegisterTopologyServiceHandler(ctx, mux, conn),
		pb.RegisterForwardingServiceHandler(ctx, mux, conn),
		pb.RegisterTraceServiceHandler(ctx, mux, conn),
		pb.RegisterRoutingServiceHandler(ctx, mux, conn),
		pb.RegisterSnapshotServiceHandler(ctx, mux, conn),
		pb.RegisterEventServiceHandler(ctx, mux, conn),
		pb.RegisterCounterServiceHandler(ctx, mux, conn),
		pb.RegisterLoopTestServiceHandler(ctx, mux, conn),
		pb.RegisterSimulatorServiceHandler(ctx, mux, conn),
	)
	pages := http.NewServeMux()
	pages.HandleFunc("GET /{$}", page("text/plain; charset=utf-8", "Heddle. Start with /v1/status; /openapi.json describes every route.\n"))
	pages.HandleFunc("GET /openapi.json", page("application/json", pb.OpenAPI()))
	pages.HandleFunc("GET /healthz", page("text/plain; charset=utf-8", "ok\n"))
	pages.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { readiness(w, m.Status()) })

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestSize)
		w = timedWriter{w}
		if err := checkOrigin(r); err != nil {
			runtime.HTTPError(r.Context(), mux, &runtime.JSONPb{}, w, r, err)
		} else if strings.HasPrefix(r.URL.Path, "/v1/") { // not through pages, which would tidy the slashes of a name
			r.URL.RawPath = r.URL.EscapedPath() // or a % in a name is decoded twice
			mux.ServeHTTP(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	}), err
}

func page(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body) // the client has gone
	}
}

// readiness passes a manager that is doing its part, whichever that is.
func readiness(w http.ResponseWriter, s fabric.Status) {
	if s.Up || s.Self.Role == fabric.Standby || s.Self.Role == fabric.Observer && s.Snapshot != nil {
		page("text/plain; charset=utf-8", "ok\n")(w, nil)
		return
	}
	http.Error(w, "not ready: see /v1/status", http.StatusServiceUnavailable)
}

func noRoute(ctx context.Context, mux *runtime.ServeMux, m runtime.Marshaler, w http.ResponseWriter, r *http.Request, httpStatus int) {
	code := codes.NotFound
	if httpStatus != http.StatusNotFound {
		code = codes.InvalidArgument
	}
	err := status.Errorf(code, "there is no route for %s %.100q: /openapi.json lists them", r.Method, r.URL.Path)
	runtime.HTTPError(ctx, mux, m, w, r, &runtime.HTTPStatusError{HTTPStatus: httpStatus, Err: err})
}

// checkOrigin keeps web pages out. A page on another site sends its Origin, and
// one that has pointed its own name at this machine sends that name as Host.
func checkOrigin(r *http.Request) error {
	if _, ok := loopback((&url.URL{Host: r.Host}).Hostname()); !ok {
		return status.Errorf(codes.PermissionDenied, "the Host header, %.100q, is not a loopback address", r.Host)
	}
	for _, origin := range r.Header.Values("Origin") {
		if !strings.EqualFold(origin, "http://"+r.Host) {
			return status.Errorf(codes.PermissionDenied, "requests from the origin %.100q are refused", origin)
		}
	}
	return nil
}

// A timedWriter drops a client that has stopped reading.
type timedWriter struct{ http.ResponseWriter }

func (w timedWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
