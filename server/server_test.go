package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	leaf, spine, hostA, hostB = 0x10, 0x20, 0xa0, 0xb0

	awkwardName = "spine/1 //50%41: a&b"
)

var epoch = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)

// line is hostA, leaf, spine and hostB in a row, with LIDs 3, 1, 2 and 4.
func line(generation uint64) *fabric.Snapshot {
	to := func(node fabric.GUID, number uint8) fabric.Port {
		return fabric.Port{Peer: fabric.PortID{Node: node, Number: number}, State: fabric.Active, Speed: fabric.HDR, Width: 4, MTU: 4096, MTUCap: 4096}
	}
	a, b := to(leaf, 1), to(spine, 1)
	a.GUID, a.LID, b.GUID, b.LID = hostA+1, 3, hostB+1, 4
	t := must(fabric.NewTopology(fabric.PortID{Node: hostA, Number: 1}, []*fabric.Node{
		{GUID: leaf, System: 0x1f, Type: fabric.Switch, Description: "leaf", Ports: []fabric.Port{{GUID: leaf, LID: 1}, to(hostA, 1), to(spine, 2)}},
		{GUID: spine, Type: fabric.Switch, Description: awkwardName, Ports: []fabric.Port{{GUID: spine, LID: 2}, to(hostB, 1), to(leaf, 2)}},
		{GUID: hostA, Type: fabric.Adapter, Description: "alpha mlx5_0", Ports: []fabric.Port{{}, a}},
		{GUID: hostB, Type: fabric.Adapter, Description: "beta mlx5_0", Ports: []fabric.Port{{}, b}},
	}))
	return &fabric.Snapshot{
		Generation: generation, Time: epoch.Add(time.Duration(generation) * time.Minute), SubnetPrefix: fabric.DefaultSubnetPrefix,
		Topology: t, Tables: routing.Tables{leaf: table(0, 2, 1, 2), spine: table(2, 0, 2, 1)},
	}
}

// table routes LIDs 1, 2 and so on.
func table(ports ...uint8) *routing.Table {
	e := (*routing.Table)(nil).Edit()
	for i, port := range ports {
		e.Set(fabric.LID(i+1), port)
	}
	return e.Table()
}

// A rig is a server on loopback, and the SM behind it.
type rig struct {
	t       *testing.T
	latest  atomic.Pointer[fabric.Snapshot]
	role    atomic.Pointer[fabric.Role] // nil for master
	history *store.History
	url     string
	conn    *grpc.ClientConn
	stop    func() error
}

func (r *rig) Snapshot() *fabric.Snapshot { return r.latest.Load() }

func (r *rig) Status() fabric.Status {
	if s := r.Snapshot(); s != nil {
		role := *cmp.Or(r.role.Load(), new(fabric.Master))
		return fabric.Status{Self: fabric.Manager{Role: role}, Up: role == fabric.Master, Snapshot: s, Problems: s.Problems}
	}
	return fabric.Status{Self: fabric.Manager{Role: fabric.Discovering}}
}

// Sweep panics before the first snapshot.
func (r *rig) Sweep(context.Context) (fabric.SweepReport, error) {
	return fabric.SweepReport{Generation: r.Snapshot().Generation, BlocksWritten: 7}, nil
}

func (r *rig) ReadTable(_ context.Context, guid fabric.GUID) (*routing.Table, error) {
	if guid == leaf {
		return nil, errors.New("no answer")
	}
	return table(9), nil
}

func (r *rig) HostOrder(uint64) ([]routing.HostSlot, bool) { return nil, false }

func (r *rig) publish(s *fabric.Snapshot) {
	r.history.Record(s)
	r.latest.Store(s)
}

func start(t *testing.T, snapshots ...*fabric.Snapshot) *rig {
	return startOn(t, must(Listen("127.0.0.1:0", "localhost:0", TLSFiles{}, nil)), snapshots...)
}

