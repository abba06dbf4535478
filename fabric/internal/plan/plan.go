// Package plan decides all that the fabric should hold. Make is pure: it sends nothing,
// stores nothing and reads no clock. Bring-up, repair, takeover, the loop test, dry runs
// and offline routing all call it, so none can disagree with another.
//
//	LIDs                    lids.go, by the rules of package lids
//	P_Keys                  pkeys.go, by the rules of package partition
//	port settings, states   ports.go
//	SL and VL tables        vl.go
//	alias GUIDs             aliases.go
//	drains, disabled ports  drains.go
//	LFTs                    routes.go calls routing; forwarding.go adds drained switches and loops.go's entries
//	MFTs                    multicast.go
package plan

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// Inputs are all that a Plan depends on. Make keeps what they point to, except Memory,
// and compares it by pointer: replace a value, never change it.
type Inputs struct {
	Observed *subnet.Observed
	Intent   *fabric.Intent // in force: with the default partition, and no expired drain
	Settings *Settings
	Groups   *Groups       // nil until a host has joined one
	Loops    *LoopRequest  // nil unless a loop test's entries are wanted, or may be in the switches
	Aliases  *alias.Tables // as hosts have registered them; it may be nil
	Memory   Memory
	// Reroute, if not nil, asks once for routes from nothing. Later plans that are given it repair those.
	Reroute *Reroute

	// Last is the previous plan, whose unchanged parts the new one shares. It may be nil.
	Last *Plan
	// Installed is the last forwarding that reached every switch, which is repaired. Without
	// it, the legal routes that were observed are kept.
	Installed *Forwarding
}

// Settings are the operator's choices that bear on a plan.
type Settings struct {
	SubnetPrefix   uint64
	LMC            uint8
	MaxVLs         uint8
	MKey           uint64
	MKeyProtection uint8
	MKeyLease      uint16 // seconds
	QoS            fabric.QoS
	// KeepLinkLimits leaves the enabled speeds and widths alone. ResetLinks lets an Active link be restarted to change its MTU or VLs.
	KeepLinkLimits, ResetLinks bool
	// LinkSpeeds and LinkWidths, unless empty, are all that ports may enable.
	LinkSpeeds wire.Speeds
	LinkWidths wire.Widths
	Timers     fabric.Timers
	Congestion *fabric.CongestionControl // nil leaves it alone

	Routing          routing.Options // with no earlier tables
	Classes          fabric.Classes
	AllowCreditLoops bool
	// Afresh routes from nothing, whatever the switches hold.
	Afresh bool
	// Route, if not nil, stands in for routing.Route.
	Route func(*routing.Graph, routing.Options) (*routing.Result, error)
}

// A Reroute is told from another by its address.
type Reroute struct{ _ byte }

// Memory is what ports were given before, by port GUID, so that one that returns gets the same.
type Memory struct {
	LIDs  lids.Memory
	PKeys map[fabric.GUID][]fabric.PKey
}

// A Plan is all that the fabric should hold. It is immutable.
type Plan struct {
	Observed *subnet.Observed
	Intent   *fabric.Intent
	Settings *Settings

	Nodes []*Node // in the order of Observed.Nodes
	// Topology is the observed one as it will be: every port with its LID, and every link Active.
	Topology *fabric.Topology
	// LIDChanges is how the memory of LIDs must change before any port is told.
	LIDChanges lids.Memory
	// Epoch rises whenever hosts must register with the SA again. It starts at 1.
	Epoch uint32

	Drains  Drains
	Loops   Loops
	Aliases *Aliases

	groups     *Groups
	registered *alias.Tables
	policy     *partition.Policy
	reroute    *Reroute // nil unless one is still to be done
	routes     *routes
	forwarding func() *Forwarding
}

// A Node is what one node should hold, other than forwarding tables. It is shared by
// later plans for as long as the node, its neighbours and the partitions stay the same.
type Node struct {
	Observed *subnet.NodeState
	Ports    []Port // by number

	view *fabric.Node // in Plan.Topology
}

// A Port is what one port should hold. Zero values leave the port as it is.
type Port struct {
	// Settings count if the port has a LID or a link. Fields that do not apply to it are as observed.
	Settings    wire.PortSettings
	HasSettings bool
	// State is Active, which the reconciler reaches through Armed, or Down to send the link
	// back to Init. Whether the port is disabled is in Drains.Physical.
	State fabric.PortState
	// AfterReset is what an Active link would get if it were restarted. It is zero if the link has that.
	AfterReset LinkParameters
	// Reregister says that the port can be told to register with the SA again.
	Reregister    bool
	OptionalPKeys bool          // there are no partitions, so it may serve with whatever keys it has
	PKeys         []fabric.PKey // by index
	NoRoomFor     []fabric.PKey // the keys that the Intent gives it, and its table cannot hold
	VLTables      *wire.VLTables
	Congestion    *fabric.CongestionControl
}

