package fabric

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A FirmwareVersion is a major, a minor and a sub-minor number. Zero is unknown.
type FirmwareVersion [3]uint32

// ParseFirmwareVersion reads the form 16.35.1012.
func ParseFirmwareVersion(text string) (v FirmwareVersion, _ error) {
	parts := strings.SplitN(strings.TrimSpace(text), ".", len(v))
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 32)
		if err != nil || len(parts) != len(v) {
			return FirmwareVersion{}, fmt.Errorf("%.40q is not a firmware version: want three numbers, such as 16.35.1012", text)
		}
		v[i] = uint32(n)
	}
	return v, nil
}

// String is empty for an unknown version.
func (v FirmwareVersion) String() string {
	if v == (FirmwareVersion{}) {
		return ""
	}
	return fmt.Sprintf("%d.%d.%04d", v[0], v[1], v[2])
}

// Firmware is what a device runs.
type Firmware struct {
	Version FirmwareVersion
	PSID    string // printable; it names the board, and so the firmware that fits
}

// An FECMode is a link's forward error correction. It is one more than PortInfoExtended's value, and zero is unknown.
type FECMode uint32

// The modes.
const (
	NoFEC FECMode = 1 + iota
	FireCode
	ReedSolomon
	LowLatencyReedSolomon
	ReedSolomon544
)

// String is empty for an unknown mode.
func (m FECMode) String() string {
	if m > ReedSolomon544 {
		return fmt.Sprintf("mode %d", m-1)
	}
	return nameOf(uint8(m), "", "none", "Fire code", "RS(528,514)", "RS(271,257)", "RS(544,514)")
}

// CorrectionLimit returns the most corrected blocks for each bit of line rate on a sound cable.
// From HDR on, lanes have four levels and rely on FEC even when they are sound.
func (s Speed) CorrectionLimit() float64 {
	if s >= HDR {
		return 1e-5
	}
	return 1e-7
}

// A Device is what one node said of itself. It is immutable.
type Device struct {
	Node *Node
	Read time.Time
	Firmware
	// Unknown is why there is no firmware, if there is none.
	Unknown string
	Ports   []DevicePort // those with a link, in order
}

// Model tells apart the devices that cannot be expected to run the same firmware.
func (d *Device) Model() string {
	return cmp.Or(d.PSID, fmt.Sprintf("device %#06x of vendor %#08x", d.Node.DeviceID, d.Node.VendorID))
}

// DevicePort is the error correction of what one port receives, and what is plugged into it.
type DevicePort struct {
	Number uint8
	Mode   FECMode
	// Shown has the port's own counters, whose age nobody knows. It is nil if it showed none.
	Shown *FECCounts
	// Rise is from one reading to the next. Its Interval is zero if that is unknown, and Unknown then says why.
	Rise    FECCounts
	Unknown string
	Cable   *Cable // nil if it is unknown, or was not asked for
}

// A Cable is what one end of a cable, or a transceiver, says of itself. Its text is printable.
type Cable struct {
	Vendor, Part, Serial string
	Celsius              float64 // zero if it has no sensor
}

// BitErrorRates returns the blocks that had errors, and those that were lost, for each bit of a line of that
// many Gb/s. FEC works on idle lanes too. A block may hold several errors, so each is a lower bound.
func (c FECCounts) BitErrorRates(gbps float64) (raw, effective float64) {
	bits := gbps * float64(c.Interval.Nanoseconds())
	if bits <= 0 {
		return 0, 0
	}
	return float64(c.Corrected+c.Uncorrectable) / bits, float64(c.Uncorrectable) / bits
}
