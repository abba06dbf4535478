package sim

import (
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// maxUnread is how many packets wait for one transport before more are dropped.
const maxUnread = 1 << 16

// A message is a packet in flight.
type message struct {
	mad.MAD
	whole []byte // a segmented or an Omni-Path message, of its exact length; MAD is then its header
	from  transport.Address
	due   time.Time // zero unless it is delayed
}

// An inbox is the queue that Receive reads. It has its own lock, so that reading
// never holds up the fabric.
type inbox struct {
	mu           sync.Mutex
	ring         []message
	pushed, read uint64 // totals
	err          error  // final
	wake         chan struct{}
	relayed      bool // to a Guest's program
}

// push returns the message's place in the order of arrival.
func (in *inbox) push(m *message) (place uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	unread := int(in.pushed - in.read)
	if unread == maxUnread {
		return 0
	}
	if unread == len(in.ring) {
		grown := make([]message, max(16, 2*unread))
		for i := in.read; i < in.pushed; i++ {
			grown[i%uint64(len(grown))] = *in.at(i)
		}
		in.ring = grown
	}
	*in.at(in.pushed) = *m
	in.pushed++
	in.signal()
	return in.pushed
}

func (in *inbox) at(i uint64) *message { return &in.ring[i%uint64(len(in.ring))] }

func (in *inbox) hasRead(place uint64) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.read >= place || in.relayed
}

func (in *inbox) fail(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.err = err
	in.signal()
}

func (in *inbox) signal() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func (in *inbox) receive(p *transport.Packet) error {
	for {
		delay, ok, err := in.take(p)
		if ok || err != nil {
			return err
		}
		if delay == 0 {
			<-in.wake
			continue
		}
		timer := time.NewTimer(delay)
		select {
		case <-in.wake:
			timer.Stop()
		case <-timer.C:
		}
	}
}

// take returns at once. If the next message is not yet due, delay says when it will be.
func (in *inbox) take(p *transport.Packet) (delay time.Duration, ok bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.err != nil || in.read == in.pushed {
		return 0, false, in.err
	}
	m := in.at(in.read)
	if !m.due.IsZero() {
		delay = time.Until(m.due)
		if delay > 0 {
			return delay, false, nil
		}
	}
	content := m.MAD[:]
	if m.whole != nil {
		content, m.whole = m.whole, nil
	}
	*p = transport.Packet{Address: m.from, MAD: append(p.MAD[:0], content...)}
	in.read++
	return 0, true, nil
}
