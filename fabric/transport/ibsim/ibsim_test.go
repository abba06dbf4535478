package ibsim

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/test/peers"
)

const secondHost = "node00001 mlx5_0"

// start runs one leaf with hosts on ports 1 and 2, under one spine.
func start(t testing.TB) (*peers.IBSim, *fabric.Topology) {
	t.Helper()
	topology, err := sim.Shape("leafspine:1,1,2,1")
	must(t, err)
	return peers.StartIBSim(t, topology), topology
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, s *peers.IBSim, node string) transport.Transport {
	t.Helper()
	port, err := Open(s.Socket, node)
	must(t, err)
	t.Cleanup(func() { must(t, port.Close()) })
	return port
}

func get(path mad.Path, attribute mad.Attribute) *transport.Packet {
	var m mad.MAD
	m.Reset(mad.ClassDirectedRoute)
	m.Ask(mad.Get, attribute, 0)
	m.SetPath(path)
	m.SetTID(77)
	return &transport.Packet{Address: transport.Address{LID: transport.PermissiveLID}, MAD: m[:], Timeout: time.Second}
}

func ask(t testing.TB, port transport.Transport, path mad.Path, attribute mad.Attribute) (reply *mad.MAD, lost bool) {
	t.Helper()
	var p transport.Packet
	must(t, port.Send(get(path, attribute)))
	must(t, port.Receive(&p))
	reply = (*mad.MAD)(p.MAD)
	if uint32(reply.TID()) != 77 {
		t.Fatalf("transaction id %#x, want 77", reply.TID())
	}
	return reply, p.Lost
}

