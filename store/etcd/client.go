package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

const requestTimeout = 2 * time.Second

// ErrAway means that etcd did not answer a request, or refused it.
var ErrAway = errors.New("etcd is unavailable")

// connect does not wait for an answer. Secured is nil for plain text.
func connect(c Config) (_ *clientv3.Client, secured *reloadable, _ error) {
	secure, err := c.tls()
	if err != nil {
		return nil, nil, err
	}
	retries := backoff.DefaultConfig
	retries.BaseDelay, retries.MaxDelay = 100*time.Millisecond, time.Second // gRPC's own grows to two minutes
	options := []grpc.DialOption{
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: requestTimeout}),
		grpc.WithChainUnaryInterceptor(noteCause),
	}
	if secure != nil { // these come after the client's own, and so replace them
		secured = &reloadable{TransportCredentials: credentials.NewTLS(secure), config: c}
		options = append(options, grpc.WithTransportCredentials(secured))
	}
	client, err := clientv3.New(clientv3.Config{
		Endpoints: c.Endpoints, TLS: secure, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: requestTimeout, DialOptions: options,
	})
	return client, secured, err
}

// tls returns nil for plain text. The client takes the first endpoint's scheme for all, so they must agree.
func (c Config) tls() (*tls.Config, error) {
	switch {
	case len(c.Endpoints) == 0:
		return nil, errors.New("etcd needs an endpoint, such as https://etcd1:2379")
	case (c.CertFile == "") != (c.KeyFile == ""):
		return nil, errors.New("etcd needs a client certificate and its key together")
	}
	secure := c.CAFile+c.CertFile != "" || slices.ContainsFunc(c.Endpoints, func(e string) bool { return strings.HasPrefix(e, "https://") })
	for i, endpoint := range c.Endpoints {
		if !strings.Contains(endpoint, "://") {
			endpoint = "//" + endpoint
		}
		switch u, err := url.Parse(endpoint); {
		case err != nil || u.Port() == "" || u.User != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme):
			return nil, fmt.Errorf("etcd endpoint %d is not of the form https://HOST:PORT", i+1) // it may hold a password
		case secure && u.Scheme == "http":
			return nil, fmt.Errorf("etcd endpoint %s is plain text, and the other settings ask for TLS: write https://", endpoint)
		}
	}
	if !secure {
		return nil, nil
	}
	config, err := transport.TLSInfo{TrustedCAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile}.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("etcd's TLS files: %w", err)
	}
	return config, nil
}

type causeKey struct{}

// noteCause keeps gRPC's account of a failure, such as a refused certificate, which the client replaces by "deadline exceeded".
func noteCause(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if cause, ok := ctx.Value(causeKey{}).(*string); ok && err != nil {
		*cause = status.Convert(err).Message()
	}
	return err
}

func (s *Intents) request(ctx context.Context, call func(context.Context) error) error {
	return request(ctx, s.client, call)
}

// request bounds one call to etcd.
func request(ctx context.Context, client *clientv3.Client, call func(context.Context) error) error {
	var cause string
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, causeKey{}, &cause), requestTimeout)
	defer cancel()
	err := call(ctx)
	if err == nil {
		return nil
	}
	if cause == "" {
		cause = err.Error()
	}
	return fmt.Errorf("%w at %s: %s", ErrAway, strings.Join(client.Endpoints(), ","), cause)
}
