// Package smp shares one port among everything that talks to the fabric. It owns
// transaction ids, timeouts, retries and the send window, and never waits for a
// request that came unasked to be answered.
package smp

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// inboxSize bounds the requests that wait for an answer. Their senders repeat
// the ones that are shed.
const inboxSize = 1024

// A Mux multiplexes requests over one transport.
type Mux struct {
	port    transport.Transport
	framing Framing // nil for InfiniBand
	inbox   chan *Request

	failed chan struct{} // closed when Run returns
	err    error         // set before that

	sent, timeouts atomic.Uint64

	mu     sync.Mutex
	window window
}

// A Request is a subnet management packet that came unasked: a trap, or another
// manager's SMInfo. In any format, those fit the first 256 bytes.
type Request struct {
	From transport.Address
	MAD  mad.MAD
}

// New returns a Mux that works once Run is called. The caller still owns port.
func New(port transport.Transport) *Mux {
	return &Mux{
		port: port, inbox: make(chan *Request, inboxSize), failed: make(chan struct{}),
		window: window{size: minWindow},
	}
}

// Run reads from the port until it is closed or lost, and returns why. It passes
// subnet administration packets to administer, which must neither block nor keep them.
func (m *Mux) Run(administer func(*transport.Packet)) error {
	defer close(m.failed)
	p := transport.Packet{MAD: make([]byte, mad.Size)}
	for {
		m.err = m.port.Receive(&p)
		if m.err != nil {
			return m.err
		}
		if len(p.MAD) < mad.HeaderSize {
			continue
		}
		var d mad.MAD
		copy(d[:], p.MAD)
		switch {
		case d.Class() == mad.ClassSubnAdm:
			administer(&p)
		case p.Lost && d.Method().IsResponse():
			// An answer of ours went astray, under a transaction id that is not ours.
		case p.Lost, d.Method().IsResponse():
			m.land(&d, p.MAD, p.Lost)
		case d.Class().IsSMP():
			select {
			case m.inbox <- &Request{p.Address, d}:
			default:
			}
		}
	}
}

// land hands a reply, or the news that there will be none, to the batch that asked.
func (m *Mux) land(reply *mad.MAD, whole []byte, lost bool) {
	if !lost && reply.Status() == mad.StatusBusy {
		return // the retry that follows the timeout is the pause that it asks for
	}
	m.mu.Lock()
	f := m.window.match(uint32(reply.TID()), lost)
	if f == nil {
		m.mu.Unlock()
		return
	}
	f.reply, f.lost = *reply, lost
	if f.long != nil {
		f.long.reply = append(f.long.reply[:0], whole...)
	}
	b := f.batch
	asleep := b.turn.TryLock()
	if !asleep {
		b.landed <- f // has room for every flight
	}
	m.mu.Unlock()
	if asleep {
		b.advanceOnReader(f)
	}
}

// Inbox returns the requests that wait for an answer.
func (m *Mux) Inbox() <-chan *Request { return m.inbox }

// Post sends a packet that gets no reply, ahead of the window. The fabric may
// lose it anyway, so failure is not reported.
func (m *Mux) Post(to transport.Address, d *mad.MAD) {
	_ = m.port.Send(&transport.Packet{Address: to, MAD: d[:]})
}

// Counts returns the requests sent and timed out so far.
func (m *Mux) Counts() fabric.PacketCounts {
	return fabric.PacketCounts{Sent: m.sent.Load(), Timeouts: m.timeouts.Load()}
}

func isFatal(err error) bool {
	return errors.Is(err, transport.ErrClosed) || errors.Is(err, transport.ErrDeviceLost)
}
