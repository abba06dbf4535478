package socket_test

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/ibsim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func serve(t *testing.T) (name string) {
	plan := must(sim.Shape("leafspine:2,1,2,1"))
	f := sim.New(plan, 1)
	t.Cleanup(f.Close)
	name = "heddle-" + rand.Text()
	t.Cleanup(must(socket.Listen(name, f, plan, slog.New(slog.DiscardHandler))).Close)
	return name
}

func open(t *testing.T, name string) transport.Transport {
	port := must(ibsim.Open(name, ""))
	t.Cleanup(func() { port.Close() })
	return port
}

func askNodeInfo(t *testing.T, port transport.Transport, path mad.Path, tid uint64) {
	var m mad.MAD
	m.Reset(mad.ClassDirectedRoute)
	m.Ask(mad.Get, mad.AttrNodeInfo, 0)
	m.SetPath(path)
	m.SetTID(tid)
	if err := port.Send(&transport.Packet{Address: transport.Address{LID: transport.PermissiveLID}, MAD: m[:]}); err != nil {
		t.Fatal(err)
	}
}

func requireOutcome(t *testing.T, port transport.Transport, path mad.Path, lost bool) {
	t.Helper()
	const tid = 0x0000_0007_1234_5678
	askNodeInfo(t, port, path, tid)
	var p transport.Packet
	if err := port.Receive(&p); err != nil || p.Lost != lost || (*mad.MAD)(p.MAD).TID() != tid {
		t.Fatalf("%v: %+v", err, p)
	}
}

func TestARequestKeepsItsIDWhetherAnsweredOrLost(t *testing.T) {
	port := open(t, serve(t))
	requireOutcome(t, port, "\x01", false)
	requireOutcome(t, port, "\x01\x63", true)
}

func TestAClientThatDoesNotReadHoldsUpNoOther(t *testing.T) {
	name := serve(t)
	deaf := open(t, name)
	for tid := range uint64(2000) { // far more replies than a socket holds
		askNodeInfo(t, deaf, "", tid)
	}
	requireOutcome(t, open(t, name), "\x01", false)
}

func TestTheSlotsAndTheNameAreLimited(t *testing.T) {
	name := serve(t)
	var last transport.Transport
	for range 64 {
		last = open(t, name)
	}
	if _, err := ibsim.Open(name, ""); err == nil {
		t.Error("a 65th client was admitted")
	}
	last.Close()
	requireOutcome(t, open(t, name), "", false)

	for taken, want := range map[string]string{name: "another simulator", "a/b": "not a socket name", strings.Repeat("n", 81): "1 to 80"} {
		if _, err := socket.Listen(taken, nil, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", taken, err)
		}
	}
}

func TestAMalformedControlMessageIsPassedOver(t *testing.T) {
	name := serve(t)
	conn := must(net.Dial("unixgram", "@"+name+":ctl\x00"))
	defer conn.Close()
	unnamed := binary.NativeEndian.AppendUint32(nil, 0xdeadbeef)
	for _, message := range [][]byte{{}, {1}, make([]byte, 80), make([]byte, 500), append(unnamed, make([]byte, 76)...)} {
		must(conn.Write(message))
	}
	requireOutcome(t, open(t, name), "", false)
}

func TestAnotherUserIsRefused(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can act as another user")
	}
	name := serve(t)
	outcome := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with its new user
		const nobody = 65534
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, nobody, nobody, nobody); errno != 0 {
			outcome <- errno
			return
		}
		_, err := ibsim.Open(name, "")
		outcome <- err
	}()
	select {
	case err := <-outcome:
		if err == nil || errors.As(err, new(syscall.Errno)) || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("want a refusal, not %v", err)
		}
	case <-time.After(time.Minute):
		t.Error("no answer")
	}
	requireOutcome(t, open(t, name), "", false)
}

// FuzzDatagrams has a connected program send a packet and a control message, which must be answered.
func FuzzDatagrams(f *testing.F) {
	const magic, connect, nodeInfo = 0xdeadbeef, 1, 7
	var m mad.MAD
	m.Reset(mad.ClassDirectedRoute)
	m.Ask(mad.Get, mad.AttrNodeInfo, 0)
	f.Add(slices.Concat([]byte{0xff, 0xff, 31: 0}, m[:]), uint32(nodeInfo), []byte{})
	f.Add([]byte{1}, uint32(connect), []byte("\x01\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00leaf0000"))
	f.Fuzz(func(t *testing.T, packet []byte, kind uint32, data []byte) {
		name := serve(t)
		address := func(role string) *net.UnixAddr {
			return &net.UnixAddr{Net: "unixgram", Name: "@" + name + ":" + role + "\x00"}
		}
		control, packets := must(net.DialUnix("unixgram", address("ctl1"), address("ctl"))), must(net.ListenUnixgram("unixgram", address("in1")))
		defer control.Close()
		defer packets.Close()
		ask := func(kind uint32, data []byte) (slot uint32) {
			message := make([]byte, 80)
			binary.NativeEndian.PutUint32(message, magic)
			binary.NativeEndian.PutUint32(message[8:], kind)
			copy(message[16:], data)
			must(control.Write(message))
			must(0, control.SetReadDeadline(time.Now().Add(time.Minute)))
			if size, err := control.Read(message); err != nil || size != len(message) {
				t.Fatalf("the reply to message %d has %d bytes: %v", kind, size, err)
			}
			return binary.NativeEndian.Uint32(message[16:])
		}
		slot := ask(connect, binary.NativeEndian.AppendUint32(nil, 1))
		whole := make([]byte, 32+mad.Size)
		copy(whole, packet)
		must(packets.WriteToUnix(whole, address(fmt.Sprint("out", slot))))
		ask(kind, data)
		ask(nodeInfo, nil)
	})
}
