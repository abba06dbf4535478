package engine

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

var soakEvents = flag.Int("soak", 240, "number of events in TestSoak")

const eventsPerRun = 40

// TestSoak throws random misfortunes at two managers. After each, every part of
// the fabric that has a manager must settle sound, with one master, its partitions
// closed to strangers and its broadcasts heard.
func TestSoak(t *testing.T) {
	shapes := []string{"fattree:4", "torus:3,3,1,1", "leafspine:4,2,3,2", "random:10,2,1"}
	for seed := range (*soakEvents + eventsPerRun - 1) / eventsPerRun {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inLab(t, shapes[seed%len(shapes)], func(l *lab) { newSoak(l, uint64(seed)).run() })
		})
	}
}

type soak struct {
	*lab
	random   *rand.Rand
	managers [2]*manager
	hosts    []fabric.PortID // that run no manager
	switches []fabric.GUID
	undo     []func() // damage that is left for later events to meet

	intents  *disk           // shared by the managers
	outsider fabric.PortID   // a host that is never in the tenant
	members  []fabric.PortID // of the tenant
	heard    int             // broadcasts that were checked
}

func newSoak(l *lab, seed uint64) *soak {
	s := &soak{lab: l, random: rand.New(rand.NewPCG(seed, 0)), intents: new(disk)}
	for e := range l.plan.Endpoints() {
		if e.Node.Type == fabric.Switch {
			s.switches = append(s.switches, e.Node.GUID)
		} else {
			s.hosts = append(s.hosts, e.ID())
		}
	}
	homes := s.hosts[:len(s.managers)]
	s.hosts = s.hosts[len(homes):]
	s.outsider = s.hosts[0]
	s.intents.intent = &fabric.Intent{Partitions: []fabric.Partition{s.chooseTenant()}}
	for i, home := range homes {
		s.managers[i] = l.start(at(home), s.sharing(), priority(uint8(s.random.IntN(2))))
	}
	return s
}

func pick[T any](s *soak, from []T) T { return from[s.random.IntN(len(from))] }

func (s *soak) run() {
	events := []struct {
		name string
		run  func()
	}{
		{"cut", s.cut},
		{"mend", s.mend},
		{"reboot", s.reboot},
		{"move", s.move},
		{"clone", s.clone},
		{"loss", s.loss},
		{"split", s.split},
		{"kill", s.killMidSweep},
		{"stop", s.restart},
		{"silence", s.silence},
		{"partition", s.repartition},
		{"drain", s.drain},
		{"join", s.joinSome},
	}
	s.await(s.settled)
	s.joinSome()
	s.await(s.settled)
	s.OnSet(s.intrude)
	for range eventsPerRun {
		event := pick(s, events)
		s.Log(event.name)
		event.run()
		s.await(s.settled)
	}
	if s.heard == 0 {
		s.Error("no broadcast was tried")
	}
}

func (s *soak) settled() error {
	for _, m := range s.managers {
		part, masters := s.SnapshotFrom(m.at).Topology, 0
		for _, other := range s.managers {
			if part.Node(other.at.Node) == nil || other.Status().Self.Role != fabric.Master {
				continue
			}
			masters++
			if err := cmp.Or(other.whole(), s.isolated(other), s.broadcasts(other)); err != nil {
				return err
			}
		}
		if masters != 1 {
			return fmt.Errorf("%d masters: %q and %q", masters, s.managers[0].Status().RoleReason, s.managers[1].Status().RoleReason)
		}
	}
	return nil
}

func (s *soak) moment() { s.pass(time.Duration(s.random.IntN(3000)) * time.Millisecond) }

func (s *soak) cut() {
	end := pick(s, trunks(s.plan))
	s.Unplug(end)
	s.undo = append(s.undo, func() { s.Replug(end) })
}

func (s *soak) mend() {
	for _, undo := range s.undo {
		undo()
	}
	s.undo = nil
}

func (s *soak) reboot() {
	node := pick(s, append(slices.Clone(s.switches), pick(s, s.hosts).Node))
	s.PowerOff(node)
	s.moment()
	s.PowerOn(node)
}

func (s *soak) move() {
	s.mend()
	a, b, truth := pick(s, s.hosts), pick(s, s.hosts), s.Snapshot().Topology
	s.Plug(a, truth.Port(b).Peer)
	s.Plug(b, truth.Port(a).Peer)
}

func (s *soak) clone() {
	clone, incumbent := pick(s, s.hosts).Node, pick(s, s.hosts).Node
	if s.random.IntN(3) == 0 {
		clone, incumbent = pick(s, s.switches), pick(s, s.switches)
	}
	for _, guid := range []fabric.GUID{incumbent, clone} {
		s.PowerOff(clone)
		s.SetGUID(clone, guid)
		s.PowerOn(clone)
		s.moment()
	}
}

func (s *soak) loss() {
	s.SetFaults(sim.Faults{Loss: 0.2 * s.random.Float64(), Repeat: 0.05, LoseTraps: s.random.IntN(2) == 0})
	s.cut()
	s.reboot()
	s.pass(10 * time.Second)
	s.SetFaults(sim.Faults{})
}

func (s *soak) silence() {
	node := pick(s, s.switches)
	s.Silence(node, true)
	s.cut()
	s.pass(10 * time.Second)
	s.Silence(node, false)
}

// split cuts one manager's switch off, lets both sides settle, and joins them again.
func (s *soak) split() {
	leaf := s.plan.Port(pick(s, s.managers[:]).at).Peer.Node
	for _, end := range trunks(s.plan) {
		if end.Node == leaf || s.plan.Port(end).Peer.Node == leaf {
			s.Unplug(end)
			s.undo = append(s.undo, func() { s.Replug(end) })
		}
	}
	s.await(s.settled)
	s.mend()
}

func (s *soak) master() int {
	return slices.IndexFunc(s.managers[:], func(m *manager) bool { return m.Status().Self.Role == fabric.Master })
}

func (s *soak) replace(i int) {
	old := s.managers[i]
	s.moment()
	s.managers[i] = s.start(at(old.at), on(old.disk), s.sharing(), priority(old.config.Priority))
}

func (s *soak) restart() {
	i := s.master()
	s.managers[i].stop()
	s.replace(i)
}

// killMidSweep kills the master after a random number of the Sets that follow a reboot.
func (s *soak) killMidSweep() {
	i := s.master()
	victim := s.managers[i]
	var remaining atomic.Int32
	remaining.Store(int32(1 + s.random.IntN(60)))
	s.OnSet(func() {
		if s.intrude(); remaining.Add(-1) == 0 {
			victim.unplug()
		}
	})
	s.reboot()
	s.pass(0)
	victim.kill()
	s.OnSet(s.intrude)
	if err := read(victim.disk, func() error { return victim.disk.exited }); err != nil && !errors.Is(err, ErrUnavailable) {
		s.Errorf("the manager had exited: %v", err)
	}
	s.replace(i)
}
