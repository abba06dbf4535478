package mad

// SAHeaderSize is the length of a subnet administration message with no records.
const SAHeaderSize = 56

// IsSegmented reports whether m begins a subnet administration message of any
// length, which RMPP carries in segments.
func (m *MAD) IsSegmented() bool { return m.Class() == ClassSubnAdm && flag(m[:], 215) }
