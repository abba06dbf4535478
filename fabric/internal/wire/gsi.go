package wire

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// GSIAddress returns how to reach a LID on QP1, in the default partition.
func GSIAddress(t *fabric.Topology, lid fabric.LID) transport.Address {
	to := transport.Address{LID: uint16(lid), QP: 1}
	if local := t.Port(t.Origin()); local != nil {
		index := slices.Index(local.PKeys, fabric.DefaultPartition|fabric.FullMember)
		if index < 0 {
			index = slices.Index(local.PKeys, fabric.DefaultPartition)
		}
		to.PKeyIndex = uint16(max(index, 0))
	}
	return to
}

// A CongestionAgent configures the congestion control of a switch, or of one port of a CA.
type CongestionAgent struct {
	Address transport.Address
	Switch  bool
	Ports   uint8 // of a switch
	Pace    *Pace
}
