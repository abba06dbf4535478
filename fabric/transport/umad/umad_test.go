package umad

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric/transport"
)

const onePort = "mlx5_0/1 InfiniBand 5:LinkUp 0x0 0001"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func openFake(t *testing.T) (transport.Transport, *fakeKernel) {
	k := &fakeKernel{errors: map[string]error{}}
	port, err := kernel{sysfs(onePort), k.open}.connect("")
	must(t, err)
	t.Cleanup(func() { must(t, port.Close()) })
	return port, k
}

// message returns a kernel header with a status, and a MAD of some length.
func message(status uint32, class, method byte, length int) []byte {
	m := make([]byte, 64+length)
	binary.NativeEndian.PutUint32(m[4:], status)
	m[64], m[65], m[67] = 1, class, method
	return m
}

func TestChoosingAPort(t *testing.T) {
	tree := sysfs(
		"mlx5_10/1 InfiniBand 5:LinkUp 0x0 000a",
		"mlx5_0/1 Ethernet 5:LinkUp 0x0 0001",
		"mlx5_1/1 InfiniBand 2:Polling 0x0 0002",
		"mlx5_2/1 InfiniBand 2:Polling 0x0 0003",
		"mlx5_2/2 InfiniBand 5:LinkUp 0x0 0004",
		"mlx5_3/1 InfiniBand 5:LinkUp 0x2651e448 0005",
		"smi-mlx5_3/1 InfiniBand 5:LinkUp 0x0 0005",
		"switch0/0 InfiniBand 2:Polling 0x0 0006",
	)
	for selector, want := range map[string]string{
		"": "umad4 umad4", "mlx5_2": "umad4 umad4", "mlx5_2/1": "umad3 umad3", "0xA": "umad0 umad0", "switch0": "umad7 umad7",
		"mlx5_3": "umad6 umad5", "smi-mlx5_3/1": "umad6 umad5", "0x5": "umad6 umad5",
	} {
		ports, err := findPorts(tree, selector)
		must(t, err)
		same(t, "the files of "+selector, ports[0].smi.file("umad")+" "+ports[0].gsi.file("umad"), want)
	}

	k := &fakeKernel{errors: map[string]error{"register 0x0 class 0x1 version 1 rmpp 0 on umad4": syscall.EPROTONOSUPPORT}}
	port, err := kernel{tree, k.open}.connect("mlx5_2")
	must(t, err)
	defer port.Close()
	same(t, "after a port with no QP0", []any{k.devices[0].isClosed(), k.devices[1].name}, []any{true, "umad3"})
}

func TestOpenSaysWhatToDo(t *testing.T) {
	noModule := sysfs(onePort)
	delete(noModule, umadDirectory+"/abi_version")
	for _, c := range []struct {
		tree     fstest.MapFS
		selector string
		failure  error
		want     []string
	}{
		{fstest.MapFS{}, "", nil, []string{"does not exist", "--fabric sim"}},
		{fstest.MapFS{devicesDirectory: {Mode: fs.ModeDir}}, "", nil, []string{"is empty", "--fabric sim"}},
		{noModule, "", nil, []string{"mlx5_0", "modprobe ib_umad"}},
		{sysfs("rxe0/1 Ethernet 5:LinkUp 0x0 0001"), "", nil, []string{"rxe0/1", "RoCE", "--fabric sim"}},
		{sysfs("mlx5_4/1 InfiniBand 5:LinkUp 0x400 0001"), "", nil, []string{"mlx5_4/1", "IsSMDisabled"}},
		{sysfs(onePort), "mlx5_9", nil, []string{`"mlx5_9"`, "has mlx5_0/1 (0x0000000000000001)"}},
		{sysfs(onePort), "mlx5_0/x", nil, []string{"does not name a port"}},
		{sysfs(onePort), "0xg", nil, []string{"not a GUID"}},
		{sysfs(onePort), "", syscall.EACCES, []string{"mlx5_0/1", "/dev/infiniband/umad0", "permission denied", "run as root"}},
		{sysfs(onePort), "", syscall.ENOENT, []string{"container"}},
		{sysfs(onePort), "", syscall.EPERM, []string{"network namespace"}},
	} {
		k := &fakeKernel{errors: map[string]error{"open": c.failure}}
		_, err := kernel{c.tree, k.open}.connect(c.selector)
		wantError(t, err, c.want...)
	}
}

