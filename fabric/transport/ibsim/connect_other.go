//go:build !linux

package ibsim

import (
	"errors"
	"net"
)

func connect(*net.UnixConn, *net.UnixAddr) error { return errors.New("ibsim runs only on Linux") }
