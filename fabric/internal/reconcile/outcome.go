package reconcile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Outcome compares the model with the latest plan, and with its tables, which are nil
// unless they were verified. It also lists the items over which nodes were left out.
func (r *Reconciler) Outcome(p *plan.Plan, tables *verify.Tables, faults []subnet.Fault) fabric.Outcome {
	a := &r.assessor
	outcome := slices.Concat(a.ports(p), a.aliases(p), a.physicalStates(p), a.tables(tables))
	for _, f := range faults {
		if f.Item.Item.Kind != "" {
			outcome = append(outcome, f.Item)
		}
	}
	slices.SortStableFunc(outcome, func(a, b fabric.ItemOutcome) int { return a.Item.Compare(b.Item) })
	return slices.CompactFunc(outcome, func(a, b fabric.ItemOutcome) bool { return a.Item == b.Item })
}

// An assessor keeps each node's outcomes until its plan changes, or for as long as one is pending.
type assessor struct {
	subnet   *subnet.Subnet
	assessed *plan.Plan
	byNode   map[fabric.GUID][]fabric.ItemOutcome
}

func newAssessor(s *subnet.Subnet) assessor {
	return assessor{subnet: s, byNode: map[fabric.GUID][]fabric.ItemOutcome{}}
}

// withUnmet adds to some of a plan's nodes those that had an item pending.
func (a *assessor) withUnmet(p *plan.Plan, nodes []*plan.Node) []*plan.Node {
	unmet := map[*plan.Node]bool{}
	for guid, outcomes := range a.byNode {
		pending := slices.ContainsFunc(outcomes, func(o fabric.ItemOutcome) bool { return o.State == fabric.Pending })
		if n := p.Node(guid); pending && n != nil {
			unmet[n] = true
		}
	}
	if len(unmet) == 0 {
		return nodes
	}
	for _, n := range nodes {
		unmet[n] = true
	}
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n *plan.Node) bool { return !unmet[n] })
}

func (a *assessor) ports(p *plan.Plan) (all []fabric.ItemOutcome) {
	for _, n := range a.withUnmet(p, p.ChangedSince(a.assessed)) {
		var outcomes []fabric.ItemOutcome
		for i := range n.Ports {
			if is := a.subnet.Port(n.Observed.View.PortID(uint8(i))); is != nil {
				outcomes = port{is, &n.Ports[i]}.assess(outcomes, p.Epoch)
			}
		}
		delete(a.byNode, n.GUID())
		if len(outcomes) > 0 {
			a.byNode[n.GUID()] = outcomes
		}
	}
	a.assessed = p
	maps.DeleteFunc(a.byNode, func(guid fabric.GUID, _ []fabric.ItemOutcome) bool { return p.Node(guid) == nil })
	return slices.Concat(slices.Collect(maps.Values(a.byNode))...)
}

// assess adds the port's items that are not in force.
func (p port) assess(outcomes []fabric.ItemOutcome, epoch uint32) []fabric.ItemOutcome {
	if !p.want.HasSettings && p.want.State == 0 {
		return outcomes
	}
	for _, item := range [...]struct {
		kind  fabric.ItemKind
		unmet bool
	}{
		{fabric.ItemLID, p.lacksLID()},
		{p.pkeysItem(), p.lacksPKeys()},
		{fabric.ItemPortSettings, p.unsetFields() != 0},
		{fabric.ItemPortState, p.want.State == fabric.Active && p.is.State() != fabric.Active || p.want.State == fabric.Down && p.is.State() > fabric.Init},
		{fabric.ItemSLToVL, p.want.VLTables != nil && p.want.VLTables.MapsSLs && (p.lacksVLTables() || !p.is.VLTables().MapsSLs)},
		{fabric.ItemVLArbitration, p.want.VLTables != nil && p.want.VLTables.Arbitrates && (p.lacksVLTables() || !p.is.VLTables().Arbitrates)},
		{fabric.ItemCongestionControl, p.lacksCongestionControl()},
		{fabric.ItemReregistration, p.want.Reregister && p.is.Acks.Registered != epoch},
	} {
		if item.unmet {
			outcomes = append(outcomes, unmet(p.is, item.kind))
		}
	}
	if keys := p.want.NoRoomFor; len(keys) > 0 {
		outcomes = append(outcomes, fabric.ItemOutcome{
			Item: fabric.Item{Port: p.is.ID(), Kind: fabric.ItemPKeys}, State: fabric.DoesNotFit,
			Reason: fmt.Sprintf("%s has room for %d P_Keys, and so is left out of %d partitions, from %v", p.is.Name(), p.is.PKeyCapacity(), len(keys), keys[0].Partition()),
		})
	}
	return p.assessOptions(outcomes)
}

