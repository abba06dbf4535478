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

// Attributes returns every node's, as of the last call of Topology. The map is not changed afterwards.
func (s *Subnet) Attributes() map[fabric.GUID]*Attributes {
	if s.attributes == nil {
		s.attributes = make(map[fabric.GUID]*Attributes, len(s.nodes))
		for guid, n := range s.nodes {
			if n.attributes == nil {
				n.attributes = n.copyAttributes()
			}
			s.attributes[guid] = n.attributes
		}
	}
	return s.attributes
}

func (n *Node) copyAttributes() *Attributes {
	a := &Attributes{NodeInfo: n.info, Ports: make([]PortAttributes, len(n.Ports))}
	if n.Switch != nil {
		a.SwitchInfo = n.Switch.Info
	}
	for i := range n.Ports {
		a.Ports[i] = PortAttributes{n.Ports[i].info, n.Ports[i].pkeys}
		a.Ports[i].PortInfo.SetMKey(0)
	}
	return a
}
