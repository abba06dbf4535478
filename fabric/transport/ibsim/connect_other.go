//go:build !linux

package ibsim

import (
	"errors"
	"net"
	"os"
)

var errNotLinux = errors.New("ibsim runs only on Linux")

func connect(*net.UnixConn, *net.UnixAddr) (*os.File, error) { return nil, errNotLinux }

func (*datagrams) readFrom(*os.File) error { return errNotLinux }
func (*datagrams) writeTo(*os.File) error  { return errNotLinux }
