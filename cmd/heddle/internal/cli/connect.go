package cli

import (
	"cmp"
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"

	api "github.com/heddle-sm/heddle/api/client"
	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/daemon"
	"github.com/heddle-sm/heddle/store"
)

// A client is the flags that say how to reach the server.
type client struct {
	api.Config
	tokenFile string
}

func clientFlags(cmd *cobra.Command) *client {
	c, f := new(client), cmd.Flags()
	f.StringVar(&c.Address, "server", cmp.Or(os.Getenv("HEDDLE_SERVER"), api.DefaultAddress), "the server's gRPC address, as `HOST:PORT`; also HEDDLE_SERVER")
	f.StringVar(&c.tokenFile, "token-file", os.Getenv("HEDDLE_TOKEN_FILE"), "send the token in this `FILE` (default: a local server's operator.token); also HEDDLE_TOKEN_FILE")
	f.StringVar(&c.CAFile, "ca-file", os.Getenv("HEDDLE_CA_FILE"), "use TLS, and trust the certificates in this `FILE`; also HEDDLE_CA_FILE")
	f.StringVar(&c.CertFile, "cert-file", os.Getenv("HEDDLE_CERT_FILE"), "show the certificate in this `FILE`; also HEDDLE_CERT_FILE")
	f.StringVar(&c.KeyFile, "key-file", os.Getenv("HEDDLE_KEY_FILE"), "the `FILE` of its key; also HEDDLE_KEY_FILE")
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	return c
}

func (c *client) dial(ctx context.Context) (conn *grpc.ClientConn, err error) {
	config := c.Config
	if c.tokenFile != "" {
		config.Token, err = api.ReadToken(c.tokenFile)
		if err != nil {
			return nil, err
		}
	}
	conn, err = api.Dial(config)
	if err != nil {
		return nil, usageError{err}
	}
	if c.tokenFile != "" || !c.IsLocal() {
		return conn, nil
	}
	config.Token = localToken(ctx, conn)
	if config.Token == "" {
		return conn, nil
	}
	conn.Close()
	return api.Dial(config)
}

// localToken returns the operator token of a server on this machine, if this user may read it.
func localToken(ctx context.Context, conn *grpc.ClientConn) string {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var server peer.Peer
	status, _ := pb.NewStatusServiceClient(conn).GetStatus(ctx, &pb.GetStatusRequest{}, grpc.Peer(&server)) // the command's own call reports a failure
	if status.GetDataDir() == "" {
		return ""
	}
	// Any user can listen on loopback and name a folder. The folder must name that address back.
	if listening, _ := os.ReadFile(filepath.Join(status.GetDataDir(), daemon.AddressFile)); !listensAt(string(listening), server.Addr.String()) {
		return ""
	}
	token, _ := api.ReadToken(filepath.Join(status.GetDataDir(), store.OperatorTokenFile)) // a viewer needs none
	return token
}

// listensAt compares the IP too: beside a server on 127.0.0.1, anyone can take the same port of ::1.
func listensAt(listening, reached string) bool {
	own, err := netip.ParseAddrPort(strings.TrimSpace(listening))
	other, _ := netip.ParseAddrPort(reached)
	return err == nil && own.Port() == other.Port() && (own.Addr().IsUnspecified() || own.Addr() == other.Addr())
}
