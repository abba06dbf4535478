package umad

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"syscall"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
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

// Each version of a class has an agent for our own requests, and after Claim one for those of others.
type agentKey struct {
	class   mad.Class
	version uint8
	server  bool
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

// versions returns those of a class that the port speaks. On Omni-Path, hosts ask the SA in InfiniBand's too.
func (p port) versions(class mad.Class) []uint8 {
	switch {
	case !p.omniPath:
		return []uint8{class.Version()}
	case class == mad.ClassSubnAdm:
		return []uint8{class.Version(), opa.Version}
	}
	return []uint8{opa.Version}
}

// register adds the agents that serve a class's methods. With none they hear only replies.
func (q *queuePair) register(class mad.Class, methods []mad.Method) error {
	for _, version := range q.port.versions(class) {
		if err := q.registerVersion(class, version, methods); err != nil {
			return err
		}
	}
	return nil
}

func (q *queuePair) registerVersion(class mad.Class, version uint8, methods []mad.Method) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := agentKey{class, version, len(methods) > 0}
	if _, done := q.agents[key]; done {
		return nil
	}
	r := registration{qp: q.number, class: uint8(class), version: version}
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
	class, version := classOf(p.MAD), p.MAD[2]
	if !q.port.omniPath {
		version = class.Version()
	}
	agent, ok := q.agents[agentKey{class, version, methodOf(p.MAD).IsResponse()}]
	if !ok {
		agent, ok = q.agents[agentKey{class, version, false}]
		if !ok {
			return fmt.Errorf("no agent speaks class 0x%02x in version %d", class, version)
		}
	}
	q.out = encode(q.out[:0], agent, p)
	_, err := q.device.Write(q.out)
	return err
}

// read leaves in q.in the next message that is worth passing on. Any error means
// that the device is lost: after the first EIO, Go's poller gives errors of its own.
func (q *queuePair) read() error {
	usual := headerSize + mad.Size
	if q.port.omniPath {
		usual = headerSize + opa.Size // with less room than one MAD has, the read fails and says nothing of its length
	}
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
