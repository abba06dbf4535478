package server

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Listeners are the server's two sockets.
type Listeners struct {
	HTTP, GRPC   net.Listener
	certificates *certificates // nil without TLS
	connections  *connections
}

// Listen opens both sockets. Port 0 picks a free port. Any address but loopback needs TLS.
func Listen(httpAddress, grpcAddress string, files TLSFiles, log *slog.Logger) (l Listeners, err error) {
	l.connections = newConnections(idleLimit())
	if files != (TLSFiles{}) {
		l.certificates, err = loadCertificates(files, log)
		if err != nil {
			return Listeners{}, err
		}
	}
	l.HTTP, err = l.listen(httpAddress, "http/1.1")
	if err != nil {
		return Listeners{}, fmt.Errorf("http-listen: %w", err)
	}
	l.GRPC, err = l.listen(grpcAddress, "h2")
	if err != nil {
		l.HTTP.Close()
		return Listeners{}, fmt.Errorf("grpc-listen: %w", err)
	}
	return l, nil
}

// Close closes both sockets, unless Serve has.
func (l Listeners) Close() {
	l.HTTP.Close()
	l.GRPC.Close()
}

// Scheme returns http or https.
func (l Listeners) Scheme() string {
	if l.certificates == nil {
		return "http"
	}
	return "https"
}

func (l Listeners) listen(text, protocol string) (net.Listener, error) {
	address, err := ParseAddress(text, l.certificates != nil)
	if err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, err
	}
	socket = trackedListener{socket, l.connections}
	if l.certificates != nil {
		socket = tls.NewListener(socket, l.certificates.config(protocol))
	}
	return socket, nil
}

// ParseAddress reads a listening address. Without TLS it refuses all but loopback.
func ParseAddress(text string, withTLS bool) (netip.AddrPort, error) {
	host, digits, err := net.SplitHostPort(text)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	ip, local := loopback(cmp.Or(host, "0.0.0.0"))
	switch {
	case err != nil || portErr != nil || !ip.IsValid():
		return netip.AddrPort{}, fmt.Errorf("%q is not an address: want IP:PORT, such as 127.0.0.1:7420", text)
	case !local && !withTLS:
		return netip.AddrPort{}, fmt.Errorf("%q is not a loopback address, and so needs TLS: give tls-cert and tls-key", text)
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

// loopback asks no resolver: a name that it resolves can be made to point anywhere.
func loopback(host string) (_ netip.Addr, ok bool) {
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return ip, err == nil && ip.IsLoopback()
}
