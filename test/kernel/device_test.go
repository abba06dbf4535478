//go:build linux && amd64

package kernel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// The messages of /dev/simhca, as simhca/simhca.h declares them.
const (
	kindPacket = iota
	kindStatus
	kindFirmware
	kindCapabilities

	maxMessage = 8192
	capIsSM    = 1 << 1
)

type header struct {
	Kind, Value                   uint32
	SourceQP, DestinationQP, QKey uint32
	LID, PKeyIndex                uint16
	SL, PathBits                  uint8
	HasGRH                        bool
	_                             [5]byte
	GRH                           [40]byte
}

// The bits of the kernel's enum ib_event_type.
const (
	eventPortActive       = 1 << 9
	eventPortError        = 1 << 10
	eventLIDChange        = 1 << 11
	eventPKeyChange       = 1 << 12
	eventSMChange         = 1 << 13
	eventClientReregister = 1 << 17
	eventGIDChange        = 1 << 18
)

// A device is an HCA of the kernel's, joined to a simulated port.
type device struct {
	file  *os.File
	port  *sim.Adapter
	pumps sync.WaitGroup
}

// plugIn returns once the kernel has the HCA. Faults in its traffic fail t.
func plugIn(t *testing.T, f *sim.Fabric, id fabric.PortID) *device {
	port, err := f.Attach(id)
	must(t, err)
	file, err := os.OpenFile("/dev/simhca", os.O_RDWR|syscall.O_NONBLOCK, 0)
	must(t, err)
	d := &device{file: file, port: port}
	t.Cleanup(d.remove)

	first := (<-port.Events()).Status
	must(t, d.writeStatus(first, 0))
	for _, pump := range []func() error{d.transmit, func() error { return d.receive(first) }} {
		d.pumps.Go(func() {
			if err := pump(); err != nil && !errors.Is(err, os.ErrClosed) {
				t.Errorf("the adapter on %v: %v", id, err)
			}
		})
	}
	return d
}

// remove takes the HCA from under whoever is using it.
func (d *device) remove() {
	d.port.Detach()
	_ = d.file.Close() // fails only the second time
	d.pumps.Wait()
}

// transmit passes on what the kernel says.
func (d *device) transmit() error {
	buffer := make([]byte, maxMessage)
	for {
		size, err := d.file.Read(buffer)
		if err != nil {
			return err
		}
		var h header
		headerSize, err := binary.Decode(buffer[:size], binary.NativeEndian, &h)
		if err != nil {
			return err
		}
		if err := d.actOn(h, bytes.Clone(buffer[headerSize:size])); err != nil {
			return err
		}
	}
}

func (d *device) actOn(h header, payload []byte) error {
	switch h.Kind {
	case kindPacket:
		packet := sim.Datagram{
			LID: h.LID, PathBits: h.PathBits, SL: h.SL, PKeyIndex: h.PKeyIndex,
			SourceQP: h.SourceQP, DestinationQP: h.DestinationQP, QKey: h.QKey, Payload: payload,
		}
		if h.HasGRH {
			packet.GlobalRoute = h.GRH[:]
		}
		d.port.Send(packet)
	case kindFirmware:
		return d.write(h, d.port.Process(payload))
	case kindCapabilities:
		d.port.SetManager(h.Value&capIsSM != 0)
	default:
		return fmt.Errorf("a message of kind %d", h.Kind)
	}
	return nil
}

// receive passes on what the fabric says.
func (d *device) receive(status *sim.PortStatus) (err error) {
	for event := range d.port.Events() {
		if event.Packet != nil {
			err = d.writePacket(event.Packet)
		} else {
			err = d.writeStatus(event.Status, eventsBetween(status, event.Status))
			status = event.Status
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func eventsBetween(old, now *sim.PortStatus) (events uint32) {
	wasActive, isActive := old.State == fabric.Active, now.State == fabric.Active
	for event, happened := range map[uint32]bool{
		eventPortActive:       isActive && !wasActive,
		eventPortError:        wasActive && !isActive,
		eventLIDChange:        now.LID != old.LID || now.LMC != old.LMC,
		eventPKeyChange:       now.PKeys != old.PKeys,
		eventSMChange:         now.ManagerLID != old.ManagerLID || now.ManagerSL != old.ManagerSL,
		eventClientReregister: now.Reregistrations != old.Reregistrations,
		eventGIDChange:        now.Prefix != old.Prefix,
	} {
		if happened {
			events |= event
		}
	}
	return events
}

func (d *device) writePacket(p *sim.Datagram) error {
	h := header{
		Kind: kindPacket, LID: p.LID, PathBits: p.PathBits, SL: p.SL, PKeyIndex: p.PKeyIndex,
		SourceQP: p.SourceQP, DestinationQP: p.DestinationQP, QKey: p.QKey, HasGRH: p.GlobalRoute != nil,
	}
	copy(h.GRH[:], p.GlobalRoute)
	return d.write(h, p.Payload)
}

func (d *device) writeStatus(s *sim.PortStatus, events uint32) error {
	var status []byte
	for _, v := range []uint64{s.Prefix, uint64(s.GUID), uint64(s.NodeGUID)} {
		status = binary.BigEndian.AppendUint64(status, v)
	}
	status = binary.NativeEndian.AppendUint16(status, s.LID)
	status = binary.NativeEndian.AppendUint16(status, s.ManagerLID)
	status = append(status, s.LMC, s.ManagerSL, uint8(s.State), s.Physical)
	for _, key := range s.PKeys {
		status = binary.NativeEndian.AppendUint16(status, key)
	}
	return d.write(header{Kind: kindStatus, Value: events}, status)
}

func (d *device) write(h header, payload []byte) error {
	message, err := binary.Append(nil, binary.NativeEndian, h)
	if err == nil {
		_, err = d.file.Write(append(message, payload...))
	}
	return err
}
