package engine

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A packetTap lies between a manager and its port, so that a story can act between any two packets.
type packetTap struct {
	transport.Transport
	before func(*mad.MAD) (delay time.Duration)
}

// tapped shows each directed request to before, which may hold it back for a while.
func tapped(before func(*mad.MAD) (delay time.Duration)) option {
	return with(func(c *Config) {
		open := c.Open
		c.Open = func(ctx context.Context, guid fabric.GUID) (transport.Transport, error) {
			port, err := open(ctx, guid)
			return &packetTap{port, before}, err
		}
	})
}

func (w *packetTap) Send(p *transport.Packet) error {
	if m := (*mad.MAD)(p.MAD); m.Class() == mad.ClassDirectedRoute && !m.Method().IsResponse() {
		if delay := w.before(m); delay > 0 {
			late := *p
			late.MAD = slices.Clone(p.MAD)
			time.AfterFunc(delay, func() { _ = w.Transport.Send(&late) })
			return nil
		}
	}
	return w.Transport.Send(p)
}

// justBefore stages an event ahead of the nth request of one kind.
func justBefore(n int64, method mad.Method, attribute mad.Attribute, event func()) option {
	var seen atomic.Int64
	return tapped(func(m *mad.MAD) time.Duration {
		if m.Method() == method && m.Attribute() == attribute && seen.Add(1) == n {
			event()
		}
		return 0
	})
}

// atPacket stages an event ahead of the nth request of any kind.
func atPacket(n int64, event func()) option {
	var seen atomic.Int64
	return tapped(func(*mad.MAD) time.Duration {
		if seen.Add(1) == n {
			event()
		}
		return 0
	})
}
