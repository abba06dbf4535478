//go:build !linux

package umad

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric/transport"
)

// Open fails: only Linux has the devices.
func Open(string) (transport.Transport, error) {
	return nil, errors.New("no InfiniBand device: Heddle reaches hardware only on Linux; " + trySimulator)
}
