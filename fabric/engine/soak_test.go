package engine

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

var (
	soakEvents = flag.Int("soak", 240, "number of events in TestSoak")
	soakSeed   = flag.Uint64("soak-seed", 0, "seed of TestSoak's first run; each later run takes the next")
	soakFabric = flag.String("soak-fabric", "sim,opasim", "the simulators that TestSoak runs on, each with that number of events")
)

const eventsPerRun = 40

// A scenario is a fabric, and how it is routed.
type scenario struct {
	shape   string
	routing routing.Engine
}

// TestSoak throws random misfortunes at two SMs, while an oracle judges every Set.
// After each, every part of the fabric that has an SM must settle sound, with one
// master, its partitions closed to strangers and its broadcasts heard.
//
// A run is named by its seed, which decides the scenario and the events, but not
// the order in which goroutines run.
func TestSoak(t *testing.T) {
	scenarios := []scenario{
		{"fattree:4", routing.Auto},
		{"torus:3,3,1,1", routing.Auto},
		{"leafspine:4,2,3,2", routing.Auto},
		{"random:10,2,1", routing.Auto},
		{"torus:4,4,1,1", routing.Auto},
		// Shortest paths round a ring have a credit loop, so the verifier must refuse them whenever it is whole.
		{"torus:5,1,1,2", routing.MinHop},
	}
	for run := range (*soakEvents + eventsPerRun - 1) / eventsPerRun {
		seed := *soakSeed + uint64(run)
		chosen := scenarios[seed%uint64(len(scenarios))]
		for name := range strings.SplitSeq(*soakFabric, ",") {
			powerUp := map[string]fabricKind{"sim": sim.New, "opasim": sim.NewOmniPath}[name]
			if powerUp == nil {
				t.Fatalf("-soak-fabric has %q: want sim or opasim", name)
			}
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				inLabOn(t, powerUp, withSparePorts(t, chosen.shape), func(l *lab) { newSoak(l, chosen, seed).run() })
			})
		}
	}
}

// withSparePorts returns a shape whose switches each have two ports with no cable.
func withSparePorts(t testing.TB, shape string) *fabric.Topology {
	t.Helper()
	return edited(t, topologyOf(t, shape), func(n *fabric.Node) {
		if n.Type == fabric.Switch {
			n.Ports = append(n.Ports, fabric.Port{}, fabric.Port{})
		}
	})
}

func sparePort(n *fabric.Node, index int) fabric.PortID {
	return n.PortID(uint8(len(n.Ports) - 1 - index))
}

type soak struct {
	*lab
	scenario scenario
	oracle   *oracle
	random   *rand.Rand
	managers [2]*manager
	hosts    []fabric.PortID // that run no manager
	switches []fabric.GUID
	undo     []func() // damage that is left for later events to meet

	intents  *disk                  // shared by the managers
	outsider fabric.PortID          // a host that is never in the tenant
	members  []fabric.PortID        // of the tenant
	seen     map[fabric.PortID]bool // ends of the links that were up at the start
	heard    int                    // broadcasts that were checked
}

func newSoak(l *lab, chosen scenario, seed uint64) *soak {
	s := &soak{lab: l, scenario: chosen, oracle: l.watched(), random: rand.New(rand.NewPCG(seed, 0)), intents: &disk{shared: true}, seen: map[fabric.PortID]bool{}}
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
	if chosen.routing == routing.MinHop {
		s.cut() // so that it starts with routes that can be written
	}
	s.oracle.setContested(true) // SMs that start together may each find no other
	for i, home := range homes {
		s.managers[i] = l.start(at(home), s.configured(), priority(uint8(s.random.IntN(2))))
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
		{"slow", s.slow},
		{"partition", s.repartition},
		{"drain", s.drain},
		{"disable", s.disable},
		{"join", s.joinSome},
		{"add", s.addLink},
		{"firmware", s.changeFirmware},
	}
	s.await(s.settled)
	s.oracle.setContested(false)
	s.expectLinksThatAreUp()
	s.joinSome()
	s.await(s.settled)
	s.OnSet(s.afterSet)
	for range eventsPerRun {
		event := pick(s, events)
		s.Log(event.name)
		event.run()
		s.await(s.settled)
		s.oracle.forgetOldTenants()
		if s.Failed() {
			return
		}
	}
	if s.heard == 0 {
		s.Error("no broadcast was tried")
	}
}

