package subnet

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// A Node is a CA, a switch or a router, as it last answered.
type Node struct {
	GUID   fabric.GUID
	Type   fabric.NodeType
	Ports  []Port  // by number
	Switch *Switch // nil on other nodes
	Pace   wire.Pace

	subnet      *Subnet
	info        *wire.NodeInfo
	description string
	namesake    bool       // as of the last Observed
	state       *NodeState // as last observed
	stale       bool       // it has changed since
}

// A Switch is what only a switch has.
type Switch struct {
	// Adopted is set once the election has shown that no other master has the switch.
	Adopted bool
	// PortStateChange is that bit as last seen. It is kept out of Info, so that clearing it outdates no plan.
	PortStateChange bool
	// BlankAboveTop says that the rest of the LFT block which holds its top is known to be empty.
	BlankAboveTop bool
	// MustRewrite says that its LFT entries may mean more than they show, until each is written again.
	MustRewrite bool
	// ShortMFT holds the blocks that it was given and stored only part of, by index.
	ShortMFT wire.MFT

	adaptive bool
	info     *wire.SwitchInfo
	lft      *routing.Table
	unknown  []int
	mft      wire.MFT

	path    wire.Path
	via     *Port // the last port that path leaves by; nil on the local switch
	reached bool
	stall   *Trouble
	mute    bool // it is stalled, or its route crosses a switch that is
}

// Info returns the node's NodeInfo, as seen through one of its ports.
func (n *Node) Info() *wire.NodeInfo { return n.info }

// SetInfo records a NodeInfo with the node's GUID, type and number of ports.
func (n *Node) SetInfo(info *wire.NodeInfo) {
	if n.info == nil || n.info.System != info.System || n.info.PKeyCapacity != info.PKeyCapacity {
		n.info = info
		n.touch()
	}
}

// SetDescription records the node's NodeDescription.
func (n *Node) SetDescription(text string) {
	if text != n.description {
		n.description, n.subnet.changes.names = text, true
		n.touch()
	}
}

// Name returns what to call the node in a message.
func (n *Node) Name() string { return n.label().Name() }

func (n *Node) label() *fabric.Node {
	return (&fabric.Node{GUID: n.GUID, Description: n.description, Namesake: n.namesake}).Renamed(n.subnet.names)
}

// Info returns the switch's SwitchInfo, which is zero until it has been read.
func (s *Switch) Info() *wire.SwitchInfo { return s.info }

// SetSwitchInfo records a switch's reply to a Get. A top that is not the one last seen
// means a reset or another writer, after which nothing is known of its tables.
func (n *Node) SetSwitchInfo(info *wire.SwitchInfo) {
	if info.Settings.LFTTop != n.Switch.info.Settings.LFTTop {
		n.SetLFT(nil, nil)
		n.SetMFT(nil)
		n.Switch.BlankAboveTop = false
	}
	n.AcknowledgeSwitchInfo(info)
}

// AcknowledgeSwitchInfo records a switch's reply to a Set.
func (n *Node) AcknowledgeSwitchInfo(info *wire.SwitchInfo) {
	held := *info
	n.Switch.PortStateChange, held.PortStateChange = info.PortStateChange, false
	if held != *n.Switch.info {
		n.Switch.info = &held
		n.touch()
	}
}

// SetAdaptive records whether a switch has adaptive routing on.
func (n *Node) SetAdaptive(on bool) {
	if on != n.Switch.adaptive {
		n.Switch.adaptive, n.Switch.MustRewrite = on, on
		n.touch()
	}
}

// LFT returns what the switch acknowledged or was read to hold; nil if nothing is known.
func (s *Switch) LFT() *routing.Table { return s.lft }

// HasRoutes reports whether the switch is known to forward anything.
func (s *Switch) HasRoutes() bool {
	for range s.lft.Entries() {
		return true
	}
	return false
}

// UnknownBlocks lists those that were sent and not acknowledged. In LFT, the entries that they would have changed are blank.
func (s *Switch) UnknownBlocks() []int { return s.unknown }

// SetLFT records what a switch holds, and the blocks of which that cannot be said.
func (n *Node) SetLFT(table *routing.Table, unknown []int) {
	if table != n.Switch.lft {
		n.subnet.changes.tables = true
	}
	n.Switch.lft, n.Switch.unknown = table, unknown
}

// MFT returns the blocks that the switch acknowledged or was read to hold.
func (s *Switch) MFT() wire.MFT { return s.mft }

// SetMFT records what a switch holds.
func (n *Node) SetMFT(table wire.MFT) {
	if len(table)+len(n.Switch.mft) > 0 {
		n.subnet.changes.tables = true
	}
	n.Switch.mft = table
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
