package socket

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	// requestTimeout is OpenSM's four tries, and less than the second that the tools wait.
	// ibsim's library keeps no timers, so without a notice OpenSM would wait for ever.
	requestTimeout = 800 * time.Millisecond
	expiryInterval = 50 * time.Millisecond
	maxPending     = 4096 // requests of one client; OpenSM has 4
	recentTraps    = 1024
)

// A client is one connected program. Its own goroutines do all the waiting on its
// socket, so one that does not read holds up nobody else.
type client struct {
	slot    int
	control *net.UnixAddr
	packets *net.UnixConn
	port    *sim.Guest
	ended   context.Context
	cancel  context.CancelFunc

	mu sync.Mutex
	// The simulator overwrites the top half of a transaction id, where ibsim's library keeps
	// its agent. So requests travel under numbers of ours, and their replies are renamed.
	pending map[uint32]request
	lastID  uint32
	// traps are the ids of traps passed on, by their lower half. The library overwrites the top of a repress.
	traps [recentTraps]uint64
}

type request struct {
	datagram
	deadline time.Time
}

func newClient(slot int, control *net.UnixAddr, packets *net.UnixConn, port *sim.Guest) *client {
	c := &client{slot: slot, control: control, packets: packets, port: port, pending: map[uint32]request{}}
	c.ended, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *client) run() {
	var running sync.WaitGroup
	for _, work := range []func(){c.relayToFabric, c.relayToProgram, c.expireRequests} {
		running.Go(func() {
			defer c.end()
			work()
		})
	}
	running.Wait()
}

// end may be called more than once.
func (c *client) end() {
	c.cancel()
	c.port.Close()
	c.packets.Close()
}

// isGone reports whether the client has ended, or its program has closed its sockets.
func (c *client) isGone() bool {
	probe, err := net.DialUnix("unixgram", nil, c.control)
	if err == nil {
		probe.Close()
	}
	return c.ended.Err() != nil || errors.Is(err, syscall.ECONNREFUSED)
}

func (c *client) relayToFabric() {
	var d datagram
	for {
		_, err := receive(c.packets, d[:])
		switch {
		case errors.Is(err, errMalformed), errors.Is(err, errOtherUser):
		case err != nil:
			return
		default:
			c.send(&d)
		}
	}
}

// send ignores the simulator's refusals: it counts them, and a refused request times out.
func (c *client) send(d *datagram) {
	m, p := d.mad(), d.packet()
	switch {
	case m.Method() == mad.TrapRepress:
		m.SetTID(c.trapID(m.TID()))
	case d.timedOut() && m.Attribute() == mad.AttrNotice: // how Heddle represses on ibsim, which would discard a repress
		m.SetMethod(mad.TrapRepress)
	case !m.Method().IsResponse():
		id, admitted := c.admit(d)
		if !admitted {
			c.handBack(d)
			return
		}
		m.SetTID(uint64(id))
		askForExtendedSpeeds(m)
		p.Timeout = requestTimeout
	}
	_ = c.port.Send(&p)
}

// askForExtendedSpeeds lifts the simulator's rule that only those who ask see speeds from
// FDR up. ibnetdiscover and iblinkinfo never ask, and would call every such link QDR.
func askForExtendedSpeeds(m *mad.MAD) {
	if m.Class().IsSMP() && m.Method() == mad.Get && m.Attribute() == mad.AttrPortInfo {
		m.Ask(mad.Get, mad.AttrPortInfo, m.Modifier()|mad.ExtendedSpeeds)
	}
}

func (c *client) admit(d *datagram) (id uint32, admitted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pending) == maxPending {
		return 0, false
	}
	c.lastID++
	c.pending[c.lastID] = request{*d, time.Now().Add(requestTimeout)}
	return c.lastID, true
}

func (c *client) trapID(repress uint64) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if trap := c.traps[repress%recentTraps]; uint32(trap) == uint32(repress) {
		return trap
	}
	return uint64(uint32(repress)) // a node's own traps have no top half
}

func (c *client) relayToProgram() {
	var p transport.Packet
	var d datagram
	for {
		if err := c.port.Receive(&p); err != nil {
			return
		}
		d.encode(&p)
		wanted := c.accept(d.mad())
		if !wanted {
			continue
		}
		if _, err := c.packets.Write(d[:]); err != nil {
			return
		}
	}
}

// accept gives a reply its request's own id and modifier. As in the kernel, one that nobody awaits is not wanted.
func (c *client) accept(m *mad.MAD) (wanted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Method() == mad.Trap {
		c.traps[m.TID()%recentTraps] = m.TID()
	}
	if !m.Method().IsResponse() && m.Method() != mad.TrapRepress {
		return true
	}
	asked, awaited := c.pending[uint32(m.TID())]
	delete(c.pending, uint32(m.TID()))
	m.SetTID(asked.mad().TID())
	m.Ask(m.Method(), m.Attribute(), asked.mad().Modifier())
	return awaited
}

func (c *client) expireRequests() {
	tick := time.NewTicker(expiryInterval)
	defer tick.Stop()
	for {
		select {
		case <-c.ended.Done():
			return
		case now := <-tick.C:
			for _, d := range c.takeExpired(now) {
				c.handBack(&d)
			}
		}
	}
}

func (c *client) takeExpired(now time.Time) (expired []datagram) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, r := range c.pending {
		if now.After(r.deadline) {
			expired = append(expired, r.datagram)
			delete(c.pending, id)
		}
	}
	return expired
}

// handBack tells the program that its request will get no reply.
func (c *client) handBack(d *datagram) {
	d.setTimedOut()
	_, _ = c.packets.Write(d[:]) // the patrol finds a program that has gone
}