func (s *soak) afterSet() {
	s.oracle.judge()
	s.intrude()
}

func (s *soak) settled() error {
	for _, m := range s.managers {
		part, masters := s.SnapshotFrom(m.at).Topology, 0
		for _, other := range s.managers {
			if part.Node(other.at.Node) == nil || other.Status().Self.Role != fabric.Master {
				continue
			}
			masters++
			if err := s.serves(other); err != nil {
				return err
			}
		}
		if masters != 1 {
			return fmt.Errorf("%d masters: %q and %q", masters, s.managers[0].Status().RoleReason, s.managers[1].Status().RoleReason)
		}
	}
	return nil
}

// serves holds when a master's part of the fabric is all that it should be, or has
// routes that may be unsafe and says so.
func (s *soak) serves(m *manager) error {
	subnet := registers(s.Registers()).subnetOf(m.at.Node, s.intents.Intent().Drains, s.members)
	if s.refuses(m) && !subnet.isTree() {
		return cmp.Or(s.hasIntent(m), s.knowsLinks(m))
	}
	if err := cmp.Or(m.whole(), s.isolated(m), s.broadcasts(m), s.checkLosses(m, subnet)); err != nil {
		return err
	}
	return s.named(subnet.check())
}

// knowsLinks holds when each link that a manager has published is there.
func (s *soak) knowsLinks(m *manager) error {
	published, now := m.Snapshot(), registers(s.Registers())
	if published == nil {
		return errors.New("the master has published nothing")
	}
	for near, far := range published.Topology.Cables() {
		if p := now.port(near); p.Peer != far || p.State <= fabric.Down {
			return s.named(fmt.Errorf("%v is published as linked to %v", near, far))
		}
	}
	return nil
}

func (s *soak) refuses(m *manager) bool {
	return s.scenario.routing == routing.MinHop && m.has(fabric.RoutingFailed, "credit loop")() == nil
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

// addLink joins two switches of a torus by spare ports. A port always gets the same peer.
func (s *soak) addLink() {
	if !strings.HasPrefix(s.scenario.shape, "torus") {
		return
	}
	i := s.random.IntN(len(s.switches))
	a, b := s.plan.Node(s.switches[i]), s.plan.Node(s.switches[(i+1)%len(s.switches)]) // GUIDs are scattered, so these lie anywhere
	s.Plug(sparePort(a, 0), sparePort(b, 1))
	s.undo = append(s.undo, func() { s.Unplug(sparePort(a, 0)) })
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
		if len(s.undo) > 0 { // if the incumbent is out of reach, no SM can tell that this is not it, moved and renamed
			maps.DeleteFunc(s.seen, func(end fabric.PortID, _ bool) bool {
				return slices.Contains([]fabric.GUID{clone, incumbent}, end.Node) || slices.Contains([]fabric.GUID{clone, incumbent}, s.plan.Port(end).Peer.Node)
			})
		}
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

// slow has a node's agent take its time, or a switch's stall for a moment, during a repair.
func (s *soak) slow() {
	node := pick(s, append(slices.Clone(s.switches), pick(s, s.hosts).Node))
	usual := s.HabitsOf(node)
	slowed := usual
	slowed.AnswerTime = time.Duration(50+s.random.IntN(300)) * time.Millisecond
	s.SetHabits(node, slowed)
	s.cut()
	s.moment()
	s.Silence(node, true)
	s.pass(4 * time.Second)
	s.Silence(node, false)
	s.await(s.settled)
	s.SetHabits(node, usual)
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
	s.managers[i] = s.start(at(old.at), on(old.disk), s.configured(), priority(old.config.Priority))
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
		s.afterSet()
		if remaining.Add(-1) == 0 {
			victim.unplug()
		}
	})
	s.reboot()
	s.pass(0)
	victim.kill()
	s.OnSet(s.afterSet)
	if err := read(victim.disk, func() error { return victim.disk.exited }); err != nil && !errors.Is(err, ErrUnavailable) {
		s.Errorf("the manager had exited: %v", err)
	}
	s.replace(i)
}
