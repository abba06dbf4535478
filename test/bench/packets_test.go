package bench

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/ibsim"
	"github.com/heddle-sm/heddle/test/peers"
)

// A counter counts what is sent by class, method and attribute.
type counter struct {
	transport.Transport
	mu   sync.Mutex
	sent map[string]int
}

func (c *counter) Send(p *transport.Packet) error {
	c.mu.Lock()
	c.sent[fmt.Sprintf("class %#02x, attribute %#04x, method %d", p.MAD[1], binary.BigEndian.Uint16(p.MAD[16:]), p.MAD[3])]++
	c.mu.Unlock()
	return c.Transport.Send(p)
}

// BenchmarkPackets counts a bring-up's packets.
func BenchmarkPackets(b *testing.B) {
	site, c := peers.StartIBSim(b, shapeOf(b, "fattree:36")), &counter{sent: map[string]int{}}
	e := runEngine(b, func() (_ transport.Transport, err error) {
		c.Transport, err = ibsim.Open(site.Socket, "")
		return c, err
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(c.sent)) {
		fmt.Printf("%s: %d\n", kind, c.sent[kind])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(e.Status().LastSweep.Packets.Sent), "packets")
}
