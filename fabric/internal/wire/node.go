package wire

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// NodeInfo says what a node is, as seen through one of its ports.
type NodeInfo struct {
	GUID, System, PortGUID fabric.GUID
	Type                   fabric.NodeType
	Ports                  uint8 // not counting a switch's port 0
	ArrivalPort            uint8
	// DividesBuffers says that its ports divide their neighbours' buffers among the VLs in use, so that each idle one costs the others.
	DividesBuffers bool
	VendorID       uint32
	DeviceID       uint16
	ManagementKeys KeyIndexes
	PKeyCapacity   int // of an end port, or of a switch's port 0
	Raw            Raw
}

// KeyIndexes are where every P_Key table of a node keeps the two keys of the default partition, if that
// is for management alone. The limited key's is the lower. With the zero value, it is a partition like any other.
type KeyIndexes struct {
	Limited, Full uint8
	OneAtATime    bool // a table with the full key goes without the limited one
}

// SwitchInfo is what concerns a switch as a whole.
type SwitchInfo struct {
	LFTCapacity, MFTCapacity          int
	PKeyCapacity                      int // of each external port
	EnforcesInbound, EnforcesOutbound bool
	EnhancedPort0                     bool
	// ChecksSourceLIDs says that a port which faces a host passes only packets from the LID and LMC in its own settings.
	ChecksSourceLIDs bool
	// PortStateChange says that a link went down or came up since it was cleared. Raw never shows it.
	PortStateChange bool
	Settings        SwitchSettings
	Raw             Raw
}

// SwitchSettings are the fields of SwitchInfo that an SM writes.
type SwitchSettings struct {
	LFTTop   fabric.LID
	MFTTop   fabric.LID // zero if the switch looks up every multicast LID
	Lifetime uint8      // of a packet in the switch: 4.096 µs × 2^n
}

// MLIDsPerBlock is the number of entries in an MFTBlock.
const MLIDsPerBlock = 32

// An MFTBlock holds the ports that a switch copies each of some consecutive multicast LIDs to.
type MFTBlock [MLIDsPerBlock]routing.PortMask

// Within reports whether every port of every entry is in other too.
func (b *MFTBlock) Within(other *MFTBlock) bool {
	for entry := range b {
		for word := range b[entry] {
			if b[entry][word]&^other[entry][word] != 0 {
				return false
			}
		}
	}
	return true
}

// An MFT is a switch's multicast forwarding table, by block. A block is never changed
// once it is in one. Of one that is nil, or beyond the end, nothing is known.
type MFT []*MFTBlock

// MFTIndex returns the place of a multicast LID.
func MFTIndex(mlid fabric.LID) (block, entry int) {
	offset := int(mlid - fabric.FirstMLID)
	return offset / MLIDsPerBlock, offset % MLIDsPerBlock
}

// Block returns one block, or nil.
func (t MFT) Block(index int) *MFTBlock {
	if index < len(t) {
		return t[index]
	}
	return nil
}

// With returns the table with one block replaced, and leaves t as it is.
func (t MFT) With(index int, block *MFTBlock) MFT {
	next := make(MFT, max(len(t), index+1))
	copy(next, t)
	next[index] = block
	return next
}

// Ports returns the entry of a multicast LID, as far as it is known.
func (t MFT) Ports(mlid fabric.LID) routing.PortMask {
	index, entry := MFTIndex(mlid)
	if block := t.Block(index); block != nil {
		return block[entry]
	}
	return routing.PortMask{}
}

// Entries returns those that have any port.
func (t MFT) Entries() map[fabric.LID]routing.PortMask {
	entries := map[fabric.LID]routing.PortMask{}
	for offset := range t.Extent() * MLIDsPerBlock {
		mlid := fabric.FirstMLID + fabric.LID(offset)
		if ports := t.Ports(mlid); ports != (routing.PortMask{}) {
			entries[mlid] = ports
		}
	}
	return entries
}

// Extent returns the number of blocks up to the last that is known to have an entry.
func (t MFT) Extent() int {
	for len(t) > 0 && (t[len(t)-1] == nil || *t[len(t)-1] == MFTBlock{}) {
		t = t[:len(t)-1]
	}
	return len(t)
}

// MFTBlocks returns the number of blocks that the switch has room for.
func (s *SwitchInfo) MFTBlocks() int {
	const allMLIDs = int(fabric.LastMLID-fabric.FirstMLID) + 1
	return (min(s.MFTCapacity, allMLIDs) + MLIDsPerBlock - 1) / MLIDsPerBlock
}