func TestAgentsComeBeforeIsSM(t *testing.T) {
	same(t, "the size of a registration", binary.Size(registration{}), 40)
	port, k := openFake(t)
	must(t, port.Claim())
	must(t, port.Claim())
	same(t, "calls", k.calls, []string{
		"open umad0",
		"register 0x0 class 0x1 version 1 rmpp 0 on umad0 qp 0",
		"register 0x0 class 0x81 version 1 rmpp 0 on umad0 qp 0",
		"open umad0",
		"register 0x0 class 0x3 version 2 rmpp 1 on umad0 qp 1",
		"register 0x0 class 0x4 version 1 rmpp 0 on umad0 qp 1",
		"register 0x0 class 0x21 version 2 rmpp 0 on umad0 qp 1",
		"register 0x0 class 0xa version 1 rmpp 0 on umad0 qp 1",
		"register 0x26 class 0x81 version 1 rmpp 0 on umad0 qp 0",
		"register 0x26 class 0x1 version 1 rmpp 0 on umad0 qp 0",
		"register 0x3c0006 class 0x3 version 2 rmpp 1 on umad0 qp 1",
		"open issm0",
	})
	must(t, port.Close())
	same(t, "a file is still open", slices.ContainsFunc(k.devices, func(d *fakeDevice) bool { return !d.isClosed() }), false)
	same(t, "Receive after Close", errors.Is(port.Receive(new(transport.Packet)), transport.ErrClosed), true)
}

func TestAnotherManager(t *testing.T) {
	for call, errno := range map[string]error{"register 0x26": syscall.EINVAL, "open issm": syscall.EAGAIN} {
		port, k := openFake(t)
		k.errors[call] = errno
		wantError(t, port.Claim(), "another subnet manager holds mlx5_0/1", errno.Error())
		clear(k.errors)
		must(t, port.Claim())
	}
}

func TestAReplyGoesBackTheWayItCame(t *testing.T) {
	port, k := openFake(t)
	must(t, port.Claim())
	request := message(0, 0x03, 0x12, 256)
	copy(request[20:], "\x00\x00\x00\x01\x00\x00\x00\x00\x12\x34\x05\x01\x01\x02\x03\x04GID of 16 bytes.\x00\x0a\xbc\xde")
	binary.NativeEndian.PutUint16(request[56:], 7)
	k.devices[1].incoming <- slices.Clone(request)

	var p transport.Packet
	must(t, port.Receive(&p))
	same(t, "sender", p.Address, transport.Address{LID: 0x1234, QP: 1, SL: 5, PathBits: 1, PKeyIndex: 7, Global: transport.GlobalRoute{
		Present: true, GID: [16]byte([]byte("GID of 16 bytes.")), GIDIndex: 2, HopLimit: 3, TrafficClass: 4, FlowLabel: 0xabcde,
	}})
	p.MAD[3], p.MAD, p.Timeout = 0x92, p.MAD[:56], time.Second
	must(t, port.Send(&p))
	written := k.devices[1].written
	same(t, "address", written[20:64], request[20:64])
	same(t, "agent, timeout, retries and length", summary(written), "4 0 3 120")

	must(t, port.Send(&transport.Packet{MAD: message(0, 0x81, 0x01, 256)[64:], Timeout: 1500 * time.Microsecond}))
	same(t, "those of a request", summary(k.devices[0].written), "1 2 0 320")
}

