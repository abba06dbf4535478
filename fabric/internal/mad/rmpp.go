package mad

// SAHeaderSize is the length of a subnet administration message with no records.
const SAHeaderSize = 56

// IsSegmented reports whether m begins a subnet administration message of any
// length, which RMPP carries in segments.
func (m *MAD) IsSegmented() bool { return m.Class() == ClassSubnAdm && flag(m[:], 215) }

// RMPPHeaderSize is where the class's own header begins in a segment. Linux sends nothing shorter.
const RMPPHeaderSize = 36

// RMPPDataOffset returns the length of the headers that each segment of a class repeats, or zero if it has no RMPP.
func (c Class) RMPPDataOffset() int {
	const firstVendor, lastVendor, vendorHeaderSize = 0x30, 0x4F, 40
	switch {
	case c == ClassSubnAdm:
		return SAHeaderSize
	case c >= firstVendor && c <= lastVendor:
		return vendorHeaderSize
	}
	return 0
}

// IsRMPP is IsSegmented for any class.
func (m *MAD) IsRMPP() bool { return m.Class().RMPPDataOffset() != 0 && flag(m[:], 215) }
