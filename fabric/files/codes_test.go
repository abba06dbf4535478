package files

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

func TestCodesMeanTheSameAsOnTheWire(t *testing.T) {
	for code := range uint64(256) {
		if got, want := mtuOfCode(code), mad.MTUBytes(uint8(code)); got != want {
			t.Errorf("MTU code %d is %d bytes, want %d", code, got, want)
		}
		if got, want := rateOfCode(code), mad.RateGbps(uint8(code)); got != want {
			t.Errorf("rate code %d is %g Gb/s, want %g", code, got, want)
		}
		if got, want := vlsOfCode(code), mad.DataVLs(uint8(code)); got != want {
			t.Errorf("VL code %d is %d VLs, want %d", code, got, want)
		}
	}
}
