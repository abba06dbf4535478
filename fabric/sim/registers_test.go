package sim_test

import (
	"fmt"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

func TestRegistersShowWhatWasSet(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.bringUp()
		r.copyGroupTo(toLeft, 0b0110)
		r.giveKey(toLeft, 1, 0x8010)
		r.mustEdit(toLeft, 1, func(p *mad.PortInfo) { p.SetPartitionEnforcementInbound(true) })
		r.mustEdit(toLeft, 3, func(p *mad.PortInfo) { p.SetPortPhysicalState(mad.PhysDisabled) })

		n := r.Registers()[left]
		equal(t, "the LFT", [4]uint8(n.LFT[1:]), [4]uint8{1, 0, 2, 2})
		equal(t, "the MFT", fmt.Sprint(n.MFT), fmt.Sprint(map[fabric.LID][]uint8{group: {1, 2}}))
		equal(t, "the LID", n.Ports[0].LID, 2)
		facing, disabled := n.Ports[1], n.Ports[3]
		equal(t, "port 1", fmt.Sprint(facing.Peer, facing.State, facing.PKeys), fmt.Sprint(at(hostA, 1), fabric.Active, []fabric.PKey{0x8010}))
		equal(t, "enforcement", [2]bool{facing.EnforcesInbound, facing.EnforcesOutbound}, [2]bool{true, false})
		equal(t, "port 3", fmt.Sprint(disabled.Peer, disabled.State, disabled.Disabled), fmt.Sprint(at(right, 3), fabric.Down, true))
	})
}
