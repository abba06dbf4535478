package etcd

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
)

// reloadable credentials make each new connection with the TLS files as they were last read.
type reloadable struct {
	credentials.TransportCredentials // the first, for all but handshakes

	config Config
	latest atomic.Pointer[credentials.TransportCredentials]
}

func (r *reloadable) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	if latest := r.latest.Load(); latest != nil {
		return (*latest).ClientHandshake(ctx, authority, conn)
	}
	return r.TransportCredentials.ClientHandshake(ctx, authority, conn)
}

// Clone shares, so that a reload reaches every copy.
func (r *reloadable) Clone() credentials.TransportCredentials { return r }

// ReloadTLS reads the TLS files again, for the connections to come. If that fails, the last good CA stays in use.
func (s *Intents) ReloadTLS() error { return s.credentials.reload() }

// ReloadTLS is like that of Intents.
func (t *Tokens) ReloadTLS() error { return t.credentials.reload() }

func (r *reloadable) reload() error {
	if r == nil {
		return nil
	}
	secure, err := r.config.tls()
	if err == nil {
		r.latest.Store(new(credentials.NewTLS(secure)))
	}
	return err
}
