package client_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sm/heddle/api/client"
)

// An identity is a certificate that signed itself.
type identity struct {
	pair              tls.Certificate
	certFile, keyFile string
}

func newIdentity(t *testing.T, address string) identity {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	id := identity{
		certFile: writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))),
		keyFile:  writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}
	id.pair, err = tls.LoadX509KeyPair(id.certFile, id.keyFile)
	must(t, err)
	return id
}

func TestTLS(t *testing.T) {
	server, user, other := newIdentity(t, "127.0.0.1"), newIdentity(t, "127.0.0.1"), newIdentity(t, "127.0.0.2")
	users := x509.NewCertPool()
	users.AddCert(user.pair.Leaf)
	plain := serve(t, echo{}, nil)
	secure := serve(t, echo{}, &tls.Config{Certificates: []tls.Certificate{server.pair}})
	misnamed := serve(t, echo{}, &tls.Config{Certificates: []tls.Certificate{other.pair}})
	mutual := serve(t, echo{}, &tls.Config{Certificates: []tls.Certificate{server.pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: users})
	for name, c := range map[string]struct {
		config client.Config
		want   codes.Code
	}{
		"the server's CA":              {client.Config{Address: secure, CAFile: server.certFile}, codes.OK},
		"another CA":                   {client.Config{Address: secure, CAFile: user.certFile}, codes.Unavailable},
		"the system's roots":           {client.Config{Address: secure, TLS: true}, codes.Unavailable},
		"another host's certificate":   {client.Config{Address: misnamed, CAFile: other.certFile}, codes.Unavailable},
		"no falling back to the clear": {client.Config{Address: plain, TLS: true}, codes.Unavailable},
		"mutual":                       {client.Config{Address: mutual, CAFile: server.certFile, CertFile: user.certFile, KeyFile: user.keyFile}, codes.OK},
		"mutual, with no certificate":  {client.Config{Address: mutual, CAFile: server.certFile}, codes.Unavailable},
	} {
		if _, err := getStatus(t, c.config); status.Code(err) != c.want {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
