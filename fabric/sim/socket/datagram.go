package socket

import (
	"encoding/binary"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	offsetDLID     = 0
	offsetSLID     = 4
	offsetDestQP   = 8
	offsetSourceQP = 12
	offsetStatus   = 16
	offsetLength   = 24
	offsetMAD      = 32

	statusTimedOut = 110
)

// A datagram is one MAD behind ibsim's own big-endian header.
type datagram [offsetMAD + mad.Size]byte

func (d *datagram) mad() *mad.MAD  { return (*mad.MAD)(d[offsetMAD:]) }
func (d *datagram) timedOut() bool { return binary.BigEndian.Uint32(d[offsetStatus:]) != 0 }
func (d *datagram) setTimedOut()   { binary.BigEndian.PutUint32(d[offsetStatus:], statusTimedOut) }

// packet shares d's bytes.
func (d *datagram) packet() transport.Packet {
	p := transport.Packet{MAD: d[offsetMAD:]}
	p.LID, p.QP = binary.BigEndian.Uint16(d[offsetDLID:]), binary.BigEndian.Uint32(d[offsetDestQP:])
	length := binary.BigEndian.Uint64(d[offsetLength:])
	if d.mad().IsSegmented() && length >= mad.SAHeaderSize && length < mad.Size {
		p.MAD = p.MAD[:length]
	}
	return p
}

// encode cuts a message at one MAD, which is all that ibsim's library reads.
func (d *datagram) encode(p *transport.Packet) {
	*d = datagram{}
	binary.BigEndian.PutUint16(d[offsetSLID:], p.LID)
	binary.BigEndian.PutUint32(d[offsetDestQP:], p.QP)
	binary.BigEndian.PutUint32(d[offsetSourceQP:], p.QP)
	binary.BigEndian.PutUint64(d[offsetLength:], uint64(copy(d[offsetMAD:], p.MAD)))
}
