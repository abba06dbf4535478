package sa

import (
	"cmp"
	"math"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire/infiniband"
	"github.com/heddle-sm/heddle/routing"
)

// A View is the fabric as one sweep left it. Its functions are called from the
// SA's goroutines, also during later sweeps. With a nil one, the
// records that depend on it are absent.
type View struct {
	*fabric.Snapshot // it has an Intent, and its topology's Origin is the SM's port
	Node             func(fabric.GUID) *subnet.NodeState
	Managers         func() []fabric.Manager // this one first
	Activity         func() uint32           // this SM's ActCount
	// Multicast returns what a switch has acknowledged.
	Multicast func(sw fabric.GUID, mlid fabric.LID) routing.PortMask
	// MulticastCapacity is the least MulticastFDBCap. Zero sets no limit.
	MulticastCapacity int
	SLToVL            func(port fabric.PortID, in uint8) (mad.Data, bool)
	VLArbitration     func(port fabric.PortID, block uint8) (mad.Data, bool) // blocks 1 to 4
}

// ViewOf returns a view of a snapshot, with what the observation that it was made from adds to it.
func ViewOf(snapshot *fabric.Snapshot, observed *subnet.Observed) *View {
	v := &View{Snapshot: snapshot, Node: observed.Node}
	for _, n := range observed.Nodes {
		if n.Switch != nil && n.Switch.MFTCapacity > 0 {
			v.MulticastCapacity = min(n.Switch.MFTCapacity, cmp.Or(v.MulticastCapacity, math.MaxInt))
		}
	}
	given := func(id fabric.PortID) (_ *subnet.ObservedPort, ok bool) {
		if port := observed.Topology.Port(id); port == nil || port.Peer.IsZero() {
			return nil, false
		}
		return observed.Port(id), observed.Port(id).VLTables != nil
	}
	v.SLToVL = func(id fabric.PortID, _ uint8) (mad.Data, bool) {
		if port, ok := given(id); ok && port.VLTables.MapsSLs {
			return infiniband.SLToVL(port.VLTables), true
		}
		return mad.Data{}, false
	}
	v.VLArbitration = func(id fabric.PortID, block uint8) (mad.Data, bool) {
		if port, ok := given(id); ok {
			return infiniband.VLArbitration(port.VLTables, port.Info, block)
		}
		return mad.Data{}, false
	}
	return v
}

func (v *View) isLocal(gid fabric.GID) bool {
	return gid.Prefix() == fabric.DefaultSubnetPrefix || gid.Prefix() == v.SubnetPrefix && gid.Prefix() != 0
}

// byGUID finds only ports that hold a LID.
func (v *View) byGUID(guid fabric.GUID) (_ fabric.Endpoint, ok bool) {
	e, ok := v.Topology.ByPortGUID(guid)
	return e, ok && e.LID != 0
}

// endpointOf returns the port that holds the address of id: on a switch, port 0.
func (v *View) endpointOf(id fabric.PortID) fabric.Endpoint {
	n := v.Topology.Node(id.Node)
	if n.Type == fabric.Switch {
		id.Number = 0
	}
	return fabric.Endpoint{Node: n, Number: id.Number, LID: n.Ports[id.Number].LID}
}

// self returns the SM's own addresses.
func (v *View) self() (fabric.LID, fabric.GID) {
	if v.Topology.Origin().IsZero() {
		return 0, fabric.GID{}
	}
	e := v.endpointOf(v.Topology.Origin())
	return e.LID, v.GID(e)
}

func (v *View) isMember(e fabric.Endpoint, partition fabric.PKey) bool {
	return v.Topology.PKeys(e).Find(partition) != 0
}

func (v *View) attributes(n *fabric.Node) *subnet.NodeState {
	if v.Node == nil {
		return nil
	}
	return v.Node(n.GUID)
}

func (v *View) mlids() int {
	const all = int(fabric.LastMLID-fabric.FirstMLID) + 1
	if v.MulticastCapacity <= 0 {
		return all
	}
	return min(v.MulticastCapacity, all)
}

// inService reports whether a port can be talked to. A switch's own port has no link to train.
func inService(e fabric.Endpoint) bool {
	return e.LID != 0 && (e.Node.Type == fabric.Switch || e.Port().State == fabric.Active)
}