func isSM(t *testing.T, observer transport.Transport, path mad.Path) bool {
	t.Helper()
	reply, _ := ask(t, observer, path, mad.AttrPortInfo)
	return (*mad.PortInfo)(reply.Data()).CapabilityMask()&mad.CapIsSM != 0
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestClientsAttachWhereTheyAsk(t *testing.T) {
	s, topology := start(t)
	spine, err := topology.Find("spine0000")
	must(t, err)
	for node, want := range map[string]string{"": "node00000 mlx5_0", secondHost: secondHost, peers.ID(spine): "spine0000"} {
		reply, _ := ask(t, open(t, s, node), "", mad.AttrNodeDescription)
		if got := (*mad.NodeDescription)(reply.Data()).Text(); got != want {
			t.Errorf("attached to %q, want %q", got, want)
		}
	}
}

func TestADeadEndIsLost(t *testing.T) {
	s, _ := start(t)
	port := open(t, s, "")
	for path, want := range map[mad.Path]bool{"\x01\x03": false, "\x01\x09": true} {
		if _, lost := ask(t, port, path, mad.AttrNodeInfo); lost != want {
			t.Errorf("path %v: lost is %t", path, lost)
		}
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	s, _ := start(t)
	_, err := Open(s.Socket+"-absent", "")
	wantError(t, err, "no ibsim listens")
	_, err = Open(s.Socket, "nobody")
	wantError(t, err, `has no node "nobody"`)
	_, err = Open(s.Socket, strings.Repeat("n", 32))
	wantError(t, err, "up to 31 bytes")
	for range maxClients {
		open(t, s, "")
	}
	_, err = Open(s.Socket, secondHost)
	wantError(t, err, "is full")
}

func TestClaimLastsUntilClose(t *testing.T) {
	s, _ := start(t)
	manager, observer := open(t, s, ""), open(t, s, secondHost)
	must(t, manager.Claim())
	if !isSM(t, observer, "\x01\x01") {
		t.Error("Claim did not set IsSM")
	}

	var request, reply transport.Packet
	must(t, observer.Send(get("\x01\x01", mad.AttrSMInfo)))
	must(t, manager.Receive(&request))
	(*mad.SMInfo)((*mad.MAD)(request.MAD).Data()).SetPriority(9)
	(*mad.MAD)(request.MAD).Answer(0)
	must(t, manager.Send(&request))
	must(t, observer.Receive(&reply))
	if got := (*mad.SMInfo)((*mad.MAD)(reply.MAD).Data()).Priority(); reply.Lost || got != 9 {
		t.Errorf("the answer has priority %d and lost %t, want 9", got, reply.Lost)
	}

	woken := make(chan error)
	go func() { woken <- manager.Receive(&request) }()
	must(t, manager.Close())
	if err := <-woken; !errors.Is(err, transport.ErrClosed) {
		t.Errorf("Receive returned %v", err)
	}
	if isSM(t, observer, "\x01\x01") {
		t.Error("Close did not clear IsSM")
	}
}

func TestClaimOutlivesAKilledPredecessor(t *testing.T) {
	s, _ := start(t)
	predecessor := s.StartOpenSM(t)
	predecessor.AwaitUp(t)
	manager, observer := open(t, s, ""), open(t, s, secondHost)
	wantError(t, manager.Claim(), "another subnet manager")

	predecessor.Kill()
	must(t, manager.Claim())
	must(t, observer.Send(get("\x01\x01", mad.AttrSMInfo)))
	if !isSM(t, observer, "\x01\x01") {
		t.Fatal("the predecessor swallowed the request, and took IsSM with it")
	}
	for p := (transport.Packet{}); len(p.MAD) == 0 || (*mad.MAD)(p.MAD).Attribute() != mad.AttrSMInfo; {
		must(t, manager.Receive(&p)) // traps may come first
	}
}

func TestAStoppedSimulatorIsALostDevice(t *testing.T) {
	s, _ := start(t)
	port := open(t, s, "")
	s.Kill()
	for _, err := range []error{port.Receive(new(transport.Packet)), port.Send(get("", mad.AttrNodeInfo)), port.Claim()} {
		if !errors.Is(err, transport.ErrDeviceLost) {
			t.Errorf("got %v, want ErrDeviceLost", err)
		}
	}
}

func TestPacketsAllocateNothing(t *testing.T) {
	s, _ := start(t)
	port, request, reply := open(t, s, ""), get("\x01", mad.AttrNodeInfo), new(transport.Packet)
	if n := testing.AllocsPerRun(200, func() { must(t, port.Send(request)); must(t, port.Receive(reply)) }); n != 0 {
		t.Errorf("a round trip allocates %v times", n)
	}
}

// With both sockets full, ibsim waits for its client to read.
func TestSendDoesNotWaitForReceive(t *testing.T) {
	s, _ := start(t)
	port := open(t, s, "")
	for took := time.Duration(0); took < writeTimeout/2; {
		began := time.Now()
		must(t, port.Send(get("", mad.AttrNodeInfo)))
		took = time.Since(began)
	}
	var reply transport.Packet
	must(t, port.Receive(&reply))
	if reply.Lost {
		t.Error("the first request was lost")
	}
}

// ibsim keeps no timers, so an OpenSM whose request is swallowed never sweeps again.
func TestCloseLeavesNoRequestUnanswered(t *testing.T) {
	s, _ := start(t)
	leaving, asking := open(t, s, secondHost), open(t, s, "")
	must(t, leaving.Claim())
	for tid := range uint64(2) {
		request := get("\x01\x02", mad.AttrSMInfo)
		(*mad.MAD)(request.MAD).SetTID(tid)
		must(t, asking.Send(request))
	}
	ask(t, asking, "", mad.AttrNodeInfo) // by now both have arrived
	var p transport.Packet
	for must(t, leaving.Receive(&p)); (*mad.MAD)(p.MAD).Attribute() != mad.AttrSMInfo; {
		must(t, leaving.Receive(&p))
	}
	must(t, leaving.Close()) // with one request read, and one not
	must(t, asking.Send(get("", mad.AttrNodeInfo)))
	for range 2 {
		must(t, asking.Receive(&p))
		if reply := (*mad.MAD)(p.MAD); reply.Attribute() != mad.AttrSMInfo || reply.Status() != mad.StatusUnsupportedAttribute {
			t.Fatalf("got %s with status %v, and not a refusal of SMInfo", reply.AttributeName(), reply.Status())
		}
	}
}