func summary(written []byte) string {
	word := binary.NativeEndian.Uint32
	return fmt.Sprint(word(written), word(written[8:]), word(written[12:]), len(written))
}

func TestWhatArrives(t *testing.T) {
	port, k := openFake(t)
	long, empty := message(0, 0x03, 0x92, 10_000), message(0, 0x03, 0x92, 56)
	long[64+26], long[len(long)-1], empty[64+26] = 1, 0xEE, 1
	for _, m := range [][]byte{long, message(110, 0x03, 0x92, 24), empty, message(110, 0x03, 0x01, 24)} {
		k.devices[1].incoming <- slices.Clone(m)
	}
	var p transport.Packet
	for _, want := range [][]byte{long, empty} {
		must(t, port.Receive(&p))
		same(t, "a whole segmented message", bytes.Equal(p.MAD, want[64:]) && !p.Lost, true)
	}
	must(t, port.Receive(&p))
	same(t, "a timeout", []any{p.Lost, len(p.MAD), p.MAD[3]}, []any{true, 256, byte(0x01)})
}

func TestOnlyALostDeviceIsFinal(t *testing.T) {
	port, k := openFake(t)
	p := &transport.Packet{MAD: message(0, 0x01, 0x01, 256)[64:]}
	k.errors["write"] = syscall.EINVAL
	wantError(t, port.Send(p), "mlx5_0/1 refused a packet")
	clear(k.errors)
	must(t, port.Send(p))

	close(k.devices[0].incoming)
	for _, err := range []error{port.Receive(new(transport.Packet)), port.Send(p), port.Claim()} {
		same(t, "ErrDeviceLost", errors.Is(err, transport.ErrDeviceLost), true)
	}
}

func TestOmniPathHasItsOwnVersionsAndLengths(t *testing.T) {
	tree, k := sysfs("opap1s0/1 InfiniBand 5:LinkUp 0x0 0001"), &fakeKernel{}
	tree[devicesDirectory+"/opap1s0/ports/1/sc2vl/0"] = &fstest.MapFile{}
	port, err := kernel{tree, k.open}.connect("")
	must(t, err)
	defer port.Close()
	must(t, port.Claim())
	same(t, "its kind", transport.KindOf(port), transport.OmniPath)
	same(t, "calls", k.calls, []string{
		"open umad0",
		"register 0x0 class 0x1 version 128 rmpp 0 on umad0 qp 0",
		"register 0x0 class 0x81 version 128 rmpp 0 on umad0 qp 0",
		"open umad0",
		"register 0x0 class 0x3 version 2 rmpp 1 on umad0 qp 1",
		"register 0x0 class 0x3 version 128 rmpp 1 on umad0 qp 1",
		"register 0x0 class 0x4 version 128 rmpp 0 on umad0 qp 1",
		"register 0x26 class 0x81 version 128 rmpp 0 on umad0 qp 0",
		"register 0x26 class 0x1 version 128 rmpp 0 on umad0 qp 0",
		"register 0x3c0006 class 0x3 version 2 rmpp 1 on umad0 qp 1",
		"register 0x3c0006 class 0x3 version 128 rmpp 1 on umad0 qp 1",
		"open issm0",
	})
	for _, length := range []int{48, 2048, 5000} {
		m := message(0, 0x03, 0x01, length)
		m[64] = 0x80
		k.devices[1].incoming <- m
		var p transport.Packet
		must(t, port.Receive(&p))
		same(t, "the length of what is received", len(p.MAD), length)
	}
	for version, agent := range map[byte]uint32{2: 3, 0x80: 4} {
		reply := message(0, 0x03, 0x81, 256)[64:]
		reply[2] = version
		must(t, port.Send(&transport.Packet{MAD: reply}))
		same(t, "the agent that a reply leaves by", binary.NativeEndian.Uint32(k.devices[1].written), agent)
	}
}
