package sim

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// NodeRegisters are what one node holds, in plain values that a test can judge
// without any of the SM's code.
type NodeRegisters struct {
	GUID       fabric.GUID // that it was made with, by which peers and controls name it
	ShownGUID  fabric.GUID // that it answers with
	IsSwitch   bool
	IsOmniPath bool
	Ports      []PortRegisters // by number

	LFT []uint8                // the output port of each LID up to LinearFDBTop
	MFT map[fabric.LID][]uint8 // the output ports of each MLID that has any
}

// PortRegisters are what one port holds.
type PortRegisters struct {
	Peer     fabric.PortID // the far end of its cable, even if the link is down
	State    fabric.PortState
	Disabled bool
	LID      fabric.LID
	SMLID    fabric.LID
	PKeys    []fabric.PKey // by index, up to the last key

	EnforcesInbound, EnforcesOutbound bool

	HOQLife         uint8
	SleepsWhenDown  bool
	Reregistrations int // that it has been asked for
}

// Registers copies every node's registers at one instant, whether or not an SM can reach it.
func (f *Fabric) Registers() map[fabric.GUID]*NodeRegisters {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make(map[fabric.GUID]*NodeRegisters, len(f.nodes))
	for guid, n := range f.nodes {
		all[guid] = n.registers()
	}
	return all
}

func (n *node) registers() *NodeRegisters {
	r := &NodeRegisters{GUID: n.spec.GUID, ShownGUID: n.guid, IsSwitch: n.isSwitch(), IsOmniPath: n.ports[0].omni != nil, Ports: make([]PortRegisters, len(n.ports))}
	for i := range n.ports {
		r.Ports[i] = n.ports[i].registers()
	}
	if n.isSwitch() {
		r.LFT, r.MFT = n.lftEntries(), n.mftEntries()
	}
	return r
}

func (p *port) registers() PortRegisters {
	r := PortRegisters{
		State: p.state(), Disabled: p.disabled, LID: fabric.LID(p.info.LID()), SMLID: fabric.LID(p.info.MasterSMLID()), PKeys: p.usedKeys(),
		EnforcesInbound: p.info.PartitionEnforcementInbound(), EnforcesOutbound: p.info.PartitionEnforcementOutbound(),
		HOQLife: p.info.HOQLife(), SleepsWhenDown: p.info.LinkDownDefaultState() == mad.PhysSleep,
	}
	if p.hasAddress() {
		r.Reregistrations = p.agent.reregistrations
	}
	if p.peer != nil {
		r.Peer = p.peer.node.spec.PortID(p.peer.number)
	}
	return r
}

func (n *node) lftEntries() []uint8 {
	entries := make([]uint8, int(n.switchInfo.LinearFDBTop())+1)
	for lid := range entries {
		entries[lid] = n.lft.port(uint16(lid))
	}
	return entries
}

func (n *node) mftEntries() map[fabric.LID][]uint8 {
	var mlids []uint16
	for modifier, tile := range n.mft {
		block, _ := splitMFTModifier(modifier)
		for i := range mad.MLIDsPerBlock {
			if tile.Mask(i) != 0 {
				mlids = append(mlids, mad.FirstMulticastLID+uint16(block*mad.MLIDsPerBlock+i))
			}
		}
	}
	slices.Sort(mlids)
	entries := map[fabric.LID][]uint8{}
	for _, mlid := range slices.Compact(mlids) {
		for _, out := range n.mftPorts(mlid) {
			entries[fabric.LID(mlid)] = append(entries[fabric.LID(mlid)], out.number)
		}
	}
	return entries
}
