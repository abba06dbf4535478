// Package fabric is Heddle's vocabulary: what is cabled (Topology), one
// generation of it with its LFTs (Snapshot), and the path tracer that reads them.
package fabric

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/routing"
)

type (
	// A GUID names a node, a port or a system for life.
	GUID = routing.GUID
	// A LID is the address that switches forward by. Zero means none.
	LID = routing.LID
)

// DefaultSubnetPrefix is the link-local prefix of a subnet that no router joins to another.
const DefaultSubnetPrefix uint64 = 0xfe80 << 48

// ParseGUID reads up to 16 hexadecimal digits, with or without 0x or colons.
func ParseGUID(text string) (GUID, error) {
	digits := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(text), "0x"), ":", "")
	value, err := strconv.ParseUint(digits, 16, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a GUID: want up to 16 hexadecimal digits", text)
	}
	return GUID(value), nil
}

// A GID is a port's global address, or a multicast group's. It is written like
// an IPv6 address.
type GID [16]byte

// NewGID returns the address of a port in a subnet.
func NewGID(prefix uint64, port GUID) (g GID) {
	binary.BigEndian.PutUint64(g[:8], prefix)
	binary.BigEndian.PutUint64(g[8:], uint64(port))
	return g
}

// ParseGID reads a GID in IPv6 notation.
func ParseGID(text string) (GID, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || !address.Is6() || address.Zone() != "" {
		return GID{}, fmt.Errorf("%q is not a GID: want the form fe80::2:c903:10:1", text)
	}
	return address.As16(), nil
}

// Prefix returns the subnet's half of the address.
func (g GID) Prefix() uint64 { return binary.BigEndian.Uint64(g[:8]) }

// GUID returns the port's half of the address.
func (g GID) GUID() GUID { return GUID(binary.BigEndian.Uint64(g[8:])) }

func (g GID) String() string { return netip.AddrFrom16(g).String() }

// A PKey names a partition in its low 15 bits. The top bit marks a full member.
type PKey uint16

func (k PKey) String() string { return fmt.Sprintf("0x%04x", uint16(k)) }

// A PortID names a port by its node's GUID. The zero PortID names none.
type PortID struct {
	Node   GUID
	Number uint8
}

// IsZero reports whether id names no port.
func (id PortID) IsZero() bool { return id.Node == 0 }

// Compare orders ports by node, then by number.
func (id PortID) Compare(other PortID) int {
	if id.Node != other.Node {
		return cmp.Compare(id.Node, other.Node)
	}
	return cmp.Compare(id.Number, other.Number)
}

// Less reports whether id comes before other.
func (id PortID) Less(other PortID) bool { return id.Compare(other) < 0 }

func (id PortID) String() string { return fmt.Sprintf("%v/%d", id.Node, id.Number) }
