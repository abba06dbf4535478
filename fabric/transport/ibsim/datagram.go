package ibsim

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
)

const statusTimedOut = 110

// A datagram is one MAD behind ibsim's own big-endian header.
type datagram [offsetMAD + mad.Size]byte

func (d *datagram) mad() *mad.MAD { return (*mad.MAD)(d[offsetMAD:]) }

// undelivered reports whether d is a packet of ours that ibsim has handed back.
func (d *datagram) undelivered() bool { return binary.BigEndian.Uint32(d[offsetStatus:]) != 0 }

// encode cuts a message at one MAD, because ibsim does not segment.
func (d *datagram) encode(p *transport.Packet) {
	*d = datagram{}
	binary.BigEndian.PutUint16(d[offsetDLID:], p.LID)
	if p.LID == transport.PermissiveLID { // ibsim fills in any other source
		binary.BigEndian.PutUint16(d[offsetSLID:], p.LID)
	}
	binary.BigEndian.PutUint32(d[offsetDestQP:], p.QP)
	binary.BigEndian.PutUint32(d[offsetSourceQP:], min(p.QP, 1))
	binary.BigEndian.PutUint64(d[offsetLength:], uint64(copy(d[offsetMAD:], p.MAD)))

	// ibsim discards TrapRepress and keeps no timers, so an OpenSM that sent the trap
	// would wait for ever, and never sweep again. Tell it of a timeout instead, as its
	// kernel would. The traps of ibsim's own nodes have no transaction id.
	if m := d.mad(); m.Method() == mad.TrapRepress && m.TID() != 0 {
		m.SetMethod(mad.GetResp)
		binary.BigEndian.PutUint32(d[offsetStatus:], statusTimedOut)
	}
}

func (d *datagram) decode(p *transport.Packet) {
	*p = transport.Packet{MAD: append(p.MAD[:0], d[offsetMAD:]...), Lost: d.undelivered()}
	p.LID = binary.BigEndian.Uint16(d[offsetSLID:])
	if !d.mad().Class().IsSMP() { // the stock tools leave the source QP zero
		p.QP = max(1, binary.BigEndian.Uint32(d[offsetSourceQP:]))
	}
}

// batchSize is half the widest send window, so that ibsim has work while a batch is gathered.
const batchSize = 16

// datagrams are those that one system call moves.
type datagrams struct {
	all   [batchSize]datagram
	count int
}

func (ds *datagrams) isFull() bool { return ds.count == batchSize }

func (ds *datagrams) add() *datagram {
	ds.count++
	return &ds.all[ds.count-1]
}
