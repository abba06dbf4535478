package umadsocket

import (
	"encoding/binary"
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// The simulator carries an RMPP message whole. For a program that does its own RMPP, its agent plays
// the far end: it gathers and acknowledges what the program sends, and cuts up what it receives.

// The RMPP header.
const (
	offsetVersion, offsetType, offsetFlags, offsetStatus = 24, 25, 26, 27
	offsetSegment                                        = 28
	offsetLength                                         = 32 // of the payload; in an ACK, the last segment of the new window

	typeData, typeACK               = 1, 2
	flagActive, flagFirst, flagLast = 1, 2, 4
)

const (
	window = 64
	// maxTransfers is how many one agent may have unfinished each way. Beyond it, all are forgotten, and their senders try again.
	maxTransfers = 256
)

type transfer struct {
	lid uint16
	tid uint64
}

// A delivery is a message on its way to the program.
type delivery struct {
	packet *transport.Packet
	sent   int // segments
}

// segmentation returns the length of the headers in each segment of a message, and of the data in a full one.
func segmentation(message []byte) (headers, data int) {
	headers = mad.Class(message[1]).RMPPDataOffset()
	if opa.Is(message) {
		return headers, opa.Size - headers
	}
	return headers, mad.Size - headers
}

func segments(message []byte) int {
	headers, each := segmentation(message)
	return max((len(message)-headers+each-1)/each, 1)
}

func stamp(packet []byte, kind, flags uint8, number, length int) {
	packet[offsetVersion], packet[offsetType], packet[offsetFlags], packet[offsetStatus] = 1, kind, flagActive|flags, 0
	binary.BigEndian.PutUint32(packet[offsetSegment:], uint32(number))
	binary.BigEndian.PutUint32(packet[offsetLength:], uint32(length))
}

// segment returns one, counting from 1. A payload's length counts the class's header in every segment.
func segment(message []byte, number int) []byte {
	headers, each := segmentation(message)
	data := message[headers+(number-1)*each:]
	packet := slices.Concat(message[:headers], data[:min(len(data), each)])
	var flags uint8
	length, count := 0, segments(message)
	if number == 1 {
		flags, length = flagFirst, len(data)+count*(headers-mad.RMPPHeaderSize)
	}
	if number == count {
		flags, length = flags|flagLast, len(packet)-mad.RMPPHeaderSize
	}
	stamp(packet, typeData, flags, number, length)
	return padded(packet)
}

// takeSegment acts on an RMPP packet from the program, and returns the message that it completes, if any.
func (a *agent) takeSegment(to transport.Address, head *mad.MAD, packet []byte) (message []byte) {
	headers, each := segmentation(packet)
	number, length := int(binary.BigEndian.Uint32(head[offsetSegment:])), int(binary.BigEndian.Uint32(head[offsetLength:]))
	own, theirs := transfer{to.LID, head.TID()}, transfer{to.LID, uint64(uint32(head.TID()))}
	switch {
	case head[offsetType] == typeACK:
		a.advance(theirs, number, length)
		return nil
	case head[offsetType] != typeData:
		delete(a.sending, own)
		delete(a.receiving, theirs)
		return nil
	case number == 1:
		message = slices.Clone(head[:headers])
	case len(a.sending[own]) == headers+(number-1)*each && len(a.sending[own]) < maxMessage:
		message = a.sending[own]
	default: // it is repeated, or follows a gap
		return nil
	}
	data, last := make([]byte, each), head[offsetFlags]&flagLast != 0
	copy(data, packet[min(headers, len(packet)):])
	if used := length + mad.RMPPHeaderSize - headers; last && used >= 0 && used < each {
		data = data[:used]
	}
	message = append(message, data...)
	if last || number%window == 1 {
		a.acknowledge(to, head, number)
	}
	delete(a.sending, own)
	if last {
		return message
	}
	remember(a.sending, own, message)
	return nil
}

func remember[T any](transfers map[transfer]T, key transfer, value T) {
	if len(transfers) == maxTransfers {
		clear(transfers)
	}
	transfers[key] = value
}

func (a *agent) acknowledge(from transport.Address, head *mad.MAD, number int) {
	const responseBit = 0x80
	ack := *head
	ack.SetMethod(head.Method() ^ responseBit)
	stamp(ack[:], typeACK, 0, number, number+window)
	a.file.queue(a.id, 0, from, padded(slices.Clone(ack[:head.Class().RMPPDataOffset()])))
}

// deliver sends the program the first segment, which is all that it may be sent unasked.
func (a *agent) deliver(p *transport.Packet, head *mad.MAD) {
	key := transfer{p.LID, uint64(uint32(head.TID()))}
	remember(a.receiving, key, &delivery{packet: p})
	a.advance(key, 0, 1)
}

func (a *agent) advance(key transfer, acknowledged, windowEnd int) {
	d := a.receiving[key]
	if d == nil {
		return
	}
	count := segments(d.packet.MAD)
	for d.sent < min(windowEnd, count) {
		d.sent++
		a.file.queue(a.id, 0, d.packet.Address, segment(d.packet.MAD, d.sent))
	}
	if acknowledged >= count {
		delete(a.receiving, key)
	}
}
