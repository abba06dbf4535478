package mad

// AttrAccessRegister, of ClassMellanox, carries a block of the register that its modifier names.
const AttrAccessRegister Attribute = 0x0051

// RegisterPDDR is a port's diagnostics.
const RegisterPDDR = 0x5031

// hasAccessRegister is the place of that capability in GeneralInfo, in bits.
const hasAccessRegister = 128*8 + 11

func (g *GeneralInfo) HasAccessRegister() bool     { return flag(g[:], hasAccessRegister) }
func (g *GeneralInfo) SetHasAccessRegister(v bool) { setFlag(g[:], hasAccessRegister, v) }

// ModuleInfo is the first block of PDDR's page on the cable or transceiver in a port. It follows
// the header, a key and the block's number. The layout is mstflint's, and no other tool has confirmed it.
type ModuleInfo [Size - HeaderSize - 12]byte

// A ModuleText is the place of one of its texts.
type ModuleText int

// Its texts.
const (
	ModuleVendor ModuleText = modulePage + 0x14
	ModulePart   ModuleText = modulePage + 0x24
	ModuleSerial ModuleText = modulePage + 0x3C
)

// Some of its types of cable.
const (
	CableActive        = 1
	CablePassiveCopper = 3
	CableUnplugged     = 4
)

const (
	modulePage, moduleTextSize = 8, 16
	byIBPortNumber, pageNumber = 1, 3
)

func (m *MAD) ModuleInfo() *ModuleInfo { return (*ModuleInfo)(m[HeaderSize+12:]) }

// Select makes a request of it.
func (i *ModuleInfo) Select(port uint8) {
	i[1], i[7] = port, pageNumber
	setBits(i[:], 16, 2, byIBPortNumber)
}

// Selected returns the port that it is about, if it is that page and numbers ports as InfiniBand does.
func (i *ModuleInfo) Selected() (port uint8, ok bool) {
	return i[1], i[7] == pageNumber && bits(i[:], 16, 2) == byIBPortNumber
}

func (i *ModuleInfo) CableType() uint8     { return bits(i[modulePage:], 32, 4) }
func (i *ModuleInfo) SetCableType(v uint8) { setBits(i[modulePage:], 32, 4, v) }

// Text is valid UTF-8, but untrusted.
func (i *ModuleInfo) Text(at ModuleText) string       { return paddedText(i[at:][:moduleTextSize]) }
func (i *ModuleInfo) SetText(at ModuleText, v string) { copy(i[at:][:moduleTextSize], v) }

// Celsius is zero for a module with no sensor.
func (i *ModuleInfo) Celsius() float64     { return float64(int16(get16(i[modulePage+0x4C:]))) / 256 }
func (i *ModuleInfo) SetCelsius(v float64) { put16(i[modulePage+0x4C:], uint16(int16(v*256))) }
