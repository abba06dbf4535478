package mad

// More bits of CapabilityMask.
const (
	CapSLMapping       = 0x0000_0040
	CapMulticastFDBTop = 0x4000_0000
)

// The multicast forwarding table is read and written in tiles of 32 LIDs by 16 ports.
const (
	FirstMulticastLID = 0xC000
	MLIDsPerBlock     = 32
	PortsPerPosition  = 16
)

// MulticastTile holds, for each LID of one block, the mask of one position's ports.
type MulticastTile Data

// MulticastTileModifier selects a tile.
func MulticastTileModifier(block, position int) uint32 { return uint32(position)<<28 | uint32(block) }

func (t *MulticastTile) Mask(i int) uint16       { return get16(t[2*i:]) }
func (t *MulticastTile) SetMask(i int, v uint16) { put16(t[2*i:], v) }

// SLToVLTable gives each of the 16 service levels a VL.
type SLToVLTable Data

// AllInputPorts, in an SLToVLTable's modifier, writes the table of every way in
// at once. The switch must have OptimizedSLToVL.
const AllInputPorts = 1 << 17

// SLToVLModifier selects a switch's table for packets that go from one port to another.
func SLToVLModifier(in, out uint8) uint32 { return uint32(in)<<8 | uint32(out) }

func (t *SLToVLTable) Lane(level int) uint8       { return bits(t[:], 4*level, 4) }
func (t *SLToVLTable) SetLane(level int, v uint8) { setBits(t[:], 4*level, 4, v) }

func (s *SwitchInfo) OptimizedSLToVL() bool     { return flag(s[:], 95) }
func (s *SwitchInfo) SetOptimizedSLToVL(v bool) { setFlag(s[:], 95, v) }

// VLArbitrationBlock holds 32 turns. Blocks 1 and 2 are the low-priority table, and 3 and 4 the high.
type VLArbitrationBlock Data

// TurnsPerBlock is the number of entries in a VLArbitrationBlock.
const TurnsPerBlock = 32

// VLArbitrationModifier selects a block of a port.
func VLArbitrationModifier(block, port uint8) uint32 { return uint32(block)<<16 | uint32(port) }

func (b *VLArbitrationBlock) SetTurn(i int, vl, weight uint8) { b[2*i], b[2*i+1] = vl&0xF, weight }
