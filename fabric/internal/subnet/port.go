package subnet

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// unread stands for the PortInfo of every port that has not answered yet.
var unread = new(wire.PortInfo)

// A Port is one port of a node, as it last answered.
type Port struct {
	Node *Node
	Peer *Port
	GUID fabric.GUID // end ports and a switch's port 0
	Acks Acks
	// Trouble is what is wrong at the far end of its link. Share sets it, and anyone may clear it.
	Trouble *Trouble
	// FarPace is that of whoever is at the far end, until the link is known.
	FarPace wire.Pace
	Number  uint8

	prepared     bool
	failures     uint8 // troubles in a row
	info         *wire.PortInfo
	pkeys        []fabric.PKey
	vlTables     *wire.VLTables
	mkey         uint64
	lastPeer     *Node       // to name a neighbour that no longer says who it is
	lastPeerGUID fabric.GUID // of its port, when the link was forgotten
}

// Acks is what a port's replies to Sets have shown, and no Get could. It is all
// forgotten when the port's link changes.
type Acks struct {
	Configured bool // it has taken its settings, and has not changed since
	Confirmed  bool // its link still led to the same port once it was armed
	// CongestionSilences is how often its agent for congestion control did not answer.
	CongestionSilences uint8
	Declined           wire.Fields // it accepted a Set of these, and kept its own values
	Rejected           wire.Fields // it refuses a Set that would change these
	Registered         uint32      // the epoch in which its host last registered with the SA
	// Refusals holds the optional items that it said no to. They are not offered again.
	Refusals map[fabric.ItemKind]error
	// Aliases are the blocks of GUIDs that it holds, and OfferedAliases the last that it was sent.
	Aliases, OfferedAliases alias.Table
	Congestion              *fabric.CongestionControl // that it has taken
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

// Info returns the port's PortInfo, which is zero until it has been read.
func (p *Port) Info() *wire.PortInfo { return p.info }

// State returns the port's state; zero until it has been read.
func (p *Port) State() fabric.PortState { return p.info.State }

// SetInfo records the port's reply to a Get. Whatever differs from its last reply may
// be somebody else's doing.
func (p *Port) SetInfo(info *wire.PortInfo) {
	if info != p.info {
		p.Acks.Configured = false
	}
	p.Acks.Declined &^= info.Settings.Diff(&p.info.Settings)
	p.AcknowledgeInfo(info)
}

// AcknowledgeInfo records the port's reply to a Set.
func (p *Port) AcknowledgeInfo(info *wire.PortInfo) {
	if p.IsAddressable() && info.Settings.MKey != 0 {
		p.mkey = info.Settings.MKey
	}
	if info.State == fabric.Down {
		p.failures = 0
	}
	if p.IsAddressable() && info.IsSM {
		p.Node.subnet.managers[p] = true
	}
	if info == p.info {
		return
	}
	// Most of a switch's ports answer alike, and one copy does for them.
	if p.Number > 0 && *info == *p.Node.Ports[p.Number-1].info {
		info = p.Node.Ports[p.Number-1].info
	}
	p.info = info
	p.Node.touch()
}

// ForgetAcks has the port configured again, as if it were new.
func (p *Port) ForgetAcks() {
	p.Acks, p.vlTables, p.prepared = Acks{}, nil, false
	if p.Number == 0 && p.Node.Switch != nil {
		p.Node.Switch.ShortMFT = nil
	}
	p.Node.touch()
}

// Refuse records that the port said no to an optional item.
func (p *Port) Refuse(item fabric.ItemKind, err error) {
	if p.Acks.Refusals == nil {
		p.Acks.Refusals = map[fabric.ItemKind]error{}
	}
	p.Acks.Refusals[item] = err
	p.Node.touch()
}

// KeepsLinkParameters reports whether the port has been seen not to take another MTU or other VLs.
func (p *Port) KeepsLinkParameters() bool {
	return (p.Acks.Declined|p.Acks.Rejected)&wire.LinkParameters != 0 || p.Acks.Refusals[fabric.ItemLinkReset] != nil
}

// PKeys returns the port's P_Key table, or nil if it is unknown.
func (p *Port) PKeys() []fabric.PKey { return p.pkeys }

// SetPKeys records the port's P_Key table.
func (p *Port) SetPKeys(keys []fabric.PKey) {
	keys = wire.TrimPKeys(keys)
	if !slices.Equal(keys, p.pkeys) {
		p.pkeys = append([]fabric.PKey(nil), keys...)
		p.Node.touch()
	}
}

// PKeyCapacity returns the size of the port's P_Key table, as far as Heddle uses it.
func (p *Port) PKeyCapacity() int { return pkeyCapacity(p.Node.info, p.switchInfo(), p.Number) }

func pkeyCapacity(node *wire.NodeInfo, sw *wire.SwitchInfo, port uint8) int {
	const mostUsed = 1024 // CAs have 128
	if sw == nil || port == 0 {
		return min(node.PKeyCapacity, mostUsed)
	}
	return min(sw.PKeyCapacity, mostUsed)
}

func (p *Port) switchInfo() *wire.SwitchInfo {
	if p.Node.Switch == nil {
		return nil
	}
	return p.Node.Switch.info
}

// VLTables returns those that the port was last given, or nil.
func (p *Port) VLTables() *wire.VLTables { return p.vlTables }

// SetVLTables records what the port was given.
func (p *Port) SetVLTables(tables *wire.VLTables) {
	p.vlTables = tables
	p.Node.touch()
}

// SetPrepared records whether the port took what its link needs to be armed.
func (p *Port) SetPrepared(prepared bool) {
	p.prepared = prepared
	p.Node.touch()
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

// IsISL reports whether the port's link joins two switch ports.
func (p *Port) IsISL() bool { return p.Node.Switch != nil && p.leadsToSwitch() }

func (p *Port) leadsToSwitch() bool { return p.Peer != nil && p.Peer.Node.Switch != nil }
