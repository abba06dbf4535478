package umad

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing/fstest"
)

// sysfs builds a tree from lines of "DEVICE/PORT LINKLAYER PHYS CAPMASK GUID". The first is umad0.
func sysfs(ports ...string) fstest.MapFS {
	tree := fstest.MapFS{umadDirectory + "/abi_version": {Data: []byte("5\n")}}
	for i, line := range ports {
		f := strings.Fields(strings.Replace(line, "/", " ", 1))
		umad, port := fmt.Sprint(umadDirectory, "/umad", i), devicesDirectory+"/"+f[0]+"/ports/"+f[1]
		for name, text := range map[string]string{
			umad + "/ibdev": f[0], umad + "/port": f[1], port + "/link_layer": f[2], port + "/phys_state": f[3],
			port + "/cap_mask": f[4], port + "/gids/0": "fe80:0000:0000:0000:0000:0000:0000:" + f[5],
		} {
			tree[name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
	}
	return tree
}

// A fakeKernel records what is asked of it.
type fakeKernel struct {
	calls   []string
	errors  map[string]error // by the start of a call
	devices []*fakeDevice
}

func (k *fakeKernel) call(format string, args ...any) error {
	call := fmt.Sprintf(format, args...)
	k.calls = append(k.calls, call)
	for start, err := range k.errors {
		if strings.HasPrefix(call, start) {
			return err
		}
	}
	return nil
}

func (k *fakeKernel) open(name string) (device, error) {
	if err := k.call("open %s", name); err != nil {
		return nil, &fs.PathError{Op: "open", Path: deviceDirectory + name, Err: err}
	}
	d := &fakeDevice{kernel: k, name: name, incoming: make(chan []byte, 8), closed: make(chan struct{})}
	k.devices = append(k.devices, d)
	return d, nil
}

type fakeDevice struct {
	kernel   *fakeKernel
	name     string
	agents   uint32
	incoming chan []byte // closed when the device is removed
	head     []byte
	written  []byte
	closed   chan struct{}
}

func (d *fakeDevice) register(r *registration) error {
	r.id = d.agents
	d.agents++
	return d.kernel.call("register %#x class %#x version %d rmpp %d on %s qp %d", r.methods[0], r.class, r.version, r.rmppVersion, d.name, r.qp)
}

func (d *fakeDevice) Read(buffer []byte) (int, error) {
	if d.head == nil {
		select {
		case d.head = <-d.incoming:
		case <-d.closed:
			return 0, fs.ErrClosed
		}
	}
	if d.head == nil {
		return 0, syscall.EIO
	}
	binary.NativeEndian.PutUint32(d.head[16:], uint32(len(d.head)))
	if d.head[64] == 0x80 && len(buffer) < min(len(d.head), 64+2048) { // Linux wants room for the first MAD
		return 0, syscall.EINVAL
	}
	n := copy(buffer, d.head)
	if n < len(d.head) {
		return 0, syscall.ENOSPC
	}
	d.head = nil
	return n, nil
}

func (d *fakeDevice) Write(message []byte) (int, error) {
	d.written = append([]byte(nil), message...)
	return len(message), d.kernel.call("write")
}

func (d *fakeDevice) isClosed() bool {
	select {
	case <-d.closed:
		return true
	default:
		return false
	}
}

func (d *fakeDevice) Close() error {
	if d.isClosed() {
		return fs.ErrClosed
	}
	close(d.closed)
	return nil
}
