package ibsim

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An mmsghdr is the kernel's.
type mmsghdr struct {
	unix.Msghdr
	length uint32
}

// transfer makes one recvmmsg or sendmmsg call, and returns how many datagrams it moved. One of another size is left blank.
func transfer(socket *os.File, call, flags uintptr, datagrams []datagram) (count int, err error) {
	var headers [batchSize]mmsghdr
	var vectors [batchSize]unix.Iovec
	for i := range datagrams {
		vectors[i].Base = &datagrams[i][0]
		vectors[i].SetLen(len(datagrams[i]))
		headers[i].Iov = &vectors[i]
		headers[i].SetIovlen(1)
	}
	moved, _, errno := unix.Syscall6(call, socket.Fd(), uintptr(unsafe.Pointer(&headers)), uintptr(len(datagrams)), flags, 0, 0)
	if errors.Is(errno, unix.EINTR) {
		return 0, nil
	}
	if errno != 0 {
		return 0, errno
	}
	for i := range int(moved) {
		if int(headers[i].length) != len(datagrams[i]) {
			datagrams[i] = datagram{}
		}
	}
	return int(moved), nil
}

// readFrom waits for one datagram, and takes any others that have come.
func (ds *datagrams) readFrom(socket *os.File) (err error) {
	ds.count, err = transfer(socket, unix.SYS_RECVMMSG, unix.MSG_WAITFORONE, ds.all[:])
	return err
}

// writeTo empties the batch, whatever happens.
func (ds *datagrams) writeTo(socket *os.File) error {
	rest := ds.all[:ds.count]
	for ds.count = 0; len(rest) > 0; {
		sent, err := transfer(socket, unix.SYS_SENDMMSG, 0, rest)
		if err != nil {
			return err
		}
		rest = rest[sent:]
	}
	return nil
}
