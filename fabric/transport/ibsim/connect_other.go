//go:build !linux

package ibsim

import (
	"errors"
	"net"
	"os"
)

func connect(*net.UnixConn, *net.UnixAddr) (*os.File, error) {
	return nil, errors.New("ibsim runs only on Linux")
}
