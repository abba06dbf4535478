package server

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

func TestIdleConnectionsKeepNobodyOut(t *testing.T) {
	const crowd = 1100                                                                     // on each listener
	const preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00" // and empty settings
	for name, c := range map[string]struct {
		tls       bool
		web, grpc string // what each connection sends before it falls silent
	}{
		"silent":           {},
		"half a handshake": {true, "\x16\x03\x01\x02\x00\x01", "\x16\x03\x01\x02\x00\x01"},
		"kept alive":       {false, "GET /v1/status HTTP/1.1\r\nHost: localhost\r\n\r\n", preface},
		"half a request":   {false, "POST /v1/sweeps HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{", preface[:9]},
	} {
		t.Run(name, func(t *testing.T) {
			files, transport, secure := TLSFiles{}, new(http.Transport), insecure.NewCredentials()
			if c.tls {
				files.Certificate, files.Key = peers.SelfSigned(t)
				transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
				transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(must(os.ReadFile(files.Certificate)))
				secure = credentials.NewTLS(transport.TLSClientConfig)
			}
			on := must(Listen("127.0.0.1:0", "127.0.0.1:0", files, slog.New(slog.DiscardHandler)))
			r := startOn(t, on, line(1))
			// The server's own timeouts must not be what lets the operator in.
			ctx, cancel := context.WithTimeout(t.Context(), readTimeout-time.Second)
			defer cancel()
			dial := func() *grpc.ClientConn {
				conn := must(grpc.NewClient(on.GRPC.Addr().String(), grpc.WithTransportCredentials(secure)))
				t.Cleanup(func() { conn.Close() })
				return conn
			}
			rest := func(verb, path string) *http.Response {
				reply, err := transport.RoundTrip(must(http.NewRequestWithContext(ctx, verb, on.Scheme()+"://"+on.HTTP.Addr().String()+path, nil)))
				if err != nil || reply.StatusCode != http.StatusOK {
					t.Fatalf("%s: %v, %v", path, reply, err)
				}
				return reply
			}

			r.history.Log(fabric.Event{Kind: fabric.LinkDown, Time: time.Now()})
			watcher := must(pb.NewEventServiceClient(dial()).WatchEvents(ctx, &pb.WatchEventsRequest{}))
			must(watcher.Recv())
			stream := rest(http.MethodGet, "/v1/events:watch").Body
			defer stream.Close()
			lines := bufio.NewReader(stream)
			must(lines.ReadString('\n'))

			for listener, opening := range map[net.Listener]string{on.HTTP: c.web, on.GRPC: c.grpc} {
				for range crowd {
					conn := must(new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String()))
					defer conn.Close()
					must(io.WriteString(conn, opening))
				}
			}
			// Connections are accepted in order, so once these are answered the crowd is in.
			rest(http.MethodGet, "/healthz").Body.Close()
			if _, err := pb.NewSweepServiceClient(dial()).CreateSweep(ctx, &pb.CreateSweepRequest{}); err != nil {
				t.Fatal(err)
			}
			transport.CloseIdleConnections()
			rest(http.MethodPost, "/v1/sweeps").Body.Close()
			if _, err := watcher.Recv(); err != nil {
				t.Errorf("the gRPC watcher was dropped: %v", err)
			}
			if _, err := lines.ReadString('\n'); err != nil {
				t.Errorf("the REST watcher was dropped: %v", err)
			}
		})
	}
}

// A namedConn only has addresses. Nothing is sent to them.
type namedConn struct {
	net.Conn
	remote string
	closed bool
}

func (c *namedConn) LocalAddr() net.Addr  { return must(net.ResolveTCPAddr("tcp", nearby)) }
func (c *namedConn) RemoteAddr() net.Addr { return must(net.ResolveTCPAddr("tcp", c.remote)) }

func (c *namedConn) Close() error {
	c.closed = true
	return nil
}

func TestAFloodEvictsOnlyItsOwnIdleConnections(t *testing.T) {
	all := newConnections(4)
	other, busy := &namedConn{remote: "192.0.2.2:1"}, &namedConn{remote: "192.0.2.1:1"}
	all.add(other)
	release := all.hold(all.add(busy).name)
	flood := func(firstPort int) {
		for i := range 20 {
			all.add(&namedConn{remote: fmt.Sprint("192.0.2.1:", firstPort+i)})
		}
	}
	flood(100)
	if other.closed || busy.closed || len(all.open) != 5 {
		t.Errorf("closed: another host's %v, a busy one %v; %d are open", other.closed, busy.closed, len(all.open))
	}
	release()
	flood(200)
	if other.closed || !busy.closed || len(all.open) != 4 {
		t.Errorf("closed: another host's %v, one whose call has ended %v; %d are open", other.closed, busy.closed, len(all.open))
	}
}
