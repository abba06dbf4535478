package mad

import "math"

// FECCounters is PortExtendedSpeedsCounters. Fire code counts blocks by lane. Reed-Solomon code counts
// them for the whole port, and symbols by lane. Each leaves reserved, and so zero, the other's
// counter of uncorrectable blocks, so that neither need be known to be in use.
type FECCounters [Size - 64]byte

// The places of its counters, which have 32 bits and stop at their maximum.
const (
	fecLanes          = 12
	laneCorrected     = 44
	laneUncorrectable = 92
	portCorrected     = 140
	portUncorrectable = 144
)

func (m *MAD) FECCounters() *FECCounters { return (*FECCounters)(m[64:]) }

// SelectAll has a Set clear every counter.
func (c *FECCounters) SelectAll() { put64(c[8:], math.MaxUint64) }

// Corrected returns the number of blocks that were mended, and the highest counter that went into it.
func (c *FECCounters) Corrected() (blocks uint64, highest uint32) {
	return c.total(portCorrected, laneCorrected)
}

// Uncorrectable is Corrected for the blocks that were lost.
func (c *FECCounters) Uncorrectable() (blocks uint64, highest uint32) {
	return c.total(portUncorrectable, laneUncorrectable)
}

func (c *FECCounters) total(port, firstLane int) (sum uint64, highest uint32) {
	if whole := get32(c[port:]); whole != 0 {
		return uint64(whole), whole
	}
	for lane := range fecLanes {
		count := get32(c[firstLane+4*lane:])
		sum, highest = sum+uint64(count), max(highest, count)
	}
	return sum, highest
}

// SetBlocks stores the counts for the whole port, or else as those of its first lane.
func (c *FECCounters) SetBlocks(corrected, uncorrectable uint32, reedSolomon bool) {
	put32(c[laneCorrected:], corrected)
	if reedSolomon {
		put32(c[portCorrected:], corrected)
		put32(c[portUncorrectable:], uncorrectable)
	} else {
		put32(c[laneUncorrectable:], uncorrectable)
	}
}
