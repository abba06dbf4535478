package ibsim

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// maxOwed is far above the requests that other SMs have under way.
const maxOwed = 1024

func (c *client) Close() error {
	c.claiming.Lock()
	defer c.claiming.Unlock()
	wasClosed := c.closed.Swap(true)
	if wasClosed {
		return nil
	}
	c.receiving.Lock()
	defer c.receiving.Unlock()
	if err := errors.Join(c.hold(false), c.fallSilent(), c.refuseOwed(), c.detach()); err != nil && !isGone(err) {
		return fmt.Errorf("leaving ibsim %q: %w", c.name, err)
	}
	return nil
}

// fallSilent stops the requests, and reads all that has come. It reads meanwhile,
// because ibsim hears nothing while it is retrying a write to a full socket.
func (c *client) fallSilent() error {
	var stopped atomic.Bool
	var draining sync.WaitGroup
	defer draining.Wait()
	defer stopped.Store(true)
	draining.Go(func() {
		for last := false; ; last = stopped.Load() {
			for ; c.next < c.arrived.count; c.next++ {
				c.owe(&c.arrived.all[c.next])
			}
			c.next = 0
			if err := c.arrived.readFrom(c.data); err != nil && last {
				return
			}
		}
	})
	if !c.claimed {
		return nil
	}
	return c.setIsSM(0) // disconnecting alone would leave it set
}

// owe keeps a datagram, if it is another SM's request.
func (c *client) owe(d *datagram) {
	if m := d.mad(); m.Class().IsSMP() && (m.Method() == mad.Get || m.Method() == mad.Set) && !d.undelivered() {
		c.owing.Lock()
		defer c.owing.Unlock()
		if len(c.owed) < maxOwed {
			c.owed[m.TID()] = *d
		}
	}
}

func (c *client) settle(answer *mad.MAD) {
	c.owing.Lock()
	defer c.owing.Unlock()
	delete(c.owed, answer.TID())
}

// refuseOwed answers as a kernel does once its SM has gone. ibsim keeps no
// timers, so an OpenSM that got no answer would wait for ever.
func (c *client) refuseOwed() error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.claimed {
		return nil
	}
	for _, request := range c.owed {
		var p transport.Packet
		request.decode(&p)
		(*mad.MAD)(p.MAD).Answer(mad.StatusUnsupportedAttribute)
		request.encode(&p)
		if _, err := c.data.Write(request[:]); err != nil {
			return err
		}
	}
	// Its reply shows that ibsim has read them, which it would not do after a disconnection.
	_, err := c.askOwnPort(mad.AttrNodeInfo)
	return err
}
