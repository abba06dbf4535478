package fabric

import "strings"

// A Speed is the signalling generation of a cable's lanes. Zero means unknown.
type Speed uint8

// The speeds, slowest first.
const (
	SDR Speed = 1 + iota
	DDR
	QDR
	FDR10
	FDR
	EDR
	HDR
	NDR
	XDR
)

func (s Speed) String() string {
	return nameOf(s, "unknown", "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR")
}

// ParseSpeed reads a speed's name, in any letter case.
func ParseSpeed(name string) (_ Speed, ok bool) {
	for s := SDR; s <= XDR; s++ {
		if strings.EqualFold(name, s.String()) {
			return s, true
		}
	}
	return 0, false
}

// LaneRate returns the nominal Gb/s of one lane: a quarter of the figure that
// a four-lane cable is sold by.
func (s Speed) LaneRate() float64 {
	if s > XDR {
		return 0
	}
	return [...]float64{SDR: 2.5, DDR: 5, QDR: 10, FDR10: 10, FDR: 14, EDR: 25, HDR: 50, NDR: 100, XDR: 200}[s]
}
