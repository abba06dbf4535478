// Package ibsim is a client of ibsim, the fabric simulator of the linux-rdma
// project. It speaks the simulator's socket protocol, and needs no preloaded library.
package ibsim

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// livenessInterval is how long a reader hears nothing before it checks that ibsim still runs. A
// datagram socket tells only its writer.
const livenessInterval = time.Second

type client struct {
	*session
	name, node string
	closed     atomic.Bool

	claiming sync.Mutex // orders Claim and Close
	claimed  bool

	sending sync.Mutex
	out     datagrams // not yet written
	holding bool      // Receive has more to return, and writes out when it has no more

	receiving sync.Mutex
	arrived   datagrams
	next      int // of those

	owing sync.Mutex
	owed  map[uint64]datagram // requests with no answer yet, by transaction id
}

// Open attaches to the ibsim whose IBSIM_SOCKNAME is name, at the first port of
// node. That is an id or a description from its file, or empty for the file's first.
func Open(name, node string) (transport.Transport, error) {
	switch {
	case name == "" || len(name) > maxSocketName:
		return nil, fmt.Errorf("ibsim's socket name must have 1 to %d bytes, not %d: its default is \"sim\"", maxSocketName, len(name))
	case len(node) > maxNodeName:
		return nil, fmt.Errorf("ibsim takes node names of up to %d bytes, not %d: give the node's id, such as H-0002c90300100000", maxNodeName, len(node))
	}
	s, err := attach(name, node)
	if err != nil {
		return nil, err
	}
	return &client{session: s, name: name, node: node, owed: map[uint64]datagram{}}, nil
}

func (c *client) Send(p *transport.Packet) error {
	if len(p.MAD) < mad.HeaderSize {
		return fmt.Errorf("a MAD of %d bytes is shorter than its header", len(p.MAD))
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.closed.Load() {
		return transport.ErrClosed
	}
	d := c.out.add()
	d.encode(p)
	if d.mad().Method().IsResponse() {
		c.settle(d.mad())
	}
	if c.holding && !c.out.isFull() {
		return nil
	}
	return c.explain(c.flush())
}

// flush needs the sending lock.
func (c *client) flush() error {
	err := c.out.writeTo(c.data)
	if errors.Is(err, syscall.EAGAIN) {
		return nil // lost, as on a wire: ibsim may be waiting for this very caller to read
	}
	return err
}

// hold has what is sent from now on wait for one system call, or ends that. Most is sent in answer to what Receive returns.
func (c *client) hold(on bool) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.holding = on
	if on {
		return nil
	}
	return c.flush()
}

// refill waits for datagrams. It fails with EAGAIN if there are none for a while.
func (c *client) refill() (err error) {
	c.next = 0
	for began := time.Now(); ; {
		err = c.arrived.readFrom(c.data)
		if !errors.Is(err, syscall.EAGAIN) || c.closed.Load() || time.Since(began) > livenessInterval {
			return err
		}
	}
}

func (c *client) Receive(p *transport.Packet) error {
	c.receiving.Lock()
	defer c.receiving.Unlock()
	for !c.closed.Load() {
		if c.next >= c.arrived.count {
			err := c.refill()
			if errors.Is(err, syscall.EAGAIN) {
				err = c.checkAlive()
			}
			if err != nil {
				return c.explain(err)
			}
			continue
		}
		d := &c.arrived.all[c.next]
		c.next++
		// Nothing waits behind the last, since the caller may never ask for another.
		if err := c.hold(c.next < c.arrived.count); err != nil {
			return c.explain(err)
		}
		accepted := c.accept(d)
		if accepted {
			c.owe(d)
			d.decode(p)
			return nil
		}
	}
	return transport.ErrClosed
}

// accept reports whether a datagram is worth passing on. ibsim hands
// back two kinds of response: ours to another client, which nobody waits for, and
// one to us that found no way home, which means that the request is lost.
func (c *client) accept(d *datagram) bool {
	m := d.mad()
	if !d.undelivered() || !m.Method().IsResponse() {
		return m.BaseVersion() != 0
	}
	m.SetMethod(mad.Get)
	return m.TID()>>48 == uint64(c.slot)
}

func (c *client) checkAlive() error {
	probe, err := net.DialUnix("unixgram", nil, abstract(c.name, "ctl"))
	if err == nil {
		probe.Close()
	} else if isGone(err) {
		return err
	}
	return nil
}

func (c *client) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case c.closed.Load():
		return transport.ErrClosed
	case isGone(err):
		return fmt.Errorf("%w: ibsim %q has stopped", transport.ErrDeviceLost, c.name)
	}
	return fmt.Errorf("ibsim %q: %w", c.name, err)
}

func (c *client) Claim() error {
	c.claiming.Lock()
	defer c.claiming.Unlock()
	switch {
	case c.closed.Load():
		return transport.ErrClosed
	case c.claimed:
		return nil
	}
	if err := c.checkAlive(); err != nil {
		return c.explain(err)
	}
	if err := c.evictDeadSMs(); err != nil {
		return err
	}
	err := c.setIsSM(1)
	c.claimed = err == nil
	return c.explain(err)
}

// evictDeadSMs clears the port of SMs that were killed. Each keeps its
// slot until ibsim fails to write to it: it would swallow a request meant for
// us, and its eviction would then clear our IsSM. So each is sent a request now,
// from a second slot, because the first belongs to Receive.
func (c *client) evictDeadSMs() (err error) {
	s, err := attach(c.name, c.node)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.explain(s.detach())) }()

	for range maxClients - 2 {
		d, err := s.askOwnPort(mad.AttrSMInfo)
		if err != nil && !errors.Is(err, syscall.EAGAIN) {
			return c.explain(err)
		}
		if !d.undelivered() && d.mad().Status() == mad.StatusUnsupportedAttribute {
			return nil // a kernel's answer, or the embedded simulator's, for a port with no SM
		}
		if !d.undelivered() {
			return fmt.Errorf("another subnet manager holds this port of ibsim %q: stop it, or attach to another node", c.name)
		}
	}
	return nil
}

// askOwnPort sends a Get, and returns the next datagram.
func (s *session) askOwnPort(attribute mad.Attribute) (d datagram, err error) {
	var request mad.MAD
	request.Reset(mad.ClassDirectedRoute)
	request.Ask(mad.Get, attribute, 0)
	request.SetPath("")
	d.encode(&transport.Packet{Address: transport.Address{LID: transport.PermissiveLID}, MAD: request[:]})
	_, err = s.data.Write(d[:])
	if err == nil {
		began := time.Now()
		_, err = s.read(&d, func() bool { return time.Since(began) > controlTimeout })
	}
	return d, err
}
