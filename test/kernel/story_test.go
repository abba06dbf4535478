//go:build linux && amd64

package kernel

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

const (
	// shape has so many nodes that their records outrun the 64 segments of RMPP's window.
	shape = "leafspine:4,2,28,1"
	saKey = "0x5a"

	everyoneTogether = "Default=0x7fff, ipoib : ALL=full;\n"
	redAndBlue       = `Default=0x7fff, ipoib : ALL=limited, SELF=full;
		red=0x0010, ipoib : %v=full, %v=full;
		blue=0x0020, ipoib : %v=full;
	`
)

// A story is a fabric whose SM and three other hosts, each on a leaf of its
// own, are HCAs of the running kernel.
type story struct {
	whole   *testing.T // owns what outlives a chapter
	plan    *fabric.Topology
	fabric  *sim.Fabric
	a, b, c *host

	smDevice            *device
	heddle              *peers.Heddle
	dataDir, partitions string
}

func tellStory(t *testing.T) {
	s := newStory(t)
	for _, chapter := range []struct {
		name string
		tell func(*testing.T)
	}{
		{"the ports come up", s.bringUp},
		{"IPoIB crosses three switches", s.pingAcross},
		{"saquery lists every node", s.listNodes},
		{"TraceRecord agrees with ibtracert", s.compareTraces},
		{"a cable is cut", s.cutCable},
		{"Heddle restarts", s.restart},
		{"partitions keep hosts apart", s.partition},
		{"the device goes and returns", s.removeDevice},
		{"a second manager is refused the same port", s.shareThePort},
		{"a standby takes over", s.failOver},
		{"hosts leave their groups", s.leaveGroups},
	} {
		passed := t.Run(chapter.name, chapter.tell)
		if !passed {
			break
		}
	}
	if counts := s.fabric.Counts(); counts.Violations > 0 {
		t.Errorf("the fabric saw %d violations, the last at %s", counts.Violations, counts.LastViolation)
	}
}

func newStory(t *testing.T) *story {
	plan, err := sim.Shape(shape)
	must(t, err)
	s := &story{whole: t, plan: plan, fabric: sim.New(plan, 1), dataDir: t.TempDir(), partitions: filepath.Join(t.TempDir(), "partitions.conf")}
	t.Cleanup(s.fabric.Close)
	s.smDevice = plugIn(t, s.fabric, plan.Origin())
	var nodes []*fabric.Node
	for _, name := range []string{"leaf0001", "leaf0002", "leaf0003"} {
		leaf, err := plan.Find(name)
		must(t, err)
		port := leaf.Ports[1].Peer
		plugIn(t, s.fabric, port)
		nodes = append(nodes, plan.Node(port.Node))
	}
	// Only now, because an interface that moves to a namespace gives up its number.
	s.a, s.b, s.c = newHost(t, nodes[0], 1), newHost(t, nodes[1], 2), newHost(t, nodes[2], 3)
	must(t, os.WriteFile(s.partitions, []byte(everyoneTogether), 0o600))
	return s
}

func (s *story) startHeddle(t *testing.T) {
	s.heddle = s.serve("umad", s.dataDir, "1")
	s.heddle.AwaitUp(t)
}

func (s *story) serve(port, dataDir, priority string) *peers.Heddle {
	return peers.StartHeddle(s.whole, "--fabric", port, "--data-dir", dataDir, "--priority", priority,
		"--partitions", s.partitions, "--sa-key", saKey)
}

func (s *story) bringUp(t *testing.T) {
	if state := s.a.attribute(t, "state"); state != "2: INIT" {
		t.Fatalf("with no manager, a port's state is %q", state)
	}
	s.startHeddle(t)
	for _, h := range []*host{s.a, s.b, s.c} {
		peers.Await(t, h.Name()+" to be active", func() bool { return h.attribute(t, "state") == "4: ACTIVE" })
	}
}

func (s *story) pingAcross(t *testing.T) {
	s.a.mustReach(t, s.b, defaultNetwork())
	if path := s.a.ibtracert(t, s.b); len(path) != 5 {
		t.Errorf("the path is %v, want two hosts and three switches", path)
	}
}

func (s *story) listNodes(t *testing.T) {
	records := run(t, "saquery", "-C", s.a.adapter(), "-t", "20000", "NodeRecord")
	if got, want := strings.Count(records, "NodeRecord dump"), len(s.plan.Nodes()); got != want {
		t.Errorf("got %d records, want %d", got, want)
	}
	for _, n := range s.plan.Nodes() {
		if !strings.Contains(records, n.GUID.String()) || !strings.Contains(records, n.Description) {
			t.Errorf("%s is not listed", n.Name())
		}
	}
}

func (s *story) compareTraces(t *testing.T) {
	if got, want := s.a.traceRecords(t, s.b), s.a.ibtracert(t, s.b); !slices.Equal(got, want) {
		t.Errorf("the trace records are %v, and ibtracert prints %v", got, want)
	}
}

