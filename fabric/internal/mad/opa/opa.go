// Package opa holds the layouts of Omni-Path's management datagrams. The first 24 bytes of each,
// and the M_Key of an SMP, lie as on InfiniBand, so a mad.MAD reads them. The rest has any length
// up to Size, and whoever reads a field checks first that its attribute is all there.
package opa

import (
	"encoding/binary"
	"fmt"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	// Version is the base version, and that of every class.
	Version = 0x80
	// Size is the length of the longest datagram.
	Size = 2048
	// PermissiveLID stands for a directed part of a route.
	PermissiveLID = 0xFFFF_FFFF
	// FirstMulticastLID is 0xC000 in a packet of 16-bit LIDs.
	FirstMulticastLID = 0xF000_0000
)

// The two management keys, and the indexes at which Linux's driver and the vendor's manager keep them.
const (
	LimitedKey, LimitedKeyIndex = 0x7FFF, 1
	FullKey, FullKeyIndex       = 0xFFFF, 2
	// ApplicationKey is at index 0 of a port that no manager has written to.
	ApplicationKey = 0x8001
)

// The parts of a directed-route SMP.
const (
	initialPath, returnPath = 40, 104
	directedData            = 176
	// DirectedRoom is the most data that one holds.
	DirectedRoom = Size - directedData
)

// The LIDs at the ends of a directed route.
var DrSLID, DrDLID = whole[uint32](32), whole[uint32](36)

// Is reports whether a message is in Omni-Path's format. Its ports take InfiniBand's too.
func Is(message []byte) bool { return len(message) > 0 && message[0] == Version }

// DataOffset returns where the attribute begins in an SMP, or in a class with no header of its own.
func DataOffset(class mad.Class) int {
	switch class {
	case mad.ClassDirectedRoute:
		return directedData
	case mad.ClassLIDRouted:
		return mad.HeaderSize + 8
	}
	return mad.HeaderSize
}

// Reset makes m an empty datagram of one class.
func Reset(m []byte, class mad.Class) {
	clear(m)
	m[0], m[1], m[2] = Version, byte(class), Version
}

// SetPath directs an SMP all the way.
func SetPath(m []byte, p mad.Path) {
	m[6], m[7] = 0, uint8(len(p))
	DrSLID.Put(m, PermissiveLID)
	DrDLID.Put(m, PermissiveLID)
	copy(InitialPath(m)[1:], p)
}

func InitialPath(m []byte) *[mad.MaxHops + 1]uint8 {
	return (*[mad.MaxHops + 1]uint8)(m[initialPath:])
}

func ReturnPath(m []byte) *[mad.MaxHops + 1]uint8 {
	return (*[mad.MaxHops + 1]uint8)(m[returnPath:])
}

// Padded rounds a length up to the eight bytes that datagrams and their parts are counted in.
func Padded(length int) int { return (length + 7) &^ 7 }

// The attributes of subnet management that InfiniBand lacks, or has another use for.
const (
	AttrSLToSC        mad.Attribute = 0x0017
	AttrLED           mad.Attribute = 0x0031
	AttrCableInfo     mad.Attribute = 0x0032
	AttrAggregate     mad.Attribute = 0x0080
	AttrSCToSC        mad.Attribute = 0x0081
	AttrSCToSL        mad.Attribute = 0x0082
	AttrSCToVLt       mad.Attribute = 0x0084
	AttrSCToVLnt      mad.Attribute = 0x0085
	AttrPortStateInfo mad.Attribute = 0x0087
	AttrBufferControl mad.Attribute = 0x008A
	AttrCongestion    mad.Attribute = 0x008B
	// The settings and logs of congestion control follow that, up to this.
	AttrCongestionTable mad.Attribute = 0x0091
)

var attributeNames = map[mad.Attribute]string{
	AttrSLToSC: "SLtoSCMappingTable", AttrAggregate: "Aggregate", AttrSCToSC: "SCtoSCMappingTable", AttrSCToSL: "SCtoSLMappingTable",
	AttrSCToVLt: "SCtoVLtMappingTable", AttrSCToVLnt: "SCtoVLntMappingTable", AttrPortStateInfo: "PortStateInfo", AttrBufferControl: "BufferControlTable",
}

// AttributeName names an attribute of subnet management for a message.
func AttributeName(attribute mad.Attribute) string {
	if name, known := attributeNames[attribute]; known {
		return name
	}
	var m mad.MAD
	m.Reset(mad.ClassLIDRouted)
	m.Ask(mad.Get, attribute, 0)
	return m.AttributeName()
}

// Describe names what an SMP asks about.
func Describe(m *mad.MAD) string {
	return fmt.Sprintf("%s[%#x]", AttributeName(m.Attribute()), m.Modifier())
}

type number interface {
	uint8 | uint16 | uint32 | uint64
}

// A Field is the place of a number within its attribute.
type Field[T number] struct{ first, width int } // in bits, from the most significant of the first byte

func whole[T number](offset int) Field[T] { return Field[T]{8 * offset, 8 * binary.Size(T(0))} }

func part[T number](offset, bit, width int) Field[T] { return Field[T]{8*offset + bit, width} }

// span returns the bytes that the field touches, their value, and how many bits of it lie after the field.
func (f Field[T]) span(attribute []byte) (touched []byte, value uint64, after int) {
	end := (f.first + f.width + 7) / 8
	touched = attribute[f.first/8 : end]
	for _, b := range touched {
		value = value<<8 | uint64(b)
	}
	return touched, value, 8*end - f.first - f.width
}

// Of reads the field.
func (f Field[T]) Of(attribute []byte) T {
	_, value, after := f.span(attribute)
	return T(value >> after & (1<<f.width - 1))
}

// Put writes the field, and leaves its neighbours as they are.
func (f Field[T]) Put(attribute []byte, v T) {
	touched, value, after := f.span(attribute)
	mask := uint64(1<<f.width-1) << after
	value = value&^mask | uint64(v)<<after&mask
	for i := len(touched) - 1; i >= 0; i-- {
		touched[i], value = byte(value), value>>8
	}
}

// Copy writes the field as another attribute has it.
func (f Field[T]) Copy(to, from []byte) { f.Put(to, f.Of(from)) }

// A Flag is a field of one bit.
type Flag struct{ bit Field[uint8] }

func flag(offset, bit int) Flag { return Flag{part[uint8](offset, bit, 1)} }

func (f Flag) Of(attribute []byte) bool { return f.bit.Of(attribute) == 1 }

func (f Flag) Put(attribute []byte, on bool) {
	var v uint8
	if on {
		v = 1
	}
	f.bit.Put(attribute, v)
}
