package umad

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/heddle-sm/heddle/fabric/transport"
)

// Open opens the port that selector names: "mlx5_0/1", "mlx5_0" or "0xPORTGUID".
// Where several match, as all do the empty selector, it takes the first whose link is up.
func Open(selector string) (transport.Transport, error) {
	return kernel{sysfs: os.DirFS("/sys"), open: openFile}.connect(selector)
}

// registerAgent2 is _IOWR(0x1b, 4, struct ib_user_mad_reg_req2). Architectures
// number the direction bits differently, but both together are the top two on all.
// As a file's first registration, it also selects the header that has a P_Key index.
const registerAgent2 = 0xc000_0000 | unsafe.Sizeof(registration{})<<16 | 0x1b<<8 | 4

type file struct{ *os.File }

// openFile must not block: a second open of issm would wait for the first to close.
func openFile(name string) (device, error) {
	f, err := os.OpenFile(deviceDirectory+name, os.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file{f}, nil
}

func (f file) register(r *registration) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var errno unix.Errno
	err = raw.Control(func(fd uintptr) {
		_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, registerAgent2, uintptr(unsafe.Pointer(r)))
	})
	if err == nil && errno != 0 {
		return errno
	}
	return err
}
