package ibsim

import (
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// connect gives a bound socket its peer, which ibsim names only after it has seen
// that socket, and returns a copy whose reads and writes block for a limited time.
// Go's poller would wake an idle thread for each datagram, and take a core from ibsim.
func connect(bound *net.UnixConn, peer *net.UnixAddr) (*os.File, error) {
	raw, err := bound.SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	var copyErr error
	err = raw.Control(func(original uintptr) { fd, copyErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	err = errors.Join(err, copyErr)
	if err != nil {
		return nil, err
	}
	limit := func(option int, d time.Duration) error {
		timeout := unix.NsecToTimeval(d.Nanoseconds())
		return unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, option, &timeout)
	}
	err = errors.Join(
		unix.Connect(fd, &unix.SockaddrUnix{Name: peer.Name}), unix.SetNonblock(fd, false),
		limit(unix.SO_RCVTIMEO, readTimeout), limit(unix.SO_SNDTIMEO, writeTimeout),
	)
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}
