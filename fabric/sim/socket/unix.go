package socket

import (
	"context"
	"errors"
	"net"
)

// Each concerns one datagram alone.
var (
	errMalformed = errors.New("the datagram has the wrong size")
	errOtherUser = errors.New("it belongs to another user")
)

func listen(local *net.UnixAddr) (*net.UnixConn, error) {
	config := net.ListenConfig{Control: askForCredentials}
	conn, err := config.ListenPacket(context.Background(), local.Net, local.Name)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func dial(local, remote *net.UnixAddr) (*net.UnixConn, error) {
	dialer := net.Dialer{Control: askForCredentials}
	return dialer.DialUnix(context.Background(), remote.Net, local, remote)
}
