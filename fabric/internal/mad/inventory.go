package mad

import (
	"bytes"
	"strings"
)

// ClassMellanox is the vendor class of Mellanox's devices.
const ClassMellanox Class = 0x0A

// The attributes that say what a device is.
const (
	AttrGeneralInfo      Attribute = 0x0017 // of ClassMellanox
	AttrPortInfoExtended Attribute = 0x0033 // an SMP
)

// Cap2PortInfoExtended is a bit of PortInfo's CapabilityMask2.
const Cap2PortInfoExtended = 0x0002

// PortInfoExtended holds a port's FEC mode.
type PortInfoExtended Data

// FECModeActive counts only if the port says that it shows one.
func (p *PortInfoExtended) FECModeActive() (mode uint16, shown bool) {
	return get16(p[4:]), flag(p[:], 31)
}

func (p *PortInfoExtended) SetFECModeActive(mode uint16) {
	setFlag(p[:], 31, true)
	put16(p[4:], mode)
}

// GeneralInfo describes a device's hardware and firmware. It follows the header and a key.
type GeneralInfo [Size - HeaderSize - 8]byte

// PSIDSize is the longest that a PSID can be.
const PSIDSize = 16

// The places of its fields.
const (
	generalDeviceID     = 2
	generalShortVersion = 33
	generalPSID         = 48
	generalLongVersion  = 68
)

func (m *MAD) GeneralInfo() *GeneralInfo { return (*GeneralInfo)(m[HeaderSize+8:]) }

func (g *GeneralInfo) SetDeviceID(v uint16) { put16(g[generalDeviceID:], v) }

// ShortVersion has a byte for each number, which later firmware outgrew.
func (g *GeneralInfo) ShortVersion() (v [3]uint32) {
	for i := range v {
		v[i] = uint32(g[generalShortVersion+i])
	}
	return v
}

// LongVersion is something else on an InfiniScale III.
func (g *GeneralInfo) LongVersion() (v [3]uint32) {
	for i := range v {
		v[i] = get32(g[generalLongVersion+4*i:])
	}
	return v
}

// SetVersion stores both forms.
func (g *GeneralInfo) SetVersion(v [3]uint32) {
	for i, n := range v {
		g[generalShortVersion+i] = uint8(n)
		put32(g[generalLongVersion+4*i:], n)
	}
}

// PSID is valid UTF-8, but untrusted.
func (g *GeneralInfo) PSID() string     { return paddedText(g[generalPSID:][:PSIDSize]) }
func (g *GeneralInfo) SetPSID(v string) { copy(g[generalPSID:][:PSIDSize], v) }

func paddedText(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD")
}
