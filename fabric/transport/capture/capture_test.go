package capture_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/capture"
)

// A wire takes every packet, and receives whatever is in the caller's buffer.
type wire struct{ transport.Transport }

func (wire) Send(*transport.Packet) error    { return nil }
func (wire) Receive(*transport.Packet) error { return nil }

// captured returns the MADs in the ring's file.
func captured(t *testing.T, ring *capture.Ring) (mads [][]byte) {
	var file bytes.Buffer
	if err := ring.WritePcap(&file); err != nil {
		t.Fatal(err)
	}
	for rest := file.Bytes()[24:]; len(rest) > 0; rest = rest[16+binary.BigEndian.Uint32(rest[8:]):] {
		mads = append(mads, rest[16+16+28:][:256])
	}
	return mads
}

func TestKeepsTheLatestInOrderAndAllocatesNothing(t *testing.T) {
	ring := new(capture.Ring)
	port, p := ring.Wrap(wire{}), &transport.Packet{MAD: make([]byte, 256)}
	var last uint64
	allocations := testing.AllocsPerRun(capture.Capacity, func() {
		for _, cross := range []func(*transport.Packet) error{port.Send, port.Receive} {
			last++
			binary.BigEndian.PutUint64(p.MAD[8:], last)
			_ = cross(p)
		}
	})
	mads := captured(t, ring)
	if allocations != 0 || len(mads) != capture.Capacity {
		t.Fatalf("%v allocations, %d packets", allocations, len(mads))
	}
	for i, m := range mads {
		if got, want := binary.BigEndian.Uint64(m[8:]), last-capture.Capacity+1+uint64(i); got != want {
			t.Fatalf("packet %d is number %d, want %d", i, got, want)
		}
	}
}

func TestBlanksEveryKeyAndKeepsTheRest(t *testing.T) {
	const key, kept = "\xde\xad\xbe\xef\x61\x62\x63\x64", 0x77
	badMKey := []byte{0x82, 0, 0, 1, 1, 0}
	for name, c := range map[string]struct {
		class     byte
		attribute uint16
		data      []byte // at the start of the attribute
		keys      []int
		keptAt    int
	}{
		"PortInfo":           {0x81, 0x15, nil, []int{24, 64}, 72},
		"SMInfo":             {0x01, 0x20, nil, []int{24, 72}, 64},
		"trap 256":           {0x01, 0x02, badMKey, []int{24, 64 + 24}, 64 + 12},
		"a vendor's trap":    {0x01, 0x02, nil, []int{24, 64 + 10, 64 + 56}, 64 + 7},
		"a vendor's SMP":     {0x81, 0xff52, nil, []int{24, 64, 120}, 129},
		"PathRecord":         {0x03, 0x35, nil, []int{36}, 64},
		"PortInfoRecords":    {0x03, 0x12, nil, []int{36, 56 + 4, 56 + 72 + 4, 56 + 144 + 4}, 56 + 12},
		"SMInfoRecords":      {0x03, 0x18, nil, []int{36, 56 + 12, 56 + 32 + 12}, 56 + 4},
		"ServiceRecord":      {0x03, 0x31, nil, []int{36, 56 + 32, 56 + 40}, 56 + 48},
		"a report of 256":    {0x03, 0x02, badMKey, []int{36, 56 + 24}, 56 + 12},
		"an unknown record":  {0x03, 0x99, nil, []int{36, 56, 248}, 48},
		"PortCounters":       {0x04, 0x12, nil, []int{24}, 70},
		"congestion control": {0x21, 0x12, nil, []int{24, 64}, 20},
	} {
		m := make([]byte, 256)
		m[0], m[1], m[c.keptAt] = 1, c.class, kept
		binary.BigEndian.PutUint16(m[16:], c.attribute)
		if c.class == 0x03 {
			copy(m[56:], c.data)
		} else {
			copy(m[64:], c.data)
		}
		for _, offset := range c.keys {
			copy(m[offset:], key)
		}
		ring, original := new(capture.Ring), bytes.Clone(m)
		_ = ring.Wrap(wire{}).Send(&transport.Packet{MAD: m})
		if got := captured(t, ring)[0]; bytes.ContainsAny(got, key[4:]) || bytes.IndexByte(got, key[0]) >= 0 || got[c.keptAt] != kept {
			t.Errorf("%s: % x", name, got)
		}
		if !bytes.Equal(m, original) {
			t.Errorf("%s: the packet itself was changed", name)
		}
	}
}

func TestBlanksEveryKeyOfOmniPath(t *testing.T) {
	const key, kept = "\xde\xad\xbe\xef\x61\x62\x63\x64", 0x77
	for name, c := range map[string]struct {
		class, attribute byte
		keys             []int
		keptAt           int
	}{
		"PortInfo by LID":   {0x01, 0x15, []int{24, 32 + 112, 32 + 248 + 112}, 32 + 3},
		"directed PortInfo": {0x81, 0x15, []int{24, 176 + 112}, 41},
		"directed SMInfo":   {0x81, 0x20, []int{24, 176 + 8}, 176},
		"SMInfo by LID":     {0x01, 0x20, []int{24, 32 + 8}, 32},
		"trap 256":          {0x01, 0x02, []int{24, 32 + 48}, 32 + 11},
		"Aggregate":         {0x01, 0x80, []int{24, 32 + 8 + 112, 32 + 8 + 8}, 23},
		"PortInfoRecord":    {0x03, 0x12, []int{36, 56 + 8 + 112, 2040}, 48},
		"SMInfoRecord":      {0x03, 0x18, []int{36, 56 + 8 + 8}, 48},
		"a vendor's class":  {0x32, 0x01, []int{24, 40}, 20},
	} {
		m := make([]byte, 2048)
		m[0], m[1], m[2], m[17], m[c.keptAt] = 0x80, c.class, 0x80, c.attribute, kept
		for _, offset := range c.keys {
			copy(m[offset:], key)
		}
		ring := new(capture.Ring)
		_ = ring.Wrap(wire{}).Send(&transport.Packet{MAD: m})
		if got := captured(t, ring)[0]; bytes.ContainsAny(got, key[4:]) || bytes.IndexByte(got, key[0]) >= 0 || got[c.keptAt] != kept {
			t.Errorf("%s: % x", name, got)
		}
	}
}
