package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A Receipt remembers which ports a change concerns, to say later whether they hold it.
// Give its Track to Apply or Preview with the change.
type Receipt struct {
	// Named are the members that the caller gave. They count even where the change leaves them as they were.
	Named []fabric.Member
	// Warnings say what is allowed, and may be a mistake. Apply and Preview set them.
	Warnings []string

	publisher  *publisher
	before     *fabric.Snapshot // nil before the first sweep
	partitions []partitionScope
	links      []linkScope
	trial      *plan.Plan // what Preview came to
}

// Track is a Change that changes nothing, and has the receipt filled in.
func (r *Receipt) Track(d *draft) error {
	d.receipt = r
	return nil
}

// Missing returns the items of the change that the fabric does not hold as of the
// latest sweep, in order. After a Preview, it returns those that it would not hold.
func (r *Receipt) Missing() []fabric.ItemOutcome {
	if r.publisher == nil {
		return nil
	}
	latest := r.publisher.latest.Load()
	if latest != nil && latest.plan == nil && r.trial == nil && len(latest.snapshot.Outcome) > 0 {
		return slices.Clone(latest.snapshot.Outcome) // why there is no plan
	}
	if latest == nil || r.trial == nil && (latest.plan == nil || latest.snapshot.Intent == nil) {
		return []fabric.ItemOutcome{{State: fabric.Pending, Reason: "this manager is not configuring the fabric"}}
	}
	in := inspection{snapshot: latest.snapshot, observed: latest.observed, plan: cmp.Or(r.trial, latest.plan), trial: r.trial != nil}
	for _, scope := range r.partitions {
		in.checkPartition(scope)
	}
	for _, scope := range r.links {
		in.checkLink(scope)
	}
	if len(r.links) > 0 && r.before != nil && !in.trial {
		in.checkLFTs(r.before.Outcome)
	}
	slices.SortStableFunc(in.missing, func(a, b fabric.ItemOutcome) int { return a.Item.Compare(b.Item) })
	return slices.Compact(in.missing)
}

// A partitionScope is the members of one partition that a change concerns.
type partitionScope struct {
	key     fabric.PKey
	members []fabric.Member
	matcher *partition.Policy
}

// scopeKey stands for the partition in a matcher, where the default one's key would match every port.
const scopeKey = 1

func newPartitionScope(was, is fabric.Partition, named []fabric.Member) partitionScope {
	members := slices.Concat(was.Members, is.Members)
	if was.Index0 == is.Index0 && was.IPoIB == is.IPoIB && was.Multicast == is.Multicast {
		members = slices.Concat(notIn(was.Members, is.Members), notIn(is.Members, was.Members))
	}
	members = append(members, named...)
	return partitionScope{cmp.Or(is.Key, was.Key), members, partition.NewPolicy([]fabric.Partition{{Key: scopeKey, Members: members}})}
}

func notIn(members, others []fabric.Member) []fabric.Member {
	found := make(map[fabric.Member]bool, len(others))
	for _, m := range others {
		found[m] = true
	}
	return slices.DeleteFunc(slices.Clone(members), func(m fabric.Member) bool { return found[m] })
}

func (s partitionScope) covers(port partition.Port) bool {
	return entryFor(s.matcher.Keys(port), scopeKey) != 0
}

// entryFor returns a table's entry for a partition, or zero.
func entryFor(table []fabric.PKey, key fabric.PKey) fabric.PKey {
	return fabric.PKeyTable(table).Find(key)
}

// A linkScope is a link, or a switch, that a change drains or returns to service.
type linkScope struct {
	port, peer fabric.PortID
	name       string
}

// An inspection gathers what is missing from one sweep's result.
type inspection struct {
	snapshot *fabric.Snapshot
	observed *subnet.Observed
	plan     *plan.Plan
	trial    bool // the plan has not been carried out, so only what it could not do counts
	missing  []fabric.ItemOutcome
}

func (in *inspection) add(port fabric.PortID, kind fabric.ItemKind, state fabric.ItemState, format string, args ...any) {
	in.missing = append(in.missing, fabric.ItemOutcome{
		Item: fabric.Item{Port: port, Kind: kind}, State: state, Reason: fabric.Printable(fmt.Sprintf(format, args...)),
	})
}

// require adds an item of the plan unless it is in force.
func (in *inspection) require(port fabric.PortID, kind fabric.ItemKind) {
	if o := in.snapshot.Outcome.Of(fabric.Item{Port: port, Kind: kind}); o.State != fabric.InForce {
		o.Reason = cmp.Or(o.Reason, fmt.Sprintf("%s has not confirmed its %s", drainName(in.observed.Topology, port), kind.Label()))
		in.missing = append(in.missing, o)
	}
}

