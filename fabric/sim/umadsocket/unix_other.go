//go:build !linux

package umadsocket

import (
	"errors"
	"net"
)

func listen(string) (*net.UnixListener, error) { return nil, errors.New("it needs Linux") }
func isOwnUser(*net.UnixConn) bool             { return false }
