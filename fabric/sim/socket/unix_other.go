//go:build !linux

package socket

import (
	"errors"
	"net"
	"syscall"
)

var errNotLinux = errors.New("ibsim's protocol needs Linux")

func askForCredentials(string, string, syscall.RawConn) error { return errNotLinux }
func receive(*net.UnixConn, []byte) (*net.UnixAddr, error)    { return nil, errNotLinux }
func allWasRead(*net.UnixConn) bool                           { return false }
