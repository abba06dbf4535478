package ibsim

import (
	"errors"
	"net"
	"syscall"
)

// connect gives a bound socket its peer. Package net does both at once, but
// ibsim names the peer only after it has seen the bound socket.
func connect(conn *net.UnixConn, peer *net.UnixAddr) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var connectErr error
	err = raw.Control(func(fd uintptr) { connectErr = syscall.Connect(int(fd), &syscall.SockaddrUnix{Name: peer.Name}) })
	return errors.Join(err, connectErr)
}
