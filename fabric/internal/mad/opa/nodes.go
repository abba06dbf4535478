package opa

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// The lengths of the attributes that describe a node or its manager.
const (
	DescriptionSize = 64
	NodeInfoSize    = 44
	SwitchInfoSize  = 84
	SMInfoSize      = 26
	NoticeSize      = 96
)

// NodeInfo.
var (
	NodeBaseVersion  = whole[uint8](0)
	NodeClassVersion = whole[uint8](1)
	NodeType         = whole[uint8](2)
	NodePorts        = whole[uint8](3)
	NodeSystemGUID   = whole[uint64](8)
	NodeGUID         = whole[uint64](16)
	NodePortGUID     = whole[uint64](24)
	NodePartitionCap = whole[uint16](32)
	NodeDeviceID     = whole[uint16](34)
	NodeLocalPort    = whole[uint8](40)
	NodeVendorID     = part[uint32](41, 0, 24)
)

// SwitchInfo.
var (
	SwitchLinearCap       = whole[uint32](0)
	SwitchMulticastCap    = whole[uint32](8)
	SwitchLinearTop       = whole[uint32](12)
	SwitchMulticastTop    = whole[uint32](16) // zero forwards no multicast
	SwitchLifetime        = part[uint8](67, 0, 5)
	SwitchPortStateChange = flag(67, 5) // in a Set, true clears it
	SwitchPartitionCap    = whole[uint16](70)
	SwitchRoutingModes    = whole[uint8](74)
	SwitchRoutingMode     = whole[uint8](75)
	SwitchEnhancedPort0   = flag(76, 4)
	SwitchAddressMasks    = whole[uint8](77)
	SwitchAdaptiveRouting = flag(78, 0)
)

const (
	// LinearRouting is the one routing mode.
	LinearRouting = 1
	// AddressMasks are those that put multicast LIDs at FirstMulticastLID.
	AddressMasks = 1<<3 | 4
)

// ShortMulticastTop returns a MulticastFDBTop as a 16-bit LID. One that forwards nothing is the last unicast LID.
func ShortMulticastTop(top uint32) uint16 {
	const last = 0xFFFE
	if top < FirstMulticastLID {
		return mad.FirstMulticastLID - 1
	}
	return uint16(min(top-FirstMulticastLID+mad.FirstMulticastLID, last))
}

// LongMulticastTop undoes ShortMulticastTop.
func LongMulticastTop(top uint16) uint32 {
	if top < mad.FirstMulticastLID {
		return 0
	}
	return uint32(top-mad.FirstMulticastLID) + FirstMulticastLID
}

// SMInfo.
var (
	SMGUID            = whole[uint64](0)
	SMKey             = whole[uint64](8)
	SMActCount        = whole[uint32](16)
	SMPriority        = part[uint8](24, 0, 4)
	SMInitialPriority = part[uint8](25, 0, 4)
	SMState           = part[uint8](25, 4, 4)
)

// TrapLinkWidthChange is the one trap of a node that InfiniBand lacks. The others have its numbers.
const TrapLinkWidthChange = 2048

// noticeDetails is where the part of a Notice begins that depends on its number.
const noticeDetails = 32

// Notice.
var (
	NoticeIsGeneric = flag(0, 0)
	NoticeType      = part[uint8](0, 1, 7)
	NoticeProducer  = part[uint32](1, 0, 24)
	NoticeTrap      = whole[uint16](4)
	NoticeIssuerLID = whole[uint32](8)

	NoticeLID                = whole[uint32](noticeDetails)
	NoticePort               = whole[uint8](noticeDetails + 4)  // in traps 129 to 131
	NoticeCapabilities       = whole[uint32](noticeDetails + 4) // in trap 144, as is the next
	NoticeDescriptionChanged = flag(noticeDetails+13, 7)
	NoticeMKey               = whole[uint64](noticeDetails + 16) // in trap 256
)

// NewNotice returns a generic trap from a node of one type, about the port that holds lid.
func NewNotice(trap uint16, noticeType, producer uint8, lid uint16) []byte {
	n := make([]byte, NoticeSize)
	NoticeIsGeneric.Put(n, true)
	NoticeType.Put(n, noticeType)
	NoticeProducer.Put(n, uint32(producer))
	NoticeTrap.Put(n, trap)
	NoticeIssuerLID.Put(n, uint32(lid))
	NoticeLID.Put(n, uint32(lid))
	return n
}
