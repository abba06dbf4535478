package umadsocket

import (
	"syscall"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// maxPending is how many requests of one agent may await their replies. More time out at once.
const maxPending = 4096

// An agent is one registration. It is a guest of its own, so the simulator finds it by the top of a transaction id.
// Its file's lock guards it.
type agent struct {
	file       *file
	id         uint32
	port       *sim.Guest
	kernelRMPP bool
	pending    map[uint32]*time.Timer // by the rest of the id
	sending    map[transfer][]byte    // as far as the program has sent each
	receiving  map[transfer]*delivery
}

func newAgent(f *file, id uint32, port *sim.Guest, kernelRMPP bool) *agent {
	return &agent{
		file: f, id: id, port: port, kernelRMPP: kernelRMPP,
		pending: map[uint32]*time.Timer{}, sending: map[transfer][]byte{}, receiving: map[transfer]*delivery{},
	}
}

func (a *agent) end() {
	a.port.Close()
	for _, timer := range a.pending {
		timer.Stop()
	}
	clear(a.pending)
}

func headOf(message []byte) (head *mad.MAD) {
	head = new(mad.MAD)
	copy(head[:], message)
	return head
}

func isReply(head *mad.MAD) bool {
	return head.Method().IsResponse() || head.Method() == mad.TrapRepress
}

// padded returns one MAD as long as it is on the wire.
func padded(message []byte) []byte {
	if opa.Is(message) {
		return message
	}
	return append(message, make([]byte, max(mad.Size-len(message), 0))...)
}

// send ignores the simulator's refusals: it counts them, and a refused request times out.
func (a *agent) send(h *header, message []byte) {
	head := headOf(message)
	switch {
	case !head.IsRMPP():
		message = padded(message)
	case !a.kernelRMPP:
		message = a.takeSegment(h.address(), head, message)
	}
	if message == nil {
		return
	}
	timeout := time.Duration(h.TimeoutMS) * time.Millisecond
	p := &transport.Packet{Address: h.address(), MAD: message, Timeout: timeout}
	if isReply(head) || timeout == 0 {
		p.Timeout = time.Minute // without one, the simulator would not put the agent's number in the transaction id
		_ = a.port.Send(p)
		return
	}
	a.ask(p, uint32(head.TID()), h.Retries)
}

func (a *agent) ask(p *transport.Packet, tid, retries uint32) {
	giveUp := func() { a.file.queue(a.id, uint32(syscall.ETIMEDOUT), p.Address, p.MAD[:mad.HeaderSize]) }
	if len(a.pending) == maxPending {
		giveUp()
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(p.Timeout, func() {
		a.file.locked(func() {
			if a.pending[tid] != timer {
				return
			}
			delete(a.pending, tid)
			if retries == 0 {
				giveUp()
			} else {
				a.ask(p, tid, retries-1)
			}
		})
	})
	a.pending[tid] = timer
	_ = a.port.Send(p)
}

func (a *agent) relay() {
	for {
		var p transport.Packet
		if err := a.port.Receive(&p); err != nil {
			return
		}
		a.file.locked(func() { a.receive(&p) })
	}
}

// receive drops a reply that nobody awaits.
func (a *agent) receive(p *transport.Packet) {
	head := headOf(p.MAD)
	if isReply(head) {
		timer := a.pending[uint32(head.TID())]
		if timer == nil {
			return
		}
		timer.Stop()
		delete(a.pending, uint32(head.TID()))
	}
	switch {
	case !head.IsRMPP() || len(p.MAD) < head.Class().RMPPDataOffset():
		a.file.queue(a.id, 0, p.Address, p.MAD)
	case a.kernelRMPP: // the message keeps the header of its first segment
		copy(p.MAD, segment(p.MAD, 1)[:mad.RMPPHeaderSize])
		a.file.queue(a.id, 0, p.Address, p.MAD)
	default:
		a.deliver(p, head)
	}
}
