package verify

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// A switch whose agent has stalled goes on forwarding, and cannot be written to. One that passes
// nothing from one ISL to another may lag behind the plan in the entries that only its own hosts use.
// Their packets enter other switches, whose routes to every LID were proved, and no ISL
// waits on the links that they leave by, so they can close no loop.

// An Obstacle is a stalled switch that cannot safely lag behind the plan.
type Obstacle struct {
	Switch fabric.GUID
	Why    string
}

func (o *Obstacle) Error() string { return fmt.Sprintf("%v does not answer, and %s", o.Switch, o.Why) }

// checkStalledPorts refuses to leave a host that cannot be reached with access that the plan takes away.
func (v *Verified) checkStalledPorts() error {
	for _, guid := range v.plan.Observed.Stalled {
		n := v.plan.Observed.Topology.Node(guid)
		for _, p := range n.Ports {
			if far := v.plan.Observed.Node(p.Peer.Node); far == nil || far.Switch != nil || p.Peer == v.plan.Topology.Origin() {
				continue
			}
			planned := v.plan.Port(p.Peer).PKeys
			loses := func(key fabric.PKey) bool {
				return key.Partition() != 0 && !slices.Contains(planned, key) && !slices.Contains(planned, key|fabric.FullMember)
			}
			if held := v.plan.Observed.Port(p.Peer).PKeys; held == nil && v.plan.Enforces() || slices.ContainsFunc(held, loses) {
				return &Obstacle{guid, "one of its hosts may hold a P_Key that it must not"}
			}
		}
	}
	return nil
}

// withoutStalled takes the stalled switches out of the stages, if they can lag.
func (v *Verified) withoutStalled(f *plan.Forwarding, stages []Stage) ([]Stage, error) {
	for _, guid := range v.plan.Observed.Stalled {
		isls := v.islsOf(guid)
		if !v.canLag(f, guid, isls) {
			return nil, &Obstacle{guid, "routes through it must change"}
		}
		if v.leavesTree(stages, guid, isls) {
			return nil, &Obstacle{guid, "a multicast tree must leave one of its links"}
		}
		for i := range stages {
			stages[i] = stages[i].without(guid)
		}
	}
	return stages, nil
}

func (s Stage) without(guid fabric.GUID) Stage {
	rest := Stage{LFTs: maps.Clone(s.LFTs), MFTs: maps.Clone(s.MFTs)}
	delete(rest.LFTs, guid)
	delete(rest.MFTs, guid)
	return rest
}

func (v *Verified) islsOf(guid fabric.GUID) (isls routing.PortMask) {
	for number, p := range v.plan.Topology.Node(guid).Ports {
		if far := v.plan.Topology.Node(p.Peer.Node); far != nil && far.Type == fabric.Switch {
			isls = isls.With(uint8(number))
		}
	}
	return isls
}

// canLag reports whether the switch holds its LFT already, or else delivers all that its neighbours send it, now or later, as planned.
func (v *Verified) canLag(f *plan.Forwarding, guid fabric.GUID, isls routing.PortMask) bool {
	held, planned := v.plan.Observed.LFTs[guid], f.LFTs[guid]
	if held.Equal(planned) {
		return true
	}
	for _, p := range v.plan.Topology.Node(guid).Ports {
		for _, table := range []*routing.Table{v.prelude.lfts[p.Peer.Node], f.LFTs[p.Peer.Node]} {
			for lid, port := range table.Entries() {
				exit, wanted := held.Port(lid), planned.Port(lid)
				if port == p.Peer.Number && (isls.Has(exit) || exit != wanted && wanted != routing.NoRoute) {
					return false
				}
			}
		}
	}
	return !joinsISLs(v.plan.Observed.MFTs[guid], isls)
}

// joinsISLs reports whether any group leaves by two of them.
func joinsISLs(table wire.MFT, isls routing.PortMask) bool {
	for _, block := range table {
		for entry := 0; block != nil && entry < len(block); entry++ {
			count := 0
			for word := range isls {
				count += bits.OnesCount64(block[entry][word] & isls[word])
			}
			if count > 1 {
				return true
			}
		}
	}
	return false
}

// leavesTree reports whether a stage would take an ISL that is up out of the switch's MFT.
func (v *Verified) leavesTree(stages []Stage, guid fabric.GUID, isls routing.PortMask) bool {
	held := v.plan.Observed.MFTs[guid]
	for _, stage := range stages {
		for index, want := range stage.MFTs[guid] {
			if want != nil && index < len(held) && dropsAny(held[index], want, isls) {
				return true
			}
		}
	}
	return false
}

// dropsAny counts a block that is unknown as holding everything.
func dropsAny(held, want *wire.MFTBlock, ports routing.PortMask) bool {
	if held == nil {
		return true
	}
	for entry := range held {
		for word := range ports {
			if held[entry][word]&^want[entry][word]&ports[word] != 0 {
				return true
			}
		}
	}
	return false
}
