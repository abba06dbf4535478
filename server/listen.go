package server

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Listeners are the server's two sockets.
type Listeners struct{ HTTP, GRPC net.Listener }

// Listen opens both sockets. Port 0 picks a free port.
func Listen(httpAddress, grpcAddress string) (l Listeners, err error) {
	if l.HTTP, err = listen(httpAddress); err != nil {
		return Listeners{}, fmt.Errorf("http-listen: %w", err)
	}
	if l.GRPC, err = listen(grpcAddress); err != nil {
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

func listen(text string) (net.Listener, error) {
	address, err := ParseAddress(text)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", address.String())
}

// ParseAddress reads a listening address. It refuses all but loopback, because
// the API has neither TLS nor tokens.
func ParseAddress(text string) (netip.AddrPort, error) {
	host, digits, err := net.SplitHostPort(text)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return netip.AddrPort{}, fmt.Errorf("%q is not an address: want HOST:PORT, such as 127.0.0.1:7420", text)
	}
	ip, ok := loopback(host)
	if !ok {
		return netip.AddrPort{}, fmt.Errorf("%q is not a loopback address, and the API has no TLS: use 127.0.0.1, and SSH from other machines", text)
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