// LinkParameters are the settings that both ends must share, and that only a link which is not Active can change.
type LinkParameters struct {
	MTU uint16
	VLs uint8
}

// Make returns the plan for the inputs: Last itself, if none of them has changed. Its only
// error is a *LIDShortage. Routing is left until Forwarding is first called, so that it can
// run while ports are configured.
func Make(in Inputs) (*Plan, error) {
	last, reroute := in.Last, in.Reroute
	if in.Installed != nil && in.Installed.routes.reroute == reroute {
		reroute = nil
	}
	if last != nil && last.Observed == in.Observed && last.Intent == in.Intent && last.Settings == in.Settings &&
		last.groups == in.Groups && last.registered == in.Aliases && last.Loops.Request == in.Loops && last.reroute == reroute {
		return last, nil
	}
	p := &Plan{Observed: in.Observed, Intent: in.Intent, Settings: in.Settings, groups: in.Groups, registered: in.Aliases, reroute: reroute}
	p.adoptPartitions(last)
	fresh := p.shareNodes(last)
	if err := p.assignLIDs(fresh, last, in.Memory.LIDs); err != nil {
		return nil, err
	}
	p.planNodes(fresh, in.Memory.PKeys)
	p.planTopology(last)
	p.planAliases(last)
	p.planDrains(last)
	p.planLoops(in.Loops, in.Installed)
	p.planForwarding(last, in.Installed)
	return p, nil
}

// shareNodes takes the nodes that still hold from the last plan, and returns blank ones for the rest.
func (p *Plan) shareNodes(last *Plan) (fresh []*Node) {
	var basis *subnet.Observed
	if last != nil && last.policy == p.policy && last.Settings == p.Settings {
		basis = last.Observed
	}
	p.Nodes = make([]*Node, len(p.Observed.Nodes))
	kept := 0 // both lists are in GUID order
	for i, affected := range p.Observed.Affected(basis) {
		state := p.Observed.Nodes[i]
		if affected {
			p.Nodes[i] = &Node{Observed: state}
			fresh = append(fresh, p.Nodes[i])
			continue
		}
		for basis.Nodes[kept] != state {
			kept++
		}
		p.Nodes[i] = last.Nodes[kept]
	}
	return fresh
}

// planNodes fills in nodes that have only their LIDs. Most come out as they were, as when they have just
// been given what was planned, and those keep the ports that they share with the last plan.
func (p *Plan) planNodes(fresh []*Node, rememberedKeys map[fabric.GUID][]fabric.PKey) {
	vlTables, draft := vlTableCache{}, []Port(nil)
	for _, n := range fresh {
		before := n.Ports
		draft = draft[:0]
		for i := range before {
			draft = append(draft, Port{Settings: wire.PortSettings{LID: before[i].Settings.LID}})
		}
		n.Ports = draft
		p.planPorts(n)
		p.planPKeys(n, rememberedKeys)
		p.planVLTables(n, vlTables)
		n.Ports = before
		if !slices.EqualFunc(draft, before, Port.equal) {
			n.Ports = slices.Clone(draft)
		}
	}
}

func (p Port) equal(q Port) bool {
	sameVLTables := p.VLTables == q.VLTables || p.VLTables != nil && q.VLTables != nil && *p.VLTables == *q.VLTables
	return p.Settings == q.Settings && p.HasSettings == q.HasSettings && p.State == q.State && p.AfterReset == q.AfterReset &&
		p.Reregister == q.Reregister && p.OptionalPKeys == q.OptionalPKeys && p.Congestion == q.Congestion && sameVLTables &&
		slices.Equal(p.PKeys, q.PKeys) && (p.PKeys == nil) == (q.PKeys == nil) && slices.Equal(p.NoRoomFor, q.NoRoomFor)
}

// Node returns the plan of the node with that GUID, or nil.
func (p *Plan) Node(guid fabric.GUID) *Node {
	if i, ok := p.Observed.Index(guid); ok {
		return p.Nodes[i]
	}
	return nil
}

// Port returns the plan of a port of the topology.
func (p *Plan) Port(id fabric.PortID) *Port { return &p.Node(id.Node).Ports[id.Number] }

// ChangedSince returns the nodes that p does not share with old, which may be nil.
func (p *Plan) ChangedSince(old *Plan) (changed []*Node) {
	if old == nil {
		return p.Nodes
	}
	if old == p {
		return nil
	}
	rest := old.Nodes
	for _, n := range p.Nodes {
		for len(rest) > 0 && rest[0] != n && rest[0].GUID() <= n.GUID() {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] == n {
			rest = rest[1:]
		} else {
			changed = append(changed, n)
		}
	}
	return changed
}

// GUID returns the node's.
func (n *Node) GUID() fabric.GUID { return n.Observed.View.GUID }
