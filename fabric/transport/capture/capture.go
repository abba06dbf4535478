// Package capture remembers the latest packets that crossed a port, for a bug report.
package capture

import (
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// Capacity is how many packets a Ring holds.
const Capacity = 8192

// A Ring holds the latest packets of the transports that it wraps. Its zero value is ready for use.
type Ring struct {
	mu      sync.Mutex
	total   uint64
	packets [Capacity]packet
}

// A packet is the first 256 bytes of a message. Its keys are blanked only when it is written out.
type packet struct {
	mad.MAD
	unixNano int64
	lid      uint16 // of the far end
	sl       uint8
	sent     bool
}

// Wrap returns a transport that is t, and copies its packets into the ring.
func (r *Ring) Wrap(t transport.Transport) transport.Transport { return &tap{t, r} }

type tap struct {
	transport.Transport
	ring *Ring
}

func (t *tap) Kind() transport.Kind { return transport.KindOf(t.Transport) }

// Send records first, or a reply could be recorded before its request.
func (t *tap) Send(p *transport.Packet) error {
	t.ring.record(p, true)
	return t.Transport.Send(p)
}

func (t *tap) Receive(p *transport.Packet) error {
	err := t.Transport.Receive(p)
	if err == nil && !p.Lost {
		t.ring.record(p, false)
	}
	return err
}

func (r *Ring) record(p *transport.Packet, sent bool) {
	now := time.Now().UnixNano()
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := &r.packets[r.total%Capacity]
	r.total++
	slot.unixNano, slot.lid, slot.sl, slot.sent = now, p.LID, p.SL, sent
	length := copy(slot.MAD[:], p.MAD)
	clear(slot.MAD[length:])
}

// recent returns a copy of the packets, oldest first.
func (r *Ring) recent() []packet {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.total <= Capacity {
		return slices.Clone(r.packets[:r.total])
	}
	oldest := r.total % Capacity
	return slices.Concat(r.packets[oldest:], r.packets[:oldest])
}
