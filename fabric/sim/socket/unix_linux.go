package socket

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// An abstract socket has no file mode, so the kernel is asked who sent each datagram.
func askForCredentials(_, _ string, raw syscall.RawConn) (err error) {
	controlErr := raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PASSCRED, 1) })
	return errors.Join(controlErr, err)
}

// receive reads one datagram, which must fill into and come from this user or root.
func receive(conn *net.UnixConn, into []byte) (from *net.UnixAddr, _ error) {
	ancillary := make([]byte, unix.CmsgSpace(unix.SizeofUcred)) // with no room for descriptors
	n, ancillarySize, flags, from, err := conn.ReadMsgUnix(into, ancillary)
	if err != nil {
		return nil, err
	}
	if from != nil {
		from.Name += "\x00" // which ends each of ibsim's names, and which Go leaves out
	}
	messages, err := unix.ParseSocketControlMessage(ancillary[:ancillarySize])
	if err != nil || len(messages) == 0 || n != len(into) || flags&unix.MSG_TRUNC != 0 {
		return from, errMalformed
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil || sender.Uid != 0 && int(sender.Uid) != os.Getuid() {
		return from, errOtherUser
	}
	return from, nil
}

// allWasRead reports whether every datagram that conn sent has been read.
func allWasRead(conn *net.UnixConn) (read bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		unread, err := unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
		read = err == nil && unread == 0
	})
	return read
}
