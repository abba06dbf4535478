package fabric

import (
	"fmt"

	"github.com/heddle-sm/heddle/routing"
)

// CongestionControl is what switches and CAs are told of the IBA's congestion control.
// A switch marks the packets of a congested VL, and their source then delays its own.
type CongestionControl struct {
	// Key is the CC_Key. Each request carries it, and a port that has none is given it.
	Key    uint64
	Switch SwitchCongestion
	CA     CACongestion
	// Table is a CA's Congestion Control Table: its delay at each index.
	Table []CongestionDelay
}

// A CongestionDelay is an entry of the table: a shift of 2 bits, and a multiplier of 14.
type CongestionDelay uint16

// MaxCongestionTable is the most entries that the table may have.
const MaxCongestionTable = 1024

// ParseCongestionDelay reads SHIFT:MULTIPLIER.
func ParseCongestionDelay(text string) (CongestionDelay, error) {
	var shift, multiplier uint16
	var rest string
	if n, _ := fmt.Sscanf(text, "%v:%v%s", &shift, &multiplier, &rest); n != 2 || shift > 3 || multiplier >= 1<<14 {
		return 0, fmt.Errorf("%.40q is not SHIFT:MULTIPLIER, with a shift to 3 and a multiplier to 16383", text)
	}
	return CongestionDelay(shift<<14 | multiplier), nil
}

func (d CongestionDelay) String() string {
	return fmt.Sprintf("%d:%d", uint16(d)>>14, uint16(d)&(1<<14-1))
}

// SwitchCongestion is a switch's SwitchCongestionSetting. It keeps its own value of each part that is not Given.
type SwitchCongestion struct {
	Given CongestionParts
	// VictimPorts mark packets also when the congestion is not their own, and CreditPorts apply credit starvation.
	VictimPorts, CreditPorts routing.PortMask
	Threshold                uint8 // 0 never marks, and 15 does soonest
	PacketSize               uint8 // in credits; no smaller packet is marked
	StarvationThreshold      uint8
	StarvationDelay          CongestionDelay
	MarkingRate              uint16 // the mean number of packets between marks
}

// CongestionParts is a set of the parts of a SwitchCongestion, with the bits of its Control_Map.
type CongestionParts uint8

// The parts.
const (
	CongestionVictimPorts CongestionParts = 1 << iota
	CongestionCreditPorts
	CongestionThreshold  // and PacketSize
	CongestionStarvation // its threshold and delay
	CongestionMarkingRate
)

// CACongestion is a port's CACongestionSetting.
type CACongestion struct {
	PerSL bool   // it slows a whole SL, and not only the QP that was marked
	Given uint16 // a bit for each SL that is set
	SLs   [16]SLCongestion
}

// SLCongestion says how one SL moves through the table.
type SLCongestion struct {
	Timer    uint16 // the index falls by one after this many times 1.024 µs
	Increase uint8  // and rises by this for each notice of congestion
	Trigger  uint8  // the index at which the port logs an event
	Minimum  uint8
}

// Validate names the first setting that is out of range, as its flag does. Nil is valid.
func (c *CongestionControl) Validate() error {
	switch {
	case c == nil:
		return nil
	case c.Switch.Threshold > 15:
		return fmt.Errorf("cc-threshold is %d: want 0 to 15", c.Switch.Threshold)
	case c.Switch.StarvationThreshold > 15:
		return fmt.Errorf("cc-starvation-threshold is %d: want 0 to 15", c.Switch.StarvationThreshold)
	case len(c.Table) > MaxCongestionTable:
		return fmt.Errorf("cc-table has %d entries: the limit is %d", len(c.Table), MaxCongestionTable)
	}
	return nil
}
