package files

import (
	"math"

	"github.com/heddle-sm/heddle/fabric"
)

// The tools' files give some values as InfiniBand's codes. Each function returns zero for a code that means nothing.

// mtuOfCode returns bytes.
func mtuOfCode(code uint64) uint16 { return lookUp(code, []uint16{1: 256, 512, 1024, 2048, 4096}) }

// rateOfCode returns Gb/s.
func rateOfCode(code uint64) float64 { return fabric.RateOfCode(uint8(min(code, math.MaxUint8))) }

// vlsOfCode returns a number of data VLs.
func vlsOfCode(code uint64) uint8 { return lookUp(code, []uint8{1: 1, 2, 4, 8, 15}) }

func lookUp[T any](code uint64, values []T) (value T) {
	if code < uint64(len(values)) {
		return values[code]
	}
	return value
}
