package subnet

import (
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/routing"
)

// maxPKeys bounds the part of a partition table that is used. Adapters have 128 entries.
const maxPKeys = 1024

// A Node is an adapter, a switch or a router, as it last answered.
type Node struct {
	GUID   fabric.GUID
	Type   fabric.NodeType
	Ports  []Port  // by number
	Switch *Switch // nil on other nodes

	subnet           *Subnet
	info             mad.NodeInfo
	description      string
	view             *fabric.Node
	checkup          *checkup
	attributes       *Attributes
	stale, unsettled bool // see watchlist
}

// A Switch is what only a switch has.
type Switch struct {
	Info mad.SwitchInfo
	// Table is what the switch acknowledged or was read to hold; nil if nothing is known.
	Table *routing.Table
	// Unknown lists blocks that were sent and not acknowledged. They are blank in Table.
	Unknown []int
	// Multicast holds the acknowledged tiles of the multicast table, by modifier.
	Multicast map[uint32]mad.MulticastTile

	path    mad.Path
	via     *Port // the last port that path leaves by; nil on the local switch
	reached bool
}

// A Port is one port of a node, as it last answered.
type Port struct {
	Node   *Node
	Peer   *Port
	Number uint8
	GUID   fabric.GUID // end ports and a switch's port 0
	// LID is the one assigned to it in this term, which it may not hold yet.
	LID fabric.LID
	Readiness
	// Trouble is what is wrong at the far end of its cable. Share sets it, and anyone may clear it.
	Trouble *Trouble
	// Indulged is when a silent neighbour was last given its full time to answer.
	Indulged time.Time

	info     mad.PortInfo
	fdr10    bool
	failures uint8 // troubles in a row
	pkeys    []fabric.PKey
	mkey     uint64
	lastPeer *Node // to name a neighbour that no longer says who it is
}

// Readiness says what a port is known to hold. It is all forgotten when its cable changes.
type Readiness struct {
	Configured  bool // its addresses and link parameters
	Partitioned bool // the P_Keys that the policy gives it
	Shaped      bool // its lane tables
	Confirmed   bool // the cable that it was discovered with, now that it is armed
	Registered  bool // its host has joined through this manager
}

// A Trouble keeps a cable out of use, or marks its far end as unwell, until a
// later look finds all well. Ports with one cause share one Trouble.
type Trouble struct {
	Kind    fabric.ProblemKind
	Message string
	RetryAt time.Time
}

// Info returns the node's NodeInfo, as seen through one of its ports.
func (n *Node) Info() *mad.NodeInfo { return &n.info }

// SetInfo records a NodeInfo with the node's GUID, type and number of ports.
func (n *Node) SetInfo(info *mad.NodeInfo) {
	if n.info.SystemImageGUID() != info.SystemImageGUID() || n.view == nil {
		n.touch()
	}
	n.info = *info
}

// SetDescription records the node's NodeDescription.
func (n *Node) SetDescription(text string) {
	if text == n.description {
		return
	}
	n.description = text
	n.touch()
	for i := range n.Ports {
		n.Ports[i].Partitioned = false // a partition may name the host
	}
}

// HostName returns the machine's name within the description.
func (n *Node) HostName() string { return fabric.HostName(n.description) }

// SetSwitchInfo records a switch's reply. A top that is not the one last seen
// means a reset or another writer, after which nothing is known of the table.
func (n *Node) SetSwitchInfo(info *mad.SwitchInfo) {
	s := n.Switch
	if info.LinearFDBTop() != s.Info.LinearFDBTop() {
		s.Table, s.Unknown, s.Multicast = nil, nil, nil
	}
	n.AcknowledgeSwitchInfo(info)
}

// AcknowledgeSwitchInfo records a SwitchInfo that the switch was given.
func (n *Node) AcknowledgeSwitchInfo(info *mad.SwitchInfo) {
	if *info != n.Switch.Info {
		n.Switch.Info = *info
		n.touch()
	}
}

// Name returns what to call the node in a message.
func (n *Node) Name() string { return n.label().Name() }

