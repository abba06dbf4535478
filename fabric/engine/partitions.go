package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// enforcement is the partition policy that the ports' readiness refers to.
type enforcement struct {
	intent *fabric.Intent
	policy *partition.Policy
	faults map[fabric.PortID]string // ports that cannot hold their keys
	warned bool
}

// adoptPolicy makes every port's keys suspect if the partitions may have changed.
func (s *sweep) adoptPolicy() {
	e := &s.enforcement
	if e.intent == s.intent {
		return
	}
	policy := partition.NewPolicy(s.intent.Partitions)
	regrouped := e.intent != nil && groupsChanged(e.intent.Partitions, s.intent.Partitions)
	for p := range s.subnet.Addressable() {
		p.Partitioned = false
		if p.Peer != nil && e.policy != nil && e.policy.IsOpen() != policy.IsOpen() {
			p.Peer.Configured = false // its enforcement bits
		}
		p.Registered = p.Registered && !regrouped
	}
	s.subnet.Unsettle()
	*e = enforcement{intent: s.intent, policy: policy, faults: map[fabric.PortID]string{}}
}

// groupsChanged reports whether a group that hosts may have joined has other values
// now. They learn of that only by joining again.
func groupsChanged(before, after []fabric.Partition) bool {
	was := map[fabric.GID]fabric.GroupParameters{}
	for _, p := range before {
		for _, g := range p.StaticGroups() {
			was[g.MGID] = g.GroupParameters
		}
	}
	for _, p := range after {
		for _, g := range p.StaticGroups() {
			if old, existed := was[g.MGID]; existed && old != g.GroupParameters {
				return true
			}
		}
	}
	return false
}

// writePartitions gives each port its keys, and the switch port that it is cabled
// to the same ones. It comes before any port is armed.
func (s *sweep) writePartitions() (outcome, error) {
	s.adoptPolicy()
	policy := s.enforcement.policy
	var tables []program.PKeyTable
	indexes := map[fabric.GUID][]fabric.PKey{}
	for p := range s.subnet.Unsettled() {
		if !p.IsAddressable() {
			p = p.Peer // its switch's copy of the keys may be all that changed
		}
		if _, done := indexes[p.GUID]; done || !p.IsAddressable() || !s.subnet.Reachable(p) {
			continue
		}
		guard := p.Peer
		if policy.IsOpen() || guard != nil && guard.Node.Switch == nil {
			guard = nil
		}
		if p.Partitioned && (guard == nil || guard.Partitioned) {
			continue
		}
		held := p.PKeys()
		if partition.IsPlain(held) {
			held = s.ledger.indexes[p.GUID] // it may have been reset
		}
		keys := policy.Keys(s.identify(p))
		table := s.layOut(p, held, keys)
		tables, indexes[p.GUID] = append(tables, table), table.Keys
		if guard != nil {
			tables = append(tables, s.layOut(guard, guard.PKeys(), keys))
		}
	}
	s.ledger.rememberIndexes(indexes)
	if err := s.briefOnKeys(indexes); err != nil {
		return halt, err
	}
	return s.wrote(s.writer.WritePKeys(s.term, tables))
}

func (s *sweep) identify(p *subnet.Port) partition.Port {
	return partition.Port{GUID: p.GUID, Node: p.Node.GUID, Type: p.Node.Type, HostName: p.Node.HostName(), Manager: p == s.subnet.Local}
}

func (s *sweep) layOut(p *subnet.Port, held, keys []fabric.PKey) program.PKeyTable {
	table, leftOut := s.enforcement.policy.Layout(held, keys, p.PKeyCapacity())
	switch faults := s.enforcement.faults; {
	case !p.IsAddressable() && (p.PKeyCapacity() == 0 || !p.Node.Switch.Info.InboundEnforcementCap()):
		// A lack in the hardware, which nothing will ever clear, so not a problem of status.
		if !s.enforcement.warned {
			s.config.Log.Warn("some switches cannot enforce partitions, so their hosts are held to them only by their own adapters", "first", p.Node.Name())
		}
		s.enforcement.warned = true
	case len(leftOut) > 0 && !s.enforcement.policy.IsOpen():
		faults[p.ID()] = fmt.Sprintf("%s has room for %d P_Keys, and so is left out of %d partitions, from %v", p.Name(), p.PKeyCapacity(), len(leftOut), leftOut[0].Partition())
	default:
		delete(faults, p.ID())
	}
	return program.PKeyTable{Port: p, Keys: table}
}

