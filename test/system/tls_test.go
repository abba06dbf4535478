package system

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// A credential is a self-signed certificate for loopback, and so its own CA.
type credential struct{ cert, key string }

func newCredential(t *testing.T) (c credential) {
	c.cert, c.key = peers.SelfSigned(t)
	return c
}

func (c credential) renew(t *testing.T) {
	next := newCredential(t)
	if err := errors.Join(os.Rename(next.cert, c.cert), os.Rename(next.key, c.key)); err != nil {
		t.Fatal(err)
	}
}

// getOverTLS asks for status on loopback, under any Host header.
func getOverTLS(h *peers.Heddle, server, user credential, host string) error {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	trusted, err := os.ReadFile(server.cert)
	config.RootCAs.AppendCertsFromPEM(trusted)
	if pair, err := tls.LoadX509KeyPair(user.cert, user.key); err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	request, _ := http.NewRequest(http.MethodGet, "https://"+h.HTTP+"/v1/status", nil)
	request.Host = host
	reply, failure := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Do(request)
	if failure == nil {
		failure = reply.Body.Close()
	}
	if failure == nil && reply.StatusCode != http.StatusOK {
		failure = errors.New(reply.Status)
	}
	return errors.Join(err, failure)
}

func TestMutualTLSOnBothListenersFollowsItsFiles(t *testing.T) {
	t.Parallel()
	server, user, stranger := newCredential(t), newCredential(t), newCredential(t)
	h := peers.StartHeddle(t, "--fabric", "sim", "--tls-cert", server.cert, "--tls-key", server.key, "--tls-client-ca", user.cert)
	require := func(story string, trusted, shown credential, works bool) {
		t.Helper()
		_, overGRPC := h.Try("snapshots", "--ca-file", trusted.cert, "--cert-file", shown.cert, "--key-file", shown.key)
		if overREST := getOverTLS(h, trusted, shown, ""); (overGRPC == nil) != works || (overREST == nil) != works {
			t.Errorf("%s: gRPC gave %v, and REST %v", story, overGRPC, overREST)
		}
	}
	require("a known client", server, user, true)
	require("an unknown one", server, stranger, false)
	require("one with no certificate", server, credential{}, false)
	if own, foreign := getOverTLS(h, server, user, "sm.example.invalid"), getOverTLS(h, server, user, "other.example.invalid"); own != nil || foreign == nil {
		t.Errorf("the certificate's name gave %v, and another %v", own, foreign)
	}

	old, err := os.ReadFile(server.cert)
	if err != nil {
		t.Fatal(err)
	}
	server.renew(t)
	require("after a renewal", server, user, true)
	require("trusting the old certificate", credential{cert: writeFile(t, "old.pem", string(old))}, user, false)
	if err := os.WriteFile(server.key, []byte("half a fi"), 0o600); err != nil {
		t.Fatal(err)
	}
	require("while the key is being written", server, user, true)
	h.HangUp()
	peers.Await(t, "status to name the bad key", func() bool {
		out, err := h.Try("status", "--ca-file", server.cert, "--cert-file", user.cert, "--key-file", user.key)
		return strings.Contains(fmt.Sprint(out, err), "tls-key "+server.key)
	})

	// Refused before any socket is opened.
	if _, err := h.Try("serve", "--fabric", "sim", "--http-listen", "0.0.0.0:0"); !strings.Contains(fmt.Sprint(err), "needs TLS") {
		t.Errorf("another address without TLS: %v", err)
	}
}