func (in *inspection) checkPartition(scope partitionScope) {
	t := in.plan.Observed.Topology
	for e := range t.Endpoints() {
		if !scope.covers(partition.PortOf(t, e.ID())) {
			continue
		}
		want := entryFor(in.plan.KeysOf(e.ID()), scope.key)
		if want.IsFull() && entryFor(in.plan.Port(e.ID()).PKeys, scope.key) == scope.key {
			in.add(e.ID(), fabric.ItemPKeys, fabric.Refused, "%s is only a limited member of %v: its switch does not allow it to manage", t.PortName(e.ID()), scope.key)
			want = scope.key
		}
		in.checkPKey(e.ID(), scope.key, want)
		if peer := e.Port().Peer; !peer.IsZero() && in.plan.Enforces() && t.Node(peer.Node).Type == fabric.Switch && in.plan.Node(peer.Node).CanEnforce() {
			in.checkPKey(peer, scope.key, want)
		}
	}
	for _, f := range in.observed.Faults {
		if f.LeftOut && in.mayHideMember(f, scope) {
			in.add(f.Port, fabric.ItemPKeys, cmp.Or(f.Item.State, fabric.Pending), "partition %v cannot be confirmed beyond %s: %s", scope.key, in.observed.Topology.PortName(f.Port), f.Message)
		}
	}
}

// checkPKey compares a port's entry for a partition with want, which is zero for none.
func (in *inspection) checkPKey(id fabric.PortID, key, want fabric.PKey) {
	if entryFor(in.plan.Port(id).NoRoomFor, key) != 0 {
		in.add(id, fabric.ItemPKeys, fabric.DoesNotFit, "%s", noRoom(in.plan, id, key))
		return
	}
	if in.trial && !slices.Contains(in.observed.Stalled, id.Node) || in.observed.Topology.Port(id) == nil { // if it has been left out since, there is a fault
		return
	}
	held, outcome := in.observed.Port(id).PKeys, in.snapshot.Outcome.Of(fabric.Item{Port: id, Kind: fabric.ItemPKeys})
	name, state := in.observed.Topology.PortName(id), cmp.Or(outcome.State, fabric.Pending)
	switch why := cmp.Or(outcome.Reason, "it has not confirmed its P_Keys"); {
	case held != nil && entryFor(held, key) == want:
		if !in.observed.Node(id.Node).IsAddressable(id.Number) {
			in.require(id, fabric.ItemPortSettings) // which turn enforcement on
		}
	case want == 0:
		in.add(id, fabric.ItemPKeys, state, "%s may still be in partition %v: %s", name, key, why)
	default:
		in.add(id, fabric.ItemPKeys, state, "%s does not hold %v, for partition %v: %s", name, want, key, why)
	}
}

// mayHideMember reports whether one of the scope's ports may be among those that a fault leaves out.
func (in *inspection) mayHideMember(f subnet.Fault, scope partitionScope) bool {
	if far := f.Far; far.Type != fabric.Switch && far.HostName != "" && far.PortGUID != 0 {
		return scope.covers(partition.Port{GUID: far.PortGUID, Node: far.Node, Type: far.Type, HostName: far.HostName})
	}
	return slices.ContainsFunc(scope.members, func(m fabric.Member) bool {
		return m.Set != "" && m.Set != fabric.ManagerPort || !in.observed.Topology.HasMember(m)
	})
}

func (in *inspection) checkLink(scope linkScope) {
	if slices.ContainsFunc(in.plan.Drains.Suspended, covering(scope.port)) {
		in.add(scope.port, fabric.ItemLFT, fabric.Pending, "the drain of %s is suspended, because it would cut hosts off", scope.name)
	}
	for _, f := range in.observed.Faults {
		if f.LeftOut && f.Far.Type == fabric.Switch && (f.Far.Node == scope.port.Node || f.Far.Node == scope.peer.Node) {
			in.add(f.Port, fabric.ItemLFT, cmp.Or(f.Item.State, fabric.Pending), "the routes over %s cannot be confirmed: %s", scope.name, f.Message)
		}
	}
	for _, guid := range in.observed.Stalled {
		if guid == scope.port.Node || guid == scope.peer.Node {
			in.add(scope.port, fabric.ItemLFT, fabric.Pending, "the routes over %s cannot be confirmed: %s does not answer", scope.name, in.observed.Topology.Node(guid).Name())
		}
	}
	intent := in.plan.Intent
	switched := slices.Contains(intent.Enable, scope.port) ||
		slices.ContainsFunc(intent.Drains, func(d fabric.Drain) bool { return d.Disable && d.Port == scope.port })
	switch {
	case switched && in.observed.Topology.Port(scope.port) == nil:
		in.add(scope.port, fabric.ItemPhysicalState, fabric.Pending, "%s cannot be turned on or off until its switch is back in the fabric", scope.name)
	case switched && !in.trial:
		in.require(scope.port, fabric.ItemPhysicalState)
	}
}

// checkLFTs requires those that were in force before the change to be so again.
func (in *inspection) checkLFTs(before fabric.Outcome) {
	for _, o := range in.snapshot.Outcome {
		if o.Item.Kind == fabric.ItemLFT && before.Of(o.Item).State == fabric.InForce {
			in.require(o.Item.Port, fabric.ItemLFT)
		}
	}
}
