// Package umad reaches an InfiniBand or Omni-Path port through Linux's ib_umad devices,
// without cgo or libibumad.
package umad

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"syscall"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A kernel is all that the transport needs of Linux.
type kernel struct {
	sysfs fs.FS // rooted at /sys
	// open opens a file in /dev/infiniband, without blocking.
	open func(name string) (device, error)
}

// A device is an open umad or issm file. Close wakes a waiting Read.
type device interface {
	io.ReadWriteCloser
	// register makes the REGISTER_AGENT2 call, which fills in the agent's id.
	register(*registration) error
}

const deviceDirectory = "/dev/infiniband/"

// A conn is an open port.
type conn struct {
	kernel kernel
	name   string // of the port, for messages
	// Subnet management and the other classes have a file each: a local SMP holds
	// its file's lock, and on a multi-plane HCA they are different devices.
	qp [2]*queuePair

	arrivals chan *queuePair // whose buffer holds a packet
	done     chan struct{}   // closed when err is set
	stopOnce sync.Once
	err      error
	readers  sync.WaitGroup

	mu   sync.Mutex // orders Claim and Close
	issm device
}

// connect tries the matching ports in order, and passes over those that turn out to have no QP0.
func (k kernel) connect(selector string) (transport.Transport, error) {
	ports, err := findPorts(k.sysfs, selector)
	for _, p := range ports {
		var c *conn
		c, err = k.openPort(p)
		if err == nil {
			return c, nil
		}
		if !errors.Is(err, syscall.EPROTONOSUPPORT) {
			break
		}
	}
	return nil, err
}

func (k kernel) openPort(p portPair) (*conn, error) {
	c := &conn{kernel: k, name: p.smi.String(), arrivals: make(chan *queuePair), done: make(chan struct{})}
	var err error
	c.qp[0], err = k.openQueuePair(p.smi, 0, mad.ClassLIDRouted, mad.ClassDirectedRoute)
	if err != nil {
		return nil, err
	}
	general := []mad.Class{mad.ClassSubnAdm, mad.ClassPerformance}
	if !p.gsi.omniPath {
		general = append(general, mad.ClassCongestion, mad.ClassMellanox)
	}
	c.qp[1], err = k.openQueuePair(p.gsi, 1, general...)
	if err != nil {
		return nil, errors.Join(err, c.qp[0].device.Close())
	}
	for _, q := range c.qp {
		c.readers.Go(func() { c.readFrom(q) })
	}
	return c, nil
}

func (c *conn) Kind() transport.Kind {
	if c.qp[0].port.omniPath {
		return transport.OmniPath
	}
	return transport.InfiniBand
}

// readFrom lends each packet to Receive, so that the only queue is the kernel's.
func (c *conn) readFrom(q *queuePair) {
	for {
		if err := q.read(); err != nil {
			_ = c.lose(q, err) // Receive returns it
			return
		}
		select {
		case c.arrivals <- q:
			<-q.returned
		case <-c.done:
			return
		}
	}
}

func (c *conn) stop(err error) error {
	c.stopOnce.Do(func() {
		c.err = err
		close(c.done)
	})
	return c.err
}

func (c *conn) lose(q *queuePair, cause error) error {
	return c.stop(fmt.Errorf("%w: %s (%s): %w", transport.ErrDeviceLost, c.name, q.port.file("umad"), cause))
}

// stopped returns the final error, if there is one yet.
func (c *conn) stopped() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}

func (c *conn) Receive(p *transport.Packet) error {
	select {
	case q := <-c.arrivals:
		decode(q.in, p)
		q.returned <- struct{}{}
		return nil
	case <-c.done:
		return c.err
	}
}

func (c *conn) Send(p *transport.Packet) error {
	if err := c.stopped(); err != nil {
		return err
	}
	if len(p.MAD) < mad.HeaderSize {
		return fmt.Errorf("a MAD of %d bytes is shorter than its header", len(p.MAD))
	}
	q := c.qp[1]
	if classOf(p.MAD).IsSMP() {
		q = c.qp[0]
	}
	switch err := q.write(p); {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EIO), errors.Is(err, syscall.ENODEV), errors.Is(err, fs.ErrClosed):
		return c.lose(q, err)
	default: // EINVAL, for one, is what the reply to a client's retry gets while the first is in flight
		return fmt.Errorf("%s refused a packet: %w", c.name, err)
	}
}

// The methods that an SA serves, besides Get and Set.
const (
	methodGetTable      mad.Method = 0x12
	methodGetTraceTable mad.Method = 0x13
	methodGetMulti      mad.Method = 0x14
	methodDelete        mad.Method = 0x15
)

// Claim registers the agents before it sets IsSM: the kernel itself would refuse
// an SMInfo query that came in between.
func (c *conn) Claim() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.stopped(); err != nil || c.issm != nil {
		return err
	}
	smp := []mad.Method{mad.Get, mad.Set, mad.Trap}
	sa := []mad.Method{mad.Get, mad.Set, methodGetTable, methodGetTraceTable, methodGetMulti, methodDelete}
	for _, agent := range []struct {
		*queuePair
		class   mad.Class
		methods []mad.Method
	}{{c.qp[0], mad.ClassDirectedRoute, smp}, {c.qp[0], mad.ClassLIDRouted, smp}, {c.qp[1], mad.ClassSubnAdm, sa}} {
		if err := agent.register(agent.class, agent.methods); err != nil {
			return c.explainClaim(agent.queuePair, err)
		}
	}
	issm, err := c.kernel.open(c.qp[0].port.file("issm"))
	if err != nil {
		return c.explainClaim(c.qp[0], err)
	}
	c.issm = issm
	return nil
}

func (c *conn) explainClaim(q *queuePair, err error) error {
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ENXIO):
		return c.lose(q, err)
	case errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.EAGAIN):
		return fmt.Errorf("another subnet manager holds %s (%w): stop it (often `systemctl stop opensm`, or opafm), choose another port, or observe with --read-only", c.name, err)
	}
	return explain(q.port, err)
}

// explain adds the cure to an error from opening a port.
func explain(p port, err error) error {
	var cure string
	switch {
	case errors.Is(err, syscall.EACCES):
		cure = ": run as root, or as a user who may read and write " + deviceDirectory + "umad* and issm*"
	case errors.Is(err, syscall.EPERM):
		cure = ": run in the network namespace that holds the device, and let a container use " + deviceDirectory
	case errors.Is(err, fs.ErrNotExist):
		cure = ": udev has not made the file, or this container was started without " + deviceDirectory
	case errors.Is(err, syscall.EPROTONOSUPPORT):
		cure = ": the port cannot send subnet management packets, as on a virtual function; choose another"
	case errors.Is(err, syscall.ENOTTY):
		cure = ": the kernel is too old; it needs Linux 3.17 or later"
	}
	return fmt.Errorf("%v: %w%s", p, err, cure)
}

func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.stop(transport.ErrClosed)
	var errs []error
	for _, d := range []device{c.issm, c.qp[0].device, c.qp[1].device} {
		if d == nil {
			continue
		}
		if err := d.Close(); !errors.Is(err, fs.ErrClosed) {
			errs = append(errs, err)
		}
	}
	c.readers.Wait()
	return errors.Join(errs...)
}
