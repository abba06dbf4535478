package mad

import (
	"bytes"
	"strings"
)

// NodeInfo says what a node is, and which of its ports the request came in by.
type NodeInfo Data

func (n *NodeInfo) BaseVersion() uint8      { return n[0] }
func (n *NodeInfo) NodeType() uint8         { return n[2] }
func (n *NodeInfo) NumPorts() uint8         { return n[3] }
func (n *NodeInfo) SystemImageGUID() uint64 { return get64(n[4:]) }
func (n *NodeInfo) NodeGUID() uint64        { return get64(n[12:]) }
func (n *NodeInfo) PortGUID() uint64        { return get64(n[20:]) }
func (n *NodeInfo) PartitionCap() uint16    { return get16(n[28:]) }
func (n *NodeInfo) DeviceID() uint16        { return get16(n[30:]) }
func (n *NodeInfo) LocalPortNum() uint8     { return n[36] }
func (n *NodeInfo) VendorID() uint32        { return get32(n[36:]) & 0xFF_FFFF }

func (n *NodeInfo) SetVersions(base, class uint8) { n[0], n[1] = base, class }
func (n *NodeInfo) SetNodeType(v uint8)           { n[2] = v }
func (n *NodeInfo) SetNumPorts(v uint8)           { n[3] = v }
func (n *NodeInfo) SetSystemImageGUID(v uint64)   { put64(n[4:], v) }
func (n *NodeInfo) SetNodeGUID(v uint64)          { put64(n[12:], v) }
func (n *NodeInfo) SetPortGUID(v uint64)          { put64(n[20:], v) }
func (n *NodeInfo) SetPartitionCap(v uint16)      { put16(n[28:], v) }
func (n *NodeInfo) SetDeviceID(v uint16)          { put16(n[30:], v) }
func (n *NodeInfo) SetLocalPortNum(v uint8)       { n[36] = v }
func (n *NodeInfo) SetVendorID(v uint32)          { put32(n[36:], uint32(n[36])<<24|v&0xFF_FFFF) }

// NodeDescription is text that the node's owner chose.
type NodeDescription Data

// Text returns the description up to its first NUL, as valid UTF-8.
func (d *NodeDescription) Text() string {
	text, _, _ := bytes.Cut(d[:], []byte{0})
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// SetText stores as much of text as fits.
func (d *NodeDescription) SetText(text string) { clear(d[copy(d[:], text):]) }
