package umad

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// The layout of the kernel's struct ib_user_mad_hdr, which precedes each message.
// Fields are in host order unless they are marked.
const (
	offsetAgent        = 0
	offsetStatus       = 4
	offsetTimeout      = 8
	offsetRetries      = 12
	offsetLength       = 16
	offsetQP           = 20 // big-endian
	offsetLID          = 28 // big-endian
	offsetSL           = 30
	offsetPathBits     = 31
	offsetGRHPresent   = 32
	offsetGIDIndex     = 33
	offsetHopLimit     = 34
	offsetTrafficClass = 35
	offsetGID          = 36
	offsetFlowLabel    = 52 // big-endian
	offsetPKeyIndex    = 56
	headerSize         = 64
)

// segmentRetries lets a segmented response survive a lost segment. Requests get
// none: their sender retries.
const segmentRetries = 3

func classOf(message []byte) mad.Class   { return mad.Class(message[1]) }
func methodOf(message []byte) mad.Method { return mad.Method(message[3]) }

// encode appends the header and the message, which must go in one write.
func encode(to []byte, agent uint32, p *transport.Packet) []byte {
	var h [headerSize]byte
	binary.NativeEndian.PutUint32(h[offsetAgent:], agent)
	if method := methodOf(p.MAD); method.IsResponse() {
		// With a timeout, even a response that was delivered would come back as lost.
		if classOf(p.MAD) == mad.ClassSubnAdm {
			binary.NativeEndian.PutUint32(h[offsetRetries:], segmentRetries)
		}
	} else if p.Timeout > 0 && method != mad.TrapRepress {
		milliseconds := (p.Timeout-1)/time.Millisecond + 1
		binary.NativeEndian.PutUint32(h[offsetTimeout:], uint32(min(milliseconds, math.MaxInt32)))
	}
	binary.BigEndian.PutUint32(h[offsetQP:], p.QP)
	binary.BigEndian.PutUint16(h[offsetLID:], p.LID)
	h[offsetSL], h[offsetPathBits] = p.SL, p.PathBits
	binary.NativeEndian.PutUint16(h[offsetPKeyIndex:], p.PKeyIndex)
	if g := &p.Global; g.Present {
		h[offsetGRHPresent], h[offsetGIDIndex], h[offsetHopLimit], h[offsetTrafficClass] = 1, g.GIDIndex, g.HopLimit, g.TrafficClass
		copy(h[offsetGID:], g.GID[:])
		binary.BigEndian.PutUint32(h[offsetFlowLabel:], g.FlowLabel)
	}
	return append(append(to, h[:]...), p.MAD...)
}

func isLost(read []byte) bool { return binary.NativeEndian.Uint32(read[offsetStatus:]) != 0 }

// isLostResponse recognizes the notice of a response that was never acknowledged.
// It has the client's transaction id, which must not be taken for one of ours.
func isLostResponse(read []byte) bool {
	return isLost(read) && methodOf(read[headerSize:]).IsResponse()
}

func decode(read []byte, p *transport.Packet) {
	*p = transport.Packet{MAD: append(p.MAD[:0], read[headerSize:]...), Lost: isLost(read)}
	if length := len(p.MAD); length < mad.Size && (p.Lost || !opa.Is(p.MAD)) {
		p.MAD = append(p.MAD, make([]byte, mad.Size-length)...)
		if !p.Lost && (*mad.MAD)(p.MAD).IsSegmented() {
			p.MAD = p.MAD[:length]
		}
	}
	p.Address = transport.Address{
		LID: binary.BigEndian.Uint16(read[offsetLID:]), QP: binary.BigEndian.Uint32(read[offsetQP:]),
		SL: read[offsetSL], PathBits: read[offsetPathBits], PKeyIndex: binary.NativeEndian.Uint16(read[offsetPKeyIndex:]),
	}
	if classOf(p.MAD) == mad.ClassDirectedRoute {
		// A local packet can show the port's own LID, but the answer must go to the permissive one.
		p.LID = transport.PermissiveLID
	}
	if read[offsetGRHPresent] != 0 {
		p.Global = transport.GlobalRoute{
			Present: true, GID: [16]byte(read[offsetGID:]), GIDIndex: read[offsetGIDIndex], HopLimit: read[offsetHopLimit],
			TrafficClass: read[offsetTrafficClass], FlowLabel: binary.BigEndian.Uint32(read[offsetFlowLabel:]),
		}
	}
}
