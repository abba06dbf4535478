// Package formats chooses the wire format that a port speaks.
package formats

import (
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/internal/wire/infiniband"
	"github.com/heddle-sm/heddle/fabric/internal/wire/omnipath"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// New returns a Conn that works once Receive is called. The caller still owns port.
func New(port transport.Transport) wire.Conn {
	if transport.KindOf(port) == transport.OmniPath {
		return omnipath.New(port)
	}
	return infiniband.New(port)
}
