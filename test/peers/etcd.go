package peers

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// An Etcd is one member of a cluster on loopback.
type Etcd struct {
	*Process
	Endpoint  string
	Directory string // of its data
	// With TLS, the one certificate is the authority, the server's and the client's.
	CertFile, KeyFile string

	arguments []string
	peer      string // empty for a member that is alone
}

// StartEtcd starts etcd without TLS.
func StartEtcd(t testing.TB, arguments ...string) *Etcd {
	t.Helper()
	e := &Etcd{Endpoint: "http://" + freeAddress(t), Directory: filepath.Join(t.TempDir(), "etcd"), arguments: arguments}
	e.Start(t)
	return e
}

// StartEtcdWithTLS starts an etcd that demands a client certificate.
func StartEtcdWithTLS(t testing.TB) *Etcd {
	t.Helper()
	e := &Etcd{Endpoint: "https://" + freeAddress(t), Directory: filepath.Join(t.TempDir(), "etcd")}
	e.CertFile, e.KeyFile = SelfSigned(t)
	e.arguments = []string{"--cert-file", e.CertFile, "--key-file", e.KeyFile, "--trusted-ca-file", e.CertFile, "--client-cert-auth"}
	e.Start(t)
	return e
}

// StartEtcdCluster starts that many members, without TLS.
func StartEtcdCluster(t testing.TB, size int) (members []*Etcd) {
	t.Helper()
	var cluster []string
	for i := range size {
		e := &Etcd{Endpoint: "http://" + freeAddress(t), peer: "http://" + freeAddress(t), Directory: filepath.Join(t.TempDir(), "etcd")}
		members, cluster = append(members, e), append(cluster, fmt.Sprintf("member%d=%s", i, e.peer))
	}
	for i, e := range members {
		// A busy machine must not pass for a lost leader.
		e.arguments = []string{"--name", fmt.Sprint("member", i), "--initial-cluster", strings.Join(cluster, ","), "--heartbeat-interval", "100", "--election-timeout", "1000"}
		e.launch(t)
	}
	for _, e := range members {
		e.awaitServing(t)
	}
	return members
}

// Start runs an etcd that was stopped again, on the same endpoint and data, and waits until it serves.
func (e *Etcd) Start(t testing.TB) {
	t.Helper()
	e.launch(t)
	e.awaitServing(t)
}

// launch puts the member's own arguments last, where they outrank the others.
func (e *Etcd) launch(t testing.TB) {
	t.Helper()
	program, peer := NeedFrom(t, "etcd", "micromamba install -c conda-forge etcd"), cmp.Or(e.peer, "http://"+freeAddress(t))
	command := exec.Command(program, append([]string{
		"--data-dir", e.Directory, "--listen-client-urls", e.Endpoint, "--advertise-client-urls", e.Endpoint,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
		"--heartbeat-interval", "10", "--election-timeout", "100",
	}, e.arguments...)...)
	e.Process = start(t, command, filepath.Join(t.TempDir(), "etcd.log"))
}

// awaitServing needs a quorum.
func (e *Etcd) awaitServing(t testing.TB) {
	t.Helper()
	Await(t, "etcd to serve", func() bool {
		select {
		case <-e.exited:
			t.Fatalf("etcd has ended:\n%s", e.Log())
		default:
		}
		return strings.Contains(e.Log(), "ready to serve client requests")
	})
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// SelfSigned writes a certificate for 127.0.0.1 and sm.example.invalid that is its own authority.
func SelfSigned(t testing.TB) (certFile, keyFile string) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"sm.example.invalid"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	dir := t.TempDir()
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	check(os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	check(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certFile, keyFile
}