func (s *story) cutCable(t *testing.T) {
	leaf := s.a.ibtracert(t, s.b)[1]
	s.fabric.Unplug(fabric.PortID{Node: leaf.GUID, Number: leaf.Out})
	s.a.mustReach(t, s.b, defaultNetwork())
	s.heddle.AwaitStatus(t, "the repair to be published", func(status peers.Status) bool {
		return status.Up && status.Summary.Links == s.plan.Summary().Cables-1
	})
	s.compareTraces(t)
}

// restart loses every group with the process. Linux joins again only if it is asked to.
func (s *story) restart(t *testing.T) {
	s.heddle.Kill()
	before := s.fabric.Counts().Reregistrations
	s.startHeddle(t)
	s.awaitMembers(t, s.a, s.b, s.c)
	if s.fabric.Counts().Reregistrations == before {
		t.Error("no port was sent ClientReregister")
	}
	s.a.mustReach(t, s.b, defaultNetwork())
	s.c.mustReach(t, s.a, defaultNetwork()) // a path that nobody has asked for yet
}

// awaitMembers waits until exactly these of the hosts are in the default partition's broadcast group.
func (s *story) awaitMembers(t *testing.T, want ...*host) {
	peers.Await(t, fmt.Sprint(len(want), " hosts in the broadcast group"), func() bool {
		query := exec.Command("saquery", "-C", s.c.adapter(), "--smkey", saKey, "--mgid", "ff12:401b:ffff::ffff:ffff", "MCMemberRecord")
		records, err := query.Output()
		members := slices.DeleteFunc([]*host{s.a, s.b, s.c}, func(h *host) bool { return !strings.Contains(string(records), h.gid(t)+"\n") })
		return err == nil && slices.Equal(members, want)
	})
}

// partition shows each pair that is kept apart talking at another time, so that
// its silence is the partition's doing.
func (s *story) partition(t *testing.T) {
	s.separate(t, s.b, s.c)
	s.b.mustReach(t, s.a, redNetwork())
	s.c.mustNotReach(t, s.a, redNetwork())
	s.c.mustNotReach(t, s.a, defaultNetwork())

	s.separate(t, s.c, s.b)
	s.c.mustReach(t, s.a, redNetwork())
	s.b.mustNotReach(t, s.a, redNetwork())
}

// separate puts one host in the red partition with host a, and the other in the blue.
func (s *story) separate(t *testing.T, red, blue *host) {
	must(t, os.WriteFile(s.partitions, fmt.Appendf(nil, redAndBlue, s.a.portGUID(), red.portGUID(), blue.portGUID()), 0o600))
	s.heddle.HangUp()
	peers.Await(t, "the hosts to get their keys", func() bool { return s.a.holds(t, 0x8010) && red.holds(t, 0x8010) && blue.holds(t, 0x8020) })
}

func (s *story) removeDevice(t *testing.T) {
	s.smDevice.remove()
	lost := s.heddle.AwaitStatus(t, "the loss to be reported", func(status peers.Status) bool {
		return slices.ContainsFunc(status.Problems, func(p struct{ Kind, Message string }) bool { return p.Kind == "device_lost" })
	})
	if lost.Up {
		t.Errorf("without its device, Heddle says that the fabric is up: %+v", lost)
	}
	s.smDevice = plugIn(s.whole, s.fabric, s.plan.Origin())
	s.heddle.AwaitUp(t)
	s.separate(t, s.b, s.c)
	s.b.mustReach(t, s.a, redNetwork())
}

func (s *story) shareThePort(t *testing.T) {
	second := exec.Command("timeout", "60", peers.HeddleBinary(), "serve", "--fabric", "umad", "--data-dir", t.TempDir())
	if out, err := second.CombinedOutput(); err == nil || !strings.Contains(string(out), "another subnet manager holds sim0/1") {
		t.Errorf("the second manager ended with %v:\n%s", err, out)
	}
}

// failOver moves the SM to another LID, and has the kernel carry SMInfo between two of them.
func (s *story) failOver(t *testing.T) {
	standby := s.serve("umad:"+s.c.adapter(), s.whole.TempDir(), "0")
	standby.AwaitRole(t, "ROLE_STANDBY")
	s.heddle.Kill()
	s.heddle = standby
	standby.AwaitUp(t)
	s.awaitMembers(t, s.a, s.b, s.c)
	s.separate(t, s.c, s.b)
	s.c.mustReach(t, s.a, redNetwork())
}

func (s *story) leaveGroups(t *testing.T) {
	s.a.goDown(t)
	s.awaitMembers(t, s.b, s.c)
	s.b.goDown(t)
	s.c.goDown(t)
	s.awaitMembers(t)
}
