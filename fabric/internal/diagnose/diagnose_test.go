package diagnose

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/expected"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// A scene is four leaves of three hosts, whose ports 4 and 5 go to two spines. The manager is on leaf0000.
type scene struct {
	*testing.T
	whole *fabric.Topology
	State
}

func newScene(t *testing.T) *scene {
	t.Helper()
	whole, err := sim.Shape("leafspine:4,2,3,1")
	if err != nil {
		t.Fatal(err)
	}
	s := &scene{T: t, whole: whole, State: State{Expected: new(expected.Fabric)}}
	s.see(whole, 0)
	return s
}

func (s *scene) see(t *fabric.Topology, at time.Duration) {
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Add(at)
	s.Observed, s.Expected = subnet.FromTopology(t), s.Expected.Update(t, fabric.Span{From: now, To: now})
}

func (s *scene) port(name string) fabric.PortID {
	s.Helper()
	id, err := s.whole.FindPort(name)
	if err != nil {
		s.Fatal(err)
	}
	return id
}

// cut takes links out, and whatever the manager then cannot reach.
func (s *scene) cut(at time.Duration, ports string) {
	s.Helper()
	old, down := s.Observed.Topology, map[fabric.PortID]bool{}
	for name := range strings.FieldsSeq(ports) {
		down[s.port(name)], down[s.whole.Port(s.port(name)).Peer] = true, true
	}
	var nodes []*fabric.Node
	for reached := []fabric.GUID{old.Origin().Node}; len(nodes) < len(reached); {
		n := *old.Node(reached[len(nodes)])
		n.Ports = slices.Clone(n.Ports)
		for i, p := range n.Ports {
			if down[n.PortID(uint8(i))] {
				n.Ports[i].Peer = fabric.PortID{}
			} else if !p.Peer.IsZero() && !slices.Contains(reached, p.Peer.Node) {
				reached = append(reached, p.Peer.Node)
			}
		}
		nodes = append(nodes, &n)
	}
	next, err := fabric.NewTopology(old.Origin(), nodes)
	if err != nil {
		s.Fatal(err)
	}
	s.see(next, at)
}

// want takes, for each problem in turn, its kind and words of its message, joined by "|".
func (s *scene) want(problems ...string) {
	s.Helper()
	got := new(Diagnoser).Problems(&s.State)
	if !slices.EqualFunc(got, problems, func(p fabric.Problem, want string) bool {
		kind, words, _ := strings.Cut(want, "|")
		return string(p.Kind) == kind && strings.Contains(p.Message, words)
	}) {
		s.Errorf("the problems are %v, want %q", got, problems)
	}
}

func TestEachCauseIsOneProblem(t *testing.T) {
	for ports, want := range map[string][]string{
		"":                      nil,
		"leaf0001/1":            {"host_absent|last seen on leaf0001/1"},
		"leaf0001/4":            {"link_lost|leaf0001/4"},
		"leaf0001/4 leaf0001/5": {"switch_lost|with 3 hosts"},
		"leaf0000/4 leaf0000/5": {"cut_off|with 9 hosts"},
		"spine0001/1 spine0001/2 spine0001/3 spine0001/4":                   {"switch_lost|with 0 hosts"},
		"leaf0001/4 leaf0001/5 leaf0002/4 leaf0002/5 leaf0003/4 leaf0003/5": {"switch_lost", "switch_lost", "switch_lost", "cut_off|12 of 18"},
		"leaf0001/1 leaf0001/2 leaf0001/3 leaf0002/1 leaf0002/2 leaf0002/3 leaf0003/1": append(
			slices.Repeat([]string{"host_absent"}, 7), "most_hosts_absent|7 of 12"),
	} {
		t.Run(ports, func(t *testing.T) {
			s := newScene(t)
			s.cut(time.Hour, ports)
			s.want(want...)
		})
	}
}

func TestAHostThatWasOffAlreadyDidNotGoWithItsLeaf(t *testing.T) {
	s := newScene(t)
	s.cut(time.Hour, "leaf0001/1")
	s.cut(2*time.Hour, "leaf0001/4 leaf0001/5")
	s.want("switch_lost|with 2 hosts", "host_absent|leaf0001/1")
}

func TestALostSwitchIsAProblemUntilEveryLinkToItIsDrained(t *testing.T) {
	s := newScene(t)
	s.cut(time.Hour, "leaf0001/4 leaf0001/5")
	s.Drains = []fabric.Drain{{Port: s.port("leaf0001/4")}}
	s.want("switch_lost|(link: spine0001/2 to leaf0001/5)")
	s.Drains = append(s.Drains, fabric.Drain{Port: s.port("spine0001/2")})
	s.want("host_absent", "host_absent", "host_absent")
}

func TestALinkWithErrorsAtBothEndsIsNamedOnce(t *testing.T) {
	s := newScene(t)
	s.Rising = []counters.Rising{
		{Port: s.port("leaf0001/1"), Counter: fabric.LinkDowned},
		{Port: s.port("leaf0001/5"), Counter: fabric.LinkDowned},
		{Port: s.port("spine0001/2"), Counter: fabric.SymbolErrors},
	}
	s.want("link_errors|leaf0001/5 to spine0001/2")
}

func TestARejectionSaysWhichStepFailed(t *testing.T) {
	s := newScene(t)
	s.PlanRejection = errors.New("two ports have LID 7")
	s.want("routing_failed|LIDs, P_Keys or port states are unsound")
	s.PlanRejection, s.Rejection = nil, errors.New("a credit loop")
	s.want("routing_failed|no tables were written: a credit loop")
}
