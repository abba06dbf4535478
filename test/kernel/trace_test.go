//go:build linux && amd64

package kernel

import (
	"encoding/binary"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/umad"
)

// A hop is a switch by its GUID and two ports, or an HCA by its port's GUID alone.
type hop struct {
	GUID    fabric.GUID
	In, Out uint8
}

// ibtracert returns the path that the stock tool reads from the switches.
func (h *host) ibtracert(t *testing.T, to *host) []hop {
	out := run(t, "ibtracert", "-C", h.adapter(), strconv.Itoa(int(h.lid(t))), strconv.Itoa(int(to.lid(t))))
	path := []hop{{GUID: h.portGUID()}}
	for _, line := range regexp.MustCompile(`\[(\d+)\] -> (\w+) port \{(\w+)\}\[(\d+)\]`).FindAllStringSubmatch(out, -1) {
		exit, _ := strconv.Atoi(line[1])
		entry, _ := strconv.Atoi(line[4])
		guid, err := fabric.ParseGUID(line[3])
		must(t, err)
		if len(path) > 1 {
			path[len(path)-1].Out = uint8(exit)
		}
		if line[2] != "switch" {
			entry = 0
		}
		path = append(path, hop{GUID: guid, In: uint8(entry)})
	}
	return path
}

// The client spells out its own offsets, so that it does not share the server's.
const (
	saHeaderSize    = 56
	traceRecordSize = 48
	traceIDMask     = 0x5555_5555
)

// traceRecords returns the path that the SA gives.
func (h *host) traceRecords(t *testing.T, to *host) (path []hop) {
	be := binary.BigEndian
	request := make([]byte, 256)
	copy(request, []byte{1, 0x03, 2, 0x13})            // GetTraceTable
	be.PutUint16(request[16:], 0x0039)                 // of TraceRecord
	be.PutUint64(request[48:], 1<<4|1<<5)              // by the PathRecord's
	be.PutUint16(request[saHeaderSize+40:], to.lid(t)) // DLID
	be.PutUint16(request[saHeaderSize+42:], h.lid(t))  // and SLID

	reply := h.askSA(t, request)
	if status, size := be.Uint16(reply[4:]), 8*be.Uint16(reply[44:]); status != 0 || size != traceRecordSize {
		t.Fatalf("the trace has status %#04x, and records of %d bytes", status, size)
	}
	for record := reply[saHeaderSize:]; len(record) > 0; record = record[traceRecordSize:] {
		id := record[28:] // EntryPortID
		if fabric.NodeType(record[11]) == fabric.Switch {
			id = record[12:] // NodeID
		}
		path = append(path, hop{fabric.GUID(be.Uint64(id) ^ traceIDMask), record[44], record[45]})
	}
	return path
}

func (h *host) askSA(t *testing.T, request []byte) []byte {
	manager, err := strconv.ParseUint(h.attribute(t, "sm_lid"), 0, 16)
	must(t, err)
	port, err := umad.Open(h.adapter())
	must(t, err)
	defer port.Close()
	packet := transport.Packet{Address: transport.Address{LID: uint16(manager), QP: 1}, MAD: request, Timeout: 20 * time.Second}
	must(t, port.Send(&packet))
	must(t, port.Receive(&packet))
	if packet.Lost {
		t.Fatal("the subnet administrator did not answer")
	}
	return packet.MAD
}
