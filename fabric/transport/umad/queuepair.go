package umad

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"syscall"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// maxMessage bounds what is passed on from the fabric. An SA's table of every
// path from one port of the largest subnet has about 3 MB.
const maxMessage = 16 << 20

// A registration is the kernel's struct ib_user_mad_reg_req2.
type registration struct {
	id, qp         uint32
	class, version uint8
	_              uint16
	_              uint32 // flags
	methods        [2]uint64
	_              uint32 // OUI
	rmppVersion    uint8
	_              [3]uint8
}

// A queuePair is one umad file, with the agents registered on it.
type queuePair struct {
	port   port
	number uint32
	device device

	// The reader owns in, except from lending it until a value comes on returned.
	in       []byte
	returned chan struct{}

	mu     sync.Mutex
	out    []byte
	agents map[agentKey]uint32
}

// Each class has an agent for our own requests, and after Claim one for those of others.
type agentKey struct {
	class  mad.Class
	server bool
}

func (k kernel) openQueuePair(p port, number uint32, classes ...mad.Class) (*queuePair, error) {
	d, err := k.open(p.file("umad"))
	if err != nil {
		return nil, explain(p, err)
	}
	q := &queuePair{port: p, number: number, device: d, returned: make(chan struct{}, 1), agents: map[agentKey]uint32{}}
	for _, class := range classes {
		if err := q.register(class, nil); err != nil {
			return nil, errors.Join(explain(p, err), d.Close())
		}
	}
	return q, nil
}

// register adds an agent that serves methods. With none it hears only replies.
func (q *queuePair) register(class mad.Class, methods []mad.Method) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := agentKey{class, len(methods) > 0}
	if _, done := q.agents[key]; done {
		return nil
	}
	r := registration{qp: q.number, class: uint8(class), version: class.Version()}
	if class == mad.ClassSubnAdm {
		r.rmppVersion = 1
	}
	for _, m := range methods {
		r.methods[m/64] |= 1 << (m % 64)
	}
	if err := q.device.register(&r); err != nil {
		return fmt.Errorf("register class 0x%02x on %s%s: %w", class, deviceDirectory, q.port.file("umad"), err)
	}
	q.agents[key] = r.id
	return nil
}

func (q *queuePair) write(p *transport.Packet) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A response must leave by the agent that its request came to: the kernel
	// hands that agent the acknowledgements of a segmented one.
	class := classOf(p.MAD)
	agent, ok := q.agents[agentKey{class, methodOf(p.MAD).IsResponse()}]
	if !ok {
		agent, ok = q.agents[agentKey{class, false}]
		if !ok {
			return fmt.Errorf("no agent speaks class 0x%02x", class)
		}
	}
	q.out = encode(q.out[:0], agent, p)
	_, err := q.device.Write(q.out)
	return err
}

// read leaves in q.in the next message that is worth passing on. Any error means
// that the device is lost: after the first EIO, Go's poller gives errors of its own.
func (q *queuePair) read() error {
	const usual = headerSize + mad.Size
	for size := usual; ; {
		if cap(q.in) != size { // which also lets go of the room for a long message
			q.in = make([]byte, size)
		}
		n, err := q.device.Read(q.in[:size])
		if errors.Is(err, syscall.ENOSPC) {
			// The header has the full length. The message blocks the queue until it is read, however long it is.
			if needed := int(binary.NativeEndian.Uint32(q.in[:size][offsetLength:])); needed > size {
				size = needed
				continue
			}
		}
		if err != nil {
			return err
		}
		q.in, size = q.in[:n], usual
		if n >= headerSize+mad.HeaderSize && n <= maxMessage && !isLostResponse(q.in) {
			return nil
		}
	}
}