func (n *Node) label() *fabric.Node {
	return (&fabric.Node{GUID: n.GUID, Description: n.description}).Renamed(n.subnet.names)
}

// Hops returns the length of the directed route to a switch.
func (s *Switch) Hops() int { return len(s.path) }

// Parent returns the switch before this one on its directed route, or nil.
func (s *Switch) Parent() *Node {
	if s.via == nil || s.via.Node.Switch == nil {
		return nil
	}
	return s.via.Node
}

// ID returns the port's name in a topology.
func (p *Port) ID() fabric.PortID { return fabric.PortID{Node: p.Node.GUID, Number: p.Number} }

// Name returns what to call the port in a message.
func (p *Port) Name() string { return p.Node.label().PortName(p.Number) }

// NeighbourName returns what to call the node at the far end, known or not.
func (p *Port) NeighbourName() string {
	if p.lastPeer == nil {
		return "the node cabled to " + p.Name()
	}
	return p.lastPeer.Name() + ", cabled to " + p.Name() + ","
}

// Info returns the port's PortInfo, for reading.
func (p *Port) Info() *mad.PortInfo { return &p.info }

// State returns the port's state; zero until it has been read.
func (p *Port) State() fabric.PortState { return fabric.PortState(p.info.PortState()) }

// SetInfo records the port's reply to a Get or a Set.
func (p *Port) SetInfo(info *mad.PortInfo) {
	if p.IsAddressable() && info.MKey() != 0 {
		p.mkey = info.MKey()
	}
	if info.PortState() == uint8(fabric.Down) {
		p.failures = 0
	}
	if p.IsAddressable() && info.CapabilityMask()&mad.CapIsSM != 0 {
		p.Node.subnet.managers[p] = true
	}
	if !info.SameSettings(&p.info) {
		p.Node.touch()
	}
	p.info = *info
}

// SetFDR10 records that the port's QDR is really FDR10.
func (p *Port) SetFDR10(on bool) {
	if on != p.fdr10 {
		p.fdr10 = on
		p.Node.touch()
	}
}

// PKeys returns the port's partition table, or nil if it is unknown.
func (p *Port) PKeys() []fabric.PKey { return p.pkeys }

// SetPKeys records the port's partition table.
func (p *Port) SetPKeys(keys []fabric.PKey) {
	if keys = partition.Trim(keys); !slices.Equal(keys, p.pkeys) {
		p.pkeys, p.Partitioned = append([]fabric.PKey(nil), keys...), false
		p.Node.touch()
	}
}

// PKeyCapacity returns the size of the port's partition table, as far as Heddle uses it.
func (p *Port) PKeyCapacity() int {
	if p.IsAddressable() {
		return min(int(p.Node.info.PartitionCap()), maxPKeys)
	}
	return min(int(p.Node.Switch.Info.PartitionEnforcementCap()), maxPKeys)
}

// SwitchPortNumber returns the port's number as attribute modifiers want it: zero
// on an adapter, which answers for the port that the request came in by.
func (p *Port) SwitchPortNumber() uint8 {
	if p.Node.Switch == nil {
		return 0
	}
	return p.Number
}

// IsAddressable reports whether the port has a LID, keys and capabilities of its own.
func (p *Port) IsAddressable() bool { return (p.Node.Switch != nil) == (p.Number == 0) }

// Management returns the port whose keys and capabilities hold for p.
func (p *Port) Management() *Port {
	if p.Node.Switch != nil {
		return &p.Node.Ports[0]
	}
	return p
}

// IsTrunk reports whether the port's cable joins two switch ports.
func (p *Port) IsTrunk() bool {
	return p.Peer != nil && p.Node.Switch != nil && p.Peer.Node.Switch != nil
}

// Modifier returns the attribute modifier that selects the port's PortInfo.
func (p *Port) Modifier() uint32 {
	if p.Management().info.CapabilityMask()&mad.CapExtendedSpeeds != 0 {
		return uint32(p.Number) | mad.ExtendedSpeeds
	}
	return uint32(p.Number)
}
