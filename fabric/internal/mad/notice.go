package mad

// A Notice is the body of a trap.
type Notice Data

// The numbers of generic traps.
const (
	TrapLinkStateChange     = 128
	TrapLinkIntegrity       = 129
	TrapBufferOverrun       = 130
	TrapFlowControlWatchdog = 131
	TrapLocalChange         = 144
	TrapSystemImageChange   = 145
	TrapBadMKey             = 256
)

// The types of a notice.
const (
	NoticeUrgent   = 1
	NoticeSecurity = 2
	NoticeSubnet   = 3
	NoticeInfo     = 4
)

// Bits of trap 144's ChangeFlags.
const (
	ChangedDescription = 0x0001
	ChangedSMPriority  = 0x0008
)

// NewNotice returns a generic trap from a node of one type, about the port that holds lid.
func NewNotice(trap uint16, noticeType, producer uint8, lid uint16) (n Notice) {
	n[0], n[3] = 0x80|noticeType, producer
	put16(n[4:], trap)
	put16(n[6:], lid)
	if trap == TrapLinkStateChange {
		put16(n[10:], lid)
	} else {
		put16(n[12:], lid)
	}
	return n
}

func (n *Notice) IsGeneric() bool    { return flag(n[:], 0) }
func (n *Notice) TrapNumber() uint16 { return get16(n[4:]) }
func (n *Notice) IssuerLID() uint16  { return get16(n[6:]) }

// PortNumber is the switch port that traps 129 to 131 concern.
func (n *Notice) PortNumber() uint8     { return n[14] }
func (n *Notice) SetPortNumber(v uint8) { n[14] = v }

// SetLocalChange fills in trap 144: the port's capabilities, and what else changed.
func (n *Notice) SetLocalChange(capabilityMask uint32, changeFlags uint16) {
	setFlag(n[:], 127, changeFlags != 0)
	put32(n[16:], capabilityMask)
	put16(n[20:], changeFlags)
}
