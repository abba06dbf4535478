// Package mad holds the layouts of management datagrams. Each type is a view
// over the bytes of the wire, with the specification's names, so an edit keeps
// the bits that Heddle does not model. Byte order is converted here and nowhere
// else, and no input makes an accessor panic.
package mad

import (
	"encoding/binary"
	"fmt"
)

// Size is the length of one datagram.
const Size = 256

// HeaderSize is the length of the header that all classes share.
const HeaderSize = 24

// A MAD is one datagram of any class.
type MAD [Size]byte

// A Class is a management class.
type Class uint8

// The classes that Heddle speaks.
const (
	ClassLIDRouted     Class = 0x01
	ClassSubnAdm       Class = 0x03
	ClassPerformance   Class = 0x04
	ClassCongestion    Class = 0x21
	ClassDirectedRoute Class = 0x81
)

// IsSMP reports whether the class is subnet management, which travels on QP0.
func (c Class) IsSMP() bool { return c == ClassLIDRouted || c == ClassDirectedRoute }

// Version returns the class version that Heddle speaks.
func (c Class) Version() uint8 {
	if c == ClassSubnAdm || c == ClassCongestion {
		return 2
	}
	return 1
}

// A Method says what to do with an attribute.
type Method uint8

// The methods that all classes share.
const (
	Get         Method = 0x01
	Set         Method = 0x02
	Send        Method = 0x03
	Trap        Method = 0x05
	Report      Method = 0x06
	TrapRepress Method = 0x07
	GetResp     Method = 0x81 // answers Set too
	ReportResp  Method = 0x86
)

// IsResponse reports whether the method answers a request.
func (m Method) IsResponse() bool { return m&0x80 != 0 }

// An Attribute says what a datagram carries. Each class numbers its own.
type Attribute uint16

// A Status is zero, or why a request was refused.
type Status uint16

// The statuses that all classes share.
const (
	StatusBusy                 Status = 0x0001
	StatusRedirect             Status = 0x0002
	StatusBadVersion           Status = 0x0004
	StatusUnsupportedMethod    Status = 0x0008
	StatusUnsupportedAttribute Status = 0x000C
	StatusInvalidValue         Status = 0x001C
)

func (s Status) Error() string {
	meaning := "refused"
	switch s {
	case StatusBusy:
		meaning = "busy"
	case StatusRedirect:
		meaning = "redirected"
	case StatusBadVersion:
		meaning = "unsupported version"
	case StatusUnsupportedMethod:
		meaning = "unsupported method"
	case StatusUnsupportedAttribute:
		meaning = "unsupported attribute"
	case StatusInvalidValue:
		meaning = "invalid value"
	}
	return fmt.Sprintf("%s (status 0x%04x)", meaning, uint16(s))
}

// Reset makes m an empty datagram of one class.
func (m *MAD) Reset(class Class) { *m = MAD{0: 1, 1: byte(class), 2: class.Version()} }

// Ask fills in what a request is about.
func (m *MAD) Ask(method Method, attribute Attribute, modifier uint32) {
	m.SetMethod(method)
	put16(m[16:], uint16(attribute))
	put32(m[20:], modifier)
}

// Answer turns a request into its GetResp, in place.
func (m *MAD) Answer(status Status) {
	m.SetMethod(GetResp)
	m.SetStatus(status)
}

func (m *MAD) BaseVersion() uint8   { return m[0] }
func (m *MAD) Class() Class         { return Class(m[1]) }
func (m *MAD) ClassVersion() uint8  { return m[2] }
func (m *MAD) Method() Method       { return Method(m[3]) }
func (m *MAD) SetMethod(v Method)   { m[3] = byte(v) }
func (m *MAD) TID() uint64          { return get64(m[8:]) }
func (m *MAD) SetTID(v uint64)      { put64(m[8:], v) }
func (m *MAD) Attribute() Attribute { return Attribute(get16(m[16:])) }
func (m *MAD) Modifier() uint32     { return get32(m[20:]) }

// directionBit marks a directed-route packet on its way back.
const directionBit = 0x8000

// Status returns the status without a directed route's direction bit.
func (m *MAD) Status() Status {
	if m.Class() == ClassDirectedRoute {
		return Status(get16(m[4:]) &^ directionBit)
	}
	return Status(get16(m[4:]))
}

// SetStatus sets the status of a response, and turns a directed route homewards.
func (m *MAD) SetStatus(v Status) {
	if m.Class() == ClassDirectedRoute {
		v |= directionBit
	}
	put16(m[4:], uint16(v))
}

func get16(b []byte) uint16    { return binary.BigEndian.Uint16(b) }
func get32(b []byte) uint32    { return binary.BigEndian.Uint32(b) }
func get64(b []byte) uint64    { return binary.BigEndian.Uint64(b) }
func put16(b []byte, v uint16) { binary.BigEndian.PutUint16(b, v) }
func put32(b []byte, v uint32) { binary.BigEndian.PutUint32(b, v) }
func put64(b []byte, v uint64) { binary.BigEndian.PutUint64(b, v) }

// bits reads a field that lies within one byte. As in the specification's
// tables, offset counts bits from the most significant of the first byte.
func bits(b []byte, offset, width int) uint8 {
	return b[offset/8] >> (8 - offset%8 - width) & (1<<width - 1)
}

func setBits(b []byte, offset, width int, v uint8) {
	shift := 8 - offset%8 - width
	mask := uint8(1<<width-1) << shift
	b[offset/8] = b[offset/8]&^mask | v<<shift&mask
}

func flag(b []byte, offset int) bool { return bits(b, offset, 1) == 1 }

func setFlag(b []byte, offset int, on bool) {
	var v uint8
	if on {
		v = 1
	}
	setBits(b, offset, 1, v)
}
