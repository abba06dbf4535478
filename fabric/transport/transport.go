// Package transport is the seam between Heddle and a fabric: one local port that
// sends and receives management datagrams (MADs). Linux's device, ibsim and the
// embedded simulator all stand behind it.
package transport

import (
	"errors"
	"time"
)

// PermissiveLID addresses a packet that travels by directed route.
const PermissiveLID = 0xFFFF

var (
	// ErrClosed is what a Transport returns after Close.
	ErrClosed = errors.New("the transport is closed")
	// ErrDeviceLost is wrapped by errors after which the Transport is of no more
	// use. The port may come back, and can then be opened again.
	ErrDeviceLost = errors.New("the device is gone")
)

// A Transport is an open port. Send may be called from many goroutines, and
// Receive from one.
type Transport interface {
	// Send queues one packet, and does not keep it. Unless the error is ErrClosed
	// or ErrDeviceLost it concerns that packet alone. It must not wait for good
	// on Receive being called, since Receive's caller sends too.
	Send(*Packet) error
	// Receive waits for the next packet, and reuses the capacity of its MAD.
	// Any error is final.
	Receive(*Packet) error
	// Claim makes the port a subnet manager's until Close: it sets IsSM, and lets
	// in requests and traps. Before that, only replies arrive.
	Claim() error
	// Close wakes a waiting Receive.
	Close() error
}

// A Kind is a kind of fabric.
type Kind uint8

// The kinds of fabric.
const (
	InfiniBand Kind = iota
	OmniPath
)

// KindOf returns the kind of fabric that a port leads to. One that leads to another
// than InfiniBand says so by a method, Kind() Kind, which a wrapper must pass on.
func KindOf(t Transport) Kind {
	if port, tells := t.(interface{ Kind() Kind }); tells {
		return port.Kind()
	}
	return InfiniBand
}

// A Packet is one management message, and the port that it goes to or came from.
// To answer a request, send its Address back unchanged.
//
// A transport may overwrite the top 32 bits of a request's transaction id.
type Packet struct {
	Address
	// MAD has 256 bytes, except for a subnet administration message with the RMPP
	// Active flag, which has its exact length: the transport segments it.
	// On Omni-Path, one of base version 0x80 has any length up to 2,048 without that flag.
	MAD []byte
	// Timeout is how long a reply to this request is wanted. Zero means that none is.
	Timeout time.Duration
	// Lost marks a notice that a request of ours will get no reply. Only the first
	// 24 bytes of MAD are then valid. A request can also vanish without one.
	Lost bool
}

// An Address is the far end of a packet.
type Address struct {
	LID       uint16
	QP        uint32 // 0 for subnet management, 1 for all other classes
	SL        uint8
	PathBits  uint8  // which of the local port's LIDs
	PKeyIndex uint16 // into the local port's table
	Global    GlobalRoute
}

// A GlobalRoute is the optional header that addresses a packet by GID.
type GlobalRoute struct {
	Present      bool
	GID          [16]byte
	GIDIndex     uint8
	HopLimit     uint8
	TrafficClass uint8
	FlowLabel    uint32
}
