//go:build linux && amd64

package kernel

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

// A network is the IPoIB subnet of one partition.
type network struct {
	key    uint16
	suffix string // of its interfaces' names
	prefix string
}

func defaultNetwork() network { return network{0xffff, "", "192.0.2."} }
func redNetwork() network     { return network{0x8010, ".8010", "198.51.100."} }

// A host is an HCA with IPoIB interfaces. They have a network namespace to
// themselves, so that the fabric is the only way from one host to another.
type host struct {
	*fabric.Node
	number    int    // the kernel numbers HCAs and interfaces in the order that they appear
	namespace string // the process that holds it
}

func newHost(t *testing.T, node *fabric.Node, number int) *host {
	holder := exec.Command("sleep", "1d")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	must(t, holder.Start())
	t.Cleanup(func() {
		_ = holder.Process.Kill()
		_ = holder.Wait() // reports the signal
	})
	h := &host{Node: node, number: number, namespace: strconv.Itoa(holder.Process.Pid)}

	parent := h.link(defaultNetwork())
	must(t, os.WriteFile("/sys/class/net/"+parent+"/create_child", fmt.Appendf(nil, "%#x", redNetwork().key), 0))
	for _, n := range []network{redNetwork(), defaultNetwork()} {
		link := h.link(n)
		run(t, "ip", "link", "set", link, "netns", h.namespace)
		run(t, h.inside("ip", "address", "add", h.address(n)+"/24", "dev", link)...)
		run(t, h.inside("ip", "link", "set", link, "up")...)
	}
	return h
}

func (h *host) goDown(t *testing.T) {
	for _, n := range []network{redNetwork(), defaultNetwork()} {
		run(t, h.inside("ip", "link", "set", h.link(n), "down")...)
	}
}

func (h *host) inside(command ...string) []string {
	return append([]string{"nsenter", "-t", h.namespace, "-n"}, command...)
}

func (h *host) link(n network) string    { return fmt.Sprint("ib", h.number, n.suffix) }
func (h *host) address(n network) string { return n.prefix + strconv.Itoa(h.number) }
func (h *host) adapter() string          { return fmt.Sprint("sim", h.number) }
func (h *host) portGUID() fabric.GUID    { return h.Ports[1].GUID }

// attribute returns what the kernel says of the host's port.
func (h *host) attribute(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("/sys/class/infiniband", h.adapter(), "ports/1", name))
	must(t, err)
	return strings.TrimSpace(string(text))
}

func (h *host) lid(t *testing.T) uint16 {
	lid, err := strconv.ParseUint(h.attribute(t, "lid"), 0, 16)
	must(t, err)
	return uint16(lid)
}

// holds reports whether the kernel has a key in the port's table.
func (h *host) holds(t *testing.T, key uint16) bool {
	for index := range 8 { // the story has fewer partitions
		if h.attribute(t, fmt.Sprint("pkeys/", index)) == fmt.Sprintf("%#04x", key) {
			return true
		}
	}
	return false
}

// pings reports whether an answer comes in time. Any other failure is fatal.
func (h *host) pings(t *testing.T, other *host, n network, seconds int) bool {
	t.Helper()
	command := h.inside("ping", "-c", "1", "-W", strconv.Itoa(seconds), other.address(n))
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil && !strings.Contains(string(out), "1 packets transmitted, 0 packets received") {
		t.Fatalf("ping: %v\n%s", err, out)
	}
	return err == nil
}

func (h *host) mustReach(t *testing.T, other *host, n network) {
	t.Helper()
	peers.Await(t, fmt.Sprintf("%s to reach %s at %s", h.Name(), other.Name(), other.address(n)), func() bool { return h.pings(t, other, n, 1) })
}

func (h *host) mustNotReach(t *testing.T, other *host, n network) {
	t.Helper()
	if h.pings(t, other, n, 3) {
		t.Errorf("%s reaches %s at %s", h.Name(), other.Name(), other.address(n))
	}
}

// gid returns the port's GID as the stock tools print it.
func (h *host) gid(t *testing.T) string {
	gid, err := netip.ParseAddr(h.attribute(t, "gids/0"))
	must(t, err)
	return gid.String()
}