// shutOutStrangers stops the traffic of whatever is on an active link but could
// not be given its keys, since it may hold any.
func (s *sweep) shutOutStrangers() (outcome, error) {
	if s.enforcement.policy.IsOpen() {
		return proceed, nil
	}
	var ports []*subnet.Port
	for _, p := range s.subnet.Troubled() {
		if p.Peer == nil && p.State() > fabric.Init {
			ports = s.appendIf(ports, p.ID(), func(*subnet.Port) bool { return true })
		}
	}
	if len(ports) == 0 {
		return proceed, nil
	}
	return again, s.writer.Reset(s.term, ports)
}

func (s *sweep) intentProblems() (problems []fabric.Problem) {
	add := func(kind fabric.ProblemKind, port fabric.PortID, format string, args ...any) {
		problems = append(problems, fabric.Problem{Kind: kind, Port: port, Message: fabric.Printable(fmt.Sprintf(format, args...))})
	}
	if _, err := s.intents.filePartitions(); err != nil {
		add(fabric.PartitionFailed, fabric.PortID{}, "the last good partitions stay in force: %v", err)
	}
	for id, message := range s.enforcement.faults {
		if s.holdsKeys(id) {
			add(fabric.PartitionFailed, id, "%s", message)
		} else {
			delete(s.enforcement.faults, id)
		}
	}
	for _, d := range s.plan.suspended {
		add(fabric.DrainSuspended, d.Port, "%s is in use despite its drain, because hosts have no other way", d.Name)
	}
	status := s.board.read()
	pair := status.Self.Role == fabric.Standby || slices.ContainsFunc(status.Others, func(m fabric.Manager) bool { return m.Role == fabric.Standby })
	if store := s.intents.store; pair && !s.config.ReadOnly && !store.Shared() && !store.Intent().IsEmpty() {
		add(fabric.IntentNotShared, fabric.PortID{}, "the partitions and drains set through this manager are unknown to the others, so a failover would change them: share them with --etcd")
	}
	if status.Self.Role == fabric.Standby && s.full {
		s.notes.strayPorts = s.countStrayPorts()
	}
	if status.Self.Role == fabric.Standby && s.notes.strayPorts > 0 {
		add(fabric.IntentNotShared, s.subnet.Local.ID(), "the master has other partitions than this standby, which would change the P_Keys of %d ports if it took over", s.notes.strayPorts)
	}
	return problems
}

// holdsKeys reports whether a port is a switch's own, or an end of a host's cable.
func (s *sweep) holdsKeys(id fabric.PortID) bool {
	n := s.subnet.Node(id.Node)
	if n == nil || int(id.Number) >= len(n.Ports) {
		return false
	}
	p := &n.Ports[id.Number]
	return id.Number == 0 || p.Peer != nil && !p.IsTrunk()
}

// countStrayPorts counts the hosts whose keys are not what this manager would give them.
func (s *sweep) countStrayPorts() (count int) {
	policy := partition.NewPolicy(s.intent.Partitions)
	for p := range s.subnet.Addressable() {
		// Which of the managers is a full member depends on which is master.
		if p.Node.Switch == nil && p.State() == fabric.Active && p.Info().CapabilityMask()&mad.CapIsSM == 0 {
			if table, _ := policy.Layout(p.PKeys(), policy.Keys(s.identify(p)), p.PKeyCapacity()); !slices.Equal(table, p.PKeys()) {
				count++
			}
		}
	}
	return count
}
