package subnet

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// Attributes is an immutable copy of what one node last answered, for the subnet
// administrator to pass on bit for bit. It holds no M_Key.
type Attributes struct {
	NodeInfo   mad.NodeInfo // as seen through any one of its ports
	SwitchInfo mad.SwitchInfo
	Ports      []PortAttributes // by number
}

// PortAttributes are one port's. PortInfo is zero if it was never read.
type PortAttributes struct {
	PortInfo mad.PortInfo
	// PKeys is the port's partition table without the empty entries at its end. On
	// a switch's external port it is what the switch enforces, or nil.
	PKeys []fabric.PKey
}
