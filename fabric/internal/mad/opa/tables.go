package opa

import (
	"encoding/binary"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	// BlockSize is the length of a block of P_Keys, of the LFT and of the MFT.
	BlockSize = 64
	// BlocksPerSMP is how many of them a directed route carries.
	BlocksPerSMP = DirectedRoom / BlockSize

	MLIDsPerBlock    = 8
	PortsPerPosition = 64

	// MapSize is the length of each table that maps among SLs, SCs and VLs: a byte for each of 32.
	MapSize           = 32
	ArbitrationSize   = 256
	BufferControlSize = 132
)

// The sections of VLArbitration.
const (
	ArbitrationLow = iota
	ArbitrationHigh
	ArbitrationPreempting
	ArbitrationMatrix
)

// Bits of the modifier of an SCToSC Set.
const (
	AllEgressPorts  = 1 << 16
	AllIngressPorts = 1 << 17
)

func PKeyModifier(port uint8, first, count int) uint32 {
	return uint32(count)<<24 | uint32(port)<<16 | uint32(first)
}

func LFTModifier(first, count int) uint32 { return uint32(count)<<24 | uint32(first) }

func MFTModifier(position, first, count int) uint32 {
	return uint32(count)<<24 | uint32(position)<<22 | uint32(first)
}

func ArbitrationModifier(port uint8, section int) uint32 {
	return PortsModifier(port, 1) | uint32(section)<<16
}

// SCToSCModifier selects the one table for packets that come in by a port, whichever they leave by.
func SCToSCModifier(in uint8) uint32 { return PortsModifier(1, 1) | AllEgressPorts | uint32(in)<<8 }

// PKey and MFTMask are entries in a run of blocks.
func PKey(i int) Field[uint16]    { return whole[uint16](2 * i) }
func MFTMask(i int) Field[uint64] { return whole[uint64](8 * i) }

func ArbitrationVL(turn int) Field[uint8]     { return part[uint8](2*turn, 3, 5) }
func ArbitrationWeight(turn int) Field[uint8] { return whole[uint8](2*turn + 1) }

// BufferControlTable says how a port spends its neighbour's buffers, in that neighbour's units.
var BufferOverallShared = whole[uint16](2)

func BufferDedicated(vl uint8) Field[uint16] { return whole[uint16](4 + 4*int(vl)) }
func BufferShared(vl uint8) Field[uint16]    { return whole[uint16](6 + 4*int(vl)) }

// A Segment is one attribute within an Aggregate.
type Segment struct {
	Attribute mad.Attribute
	Modifier  uint32
	Data      []byte
}

const segmentHeaderSize = 8

var (
	segmentAttribute = whole[uint16](0)
	SegmentFailed    = flag(2, 0)
	segmentWords     = part[uint8](3, 1, 7)
	segmentModifier  = whole[uint32](4)
)

// Aggregate packs segments. Its modifier is their number.
func Aggregate(segments []Segment) (packed []byte) {
	for _, s := range segments {
		size := Padded(len(s.Data))
		packed = binary.BigEndian.AppendUint16(packed, uint16(s.Attribute))
		packed = binary.BigEndian.AppendUint16(packed, uint16(size/8))
		packed = binary.BigEndian.AppendUint32(packed, s.Modifier)
		packed = append(packed, s.Data...)
		packed = append(packed, make([]byte, size-len(s.Data))...)
	}
	return packed
}

// CutSegment returns an Aggregate's first segment, whose Data is part of packed, and those after it.
func CutSegment(packed []byte) (s Segment, rest []byte, ok bool) {
	if len(packed) < segmentHeaderSize {
		return s, nil, false
	}
	end := segmentHeaderSize + 8*int(segmentWords.Of(packed))
	if end > len(packed) {
		return s, nil, false
	}
	return Segment{mad.Attribute(segmentAttribute.Of(packed)), segmentModifier.Of(packed), packed[segmentHeaderSize:end]}, packed[end:], true
}
