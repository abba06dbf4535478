package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// The soak's partitions, drains and multicast.

const soakKey = 0x10 | fabric.FullMember

func (s *soak) configured() option {
	return with(func(c *Config) { c.Intents, c.SharedRecords, c.Routing = s.intents, s.intents, s.scenario.routing })
}

func (s *soak) chooseTenant() fabric.Partition {
	var names []string
	s.members = nil
	for _, host := range s.hosts {
		if host != s.outsider && s.random.IntN(2) == 0 {
			s.members, names = append(s.members, host), append(names, fabric.HostName(s.plan.Node(host.Node).Description))
		}
	}
	s.oracle.askFor(s.members)
	return tenant(soakKey.Partition(), names...)
}

func (s *soak) change(change Change) {
	if _, err := s.managers[s.master()].Apply(s.Context(), change); err != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, fabric.ErrUnknownName) {
		s.Fatal(err)
	}
}

func (s *soak) repartition() { s.change(put(s.chooseTenant())) }

func (s *soak) drain() {
	const most = 2
	drains, id := s.intents.Intent().Drains, pick(s, trunks(s.plan))
	if len(drains) == most {
		s.change(RemoveDrain(pick(s, drains).Port))
		return
	}
	if s.random.IntN(2) == 0 {
		id.Number = 0
	}
	s.change(AddDrain(fabric.Drain{Port: id}))
}

// disable takes a link down by a drain, and returns it to service after another
// event, each under packet loss.
func (s *soak) disable() {
	link := pick(s, trunks(s.plan))
	s.changeUnderLoss(AddDrain(fabric.Drain{Port: link, Disable: true}))
	pick(s, []func(){s.reboot, s.restart, s.repartition, s.joinSome})()
	s.await(s.settled)
	for _, d := range s.intents.Intent().Drains {
		if d.Disable {
			s.changeUnderLoss(RemoveDrain(d.Port))
		}
	}
}

func (s *soak) changeUnderLoss(change Change) {
	s.SetFaults(sim.Faults{Loss: 0.6 * s.random.Float64()})
	s.change(change)
	s.pass(3 * time.Second)
	s.SetFaults(sim.Faults{})
	s.await(s.settled)
}

func (s *soak) joinSome() {
	m := s.managers[s.master()]
	if s.refuses(m) {
		return // the CAs may have no route to the SA
	}
	for _, i := range s.random.Perm(len(s.hosts))[:4] {
		if host := s.hosts[i]; m.Snapshot().Topology.Node(host.Node) != nil {
			if _, status := s.joinBroadcast(m, host, s.openPartition()); status != 0 {
				s.Fatalf("%s was refused: %v", s.plan.PortName(host), status)
			}
		}
	}
}

// intrude forges the tenant's key, at any moment, to every LID that may be in use.
func (s *soak) intrude() {
	for lid := range fabric.LID(2 * len(s.plan.Nodes())) {
		if got := s.Ping(s.outsider, lid+1, soakKey, 0); len(got) > 0 {
			s.Errorf("the outsider reached %v", got)
		}
	}
}

func (s *soak) hasIntent(m *manager) error {
	if published := m.Snapshot(); published == nil || published.Intent == nil || published.Intent.Revision != s.intents.Intent().Revision {
		return errors.New("the master is behind the Intent")
	}
	return nil
}

// isolated holds when exactly the members reach a member.
func (s *soak) isolated(m *manager) error {
	status := m.Status()
	if !status.Up {
		return errors.New("the master is not up")
	}
	if err := s.hasIntent(m); err != nil {
		return err
	}
	t := status.Snapshot.Topology
	at := slices.IndexFunc(s.members, func(id fabric.PortID) bool { return t.Port(id) != nil })
	for _, from := range s.hosts {
		if at < 0 || from == s.members[at] || t.Port(from) == nil {
			continue
		}
		if got := s.Ping(from, t.Port(s.members[at]).LID, soakKey, 0); len(got) > 0 != slices.Contains(s.members, from) {
			return fmt.Errorf("%s reached %v, and the members are %v", s.plan.PortName(from), got, s.members)
		}
	}
	return nil
}

// broadcasts holds when each group's first member is heard by all the others, and by nobody else.
func (s *soak) broadcasts(m *manager) error {
	for _, g := range m.MulticastGroups() {
		var members []fabric.PortID
		for _, member := range g.Members {
			e, known := m.Snapshot().Topology.ByPortGUID(member.Port)
			if !known {
				return fmt.Errorf("%v is gone, and still a member", member.Port)
			}
			members = append(members, e.ID())
		}
		if len(members) < 2 {
			continue
		}
		slices.SortFunc(members, fabric.PortID.Compare)
		got := s.Ping(members[0], g.MLID, g.PKey|fabric.FullMember, 0)
		slices.SortFunc(got, fabric.PortID.Compare)
		if !slices.Equal(got, members[1:]) {
			return fmt.Errorf("a broadcast reached %v of %v; problems %v", got, members[1:], m.Status().Problems)
		}
		s.heard++
	}
	return nil
}