// unmet returns the outcome of an item that a port does not hold.
func unmet(p *subnet.Port, kind fabric.ItemKind) fabric.ItemOutcome {
	outcome := fabric.ItemOutcome{Item: fabric.Item{Port: p.ID(), Kind: kind}, State: fabric.Pending}
	if stalled := p.StalledOnTheWay(); stalled != nil {
		outcome.Reason = stalled.Name() + " does not answer"
	}
	if err := p.Acks.Refusals[kind]; err != nil {
		outcome.State, outcome.Status = fabric.Refused, wire.Status(err)
		outcome.Reason = fmt.Sprintf("%s refuses its %v (%v)", p.Name(), kind.Label(), err)
	}
	return outcome
}

func (a *assessor) physicalStates(p *plan.Plan) (outcomes []fabric.ItemOutcome) {
	for id, state := range p.Drains.Physical {
		if is := a.subnet.Port(id); is != nil && (!isIn(is, state) || !a.subnet.Answers(is)) {
			outcomes = append(outcomes, unmet(is, fabric.ItemPhysicalState))
		}
	}
	return outcomes
}

func (a *assessor) tables(tables *verify.Tables) (outcomes []fabric.ItemOutcome) {
	for _, n := range a.subnet.Switches() {
		own := &n.Ports[0]
		if tables == nil {
			outcomes = append(outcomes, unmet(own, fabric.ItemLFT), unmet(own, fabric.ItemMFT))
			continue
		}
		if table := tables.Forwarding.LFTs[n.GUID]; table == nil || !holdsLFT(n.Switch, table) {
			outcomes = append(outcomes, unmet(own, fabric.ItemLFT))
		}
		if !holdsMFT(n, tables.Stages) {
			outcomes = append(outcomes, unmet(own, fabric.ItemMFT))
		}
		if n.Switch.ShortMFT.Extent() > 0 {
			outcomes = append(outcomes, unmet(own, fabric.ItemMFTEntries))
		}
		if n.Switch.Info().MFTCapacity == 0 && tables.Forwarding.Multicast.Trees.Cross(n.GUID) {
			outcomes = append(outcomes, fabric.ItemOutcome{
				Item: fabric.Item{Port: own.ID(), Kind: fabric.ItemMFTEntries}, State: fabric.DoesNotFit,
				Reason: n.Name() + " has no MFT, so the multicast groups that need it, such as IPoIB's, do not reach all their members",
			})
		}
		if n.Switch.Info().Settings.Lifetime != a.assessed.Settings.Timers.OrDefault().SwitchLifetime && own.Acks.Refusals[fabric.ItemSwitchLifetime] != nil {
			outcomes = append(outcomes, unmet(own, fabric.ItemSwitchLifetime))
		}
		if _, lacks := lacksMFTTop(n, &tables.Forwarding.Multicast); lacks {
			outcomes = append(outcomes, unmet(own, fabric.ItemMFTTop))
		}
	}
	return outcomes
}

// holdsMFT reports whether a switch has each block as the last stage that names it has it.
func holdsMFT(n *subnet.Node, stages []verify.Stage) bool {
	var final wire.MFT
	for _, stage := range stages {
		for index, block := range stage.MFTs[n.GUID] {
			if block != nil {
				final = final.With(index, block)
			}
		}
	}
	for index, want := range final {
		if lacksMFTBlock(n, index, want) {
			return false
		}
	}
	return true
}
