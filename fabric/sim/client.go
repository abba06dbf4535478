package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A client is an open port. It plays the part of the host's kernel.
type client struct {
	fabric *Fabric
	agent  *agent
	id     uint32 // the top half of its requests' transaction ids
	inbox  inbox

	// Guarded by the fabric's lock.
	err     error
	message message // the one being sent
	// These are for guests.
	service     Service
	onlyShowsSM bool
	watch       *statusWatch
}

// Open attaches to an end port or a switch. The zero PortID means the topology's
// origin, or else its first CA, or else its first switch.
func (f *Fabric) Open(id fabric.PortID) (transport.Transport, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id.IsZero() {
		id = f.origin
	}
	n := f.nodes[id.Node]
	switch {
	case f.closed:
		return nil, errors.New("the simulator has stopped")
	case id.IsZero():
		return nil, errors.New("the simulated fabric has no switch and no cabled port")
	case n == nil || n.port(uint32(id.Number)) == nil:
		return nil, fmt.Errorf("the simulated fabric has no port %v", id)
	}
	a := f.port(id).agent
	if a.removed || n.off {
		return nil, fmt.Errorf("%w: %s is removed or powered off", transport.ErrDeviceLost, n.spec.PortName(id.Number))
	}
	f.lastClient++
	c := &client{fabric: f, agent: a, id: f.lastClient, inbox: inbox{wake: make(chan struct{}, 1)}}
	f.clients[c.id] = c
	return c, nil
}

func (c *client) Send(p *transport.Packet) error {
	onSet, err := c.send(p)
	if onSet != nil {
		onSet()
	}
	return err
}

// send returns the hook to call, if the packet was a Set that took effect.
func (c *client) send(p *transport.Packet) (onSet func(), _ error) {
	f := c.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	if c.err != nil {
		return nil, c.err
	}
	if err := c.load(p); err != nil {
		return nil, err
	}
	applied := f.transmit(c, &c.message, p)
	if applied {
		return f.onSet, nil
	}
	return nil, nil
}

// load copies p into the client's message, unless the kernel would refuse it.
func (c *client) load(p *transport.Packet) error {
	m, local := &c.message, c.agent.port
	*m = message{}
	copy(m.MAD[:], p.MAD)
	fits := len(p.MAD) == mad.Size
	switch {
	case local.omni != nil && opa.Is(p.MAD):
		fits = m.enclose(p.MAD)
	case m.IsSegmented() && len(p.MAD) >= mad.SAHeaderSize:
		m.whole, fits = slices.Clone(p.MAD), true
	}
	if !fits {
		return c.fabric.violation(local, "a MAD of %d bytes", len(p.MAD))
	}
	if m.Class().IsSMP() != (p.QP == 0) {
		return c.fabric.violation(local, "class 0x%02x sent to QP %d", m.Class(), p.QP)
	}
	if m.Class() == mad.ClassDirectedRoute {
		if fault := directedRouteFault(&m.MAD, p.LID, local); fault != "" {
			return c.fabric.violation(local, "a directed route %s", fault)
		}
	}
	if !isReply(m.Method()) {
		var sender uint64 // with no timeout, no reply finds its way back
		if p.Timeout > 0 {
			sender = uint64(c.id)
		}
		m.SetTID(sender<<32 | uint64(uint32(m.TID())))
		copy(m.whole, m.MAD[:mad.HeaderSize])
	}
	return nil
}

func isReply(m mad.Method) bool { return m.IsResponse() || m == mad.TrapRepress }

func (c *client) Kind() transport.Kind {
	if c.fabric.omniPath {
		return transport.OmniPath
	}
	return transport.InfiniBand
}

func (c *client) Receive(p *transport.Packet) error { return c.inbox.receive(p) }

func (c *client) Claim() error {
	f, a := c.fabric, c.agent
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case c.err != nil:
		return c.err
	case a.sm == nil:
		f.setSM(a, c)
	case a.sm != c:
		return fmt.Errorf("another subnet manager holds %s", a.port.node.spec.PortName(a.port.number))
	}
	return nil
}

func (c *client) Close() error {
	c.fabric.mu.Lock()
	defer c.fabric.mu.Unlock()
	c.end(transport.ErrClosed)
	return nil
}

func (c *client) end(err error) {
	c.err = err
	c.inbox.fail(err)
	delete(c.fabric.clients, c.id)
	c.agent.guests = slices.DeleteFunc(c.agent.guests, func(guest *client) bool { return guest == c })
	if c.agent.sm == c {
		c.fabric.setSM(c.agent, nil)
	}
}

// evict takes the device away from each client that matches.
func (f *Fabric) evict(matches func(*client) bool, why string) {
	for _, c := range f.clients {
		if matches(c) {
			c.end(fmt.Errorf("%w: %s", transport.ErrDeviceLost, why))
		}
	}
}

func (f *Fabric) setSM(a *agent, c *client) {
	a.sm = c
	f.showIsSM(a, c != nil)
}

func (f *Fabric) showIsSM(a *agent, claimed bool) {
	mask := a.port.info.CapabilityMask() &^ mad.CapIsSM
	if claimed {
		mask |= mad.CapIsSM
	}
	a.port.info.SetCapabilityMask(mask)
	f.raise(a, mad.TrapLocalChange, 0)
}

// deliver queues m for c, and returns its place there.
func (f *Fabric) deliver(c *client, m *message) (place uint64) {
	if m.isOmniPath() {
		m.seal()
	}
	if f.faults.Delay > 0 {
		m.due = time.Now().Add(f.faults.Delay)
	}
	place = c.inbox.push(m)
	repeated := f.chance(f.faults.Repeat)
	if repeated {
		c.inbox.push(m)
	}
	return place
}
