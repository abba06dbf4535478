package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// TLSFiles name the PEM files of both listeners. The zero value is no TLS.
type TLSFiles struct {
	Certificate, Key string
	ClientCA         string // if set, every client must show a certificate that it signed
}

// certificates follows the files, so that a renewal needs no restart.
type certificates struct {
	files TLSFiles
	log   *slog.Logger

	mu      sync.Mutex
	stamp   string // of the files when they were last tried
	current *tls.Config
}

func loadCertificates(files TLSFiles, log *slog.Logger) (_ *certificates, err error) {
	if files.Certificate == "" || files.Key == "" {
		return nil, errors.New("TLS needs both tls-cert and tls-key")
	}
	c := &certificates{files: files, log: log, stamp: files.stamp()}
	c.current, err = files.read()
	return c, err
}

func (f TLSFiles) stamp() (stamp string) {
	for _, path := range []string{f.Certificate, f.Key, f.ClientCA} {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(info.ModTime().UnixNano(), info.Size())
		}
	}
	return stamp
}

func (f TLSFiles) read() (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(f.Certificate, f.Key)
	if err != nil {
		return nil, fmt.Errorf("tls-cert %s and tls-key %s: %w", f.Certificate, f.Key, err)
	}
	// Without tickets, no client can resume its way past a CA that has been replaced.
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
	if f.ClientCA == "" {
		return config, nil
	}
	pem, err := os.ReadFile(f.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("tls-client-ca: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	added := config.ClientCAs.AppendCertsFromPEM(pem)
	if !added {
		return nil, fmt.Errorf("tls-client-ca: %s holds no PEM certificate", f.ClientCA)
	}
	return config, nil
}

// latest keeps the last good files while new ones are broken or half written.
func (c *certificates) latest() *tls.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stamp := c.files.stamp(); stamp != c.stamp {
		c.stamp = stamp
		if config, err := c.files.read(); err != nil {
			c.log.Error("the last good certificates stay in use", "error", err)
		} else {
			c.current = config
			c.log.Info("reloaded", "certificate", c.files.Certificate)
		}
	}
	return c.current
}

// ReloadTLS reads the files again, changed or not. If that fails, the last good ones stay in use.
func (l Listeners) ReloadTLS() error {
	c := l.certificates
	if c == nil {
		return nil
	}
	config, err := c.files.read()
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = config
	return nil
}

// config returns the configuration of a listener that speaks one protocol.
func (c *certificates) config(protocol string) *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config := c.latest().Clone()
		config.NextProtos = []string{protocol}
		return config, nil
	}}
}

// cover reports whether the certificate is for that host name or address.
func (c *certificates) cover(host string) bool {
	return c != nil && c.latest().Certificates[0].Leaf.VerifyHostname(host) == nil
}
