package capture

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
)

const (
	pcapMagicNanoseconds = 0xa1b23c4d
	// Wireshark reads InfiniBand only within records of the extensible record format (ERF).
	linkTypeERF       = 197
	erfInfiniBand     = 21
	erfVariableLength = 0x04
	recordSize        = 16 + frameSize

	nextHeaderIsTransport = 2
	opcodeUDSendOnly      = 0x64
	managementQKey        = 0x8001_0000
	frameSize             = 8 + 12 + 8 + mad.Size + 4 + 2
)

type fileHeader struct {
	Magic                uint32
	Major, Minor         uint16
	_                    [8]byte
	SnapLength, LinkType uint32
}

type record struct {
	Seconds, Nanoseconds uint32
	Kept, Length         uint32
	// The ERF header. Its time is in seconds with 32 binary places, and little-endian.
	Time                        [8]byte
	Type, Flags                 uint8
	RecordLength, _, WireLength uint16

	Frame frame
}

// A frame is a MAD within the headers that it has on the wire. The transport does not
// see those, so they are rebuilt: the local LID and the checksums are left zero.
type frame struct {
	// The local route header.
	VL, SLAndNextHeader uint8
	DLID, Words, SLID   uint16
	// The base transport header.
	Opcode, _   uint8
	PKey        uint16
	DestQP, PSN uint32
	// The datagram header.
	QKey, SourceQP uint32

	MAD mad.MAD
	_   [4 + 2]byte
}

// WritePcap writes the packets in the format of tcpdump and Wireshark, without their keys.
func (r *Ring) WritePcap(w io.Writer) error {
	header := fileHeader{Magic: pcapMagicNanoseconds, Major: 2, Minor: 4, SnapLength: recordSize, LinkType: linkTypeERF}
	if err := binary.Write(w, binary.BigEndian, header); err != nil {
		return err
	}
	for _, p := range r.recent() {
		if err := binary.Write(w, binary.BigEndian, p.record()); err != nil {
			return err
		}
	}
	return nil
}

func (p *packet) record() record {
	const second = uint64(time.Second)
	seconds, nanoseconds := uint64(p.unixNano)/second, uint64(p.unixNano)%second
	r := record{
		Seconds: uint32(seconds), Nanoseconds: uint32(nanoseconds), Kept: recordSize, Length: recordSize,
		Type: erfInfiniBand, Flags: erfVariableLength, RecordLength: recordSize, WireLength: frameSize, Frame: p.frame(),
	}
	binary.LittleEndian.PutUint64(r.Time[:], seconds<<32|nanoseconds<<32/second)
	return r
}

func (p *packet) frame() frame {
	f := frame{SLAndNextHeader: p.sl<<4 | nextHeaderIsTransport, Words: frameSize / 4, Opcode: opcodeUDSendOnly, PKey: 0xFFFF, MAD: p.MAD}
	if opa.Is(f.MAD[:]) {
		opa.BlankKeys(&f.MAD)
	} else {
		f.MAD.BlankKeys()
	}
	if p.sent {
		f.DLID = p.lid
	} else {
		f.SLID = p.lid
	}
	if p.Class().IsSMP() {
		f.VL = 15 << 4
	} else {
		f.DestQP, f.SourceQP, f.QKey = 1, 1, managementQKey
	}
	return f
}
