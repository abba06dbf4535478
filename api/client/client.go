// Package client connects to a Heddle server. Pass the connection to the
// New…ServiceClient functions of package heddlev1.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// DefaultAddress is where a server answers gRPC unless it is told otherwise.
const DefaultAddress = "127.0.0.1:7421"

const (
	connectTimeout = 5 * time.Second
	maxReplySize   = 64 << 20
)

// Config says how to reach a server. The zero value is a viewer of the one on this machine.
type Config struct {
	Address string // HOST:PORT
	Token   string

	// TLS is used if this is set, if a file is named, or if the address is not
	// loopback. So a token never crosses a network in the clear.
	TLS               bool
	CAFile            string // signed the server's certificate; empty for the system's roots
	CertFile, KeyFile string // for mutual TLS
}

// IsLocal reports whether the address is on this machine's loopback.
func (c Config) IsLocal() bool {
	host, _, _ := net.SplitHostPort(cmp.Or(c.Address, DefaultAddress))
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Dial returns a connection, which is made at the first call. The caller closes it.
func Dial(c Config) (*grpc.ClientConn, error) {
	address := cmp.Or(c.Address, DefaultAddress)
	if _, _, err := net.SplitHostPort(address); err != nil || strings.Contains(address, "/") {
		return nil, fmt.Errorf("%q is not an address: want HOST:PORT, such as %s", address, DefaultAddress)
	}
	security, err := c.security()
	if err != nil {
		return nil, err
	}
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = 100*time.Millisecond, 2*time.Second
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithPerRPCCredentials(bearer(c.Token)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: connectTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplySize)),
	}
	if c.IsLocal() {
		options = append(options, grpc.WithNoProxy()) // gRPC would send LOCALHOST, and its token, to HTTPS_PROXY
	}
	return grpc.NewClient("passthrough:///"+address, options...)
}

func (c Config) security() (credentials.TransportCredentials, error) {
	if !c.TLS && c.CAFile+c.CertFile+c.KeyFile == "" && c.IsLocal() {
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		added := config.RootCAs.AppendCertsFromPEM(pem)
		if !added {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.CAFile)
		}
	}
	if c.CertFile+c.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client's certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return credentials.NewTLS(config), nil
}

// ReadToken reads a token from a file, such as the server's operator.token.
func ReadToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s does not hold a token: want one word", path)
	}
	return token, nil
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// RequireTransportSecurity is false for loopback's sake. Dial sees to the rest.
func (bearer) RequireTransportSecurity() bool { return false }
