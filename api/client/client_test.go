package client_test

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/heddle-sm/heddle/api/client"
	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// An echo answers with the caller's authorization headers as its version, padded to a size.
type echo struct {
	pb.UnimplementedStatusServiceServer
	padding int
}

func (e echo) GetStatus(ctx context.Context, _ *pb.GetStatusRequest) (*pb.Status, error) {
	headers := metadata.ValueFromIncomingContext(ctx, "authorization")
	return &pb.Status{Version: strings.Join(headers, ","), DataDir: strings.Repeat("x", e.padding)}, nil
}

// serve returns the loopback address of a server, which is in the clear if config is nil.
func serve(t *testing.T, e echo, config *tls.Config) string {
	t.Helper()
	var options []grpc.ServerOption
	if config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	server := grpc.NewServer(options...)
	pb.RegisterStatusServiceServer(server, e)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go server.Serve(listener) //nolint:errcheck // a failure shows in the calls
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func getStatus(t *testing.T, config client.Config) (*pb.Status, error) {
	t.Helper()
	conn, err := client.Dial(config)
	must(t, err)
	defer conn.Close()
	return pb.NewStatusServiceClient(conn).GetStatus(t.Context(), &pb.GetStatusRequest{})
}

func TestATokenIsSentOnlyIfThereIsOne(t *testing.T) {
	address := serve(t, echo{}, nil)
	for token, want := range map[string]string{"": "", "s3cret": "Bearer s3cret"} {
		if got, err := getStatus(t, client.Config{Address: address, Token: token}); err != nil || got.GetVersion() != want {
			t.Errorf("token %q: the server saw %q, %v, want %q", token, got.GetVersion(), err, want)
		}
	}
}

func TestAReplyMayHaveUpTo64MiB(t *testing.T) {
	for size, want := range map[int]codes.Code{5 << 20: codes.OK, 64 << 20: codes.ResourceExhausted} {
		if _, err := getStatus(t, client.Config{Address: serve(t, echo{padding: size}, nil)}); status.Code(err) != want {
			t.Errorf("%d bytes: got %v, want %v", size, err, want)
		}
	}
}

func TestOnlyLoopbackIsLocal(t *testing.T) {
	for address, want := range map[string]bool{
		"": true, "127.0.0.1:1": true, "127.8.9.1:1": true, "[::1]:1": true, "localhost:1": true, "LocalHost:1": true,
		"192.0.2.1:1": false, "[2001:db8::1]:1": false, "0.0.0.0:1": false, ":1": false,
		"localhost.example:1": false, "127.0.0.1.example:1": false, "localhost": false,
	} {
		if got := (client.Config{Address: address}).IsLocal(); got != want {
			t.Errorf("%q: got %v, want %v", address, got, want)
		}
	}
}

func TestDialNamesWhatIsWrong(t *testing.T) {
	text, missing := writeFile(t, "no certificate\n"), filepath.Join(t.TempDir(), "missing")
	for config, want := range map[client.Config]string{
		{Address: "localhost"}:             `"localhost" is not an address: want HOST:PORT`,
		{Address: "http://localhost:7421"}: "is not an address",
		{Address: "localhost:7421/v1"}:     "is not an address",
		{CAFile: missing}:                  missing,
		{CAFile: text}:                     text + " holds no PEM certificate",
		{CertFile: text, KeyFile: text}:    "the client's certificate and key",
		{KeyFile: text}:                    "the client's certificate and key",
	} {
		if _, err := client.Dial(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", config, err, want)
		}
	}
}

func TestReadToken(t *testing.T) {
	for _, saved := range []string{"s3cret", "s3cret\n", "s3cret\r\n", "\uFEFFs3cret\r\n", "\n  s3cret\t\n\n"} {
		if got, err := client.ReadToken(writeFile(t, saved)); err != nil || got != "s3cret" {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	for _, saved := range []string{"", "\n", "Bearer s3cret", "s3cret\nother", "s3cret\x00", "“s3cret”"} {
		path := writeFile(t, saved)
		got, err := client.ReadToken(path)
		if err == nil || got != "" || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %q, %v, want an error that names the file and not its contents", saved, got, err)
		}
	}
	if _, err := client.ReadToken(filepath.Join(t.TempDir(), "missing")); !os.IsNotExist(err) {
		t.Errorf("a missing file: got %v", err)
	}
}