func startOn(t *testing.T, on Listeners, snapshots ...*fabric.Snapshot) *rig {
	r := &rig{t: t, history: must(store.OpenHistory(t.TempDir(), store.Retention{MaxBytes: 1 << 30, MaxAge: math.MaxInt64}))}
	for _, s := range snapshots {
		r.publish(s)
	}
	r.url = "http://" + on.HTTP.Addr().String()
	r.conn = must(grpc.NewClient("passthrough:///"+on.GRPC.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	ctx, cancel := context.WithCancel(context.Background())
	var serving errgroup.Group
	serving.Go(func() error {
		return Serve(ctx, Config{
			Manager: r, History: r.history, Backup: halfABackup, Metrics: NewMetrics(), Access: Access{LocalOperators: true}, Log: slog.New(slog.DiscardHandler),
		}, on)
	})
	r.stop = func() error {
		cancel()
		return serving.Wait()
	}
	t.Cleanup(func() {
		if err := errors.Join(r.conn.Close(), r.stop(), r.history.Close()); err != nil {
			t.Error(err)
		}
	})
	return r
}

// call makes a request such as "POST /v1/sweeps {}", and returns the reply as
// compact JSON with ' for ".
func (r *rig) call(request string, headers ...string) (code int, body string) {
	r.t.Helper()
	words := append(strings.SplitN(request, " ", 3), "")
	req := must(http.NewRequestWithContext(r.t.Context(), words[0], r.url+words[1], strings.NewReader(words[2])))
	for header := range slices.Chunk(headers, 2) {
		req.Header.Set(header[0], header[1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	defer reply.Body.Close()
	var text bytes.Buffer
	for line := range bytes.Lines(must(io.ReadAll(reply.Body))) {
		if err := json.Compact(&text, line); err != nil {
			text.Write(line)
		}
	}
	return reply.StatusCode, strings.ReplaceAll(text.String(), `"`, "'")
}

func (r *rig) expect(request string, wantCode int, wants ...string) {
	r.t.Helper()
	code, body := r.call(request)
	if code != wantCode || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(body, want) }) {
		r.t.Errorf("%.100s: got %d %.900s\nwant %d with %q", request, code, body, wantCode, wants)
	}
}

func TestHealthAndReflection(t *testing.T) {
	r := start(t)
	r.expect("GET /healthz", 200, "ok")
	r.expect("GET /openapi.json", 200, "/v1/trace")
	r.expect("GET /readyz", 503)
	r.publish(line(1))
	r.expect("GET /readyz", 200)
	health := must(grpc_health_v1.NewHealthClient(r.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}))
	if health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("health is %v", health)
	}
	stream := must(grpc_reflection_v1.NewServerReflectionClient(r.conn).ServerReflectionInfo(t.Context()))
	if err := stream.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}); err != nil {
		t.Fatal(err)
	}
	if services := must(stream.Recv()).String(); !strings.Contains(services, "heddle.v1.TraceService") {
		t.Errorf("reflection lists %s", services)
	}
}

func TestOnlyLoopbackIsListenedOnWithoutTLS(t *testing.T) {
	for address, allowed := range map[string]bool{
		"127.0.0.1:7420": true, "LocalHost:0": true, "[::1]:1": true,
		":7420": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "example.invalid:1": false, "127.0.0.1": false, "127.0.0.1:65536": false,
	} {
		if _, err := ParseAddress(address, false); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestWebPagesAreKeptOut(t *testing.T) {
	r := start(t, line(1))
	for header, want := range map[[2]string]int{
		{"Origin", r.url}: 200, {"Host", "localhost:8080"}: 200, {"Host", "[::1]"}: 200,
		{"Origin", "http://example.invalid"}: 403, {"Origin", "null"}: 403, {"Origin", "http://127.0.0.1:1"}: 403,
		{"Host", "example.invalid:7420"}: 403, {"Host", "localhost.example.invalid"}: 403,
	} {
		for _, request := range []string{"POST /v1/sweeps", "GET /v1/status", "GET /openapi.json"} {
			if code, _ := r.call(request, header[:]...); code != want {
				t.Errorf("%s with %v: got %d, want %d", request, header, code, want)
			}
		}
	}
}

func TestBadRequests(t *testing.T) {
	r := start(t, line(1))
	r.expect(`POST /v1/sweeps {"dryRun":true}`, 400, "dryRun")
	r.expect("POST /v1/sweeps?dryRun=true", 400, "dryRun")
	r.expect("POST /v1/sweeps "+strings.Repeat(" ", 2*maxRequestSize)+"{}", 400, "too large")
	r.expect("GET /v1/nodes?pagesize=1", 400, "pagesize", "pageSize")
	r.expect("GET /v1/lfts?lve=true", 400, "lve")
	r.expect("GET /v1/nodes/leaf?node=beta", 400, "unknown query parameter")
	r.expect("GET /v1/nodes?pageSize=-1", 400, "page_size")
	r.expect("GET /v1/nodes?pageToken=abc", 400, "page_token")
	r.expect("GET /v1/nodes?at=yesterday", 400, "yesterday")
	r.expect("GET /v1/nodes?generation=1&at=2026-03-01T03:00:00Z", 400, "not both")
	r.expect("GET /v1/lfts?generation=1&live=true", 400, "live")
	r.expect("GET /v1/switches/alpha/lft", 400, "not a switch")
	r.expect("GET /v1/trace?source=alpha", 400, "destination")
	r.expect("GET /v1/trace?source=alpah&destination=beta", 404, "source", "did you mean")
	r.expect("GET /v1/nodes/%ff", 400, "UTF-8")
	r.expect("GET /v1/trace?source=%ff", 400, "UTF-8")
	r.expect("GET /v1/node", 404, "no route")
	r.expect("GET /v1/sweeps", 405, "no route")
}

func TestAPanicEndsOnlyItsRequest(t *testing.T) {
	r := start(t)
	r.expect("POST /v1/sweeps", 500, "bug")
	r.expect("GET /v1/status", 200, "'role':'ROLE_DISCOVERING'", "'generation':'0'", "'problems':[]")
	r.expect("GET /v1/nodes", 503, "not been read yet")
}
