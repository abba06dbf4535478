package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

func (v *Verified) checkPorts(changed []*plan.Node, proved *plan.Plan) error {
	for _, n := range changed {
		for number := range n.Ports {
			if err := v.checkPort(n, uint8(number)); err != nil {
				return fmt.Errorf("%s %w", n.Observed.View.PortName(uint8(number)), err)
			}
		}
	}
	if err := v.checkDisabledPorts(); err != nil || !slices.ContainsFunc(changed, func(n *plan.Node) bool { return !v.hasProvedLIDs(n, proved) }) {
		return err
	}
	return v.checkLIDs()
}

func (v *Verified) checkPort(n *plan.Node, number uint8) error {
	t, port, view := v.plan.Observed.Topology, &n.Ports[number], n.Observed.View
	peer := view.Ports[number].Peer
	switch {
	case n.Observed.IsAddressable(number):
		if n.Observed.PKeyCapacity(number) > 0 && port.PKeys == nil {
			return errors.New("would keep whatever P_Keys it has")
		}
		return v.checkKeys(n, view.PortID(number), port.PKeys)
	case peer.IsZero() && port.State == fabric.Active:
		return errors.New("would be Active with no known neighbour")
	case v.grants.open || n.Observed.Switch == nil:
		return nil
	case peer.IsZero():
		if n.Observed.Ports[number].Info.State > fabric.Init && port.State != fabric.Down {
			return errors.New("would go on carrying the traffic of an unknown node")
		}
		return nil
	case t.Node(peer.Node).Type == fabric.Switch:
		return nil
	}
	if sw := n.Observed.Switch; sw.PKeyCapacity > 0 && sw.EnforcesInbound && (!port.Settings.EnforceInbound || port.PKeys == nil) {
		return errors.New("would not hold its host to its partitions")
	}
	if sw := n.Observed.Switch; sw.ChecksSourceLIDs && port.Settings.LID != v.plan.Port(peer).Settings.LID {
		return errors.New("would not hold its host to its LID")
	}
	return v.checkKeys(n, peer, port.PKeys)
}

// checkKeys judges a table of n that is for an addressable port: its own, or its host's.
func (v *Verified) checkKeys(n *plan.Node, holder fabric.PortID, keys []fabric.PKey) error {
	t := v.plan.Observed.Topology
	if aside := n.Observed.Info.ManagementKeys; aside.Limited != 0 && len(keys) > 0 {
		manages := slices.Contains(keys, fabric.DefaultPartition|fabric.FullMember)
		if slices.Index(keys, fabric.DefaultPartition) != int(aside.Limited) && (!manages || !aside.OneAtATime) {
			return errors.New("would lose its limited management key")
		}
		if manages && !t.Port(holder).ManagementAllowed && holder != t.Origin() {
			return fmt.Errorf("would hold the full management key, which its switch does not allow %s", t.PortName(holder))
		}
	}
	return v.grants.check(t, holder, keys)
}

func (v *Verified) checkDisabledPorts() error {
	drains := &v.plan.Drains
	for id, state := range drains.Physical {
		if port := drains.InService.Port(id); state == wire.Disable && port != nil && !port.Peer.IsZero() {
			return fmt.Errorf("%s would be disabled while it is routed", v.plan.Topology.PortName(id))
		}
	}
	return nil
}

// hasProvedLIDs reports whether a node has, and is routed at, just the LIDs that it had in an earlier plan, which may be nil.
func (v *Verified) hasProvedLIDs(n *plan.Node, proved *plan.Plan) bool {
	if proved == nil || proved.Node(n.GUID()) == nil || len(proved.Node(n.GUID()).Ports) != len(n.Ports) {
		return false
	}
	was, routed := proved.Node(n.GUID()), v.plan.Topology.Node(n.GUID())
	for i := range n.Ports {
		is, had := &n.Ports[i].Settings, &was.Ports[i].Settings
		if n.Observed.IsAddressable(uint8(i)) && (!was.Observed.IsAddressable(uint8(i)) || is.LID != had.LID || is.LMC != had.LMC || routed.Ports[i].LID != is.LID) {
			return false
		}
	}
	return true
}

// checkLIDs proves that every addressable port has LIDs of its own, and that those are the ones routed.
func (v *Verified) checkLIDs() error {
	taken := make([]bool, routing.MaxUnicastLID+1)
	for i, n := range v.plan.Nodes {
		ports, routed := n.Ports, v.plan.Topology.Nodes()[i]
		if n.Observed.Switch != nil {
			ports = ports[:1]
		}
		for number := range ports {
			if !n.Observed.IsAddressable(uint8(number)) {
				continue
			}
			s := &ports[number].Settings
			first, count := int(s.LID), 1<<s.LMC
			if first == 0 || first%count != 0 || first+count > len(taken) || routed.Ports[number].LID != s.LID {
				return fmt.Errorf("%s would have LID %d with LMC %d, which cannot be routed", routed.PortName(uint8(number)), s.LID, s.LMC)
			}
			for lid := first; lid < first+count; lid++ {
				if taken[lid] {
					return fmt.Errorf("%s would share LID %d with another port", routed.PortName(uint8(number)), lid)
				}
				taken[lid] = true
			}
		}
	}
	return nil
}
