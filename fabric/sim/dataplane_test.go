package sim_test

import (
	"fmt"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const group = mad.FirstMulticastLID + 33

func (r rig) set(path mad.Path, attribute mad.Attribute, modifier uint32, data mad.Data) mad.Status {
	return r.ask(directed(path, mad.Set, attribute, modifier, data)).Status()
}

func (r rig) mustSet(path mad.Path, attribute mad.Attribute, modifier uint32, data mad.Data) {
	r.t.Helper()
	equal(r.t, "the status of a Set", r.set(path, attribute, modifier, data), 0)
}

func (r rig) copyGroupTo(path mad.Path, mask uint16) {
	var tile mad.MulticastTile
	tile.SetMask(1, mask)
	r.mustSet(path, mad.AttrMulticastTable, mad.MulticastTileModifier(1, 0), mad.Data(tile))
}

func (r rig) giveKey(path mad.Path, port uint8, key uint16) {
	var table mad.PKeyTable
	table.SetKey(0, key)
	r.mustSet(path, mad.AttrPKeyTable, mad.PKeyTableModifier(port, 0), mad.Data(table))
}

func (r rig) expectPing(what string, dlid fabric.LID, key fabric.PKey, sl uint8, want ...fabric.PortID) {
	r.t.Helper()
	equal(r.t, what, fmt.Sprint(r.Ping(at(hostA, 1), dlid, key, sl)), fmt.Sprint(want))
}

func TestMulticastFollowsTheTilesUpToTheTop(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.bringUp()
		r.expectPing("with no tree", group, 0xFFFF, 0)
		r.copyGroupTo(toLeft, 0b0110)
		r.copyGroupTo(toRight, 0b0111)
		r.expectPing("with a tree", group, 0xFFFF, 0, at(right, 0), at(hostB, 1))
		equal(t, "violations", r.Counts().Violations, 0)

		r.copyGroupTo(toLeft, 0b1110)
		r.expectPing("with both cables in the tree", group, 0xFFFF, 0, at(right, 0), at(hostB, 1))
		equal(t, "violations", r.Counts().Violations, 1)

		info := r.switchInfo(toLeft)
		info.SetMulticastFDBTop(group - 1)
		r.mustSet(toLeft, mad.AttrSwitchInfo, 0, mad.Data(*info))
		r.expectPing("above the top", group, 0xFFFF, 0)
	})
}

func TestTablesRefuseWhatTheyCannotHold(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		top := r.switchInfo(toLeft)
		top.SetMulticastFDBTop(mad.FirstMulticastLID + top.MulticastFDBCap())
		for what, status := range map[string]mad.Status{
			"a block past the capacity":  r.set(toLeft, mad.AttrMulticastTable, mad.MulticastTileModifier(32, 0), mad.Data{}),
			"a position past the ports":  r.set(toLeft, mad.AttrMulticastTable, mad.MulticastTileModifier(0, 1), mad.Data{}),
			"a mask with a fifth port":   r.set(toLeft, mad.AttrMulticastTable, 0, mad.Data{0, 1 << 5}),
			"a top past the capacity":    r.set(toLeft, mad.AttrSwitchInfo, 0, mad.Data(*top)),
			"all inputs, if not offered": r.set(toRight, mad.AttrSLToVLTable, mad.AllInputPorts|1, mad.Data{}),
			"a second arbitration block": r.set(toLeft, mad.AttrVLArbitration, mad.VLArbitrationModifier(2, 1), mad.Data{}),
			"reregistration of a switch": r.edit(toLeft, 0, func(p *mad.PortInfo) { p.SetClientReregister(true) }),
		} {
			equal(t, what, status, mad.StatusInvalidValue)
		}
		equal(t, "violations", r.Counts().Violations, 7)
		r.mustEdit(toB, 1, func(p *mad.PortInfo) { p.SetClientReregister(true) })
		equal(t, "reregistrations", r.Counts().Reregistrations, 1)
		equal(t, "the bit, read back", r.portInfo(toB, 1).ClientReregister(), false)
	})
}

func TestLevelsMappedToNoLaneAreDropped(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.bringUp()
		r.mustSet(toLeft, mad.AttrSLToVLTable, mad.AllInputPorts|2, mad.Data{0x0F})
		r.mustSet(toRight, mad.AttrSLToVLTable, mad.SLToVLModifier(2, 1), mad.Data{0, 0x10})
		r.mustSet(toRight, mad.AttrSLToVLTable, mad.SLToVLModifier(3, 1), mad.Data{0, 0x0F})
		r.mustSet("", mad.AttrSLToVLTable, 0, mad.Data{0, 0, 0xF0})
		r.expectPing("on lane 15", 4, 0xFFFF, 1)
		r.expectPing("on a lane that is not in operation", 4, 0xFFFF, 2)
		r.expectPing("dropped only for another way in", 4, 0xFFFF, 3, at(hostB, 1))
		r.expectPing("dropped by the sender", 4, 0xFFFF, 4)
		equal(t, "the lane from port 3", r.Lanes(at(left, 2), 3)[1], 15)

		r.mustSet(toLeft, mad.AttrVLArbitration, mad.VLArbitrationModifier(3, 2), mad.Data{1, 64, 16: 1, 64})
		equal(t, "the turns that fit", *r.get(toLeft, mad.AttrVLArbitration, mad.VLArbitrationModifier(3, 2)).Data(), mad.Data{1, 64})
	})
}

func TestSwitchesEnforcePartitions(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.bringUp()
		r.giveKey(toB, 0, 0x0010)
		r.giveKey(toLeft, 1, 0x0010)
		r.expectPing("between limited members", 4, 0x0010, 0)
		r.expectPing("a forged key, unchecked", 4, 0x8010, 0, at(hostB, 1))

		r.mustEdit(toLeft, 1, func(p *mad.PortInfo) { p.SetPartitionEnforcementInbound(true) })
		r.expectPing("a forged key, checked", 4, 0x8010, 0)
		r.giveKey(toB, 0, 0x8010)
		r.expectPing("from a limited member to a full one", 4, 0x0010, 0, at(hostB, 1))

		r.mustEdit(toRight, 1, func(p *mad.PortInfo) { p.SetPartitionEnforcementOutbound(true) })
		r.expectPing("by a port without the key", 4, 0x0010, 0)
		equal(t, "an SMP arrives", r.reachesB(), true)
	})
}
