// Package load sets a bounded crowd of clients on a server of its own, on loopback.
package load

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/test/peers"
)

const (
	clientsOfEachKind = 25
	pace              = time.Second // between one client's requests
	longestRun        = 3 * time.Minute
	oversize          = 1 << 20 // twice the limit
)

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

// A client has connections of its own.
type client struct {
	rpc  *grpc.ClientConn
	web  *http.Client
	base string
}

func newClient(t testing.TB, h *peers.Heddle) client {
	t.Helper()
	// A fixed window, or this side would go on buffering a stream that is not read.
	rpc, err := grpc.NewClient(h.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	if err != nil {
		t.Fatal(err)
	}
	c := client{rpc, &http.Client{Transport: new(http.Transport)}, "http://" + h.HTTP}
	t.Cleanup(func() { c.rpc.Close(); c.web.CloseIdleConnections() })
	return c
}

// rest wants a status, and then gives the body to use.
func (c client) rest(ctx context.Context, method, path, body string, want int, use func(io.Reader)) error {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := c.web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		return fmt.Errorf("%s %s: %s, want %d: %s", method, path, response.Status, want, text)
	}
	use(response.Body)
	return nil
}

// A habit is what a client does again and again. It calls answered once the server has answered as it should.
type habit func(ctx context.Context, c client, answered func()) error

func stalledGRPC[T any](open func(context.Context, *grpc.ClientConn) (grpc.ServerStreamingClient[T], error)) habit {
	return func(ctx context.Context, c client, answered func()) error {
		stream, err := open(ctx, c.rpc)
		if err == nil {
			_, err = stream.Recv()
		}
		if err == nil {
			answered()
			<-ctx.Done()
		}
		return err
	}
}

func stalledREST(path string) habit {
	return func(ctx context.Context, c client, answered func()) error {
		return c.rest(ctx, http.MethodGet, path, "", http.StatusOK, func(io.Reader) { answered(); <-ctx.Done() })
	}
}

func watchEvents(ctx context.Context, conn *grpc.ClientConn) (grpc.ServerStreamingClient[pb.Event], error) {
	return pb.NewEventServiceClient(conn).WatchEvents(ctx, &pb.WatchEventsRequest{})
}

func streamTables(ctx context.Context, conn *grpc.ClientConn) (grpc.ServerStreamingClient[pb.Lft], error) {
	return pb.NewForwardingServiceClient(conn).StreamLfts(ctx, &pb.StreamLftsRequest{})
}

func trace(source string, want codes.Code) habit {
	return func(ctx context.Context, c client, answered func()) error {
		_, err := pb.NewTraceServiceClient(c.rpc).Trace(ctx, &pb.TraceRequest{Source: source, Destination: "node00100"})
		if status.Code(err) != want {
			return fmt.Errorf("got %.300v, want %v", status.Convert(err).String(), want)
		}
		answered()
		return nil
	}
}

func request(method, path, body string, want int, saying string) habit {
	return func(ctx context.Context, c client, answered func()) error {
		var reply []byte
		if err := c.rest(ctx, method, path, body, want, func(body io.Reader) { reply, _ = io.ReadAll(body) }); err != nil {
			return err
		}
		if !strings.Contains(string(reply), saying) {
			return fmt.Errorf("got %.300s, want %q in it", reply, saying)
		}
		answered()
		return nil
	}
}

func habits() map[string]habit {
	huge := strings.Repeat("x", oversize)
	return map[string]habit{
		"stalled gRPC tables": stalledGRPC(streamTables),
		"stalled gRPC events": stalledGRPC(watchEvents),
		"stalled REST tables": stalledREST("/v1/lfts"),
		"stalled REST events": stalledREST("/v1/events:watch"),
		"oversized gRPC":      trace(huge, codes.ResourceExhausted),
		"oversized REST":      request(http.MethodPost, "/v1/drains", `{"target":"`+huge+`"}`, http.StatusBadRequest, "too large"),
		"gRPC reader":         trace("node00000", codes.OK),
		"REST reader":         request(http.MethodGet, "/v1/links?pageSize=100", "", http.StatusOK, "nextPageToken"),
	}
}

// gather starts 200 clients, which stay until the test ends, and waits until each has had an answer.
// It returns the count of their answers.
func gather(t testing.TB, h *peers.Heddle) *atomic.Int64 {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), longestRun)
	var running, arriving sync.WaitGroup
	answers := new(atomic.Int64)
	for name, do := range habits() {
		for i := range clientsOfEachKind {
			c, arrived := newClient(t, h), sync.OnceFunc(arriving.Done)
			arriving.Add(1)
			running.Go(func() {
				defer arrived()
				// The first waits differ, to spread the requests over each second.
				for wait := pace * time.Duration(i) / clientsOfEachKind; pause(ctx, wait); wait = pace {
					if err := do(ctx, c, func() { answers.Add(1); arrived() }); err != nil && ctx.Err() == nil {
						t.Errorf("%s: %v", name, err)
						return
					}
				}
			})
		}
	}
	t.Cleanup(func() { cancel(); running.Wait() })
	arriving.Wait()
	return answers
}

func pause(ctx context.Context, length time.Duration) (goOn bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
